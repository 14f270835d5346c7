"""A city's water, and where track runs under it."""

import functools

import numpy as np
from matplotlib.path import Path

from . import theme
from .shapes import distances, rounded

_SHORE_RADIUS = 26.0


class Water:
    def __init__(self, polygons: tuple[tuple[complex, ...], ...]) -> None:
        self.outlines = [rounded(polygon, _SHORE_RADIUS) for polygon in polygons]
        self._paths = [Path(np.column_stack([outline.real, outline.imag])) for outline in self.outlines]

    def covers(self, points: np.ndarray) -> np.ndarray:
        wet = np.zeros(len(points), bool)
        for path in self._paths:
            wet |= path.contains_points(np.column_stack([points.real, points.imag]))
        return wet

    def dashed(self, path: np.ndarray) -> list[np.ndarray]:
        """`path` in pieces, with gaps where it is under water."""
        along = distances(path)
        probes = np.arange(0, along[-1], 1.0)
        wet = self.covers(np.interp(probes, along, path))
        shores = np.flatnonzero(np.diff(wet, prepend=False, append=False)).reshape(-1, 2)
        cuts = [0.0]
        for first, last in shores:
            # An odd count puts a gap against each shore.
            count = max(1, round((last - first) / theme.DASH)) | 1
            cuts += np.linspace(first, last, count + 1).tolist()
        pieces = []
        for start, end in zip(cuts[::2], [*cuts[1::2], along[-1]], strict=True):
            kept = np.concatenate([[start], along[(along > start) & (along < end)], [end]])
            pieces.append(np.interp(kept, along, path))
        return pieces


_water = functools.lru_cache(maxsize=16)(Water)


def water_of(state: np.void) -> Water:
    city = state["city"]
    points = (city["water_x"] + 1j * city["water_y"]).tolist()
    ends = city["water_ends"][: city["waters"]].tolist()
    return _water(tuple(tuple(points[start:end]) for start, end in zip([0, *ends], ends, strict=False)))
