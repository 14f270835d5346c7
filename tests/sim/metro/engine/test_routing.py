"""Who boards which train, and the fast routing against Dijkstra's."""

import collections
import heapq
import math

import pytest
import sim_probes
from sim_scenes import CIRCLE, SQUARE, TRIANGLE, Scene, row, sampled_states, square, stops_of

from headway.sim import Verb
from headway.sim.metro.city import city_names
from headway.sim.metro.engine.names import BACKWARD, FORWARD, SHAPES, Signal
from headway.sim.metro.engine.routing import NO_ROUTE
from headway.sim.metro.snapshots import take


def test_a_passenger_with_no_route_waits():
    scene = Scene(row(CIRCLE, TRIANGLE, SQUARE))
    scene.arrive(0, SQUARE)
    scene.draw(0, [0, 1])
    assert scene.until(50_000).queue(0) == [SQUARE]


def test_a_line_is_a_route_only_while_it_has_a_train():
    scene = Scene(row(CIRCLE, TRIANGLE, SQUARE))
    scene.give(trains=-2)
    scene.arrive(0, SQUARE)
    scene.draw(0, [0, 1])
    scene.draw(1, [1, 2])
    assert scene.until(20_000).queue(0) == [SQUARE]
    scene.give(trains=1)
    scene.move(Verb.ADD_TRAIN, 1)
    assert scene.until(50_000).delivered == 1


def test_a_passenger_changes_lines_to_reach_their_shape():
    scene = Scene(row(CIRCLE, TRIANGLE, SQUARE))
    scene.arrive(0, SQUARE)
    scene.draw(0, [0, 1])
    scene.draw(1, [1, 2])
    assert scene.until(8200).queue(1) == [SQUARE]
    assert scene.until(50_000, Signal.DELIVERY).now == 11_000 + 200 + 3000


def test_a_change_costs_5_s_and_half_the_headway():
    scene = Scene(row(CIRCLE, TRIANGLE, SQUARE))
    scene.draw(0, [0, 1])
    scene.draw(1, [1, 2])
    assert sim_probes.flow_of(scene.g)["routes"]["wait"][0, SQUARE] == pytest.approx(3 + 3 + 5 + 3 + 3)
    scene.move(Verb.ADD_TRAIN, 1)
    assert sim_probes.flow_of(scene.g)["routes"]["wait"][0, SQUARE] == pytest.approx(3 + 3 + 5 + 1.5 + 3)


def test_a_passenger_lets_a_train_that_goes_a_long_way_in_the_wrong_direction_pass():
    scene = Scene(row(TRIANGLE, CIRCLE, CIRCLE, CIRCLE, CIRCLE))
    scene.arrive(1, TRIANGLE)
    scene.draw(0, [0, 1, 2, 3, 4])
    assert scene.until(25_999).queue(1) == [TRIANGLE]
    assert scene.until(26_000).queue(1) == []


def test_a_passenger_boards_in_the_wrong_direction_when_riding_is_no_worse_than_waiting():
    scene = Scene(row(TRIANGLE, CIRCLE, CIRCLE))  # 9 s by way of the far end, or 6 s of waiting and 3 s
    scene.arrive(1, TRIANGLE)
    scene.draw(0, [0, 1, 2])
    assert scene.until(8000).queue(1) == []


def test_a_loop_with_one_train_is_a_route_in_one_direction():
    scene = Scene(square(CIRCLE, CIRCLE, CIRCLE, TRIANGLE))
    scene.draw(0, [0, 1, 2, 3], loop=True)
    assert sim_probes.flow_of(scene.g)["routes"]["wait"][0, TRIANGLE] == pytest.approx(6 + 9)
    scene.move(Verb.ADD_TRAIN, 0)
    assert sim_probes.flow_of(scene.g)["routes"]["wait"][0, TRIANGLE] == pytest.approx(6 + 3)


def test_a_rider_whose_train_no_longer_helps_gets_off_at_its_next_stop():
    scene = Scene(row(CIRCLE, CIRCLE, CIRCLE, SQUARE))
    scene.arrive(0, SQUARE)
    scene.draw(0, [0, 1, 2, 3])
    scene.until(6000).draw(0, [0, 1, 2])
    assert scene.until(30_000).queue(1) == [SQUARE]


def calls_of(g):
    """Every (line, direction, index) with its station, the next call, the run to it and half the headway."""
    for k, line in enumerate(g["lines"]):
        stops, trains, n = stops_of(line), int(line["trains"]), int(line["length"])
        if line["loop"]:
            circuits = [([(FORWARD, i) for i in range(n)], trains - trains // 2)]
            circuits += [([(BACKWARD, i) for i in reversed(range(n))], trains // 2)]
        else:
            circuits = [
                ([(FORWARD, i) for i in range(n - 1)] + [(BACKWARD, i) for i in range(n - 1, 0, -1)], trains)
            ]
        for calls, count in circuits:
            legs = list(zip(calls, calls[1:] + calls[:1], strict=True)) if count else []
            runs = [sim_probes.link(g, stops[a[1]], stops[b[1]])[1] / 1000 for a, b in legs]
            for (a, b), run in zip(legs, runs, strict=True):
                yield (k, *a), stops[a[1]], (k, *b), stops[b[1]], run, sum(runs) / count / 2


def dijkstra(g, calls, wanted):
    """Seconds to the wanted shape from ("ride", call), ("wait", station) and ("alight", station)."""
    into = collections.defaultdict(list)
    for s in range(g["station_count"]):
        into["wait", s].append((("alight", s), 5))
    for call, here, onward, there, run, half_headway in calls:
        into["ride", call].append((("wait", here), half_headway))
        into["ride", onward].append((("ride", call), run))
        into["alight", there].append((("ride", call), run))
    heap = [(0, ("alight", s)) for s in range(g["station_count"]) if g["stations"][s]["shape"] == wanted]
    times = {}
    while heap:
        seconds, node = heapq.heappop(heap)
        if node not in times:
            times[node] = seconds
            for source, cost in into[node]:
                heapq.heappush(heap, (seconds + cost, source))
    return collections.defaultdict(lambda: math.inf, times)


@pytest.mark.parametrize("city", city_names())
def test_times_and_signs_agree_with_dijkstra(city):
    decided = 0
    for g in take(sampled_states(city)):
        waits, calls = sim_probes.flow_of(g)["routes"]["wait"], list(calls_of(g))
        signs = {"wait": g["signs"]["board"], "alight": g["signs"]["stay"]}
        for wanted in range(SHAPES):
            times = dijkstra(g, calls, wanted)
            expected = [min(NO_ROUTE, times["wait", s]) for s in range(g["station_count"])]
            assert waits[: len(expected), wanted].tolist() == pytest.approx(expected, rel=1e-5)
            for call, here, *_ in calls:
                for otherwise, bits in signs.items():
                    ride, other = times["ride", call], times[otherwise, here]
                    if ride == math.inf or abs(ride - other) > 1e-3:  # float32 decides near ties
                        assert int(bits[call]) >> wanted & 1 == (ride < other)
                        decided += 1
    assert decided > 1000
