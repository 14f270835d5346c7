import itertools

import numpy as np
import pytest
from show_scenes import town_with, whole_game

from headway.sim.metro.draw import theme
from headway.sim.metro.draw.corridors import corners
from headway.sim.metro.draw.network import network_of, queue_places
from headway.sim.metro.draw.shapes import distance_to, distances
from headway.sim.metro.engine.names import MAX_QUEUE


def painted_near(strokes, point, reach=1.0):
    return any(distance_to(stroke, point) < reach for stroke in strokes)


def test_a_link_leaves_the_older_station_at_45_degrees():
    assert corners(0j, 100 + 30j) == (0j, 30 + 30j, 100 + 30j)
    assert corners(0j, -30 - 100j) == (0j, -30 - 30j, -30 - 100j)
    assert corners(0j, 50 + 50j) == (0j, 50 + 50j)


def test_lines_that_share_a_link_run_side_by_side_round_its_bend():
    network = network_of(town_with((0, 4), (4, 0), (0, 4)).state)
    paths = [network.path(k, 0, 4) for k in range(3)]
    for path, neighbour in itertools.pairwise(paths):
        gaps = [distance_to(neighbour, point) for point in path]
        assert gaps == pytest.approx([theme.TRACK_PITCH] * len(gaps), abs=0.8)
    assert paths[1][[0, -1]] == pytest.approx(np.array(network.stations)[[0, 4]])


def test_different_links_in_one_corridor_are_kept_apart():
    network = network_of(town_with((0, 1), (0, 2)).state)
    assert abs(network.path(0, 0, 1)[0] - network.path(1, 0, 2)[0]) == pytest.approx(theme.TRACK_PITCH)


def test_track_is_dashed_under_water_and_nowhere_else():
    strokes = network_of(town_with((3, 6)).state).strokes[0]
    drawn = {y: painted_near(strokes, 470 + 1j * y, 0.4) for y in range(380, 561)}
    gaps = [y for y, is_drawn in drawn.items() if not is_drawn]
    assert (min(gaps), max(gaps)) == pytest.approx((450, 490), abs=1.5)
    assert 0.4 < len(gaps) / 40 < 0.7


def test_track_breaks_off_at_a_station_where_it_does_not_stop():
    strokes = network_of(town_with((0, 2)).state).strokes[0]
    assert not painted_near(strokes, 550 + 250j, theme.STATION_RADIUS + 4)
    assert painted_near(strokes, 520 + 250j)


def test_an_open_line_has_two_ends_and_a_loop_none():
    ends = network_of(town_with((0, 1, 2)).state).ends
    assert [(end.station, end.heading) for end in ends] == [(0, -1), (2, 1)]
    assert network_of(town_with((0, 1, 3), loop=True).state).ends == []


def test_ends_at_one_station_take_different_bearings():
    ends = network_of(town_with((0, 1), (0, 1), (0, 1)).state).ends
    assert len({end.heading for end in ends if end.station == 1}) == 3


def test_a_queue_stands_clear_of_the_track():
    network = network_of(town_with((0, 1, 2), (3, 1, 4)).state)
    places, _ = queue_places(network.queue_starts[1], network.queue_ways[1], 12)
    assert not any(painted_near(strokes, place, 7) for strokes in network.strokes for place in places)


def test_the_longest_queue_stays_by_its_station():
    places, pitch = queue_places(0j, 1 + 1j, MAX_QUEUE)
    assert len(set(places)) == MAX_QUEUE
    assert np.abs(places).max() < 70
    assert pitch > 4


@pytest.mark.parametrize("city", ["paris", "newyork"])
def test_in_a_full_city_every_link_still_joins_its_stations(city):
    network = network_of(whole_game(city=city).state)
    for (_, older, newer), path in network.links.items():
        ends = np.array(network.stations)[[older, newer]]
        assert np.abs(path[[0, -1]] - ends).max() < 4 * theme.TRACK_PITCH
        assert distances(path)[-1] < 1.09 * abs(ends[1] - ends[0]) + 3 * theme.TRACK_PITCH
