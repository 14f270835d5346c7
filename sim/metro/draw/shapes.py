"""Outlines and paths, as arrays of points."""

import cmath
import functools
import math
from collections.abc import Sequence

import numpy as np

from ..engine.names import Shape
from .camera import Box

_CORNER_STEPS = np.linspace(0, 1, 7)


@functools.lru_cache(maxsize=64)
def _unit_arc(share: float, points: int) -> np.ndarray:
    return np.asarray(-1j * np.exp(np.arange(points) * (2j * np.pi * share / (points - 1))))


def arc(centre: complex, radius: float, share: float = 1.0, points: int = 48) -> np.ndarray:
    """Return points along `share` of a circle, clockwise from the top."""
    return np.asarray(centre + radius * _unit_arc(share, points))


def _regular(sides: int, radius: float) -> np.ndarray:
    return arc(0, radius, points=sides + 1)[:-1]


@functools.cache
def outlines(points: int) -> np.ndarray:
    """Return (shapes, points): each shape's outline, sized to look as large as a circle of radius 1.

    Corners are repeated to one length, so that any mix of shapes is one array and is drawn in one call.
    """
    arm = np.array([-0.4 - 1.08j, 0.4 - 1.08j, 0.4 - 0.4j])
    corners = {
        Shape.CIRCLE: _regular(points, 1),
        Shape.TRIANGLE: _regular(3, 1.28) + 0.2j,
        Shape.SQUARE: _regular(4, 1.27) * cmath.rect(1, math.pi / 4),
        Shape.PENTAGON: _regular(5, 1.13) + 0.06j,
        Shape.DIAMOND: _regular(4, 1.22),
        Shape.STAR: _regular(10, 1) * np.tile([1.34, 0.64], 5) + 0.08j,
        Shape.CROSS: np.concatenate([arm * 1j**turn for turn in range(4)]),
    }
    return np.stack([corners[shape][np.arange(points) * len(corners[shape]) // points] for shape in Shape])


def bend(before: complex, corner: complex, after: complex, radius: float) -> np.ndarray:
    """Return a curve that cuts `corner`, using at most half of either side."""
    back, ahead = before - corner, after - corner
    if min(abs(back), abs(ahead)) < 1e-6:
        return np.array([corner])
    turn = abs(cmath.phase(-ahead / back))
    cut = min(radius * math.tan(min(turn, 3) / 2), abs(back) / 2, abs(ahead) / 2)
    t = _CORNER_STEPS
    return np.asarray(corner + cut * ((1 - t) ** 2 * back / abs(back) + t**2 * ahead / abs(ahead)))


def rounded(corners: Sequence[complex], radius: float) -> np.ndarray:
    """Return a polygon with its corners rounded."""
    count = len(corners)
    return np.concatenate(
        [bend(corners[i - 1], corners[i], corners[(i + 1) % count], radius) for i in range(count)]
    )


def rounded_box(box: Box, radius: float) -> np.ndarray:
    """Return the outline of a box with rounded corners."""
    radius = min(radius, box.size.real / 2, box.size.imag / 2)
    x, y = box.size.real / 2 - radius, box.size.imag / 2 - radius
    centres = box.centre + np.array([x - 1j * y, x + 1j * y, -x + 1j * y, -x - 1j * y])
    return np.asarray(centres[:, None] + 1j ** np.arange(4)[:, None] * arc(0, radius, 0.25, 8)).ravel()


def distances(path: np.ndarray) -> np.ndarray:
    """Return how far along a path each of its points is."""
    along = np.zeros(len(path))
    np.cumsum(np.abs(path[1:] - path[:-1]), out=along[1:])
    return along


def distance_to(path: np.ndarray, point: complex) -> float:
    """Return the distance from `point` to the nearest part of a path."""
    starts, steps = path[:-1], np.diff(path)
    share = ((point - starts) * steps.conj()).real / np.maximum(np.abs(steps) ** 2, 1e-9)
    return float(np.abs(starts + steps * share.clip(0, 1) - point).min())
