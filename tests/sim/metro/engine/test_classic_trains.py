"""How a `classic` train runs, stops and routes."""

import pytest
from classic_scenes import create, match_of, row, staged, waiting

from headway.sim.metro.engine.classic_trains import distance_left
from headway.sim.metro.engine.names import Phase
from headway.sim.metro.snapshots import state_sha256

FRAMES = 150
"""Milliseconds by which running in whole frames may shift a few stops."""


def pixels_left(match):
    return 2 * distance_left(match.state, 0)


def test_a_train_leaves_at_full_speed_and_passes_where_nobody_wants_it():
    match = staged(["circle", "circle", "square"], {}, create(0, 1, 2))
    match.advance(1001)
    assert pixels_left(match) == pytest.approx(150, abs=3)
    match.advance(3001)
    assert (match.state["trains"][0]["stop"], pixels_left(match)) == (2, pytest.approx(150, abs=8))


def test_nobody_boards_at_the_first_station_until_the_train_is_back():
    match = staged(["circle", "square"], {0: ["square"]}, create(0, 1))
    match.advance(60_000)
    # Out in 2 s, back with braking in 2.5 s, board, out again from rest in 3 s, get off.
    assert match.delivery_times_ms == [pytest.approx(8500, abs=2 * FRAMES)]


def test_six_board_at_half_a_second_each_and_the_seventh_waits():
    match = staged(["square", "circle"], {1: ["square"] * 7}, create(0, 1))
    match.advance(6000)
    assert (match.state["trains"][0]["load"], waiting(match)) == (6, [0, 1])
    match.advance(12_000)
    first = match.delivery_times_ms[0]
    assert match.delivery_times_ms == [first + 500 * i for i in range(6)]
    assert first == pytest.approx(2500 + 3000 + 3000 + 500, abs=2 * FRAMES)


def test_a_passenger_boards_a_train_that_goes_the_wrong_way():
    match = staged(["square", "circle", "circle"], {1: ["square"]}, create(0, 1, 2))
    match.advance(4000)
    train = match.state["trains"][0]
    assert (train["load"], train["stop"]) == (1, 2)


def test_a_loop_is_circled_one_way():
    match, calls = staged(["circle", "square", "cross"], {}, create(0, 1, 2, loop=True)), []
    for ms in range(500, 17_000, 500):
        match.advance(ms)
        if calls[-1:] != [stop := int(match.state["trains"][0]["stop"])]:
            calls.append(stop)
    assert calls[:6] == [1, 2, 0, 1, 2, 0]


def test_a_change_restarts_the_passengers_wait():
    match = staged(["circle", "circle", "circle", "square"], {1: ["square"]}, create(0, 1, 2), create(2, 3))
    while waiting(match)[2] == 0:
        match.advance(match.time_ms + 1)
    assert match.state["classic"]["platforms"][2]["since_ms"][0] == match.time_ms > 5000
    match.advance(30_000)
    assert match.score == 1


def test_a_rider_stays_aboard_rather_than_change_at_a_full_platform():
    wanting = {1: ["square"], 2: ["star"] * 12}
    match = staged(["circle", "circle", "circle", "square"], wanting, create(0, 1, 2), create(2, 3))
    match.advance(30_000)
    assert (match.score, match.state["trains"][0]["load"], waiting(match)[2]) == (0, 1, 12)


@pytest.mark.parametrize(
    ("lines", "taken"),
    [
        ([(0, 1, 2, 3, 4), (0, 1, 4)], 1),  # one long hop, not three short ones
        ([(0, 1, 2), (2, 4), (0, 1, 3, 4)], 2),  # two hops either way, so the one with no change
    ],
)
def test_the_route_has_the_fewest_hops_and_then_the_fewest_legs(lines, taken):
    match = staged(["circle"] * 4 + ["square"], {1: ["square"]}, *(create(*stops) for stops in lines))
    match.advance(3500)
    assert match.state["trains"]["load"].nonzero()[0].tolist() == [taken]


def test_a_full_train_does_not_brake_for_those_who_wait():
    wanting = {1: ["square"] * 6, 2: ["square"]}
    match, slowest = staged(["circle", "circle", "circle", "square"], wanting, create(0, 1, 2, 3)), 150.0
    match.advance(7000)
    train = match.state["trains"][0]
    while train["phase"] == Phase.RUNNING and pixels_left(match) > 10:
        before = pixels_left(match)
        match.advance(match.time_ms + 16)
        slowest = min(slowest, (before - pixels_left(match)) / 0.016)
    assert (train["stop"], slowest) == (2, pytest.approx(150))


def test_the_state_does_not_depend_on_how_time_is_cut():
    keys = row("circle", "square", "cross", "triangle", period_ms=9000, line_slots=2)
    whole, ticked = (match_of(keys, create(0, 1, 2), create(2, 3)) for _ in range(2))
    whole.advance(60_000)
    for ms in range(16, 60_001, 16):
        ticked.advance(ms)
    assert whole.score > 10
    assert state_sha256(whole.games.states) == state_sha256(ticked.games.states)
