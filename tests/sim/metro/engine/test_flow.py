"""The steady-state estimates behind the features."""

import pytest
from sim_probes import flow_of
from sim_scenes import CIRCLE, SQUARE, TRIANGLE, Scene, every_sampled_state, row


def test_a_two_stop_shuttle_carries_half_the_demand_each_way():
    scene = Scene(row(CIRCLE, TRIANGLE), demand=0.5)
    scene.draw(0, [0, 1])
    flow = flow_of(scene.g)
    traffic = flow["traffic"][0]
    headway = 6 / (1 - 2 * 0.5 * 0.2)  # a 6 s lap, and 0.2 s for each passenger on and off
    assert traffic["carried"][:2] == pytest.approx([0.25, 0.25])
    assert (traffic["headway"], traffic["capacity"]) == pytest.approx((headway, 6 / headway))
    assert flow["queue"][:2] == pytest.approx([0.25 * headway] * 2)
    assert flow["trip"][:2] == pytest.approx([0.25 * (3 + 3)] * 2)


def test_demand_with_no_route_is_stranded_and_a_change_boards_twice():
    scene = Scene(row(CIRCLE, TRIANGLE, SQUARE), demand=0.6)
    scene.draw(0, [0, 1])
    assert flow_of(scene.g)["stranded"][:3] == pytest.approx([0.1, 0.1, 0.2])
    scene.draw(1, [1, 2])
    flow = flow_of(scene.g)
    assert not flow["stranded"].any()
    assert flow["departures"][:3] == pytest.approx([0.2, 0.4, 0.2])


def test_all_demand_is_stranded_delivered_or_still_travelling():
    for g in every_sampled_state():
        flow, shapes = flow_of(g), g["stations"]["shape"]
        delivered = 0
        for circuit, traffic in zip(flow["routes"]["circuits"], flow["traffic"], strict=True):
            for call in range(calls := circuit["calls"]):
                delivered += traffic["carried_lanes"][call, shapes[circuit["station"][(call + 1) % calls]]]
            if calls:  # those aboard on the last link have not got off yet
                delivered -= traffic["aboard"][shapes[circuit["station"][0]]]
        travelling = flow["arriving"].sum() + flow["traffic"]["aboard"].sum()
        assert flow["stranded"].sum() + delivered + travelling == pytest.approx(g["demand"], rel=1e-4)
        assert travelling < 0.05 * g["demand"]
