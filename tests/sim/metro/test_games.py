"""What holds over whole games, and the batch that plays them."""

import numpy as np
import pytest
from sim_scenes import any_legal, play, sampled_states

from headway.sim import Games, GameSettings
from headway.sim.metro.actions.space import WAIT
from headway.sim.metro.city import city_names
from headway.sim.metro.engine.clock import run_until
from headway.sim.metro.invariants import broken
from headway.sim.metro.snapshots import blank_states, state_sha256
from headway.teacher import load_teacher


@pytest.mark.parametrize("city", city_names())
@pytest.mark.parametrize(
    ("teacher", "noise", "difficulty", "late_ms"),
    [("greedy", 1, 3, 120_000), ("planner", 0.1, 8, 480_000)],
    ids=["random", "good"],
)
def test_passengers_and_pieces_are_conserved_until_the_game_is_lost(
    city, teacher, noise, difficulty, late_ms
):
    games = Games(GameSettings(city=city, difficulty=difficulty), range(8 if noise == 1 else 2))
    for step, _ in enumerate(play(games, teacher, noise)):
        if noise == 1 or step % 3 == 0:  # good games are long, and a wrong count stays wrong
            assert broken(games.states) == []
    assert games.lost.all()
    assert not games.states["illegal_actions"].any()
    assert games.states["time_ms"].max() > late_ms


@pytest.mark.parametrize("city", ["london", "paris", "saopaulo"])
def test_one_seed_brings_the_same_stations_and_passengers_whatever_is_played(city):
    settings = GameSettings(city=city, difficulty=5, max_seconds=200)
    busy, idle = Games(settings, range(8)), Games(settings, range(8))
    idle.states["city"]["station_capacity"] = 60
    for _ in play(busy, "greedy", 0.3):
        for played, left_alone in zip(busy.states, idle.states, strict=True):
            run_until(left_alone, int(played["time_ms"]), 0)
        assert (busy.states["spawned"] == idle.states["spawned"]).all()
    for name in ("x", "y", "shape"):
        assert (busy.states["stations"][name] == idle.states["stations"][name]).all()
    assert (busy.states["future"] == idle.states["future"]).all()
    assert busy.scores.all()


def test_games_are_the_same_at_any_thread_count_and_batch_size():
    def played(seeds, threads):
        games = Games(GameSettings(), seeds, threads)
        for _ in play(games, "greedy", 0):
            pass
        return [state_sha256(games.snapshot([i])) for i in range(len(games))]

    alone = [played([seed], 1)[0] for seed in range(7)]
    assert played(range(7), 1) == played(range(7), 3) == played(range(7), 16) == alone
    assert len(set(alone)) == 7


def test_stepping_and_restarting_some_rows_leaves_the_others():
    games, fresh = Games(GameSettings(), [5, 6, 7]), Games(GameSettings(), [5, 9])
    games.step([WAIT, WAIT], [2, 1])
    assert games.states["time_ms"].tolist() == [0, 10_000, 10_000]
    games.restart([9], [1])
    assert state_sha256(games.snapshot([0, 1])) == state_sha256(fresh.states)


@pytest.mark.parametrize(
    ("actions", "rows", "error", "message"),
    [
        ([WAIT], None, ValueError, "one value for each of 2"),
        ([WAIT], [2], IndexError, "out of bounds"),
        ([WAIT, WAIT], np.array([True, False]), ValueError, "indices of games"),
    ],
)
def test_rows_and_actions_that_do_not_fit_the_batch_are_refused(actions, rows, error, message):
    with pytest.raises(error, match=message):
        Games(GameSettings(), [0, 1]).step(actions, rows)


def test_no_rows_give_empty_results():
    games = Games(GameSettings(), [0])
    assert games.step([], []).shape == (0,)
    assert {len(array) for array in games.observe([]).values()} == {0}


@pytest.mark.parametrize("teacher", ["greedy", "planner"])
def test_a_new_future_changes_neither_the_observation_nor_a_teachers_choice(teacher):
    states = sampled_states("london")
    seen = []
    for first_seed in (0, 100):
        games = Games(GameSettings(), range(len(states)))
        games.restore(states, range(first_seed, first_seed + len(states)))
        seen.append(games.observe() | {"choice": load_teacher(teacher).act(games, np.arange(len(states)))})
    np.testing.assert_equal(*seen)


def test_restores_diverge_unless_their_seeds_are_equal():
    games, rng = Games(GameSettings(), range(3)), np.random.default_rng(0)
    games.restore(Games(GameSettings(), [7, 7, 7]).snapshot(), [1, 1, 2])
    games.step(any_legal(games.observe([0])["action_mask"], rng).repeat(3))
    for _ in range(4):
        games.step([WAIT] * 3)
    first, again, other = (games.snapshot([i]) for i in range(3))
    assert state_sha256(first) == state_sha256(again)
    assert first["stations"]["x"][0, 3] != other["stations"]["x"][0, 3]
    assert first["stations"]["queue"][0, :3].tolist() != other["stations"]["queue"][0, :3].tolist()


def test_an_action_that_is_not_a_whole_number_is_refused():
    with pytest.raises(ValueError, match="whole numbers"):
        Games(GameSettings(), [0]).step([4.9])


@pytest.mark.parametrize(
    "start", [lambda settings: Games(settings, [0]), blank_states], ids=["Games", "blank"]
)
@pytest.mark.parametrize(
    ("changes", "city_changes", "words"),
    [
        ({}, {"max_lines": 12}, "max_lines"),
        ({}, {"seats": 100}, "seats"),
        ({"difficulty": 0}, {}, "difficulty"),
        ({"rules": "classic"}, {}, "no cities"),
    ],
)
def test_settings_that_skipped_validation_never_reach_a_kernel(start, changes, city_changes, words):
    city = GameSettings().city.model_copy(update=city_changes)
    with pytest.raises(ValueError, match=words):
        start(GameSettings().model_copy(update=changes | {"city": city}))


def test_a_valid_copy_plays_as_if_it_had_been_built():
    copied = Games(GameSettings().model_copy(update={"city": "paris"}), [0])
    assert copied.states.tobytes() == Games(GameSettings(city="paris"), [0]).states.tobytes()
