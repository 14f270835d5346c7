import numpy as np
import pytest
from show_scenes import town_with

from headway.sim.metro.draw.network import network_of
from headway.sim.metro.draw.trains import share_travelled, trains_of
from headway.sim.metro.scenario.format import Move


@pytest.mark.parametrize(("elapsed", "share"), [(0, 0), (1, 1 / 8), (2.5, 1 / 2), (4, 7 / 8), (5, 1), (9, 1)])
def test_a_train_speeds_up_cruises_and_slows(elapsed, share):
    assert share_travelled(elapsed, duration=5, ramp=1) == pytest.approx(share)


def test_on_a_short_link_it_never_cruises():
    assert share_travelled(0.5, duration=2, ramp=3) == pytest.approx(1 / 8)


@pytest.mark.parametrize("loop", [False, True])
def test_a_train_moves_without_a_jump_and_shows_its_riders(loop):
    match, places, carried = town_with((0, 1, 4, 3), loop=loop), [], 0
    for time_ms in range(0, 40_000, 50):
        match.advance(time_ms)
        [train] = trains_of(match.state, network_of(match.state))
        places.append(train.centres[0])
        assert len(train.riders) == match.state["trains"][0]["load"]
        carried += len(train.riders)
    assert 2 < np.abs(np.diff(places)).max() < 4
    assert carried


def test_a_train_on_a_removed_line_is_drawn_until_it_is_back():
    match = town_with((0, 2))
    match.advance(6000)
    match.play(Move(type="set_line", line=0, stops=()))
    [train] = trains_of(match.state, network_of(match.state))
    assert train.withdrawn
    assert train.centres[0].imag == pytest.approx(250)
    match.advance(20_000)
    assert trains_of(match.state, network_of(match.state)) == []
