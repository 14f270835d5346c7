"""Playing fixed seeds to the end."""

import numpy as np
import pytest
from stage_scenes import BUSY

from headway.eval.config import EvalConfig
from headway.eval.play import play
from headway.sim import Games, GameSettings
from headway.teacher.metro.players import TEACHERS


def result(name="greedy", **changes):
    return play(name, TEACHERS[name], EvalConfig(**{"game": BUSY, "games": 5, "threads": 1} | changes))


@pytest.mark.parametrize("name", TEACHERS)
def test_a_scripts_scores_are_the_same_at_any_batch_size_and_thread_count(name, monkeypatch):
    together = result(name)
    assert result(name, threads=2) == result(name, threads=8) == together
    monkeypatch.setattr("headway.sim.metro.task.StateTask.games_at_once", 2)
    assert result(name) == together


def test_only_classic_loses_riders():
    city, classic = (
        result("planner", games=3, game={"rules": rules}).to_json() for rules in ("city", "classic")
    )
    assert city["lost_riders"] == 0 < classic["lost_riders"]


def test_a_player_that_reuses_its_array_has_its_verbs_counted_right():
    class Thrifty:
        out = np.zeros(5, np.int64)

        def act(self, games, rows):
            self.out[: len(rows)] = TEACHERS["greedy"].act(games, rows)
            return self.out[: len(rows)]

    assert play("greedy", Thrifty(), EvalConfig(game=BUSY, games=5, threads=1)) == result()


def test_scores_are_those_of_each_seed_played_alone_to_its_end():
    expected, decisions = [], 0
    for seed in range(7, 10):
        games = Games(BUSY, [seed])
        while not games.finished[0]:
            games.step(TEACHERS["greedy"].act(games, np.arange(1)))
            decisions += 1
        expected.append(games.scores[0])
    found = result(first_seed=7, games=3)
    assert found.scores == expected
    assert (found.truncated, sum(found.verbs.values())) == (0, decisions)


def test_the_validation_split_has_other_games():
    assert result(split="validation").seconds != result(split="test").seconds


def test_a_time_limit_is_counted_as_truncation():
    found = result(game=GameSettings(max_seconds=30))
    assert (found.truncated, found.seconds) == (5, [30] * 5)


@pytest.mark.parametrize("action", [-1, 10**6])
def test_illegal_actions_are_counted_and_the_game_still_ends(action):
    class Stubborn:
        calls = 0

        def act(self, games, rows):
            self.calls += len(rows)
            return np.full(len(rows), action)

    player = Stubborn()
    found = play("stubborn", player, EvalConfig(game=BUSY, games=2, threads=1))
    assert (found.illegal_actions, found.scores) == (player.calls, [0, 0])
