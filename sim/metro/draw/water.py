"""A city's water, and where track runs under it."""

import functools

import numpy as np

from . import theme
from .agg import Path
from .shapes import distances, rounded

_SHORE_RADIUS = 26.0
_HORIZON = 350.0


def _to_the_horizon(outline: np.ndarray, size: complex) -> np.ndarray:
    """Stretch whatever lies far off the map, or a very tall or wide picture would show where rivers stop."""
    closed = np.append(outline, outline[0])
    along = distances(closed)
    points = np.interp(np.union1d(along[:-1], np.arange(0, along[-1], 150)), along, closed) - size / 2
    beyond = np.maximum(np.abs(points.real) - size.real / 2, np.abs(points.imag) - size.imag / 2)
    return np.asarray(size / 2 + points * (1 + np.maximum(0, beyond - _HORIZON) / 40))


class Water:
    """The outlines of a city's rivers and seas, as they are drawn."""

    def __init__(self, polygons: tuple[tuple[complex, ...], ...], size: complex) -> None:
        self.outlines = [_to_the_horizon(rounded(polygon, _SHORE_RADIUS), size) for polygon in polygons]
        self._paths = [Path(np.column_stack([outline.real, outline.imag])) for outline in self.outlines]

    def covers(self, points: np.ndarray) -> np.ndarray:
        """Return whether each point is under water."""
        wet = np.zeros(len(points), bool)
        for path in self._paths:
            wet |= path.contains_points(np.column_stack([points.real, points.imag]))
        return wet

    def dashed(self, path: np.ndarray, passed: tuple[complex, ...] = ()) -> list[np.ndarray]:
        """Return `path` in pieces, with gaps where it is under water and around the `passed` stations."""
        along = distances(path)
        probes = np.linspace(0, along[-1], int(along[-1] * 2) + 2)
        points = np.interp(probes, along, path)
        hidden = np.zeros(len(probes), bool)
        for first, last in _runs(self.covers(points)):
            # An odd count puts a gap against each shore.
            count = max(1, round((probes[last - 1] - probes[first]) / theme.DASH)) | 1
            hidden[first:last] = np.arange(last - first) * count // (last - first) % 2 == 0
        for station in passed:
            hidden |= np.abs(points - station) < theme.PASSING_GAP
        hidden[[0, 1, -2, -1]] = False
        pieces = []
        for first, last in _runs(~hidden):
            start, end = probes[first], probes[last - 1]
            kept = np.concatenate([[start], along[(along > start) & (along < end)], [end]])
            pieces.append(np.interp(kept, along, path))
        return pieces


def _runs(flags: np.ndarray) -> np.ndarray:
    """The first index of each run of True, and the index after its last."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


_water = functools.lru_cache(maxsize=16)(Water)


def water_of(state: np.void) -> Water:
    """Return the water of a game's city, from a cache."""
    city, rules = state["city"], state["rules"]
    points = (city["water_x"] + 1j * city["water_y"]).tolist()
    ends = city["water_ends"][: city["waters"]].tolist()
    polygons = tuple(tuple(points[start:end]) for start, end in zip([0, *ends], ends, strict=False))
    return _water(polygons, complex(rules["width"], rules["height"]))
