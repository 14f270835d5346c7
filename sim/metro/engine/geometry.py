"""Track and water.

A link leaves the older station at 45 degrees and reaches the newer one straight:

    older o
           \\
            `------o newer

So every link lies on compass bearings from its two stations. A station measures its distance to water
along the eight bearings as it opens, and after that no link needs the polygons.

Under `classic`, track is straight.
"""

import math

from ...compiled.jit import kernel
from .state import City, Game, Station

UNIT = 1000
"""Lengths are integers in thousandths of a map unit, so that comparing detours is exact."""
DIAGONAL_EXTRA = round((math.sqrt(2) - 1) * UNIT)
_NO_WATER = 30_000


@kernel
def track_length(dx: int, dy: int, classic_scale: int) -> int:
    """Return a link's length in `UNIT`s. `classic_scale` is 0 under `city`."""
    if classic_scale:  # two stations may share a place, and a link must still take time
        return max(UNIT, int(math.sqrt(dx * dx + dy * dy) * UNIT / classic_scale))
    dx, dy = abs(dx), abs(dy)
    return max(dx, dy) * UNIT + min(dx, dy) * DIAGONAL_EXTRA


@kernel
def link_length(g: Game, a: int, b: int) -> int:
    """Return the length of the link between two stations, in `UNIT`s."""
    one, other = g.stations[a], g.stations[b]
    return track_length(one.x - other.x, one.y - other.y, g.rules.classic.scale)


@kernel
def link_tunnels(g: Game, a: int, b: int) -> int:
    """Return 1 if the link between two stations crosses water, and otherwise 0."""
    return (g.stations[a].crossings >> b) & 1


@kernel
def link_ms(g: Game, a: int, b: int) -> int:
    """Return the time that a train takes between two stations, from rest to rest."""
    distance, speed, acceleration = link_length(g, a, b) / UNIT, g.rules.speed, g.rules.acceleration
    if distance * acceleration >= speed * speed:
        seconds = distance / speed + speed / acceleration
    else:
        seconds = 2 * math.sqrt(distance / acceleration)
    return max(1, int(seconds * 1000 + 0.5))


@kernel
def bearing(dx: int, dy: int) -> int:
    """Return an index from 0 to 8 for the compass direction of a step."""
    return 4 + 3 * ((dx > 0) - (dx < 0)) + ((dy > 0) - (dy < 0))


@kernel
def crosses_water(older: Station, newer: Station) -> bool:
    """Return whether the link between two stations crosses water."""
    dx, dy = newer.x - older.x, newer.y - older.y
    if min(abs(dx), abs(dy)) >= older.dry_run[bearing(dx, dy)]:
        return True
    straight = bearing(-dx, 0) if abs(dx) > abs(dy) else bearing(0, -dy)
    return abs(abs(dx) - abs(dy)) >= newer.dry_run[straight]


@kernel
def measure_dry_runs(city: City, station: Station) -> None:
    """Store the distance from a station to the nearest water along each bearing."""
    station.dry_run[:] = _NO_WATER
    first = 0
    for water in range(city.waters):
        last = city.water_ends[water] - 1
        ax, ay = city.water_x[last] - station.x, city.water_y[last] - station.y
        for point in range(first, last + 1):
            bx, by = city.water_x[point] - station.x, city.water_y[point] - station.y
            for dx, dy in ((1, 0), (0, 1), (1, 1), (1, -1)):
                side_a, side_b = dx * ay - dy * ax, dx * by - dy * bx
                if side_a * side_b <= 0 and side_a != side_b:
                    steps = (ax * by - ay * bx) / (side_b - side_a)
                    way = bearing(dx, dy) if steps > 0 else bearing(-dx, -dy)
                    station.dry_run[way] = min(station.dry_run[way], math.ceil(abs(steps)))
            ax, ay = bx, by
        first = last + 1


@kernel
def on_land(city: City, x: int, y: int, shore: int) -> bool:
    """Return whether a point is outside every water polygon, by `shore` or more."""
    first = 0
    for water in range(city.waters):
        last = city.water_ends[water] - 1
        inside = False
        ax, ay = city.water_x[last] - x, city.water_y[last] - y
        for point in range(first, last + 1):
            bx, by = city.water_x[point] - x, city.water_y[point] - y
            if (ay > 0) != (by > 0) and (ax * by - ay * bx > 0) == (by > ay):
                inside = not inside
            if min(ax, bx) < shore and max(ax, bx) > -shore:
                ex, ey = bx - ax, by - ay
                along = min(1.0, max(0.0, -(ax * ex + ay * ey) / max(1, ex * ex + ey * ey)))
                near_x, near_y = ax + along * ex, ay + along * ey
                if near_x * near_x + near_y * near_y < shore * shore:
                    return False
            ax, ay = bx, by
        if inside:
            return False
        first = last + 1
    return True
