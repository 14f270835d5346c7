"""The timetable's features, against small scenes and against what the engine goes on to do."""

import gymnasium
import numpy as np
import pytest
from sim_scenes import CIRCLE, SQUARE, STAR, TRIANGLE, Scene, row, square

from headway.sim import Games, GameSettings, Verb
from headway.sim.metro.actions.space import WAIT, Action, Place
from headway.sim.metro.engine.clock import run_until
from headway.sim.metro.engine.names import NEVER
from headway.sim.metro.observe.features import AHEAD, FEATURES
from headway.sim.metro.observe.observation import observe
from headway.sim.metro.snapshots import take
from headway.teacher import load_teacher
from headway.teacher.metro.trials import judge


def ahead(states, group):
    """A group's features by name, as they were before they were brought within 4 of 0."""
    values = observe(states, np.arange(len(states)))[AHEAD[group]].astype(float)
    return dict(zip(FEATURES[AHEAD[group]], np.moveaxis(values / (1 - abs(values) / 4), -1, 0), strict=True))


def pair(scene, station):
    return {name: values[0, 0, station] for name, values in ahead(scene.states, "pairs").items()}


@pytest.fixture
def loop():
    """The train leaves station 0 at 5 s, and station 2 at 11 s. Station 3 lies between them, off the line."""
    scene = Scene(square(CIRCLE, TRIANGLE, SQUARE, CIRCLE))
    scene.draw(0, [0, 1, 2], loop=True)
    scene.arrive(3, *[TRIANGLE] * 8, STAR)
    return scene


@pytest.fixture(scope="module")
def busy():
    games, planner = Games(GameSettings(), range(12)), load_teacher("planner")
    while len(rows := np.flatnonzero(~games.finished & (games.states["time_ms"] < 550_000))):
        games.step(planner.act(games, rows), rows)
    return take(games.states, np.flatnonzero(~games.finished & (games.states["offers"][:, 0] == 0)))


def test_a_pass_says_when_the_train_would_come_and_whom_it_would_seat(loop):
    seen = pair(loop, 3)
    assert (seen["leaves_soon"], seen["pass_soon"]) == pytest.approx((4 / 15, 1 - 14 / 36), abs=1e-4)
    assert (seen["pass_room"], seen["pass_boarders"]) == pytest.approx((1, 1), abs=1e-4)
    assert seen["pass_relief"] > 1
    wants = ahead(loop.states, "stations")
    assert [wants[f"want_{shape}"][0, 3] for shape in ("circle", "triangle", "rare")] == pytest.approx(
        [0, 8 / 6, 1 / 6]
    )


def test_a_train_that_has_just_left_the_stop_before_is_missed_for_a_lap(loop):
    assert pair(loop.until(10_900), 3)["leaves_soon"] == pytest.approx(4 / 4.1, abs=1e-3)
    assert pair(loop.until(11_100), 3)["leaves_soon"] == pytest.approx(4 / (4 + 9.83 - 0.1), abs=1e-3)
    assert [pair(loop, s)["train_due"] for s in range(3)] == pytest.approx([1, 0, 0])


def test_an_end_gains_only_if_the_train_has_yet_to_turn_there():
    scene = Scene(row(CIRCLE, TRIANGLE, CIRCLE))
    scene.draw(0, [0, 1])
    scene.arrive(2, *[TRIANGLE] * 6)
    before, after = (pair(scene.until(ms), 2) for ms in (7_900, 8_100))
    assert before["leaves_soon"] > 0.9 > 0.5 > after["leaves_soon"]
    assert before["tail_gain"] > after["tail_gain"] > after["head_gain"]


def test_a_line_with_no_train_promises_nothing(loop):
    loop.move(Verb.TAKE_TRAIN, 0)
    assert not loop.games.observe()["pairs_ahead"].any()


def test_with_no_new_passengers_the_queues_go_as_the_timetable_says(busy):
    states = take(busy)
    states["demand"], states["week"] = 1e-9, 1000
    states["future"]["passenger_ms"] = states["future"]["station_ms"] = states["collapse_ms"] = NEVER
    states["rules"]["patience_ms"] = NEVER // 4
    holds, now = np.where(states["stations"]["interchange"], 18, 6), states["stations"]["waiting"].astype(int)
    foreseen = ahead(states, "stations")["queue_midway"] * holds
    for g in states:
        run_until(g, int(g["time_ms"]) + 18_000, 0)
    then = states["stations"]["waiting"]
    assert abs(foreseen - then).sum() < 0.2 * abs(now - then).sum()


def test_a_pass_gains_where_a_trial_of_the_edit_does(busy):
    seen, mask = ahead(busy, "pairs"), observe(busy, np.arange(len(busy)))["action_mask"]
    gain = seen["pass_relief"] - seen["pass_load_cost"] - seen["pass_delay_cost"] + seen["later_gain"]
    games, lines, stations = np.nonzero(seen["pass_soon"] > 0)
    edits = np.array(
        [Action(Verb.ADD_STOP, k, s, Place.CHEAPEST).to_index() for k, s in zip(lines, stations, strict=True)]
    )
    legal = mask[games, edits]
    actions, seeds = np.stack([np.full_like(edits, WAIT), edits], 1), np.tile(np.arange(8), (len(edits), 1))
    merits = judge(busy, games[legal], actions[legal], seeds[legal], 36, measure=0)[:, 1]
    assert np.corrcoef(gain[games, lines, stations][legal], merits)[0, 1] > 0.3


def test_the_timetable_does_not_see_the_future(busy):
    games, rows = Games(GameSettings(), range(len(busy))), np.arange(len(busy))
    games.restore(busy, rows + 99)
    np.testing.assert_equal(games.observe(), observe(busy, rows))


def test_classic_has_an_empty_timetable():
    games = Games(GameSettings(rules="classic"), range(2))
    for _ in range(20):
        games.step(load_teacher("planner").act(games, np.arange(2)))
    assert not any(games.observe()[name].any() for name in AHEAD.values())


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_an_env_without_the_timetable_gives_the_rest(make):
    with_it, without = (make("Headway/City-v1", timetable=on) for on in (True, False))
    whole, rest = with_it.reset(seed=0)[0], without.reset(seed=0)[0]
    assert rest in without.observation_space
    np.testing.assert_equal(rest, {name: each for name, each in whole.items() if name not in AHEAD.values()})
