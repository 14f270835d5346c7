"""What holds over whole `classic` games: the map, demand, losing, credits, drafts and masks."""

import functools

import gymnasium
import numpy as np
import pytest
from classic_scenes import CLASSIC, create, match_of, row, staged, waiting
from gymnasium.utils.env_checker import check_env
from sim_scenes import play

from headway.sim import Action, Games, GameSettings, Verb
from headway.sim.metro.actions.moves import step_games
from headway.sim.metro.actions.space import ACTIONS, WAIT, factors
from headway.sim.metro.engine.clock import run_until
from headway.sim.metro.engine.names import Refusal, Shape
from headway.sim.metro.invariants import broken
from headway.sim.metro.observe.observation import observe
from headway.sim.metro.scenario.format import Command
from headway.sim.metro.snapshots import from_visible, join, take, visible_columns
from headway.store import HeadwayError
from headway.teacher import load_teacher

COMMON = {Shape.SQUARE, Shape.CIRCLE, Shape.TRIANGLE, Shape.CROSS}


@functools.cache
def sampled_states():
    """From a game with some random edits, in which nobody is ever overdue. Do not change them."""
    games = Games(GameSettings(rules="classic", max_seconds=1500), [1])
    games.states["rules"]["classic"]["overdue_passengers"] = 999
    states = [games.snapshot() for _ in play(games, "greedy", 0.1)]
    affording = [each for each in states if each["classic"]["credits"] >= 90 and each["line_count"] == 1]
    return join([*states[:-1:25], affording[0]])


def test_with_no_line_every_seed_ends_at_40_seconds():
    games = Games(CLASSIC, range(500))
    while not games.finished.all():
        games.step([WAIT] * 500)
    assert (set(games.states["time_ms"]), games.lost.all()) == ({40_000}, True)


def test_a_game_starts_with_three_stations_of_two_common_shapes_or_more():
    states = Games(CLASSIC, range(2000)).states
    stations, periods = states["stations"][:, :3], states["future"]["classic"]["period_ms"][:, :3]
    assert set(states["station_count"]) == {3}
    assert min(len(set(shapes)) for shapes in stations["shape"].tolist()) == 2
    shapes, counts = np.unique(stations["shape"], return_counts=True)
    assert (set(shapes), counts / 6000) == (COMMON, pytest.approx([0.25] * 4, abs=0.02))
    assert (stations["x"].min(), stations["x"].max()) == pytest.approx((192, 1728), abs=2)
    assert (stations["y"].min(), stations["y"].max()) == pytest.approx((108, 972), abs=2)
    assert (periods.min(), periods.mean(), periods.max()) == pytest.approx((10_500, 15_000, 19_500), abs=100)


def test_the_second_station_is_drawn_towards_the_first_as_eight_weighted_candidates_are():
    stations, rng = Games(CLASSIC, range(4000)).states["stations"], np.random.default_rng(0)
    ours = np.hypot(*(np.diff(stations[axis][:, :2].astype(float)) for axis in "xy"))
    points = rng.uniform(192, 1728, (20_000, 9)) + 1j * rng.uniform(108, 972, (20_000, 9))
    gaps = np.abs(points[:, 1:] - points[:, :1])
    expected = ((gaps / (1 + gaps)).sum(1) / (1 / (1 + gaps)).sum(1)).mean()
    assert ours.mean() == pytest.approx(expected, rel=0.03)


def test_stations_open_at_ten_times_the_squares_and_rare_shapes_come_once_from_the_eleventh():
    games = Games(GameSettings(rules="classic", max_seconds=100_000), range(8))
    games.states["rules"]["classic"]["overdue_passengers"] = 999
    games.states["rules"]["tick_ms"] = 60_000
    for _ in play(games, "greedy", 0):
        due = 3 + np.sqrt(games.scores / 10).astype(int)
        assert (games.states["station_count"] == np.minimum(20, due)).all()
        games.states["rules"]["limit_ms"][games.scores > 3300] = 0
    assert set(games.states["station_count"]) == {20}
    rares = [
        [shape for shape in shapes if shape not in COMMON] for shapes in games.states["stations"]["shape"]
    ]
    assert set(games.states["stations"]["shape"][:, :10].ravel()) == COMMON
    assert all(len(set(found)) == len(found) for found in rares)
    assert sum(map(len, rares)) > 12


def test_a_station_spawns_as_it_opens_and_then_each_period_until_twelve_wait():
    match = match_of(row("circle", "square", period_ms=1000))
    counts = []
    for ms in (1, 999, 1000, 11_000, 30_000):
        match.advance(ms)
        counts.append(waiting(match)[0])
    assert (counts, match.state["spawned"]) == ([1, 1, 2, 12, 12], 24)
    assert set(match.state["stations"][0]["queue"][:12]) == {Shape.SQUARE}


@pytest.mark.parametrize(("threshold", "end_ms"), [(1, 40_000), (2, 40_000), (3, 47_000), (5, 54_000)])
def test_the_game_ends_when_enough_passengers_are_overdue_at_once(threshold, end_ms):
    match = match_of(row("circle", "square", period_ms=7000))
    match.state["rules"]["classic"]["overdue_passengers"] = threshold
    match.advance(100_000)
    assert (match.lost, match.time_ms) == (True, end_ms)


def test_lines_cost_90_210_and_350_credits_and_no_deliveries():
    match, buy = match_of(row("circle", "square")), Command({"type": "buy_line"})
    for price in (90, 210, 350):
        match.state["classic"]["credits"] = price - 1
        assert match.play(buy) == Refusal.TOO_FEW_CREDITS
        match.state["classic"]["credits"] = price + 5
        assert (match.play(buy), match.state["classic"]["credits"]) == (Refusal.ALLOWED, 5)
    assert (match.play(buy), match.state["line_count"], match.score) == (Refusal.NO_LINE_LEFT, 4, 0)


def loaded():
    match = staged(["square", "circle", "circle"], {1: ["square"] * 3}, create(0, 1))
    match.advance(4500)
    assert match.state["trains"][0]["load"] == 3
    return match


def test_redrawing_a_line_as_it_was_still_loses_its_riders():
    match = loaded()
    for action in ({"type": "remove_path", "path_index": 0}, create(0, 1)):
        match.play(Command(action))
    match.advance(30_000)
    assert (match.score, match.state["classic"]["lost_riders"]) == (0, 3)


@pytest.mark.parametrize(("last", "redraws", "lost"), [(Verb.DROP_STOP, 0, 0), (Verb.MOVE_STOP, 1, 3)])
def test_verbs_edit_a_draft_that_is_redrawn_once_at_wait_if_it_differs(last, redraws, lost):
    match = loaded()
    for action in (Action(Verb.ADD_STOP, 0, 2, 0), Action(last, 0, 2)):
        match.games.step([action.to_index()])
        assert match.state["trains"][0]["load"] == 3
    match.games.step([WAIT])
    classic = match.state["classic"]
    assert (classic["lines_drawn"] - 1, classic["lost_riders"]) == (redraws, lost)


@pytest.mark.parametrize(("teacher", "noise"), [("greedy", 0.5), ("planner", 0.02)])
def test_passengers_credits_and_trains_are_conserved(teacher, noise):
    games = Games(GameSettings(rules="classic", max_seconds=900), range(8))
    states = games.states
    for _ in play(games, teacher, noise):
        assert broken(states) == []
    assert states["classic"]["lost_riders"].any()
    assert not states["illegal_actions"].any()


def test_an_action_succeeds_exactly_when_its_mask_bit_is_set():
    states, every_action = sampled_states(), np.arange(ACTIONS)
    masks = observe(states, np.arange(len(states)))["action_mask"]
    for i, mask in enumerate(masks):
        copies = take(states, np.full(ACTIONS, i))
        copies["rules"]["limit_ms"] = copies["time_ms"] + 1
        step_games(copies, every_action, every_action, np.empty(ACTIONS, np.int64))
        assert ((copies["illegal_actions"] == states["illegal_actions"][i]) == mask).all()
    stock = {Verb.ADD_TRAIN, Verb.TAKE_TRAIN, Verb.ADD_CARRIAGE, Verb.TAKE_CARRIAGE, Verb.INTERCHANGE}
    assert set(factors()[masks.any(axis=0), 0]) == set(Verb) - stock - {Verb.CHOOSE_UPGRADE}


def test_neither_the_observation_nor_a_teacher_sees_the_future():
    states = sampled_states()
    real, stored = Games(CLASSIC, range(len(states))), Games(CLASSIC, range(len(states)))
    real.states = take(states)
    visible = from_visible(CLASSIC, visible_columns(states))
    visible["rules"] = states["rules"]
    stored.restore(visible, range(100, 100 + len(states)))
    np.testing.assert_equal(real.observe(), stored.observe())
    rows = np.arange(len(states))
    for teacher in map(load_teacher, ("greedy", "planner")):
        assert (teacher.act(real, rows) == teacher.act(stored, rows)).all()


def test_a_restore_keeps_the_periods_that_were_seen_and_draws_the_others():
    games = Games(CLASSIC, [0])
    periods = games.states["future"]["classic"]["period_ms"][0, :3]
    true = periods.copy()
    run_until(games.states[0], int(np.median(true)), 0)
    games.restore(games.snapshot(), [7])
    assert (periods == true).tolist() == (true < true.max()).tolist()
    assert periods.max() > games.states["time_ms"][0]


def test_classic_has_no_cities_and_stops_after_an_hour():
    assert (CLASSIC.rules_version, CLASSIC.max_seconds) == ("classic-v1", 3600)
    assert GameSettings.parse(CLASSIC.model_dump(mode="json"), "") == CLASSIC
    with pytest.raises(HeadwayError, match="no cities; leave out the city"):
        GameSettings.parse({"rules": "classic", "city": "tokyo"}, "")


@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes_and_a_time_limit_is_no_loss():
    env = gymnasium.make("Headway/Classic-v1", max_seconds=10).unwrapped
    check_env(env, skip_render_check=True)
    env.reset(seed=0)
    assert [env.step(WAIT)[2:4] for _ in range(2)] == [(False, False), (False, True)]
