"""Track lengths, travel times and water."""

import itertools

import numpy as np
import pytest
import sim_probes
from sim_scenes import CIRCLE, TRIANGLE, Scene

from headway.sim.metro.city import City, city_names, load_city


def link(first, second, **options):
    return sim_probes.link(Scene([(*first, CIRCLE), (*second, TRIANGLE)], **options).g, 0, 1)


@pytest.mark.parametrize(
    ("dx", "dy", "units", "ms"),
    [
        (144, 0, 144, 3000),  # 1 s to speed up, 1 s at 72 units/s, 1 s to stop
        (0, -72, 72, 2000),  # just reaches full speed
        (18, 0, 18, 1000),  # never does: 2 * sqrt(18 / 72)
        (100, 100, 141.4, 2964),
        (-300, 100, 341.4, 5742),  # 141.4 at 45 degrees, then 200 straight
    ],
)
def test_trains_travel_the_drawn_length_from_rest_to_rest(dx, dy, units, ms):
    assert link((500, 400), (500 + dx, 400 + dy)) == (round(units * 1000), ms, 0)


def test_the_diagonal_leg_starts_at_the_older_station():
    pond = City(name="Pond", seas=[{"outline": [(140, 140), (160, 140), (160, 160), (140, 160)]}])
    assert link((100, 100), (400, 200), city=pond)[2] == 1
    assert link((400, 200), (100, 100), city=pond)[2] == 0


def test_a_link_over_two_rivers_takes_one_tunnel():
    rivers = [{"course": [(x, 0), (x, 800)], "width": 20} for x in (200, 300)]
    assert link((100, 100), (400, 100), city=City(name="Two", rivers=rivers))[2] == 1


def edges(city):
    return [edge for water in city.water() for edge in zip(water, water[1:] + water[:1], strict=True)]


def side(a, b, p):
    return (b[0] - a[0]) * (p[1] - a[1]) - (b[1] - a[1]) * (p[0] - a[0])


def touch(a, b, c, d):
    boxes_meet = all(
        max(min(a[i], b[i]), min(c[i], d[i])) <= min(max(a[i], b[i]), max(c[i], d[i])) for i in (0, 1)
    )
    return side(a, b, c) * side(a, b, d) <= 0 and side(c, d, a) * side(c, d, b) <= 0 and boxes_meet


def bend(older, newer):
    dx, dy = newer[0] - older[0], newer[1] - older[1]
    run = min(abs(dx), abs(dy))
    return older[0] + (run if dx > 0 else -run), older[1] + (run if dy > 0 else -run)


def distance_to_land_edge(point, city):
    """Negative in the water."""
    p, nearest, wet = complex(*point), np.inf, False
    for water in city.water():
        corners = np.array([complex(*corner) for corner in water]) - p
        sides = np.roll(corners, -1) - corners
        along = np.clip((-corners / sides).real, 0, 1)
        nearest = min(nearest, np.abs(corners + along * sides).min())
        wet |= abs(np.angle(np.roll(corners, -1) * corners.conj()).sum()) > np.pi
    return -nearest if wet else nearest


@pytest.mark.parametrize("name", city_names())
def test_land_is_what_lies_outside_the_polygons_by_the_shore_distance(name):
    city = load_city(name)
    g = Scene([], city).g
    points = np.random.default_rng(0).integers(0, (1200, 800), (300, 2)).tolist()
    expected = [distance_to_land_edge(point, city) > 18 - 1e-9 for point in points]
    assert [sim_probes.on_land(g, *point, 18) for point in points] == expected
    assert set(expected) == {True, False}


@pytest.mark.parametrize("name", city_names())
@pytest.mark.parametrize("grid", [1, 20], ids=["anywhere", "lined up with the water's corners"])
def test_a_link_takes_a_tunnel_exactly_when_a_leg_meets_a_shore(name, grid):
    city = load_city(name)
    points = (np.random.default_rng(1).integers(0, (1200, 800), (100, 2)) // grid * grid).tolist()
    points = [point for point in points if distance_to_land_edge(point, city) > 1][:30]
    g, shores, seen = Scene([(*point, CIRCLE) for point in points], city).g, edges(city), set()
    for (a, older), (b, newer) in itertools.combinations(enumerate(points), 2):
        corner = bend(older, newer)
        wet = any(touch(older, corner, *shore) or touch(corner, newer, *shore) for shore in shores)
        assert sim_probes.link(g, a, b)[2] == sim_probes.link(g, b, a)[2] == wet, (older, newer)
        seen.add(wet)
    assert seen == {True, False}
