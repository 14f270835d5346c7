"""Finding water that lies on top of itself.

The engine fills each polygon by the even-odd rule, so where a river or a sea covers a place twice it sees dry
land, and would open stations there.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from .rules import VALUES

_GRID_STEP = 4
"""The distance between the points of the map that are tried."""

Points = Sequence[tuple[float, float]]


def _side(start: complex, end: complex, point: complex | np.ndarray) -> np.ndarray:
    """Return 1 or -1 for the side of the line from `start` to `end` on which a point lies, and 0 on it."""
    return np.asarray(np.sign(((point - start) * (end - start).conjugate()).imag))


def _distance(start: complex, end: complex, point: complex | np.ndarray) -> np.ndarray:
    """Return the distance from a point to the segment from `start` to `end`."""
    along = np.clip(((point - start) / (end - start)).real, 0, 1) if end != start else 0
    return np.asarray(np.abs(start + along * (end - start) - point))


def crossing(course: Points) -> complex | None:
    """Return a point at which a course crosses or touches itself, if any. It may end where it began."""
    points = [complex(*point) for point in course]
    segments = list(itertools.pairwise(points))
    for i, (a, b) in enumerate(segments):
        for j, (c, d) in enumerate(segments[i + 2 :], i + 2):
            if i == 0 and j == len(segments) - 1 and a == d:
                continue
            if _side(a, b, c) != _side(a, b, d) and _side(c, d, a) != _side(c, d, b):
                across = (d - c).conjugate()
                return a + (b - a) * ((c - a) * across).imag / ((b - a) * across).imag
    return None


def false_land(polygon: Points) -> complex | None:
    """Return a point that the polygon covers twice, and where a station would have room, if any."""
    rules = VALUES["city"]
    xs, ys = (
        np.arange(rules["margin"], rules[side] - rules["margin"] + 1, _GRID_STEP)
        for side in ("width", "height")
    )
    grid = xs + 1j * ys[:, None]
    corners = [complex(*point) for point in polygon]
    edges = list(itertools.pairwise([*corners, corners[0]]))

    winding = np.zeros(grid.shape, int)
    for a, b in edges:
        rows, way = (ys >= a.imag) != (ys >= b.imag), np.sign(b.imag - a.imag).astype(int)
        winding[rows] += way * (_side(a, b, grid[rows]) == way)
    sites = grid[(winding != 0) & (winding % 2 == 0)]
    for a, b in edges:  # a site that lies between the grid's points is within a step of one
        sites = sites[_distance(a, b, sites) >= rules["shore"] - _GRID_STEP]
    return complex(sites[len(sites) // 2]) if len(sites) else None
