"""Pauses, truncation, and independence from how time is cut up."""

import pytest
from sim_scenes import CIRCLE, TRIANGLE, Scene, every_sampled_state, row

from headway.sim import Action, Games, GameSettings, Verb
from headway.sim.metro.actions.space import WAIT
from headway.sim.metro.engine.clock import run_until
from headway.sim.metro.engine.names import Signal
from headway.sim.metro.snapshots import state_sha256, take


def pauses(scene, count):
    found = []
    for _ in range(count):
        scene.step(WAIT)
        found.append((scene.now, scene.g["pause_signals"]))
    return found


def test_a_program_is_asked_every_10_s_and_at_the_weeks_end():
    ticks = [(10_000 * i, Signal.TICK) for i in range(1, 6)]
    assert pauses(Scene(row(CIRCLE, TRIANGLE)), 6) == [*ticks, (60_000, Signal.TICK | Signal.WEEK)]


def test_a_program_is_asked_when_stock_comes_back_and_10_s_after_that():
    scene = Scene(row(CIRCLE, TRIANGLE))
    scene.draw(0, [0, 1])
    scene.step(Action(Verb.TAKE_TRAIN, 0))
    assert pauses(scene, 2) == [(8000, Signal.STOCK), (18_000, Signal.TICK)]


def test_a_program_is_asked_when_a_station_starts_to_crowd():
    scene = Scene(row(CIRCLE, TRIANGLE), demand=10)
    scene.step(WAIT)
    assert scene.g["pause_signals"] == Signal.CROWDING
    assert max(len(scene.queue(0)), len(scene.queue(1))) == 7


def test_a_program_is_asked_when_a_station_opens():
    games = Games(GameSettings(difficulty=100), [0])
    opens_ms = games.states[0]["future"]["station_ms"]
    games.step([WAIT])
    games.step([WAIT])
    assert games.states[["time_ms", "pause_signals", "station_count"]].tolist() == [
        (opens_ms, Signal.STATION, 4)
    ]


def test_a_delivery_is_rewarded_but_is_no_pause():
    scene = Scene(row(CIRCLE, TRIANGLE))
    scene.arrive(0, TRIANGLE, TRIANGLE)
    scene.draw(0, [0, 1])
    assert (scene.step(WAIT), scene.now) == (2, 10_000)


def test_a_time_limit_stops_the_game_without_a_loss():
    scene = Scene(row(CIRCLE, TRIANGLE), max_seconds=25)
    assert [time for time, _ in pauses(scene, 4)] == [10_000, 20_000, 25_000, 25_000]
    assert (scene.games.finished[0], scene.games.lost[0]) == (True, False)


def test_a_game_left_alone_is_lost():
    games = Games(GameSettings(), range(20))
    for _ in range(100):
        games.step([WAIT] * 20)
    assert games.lost.all()


@pytest.mark.parametrize("first", range(4))
def test_60_s_in_one_call_equal_3750_calls_of_16_ms(first):
    states = every_sampled_state()[first::17]
    whole, cut = take(states), take(states)
    for at_once, in_steps in zip(whole, cut, strict=True):
        start = int(at_once["time_ms"])
        run_until(at_once, start + 60_000, 0)
        for tick in range(1, 3751):
            run_until(in_steps, start + 16 * tick, 0)
    assert state_sha256(whole) == state_sha256(cut)
    assert (whole["delivered"] > states["delivered"]).any()
