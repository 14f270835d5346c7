"""The signs for things, about one tile wide. Each function draws any number of one kind at once."""

import functools

import numpy as np

from ...metro.draw.camera import Box
from ...metro.draw.canvas import Canvas
from ...metro.draw.shapes import arc, distances, rounded, rounded_box
from ...metro.draw.theme import INK, PAPER, SOFT_INK, Colour, mixed
from ..engine.names import Kind, Part
from . import palette

LINE = 0.15
CONTROLLER_RADIUS = 1.3
_POINTS = 48


def _polygon(sides: int, radius: float | np.ndarray) -> list[complex]:
    return list(radius * arc(0, 1, points=sides + 1)[:-1])


@functools.cache
def outline(kind: Kind) -> np.ndarray:
    """Return a kind's outline, in points that lie close enough for `_filled` to cut it at any height."""
    corners = {
        Kind.SPAWN: rounded(_polygon(6, 1.0), 0.25),
        Kind.EXTENSION: rounded(_polygon(4, 0.6), 0.12),
        Kind.TOWER: rounded(_polygon(3, 1.0), 0.08) + 0.15j,
        Kind.STORAGE: rounded([-1j, 0.85 - 0.35j, 0.85 + 0.8j, -0.85 + 0.8j, -0.85 - 0.35j], 0.15),
        Kind.CONTAINER: rounded_box(Box.around(0, 1.4 + 1.4j), 0.14),
        Kind.RAMPART: rounded_box(Box.around(0, 1.15 + 1.15j), 0.35),
        Kind.ROAD: arc(0, 0.2),
        Kind.SOURCE: rounded(_polygon(16, np.tile([1.12, 0.76], 8)), 0.05),
        Kind.TOMBSTONE: np.concatenate([-1j * arc(0, 0.36, 0.5) - 0.1j, [0.36 + 0.46j, -0.36 + 0.46j]]),
        Kind.RUIN: np.array(
            [-0.45 - 0.45j, -0.15 - 0.05j, 0.1 - 0.3j, 0.45 + 0.05j, 0.45 + 0.45j, -0.45 + 0.45j]
        ),
    }[kind]
    closed = np.append(corners, corners[0])
    along = distances(closed)
    return np.asarray(np.interp(np.union1d(along[:-1], np.linspace(0, along[-1], _POINTS)), along, closed))


def _filled(shape: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The part of a shape that lies under each level. A level above 0 always shows."""
    top, bottom = shape.imag.min(), shape.imag.max()
    shown = np.where(shares > 0.005, 0.15 + 0.85 * shares.clip(0, 1), 0)
    return np.asarray(shape.real + 1j * np.maximum(shape.imag, bottom + (top - bottom) * shown[:, None]))


def draw_stores(
    canvas: Canvas,
    kind: Kind,
    points: np.ndarray,
    shares: np.ndarray,
    edge: Colour = INK,
    contents: Colour = palette.ENERGY,
    scale: float = 1,
) -> None:
    """Draw things of one kind, each filled from the bottom to its share."""
    shape, places = scale * outline(kind), points[:, None]
    canvas.fill(places + shape, PAPER)
    canvas.fill(places + _filled(shape, shares), contents)
    canvas.stroke(
        places + np.append(shape, shape[0]), edge, LINE * scale * (0.75 if kind == Kind.SOURCE else 1)
    )


def draw_sites(canvas: Canvas, kind: Kind, points: np.ndarray, shares: np.ndarray) -> None:
    """Draw the sites of one kind of structure: its shape in light blue, which fills as it is built."""
    draw_stores(canvas, kind, points, shares, palette.SITE, palette.SITE)


def draw_ramparts(canvas: Canvas, points: np.ndarray) -> None:
    """Draw ramparts, through which whatever they cover shows."""
    shapes = points[:, None] + outline(Kind.RAMPART)
    canvas.fill(shapes, palette.RAMPART, opacity=0.25)
    canvas.stroke(shapes, palette.RAMPART, 0.7 * LINE)


def draw_piles(canvas: Canvas, points: np.ndarray, amounts: np.ndarray) -> None:
    """Draw dropped energy as three grains, which grow with the amount up to 2,000."""
    sizes = np.interp(np.sqrt(amounts), [0, 3, 45], [0, 0.4, 1.25])[:, None, None]
    grains = np.array(_polygon(3, 0.48))[:, None] + arc(0, 0.4, points=16)
    shapes = (points[:, None, None] + sizes * grains).reshape(-1, grains.shape[1])
    canvas.fill(shapes, palette.ENERGY, mixed(palette.ENERGY, INK, 0.35), 0.05)


def draw_controller(canvas: Canvas, point: complex, level: int, share: float, reserved: bool) -> None:
    """Draw a controller with its level, or else a flag, in a ring of its progress or its reservation."""
    colour = palette.PROGRESS if level else palette.CLAIM if reserved else palette.DEAD_WEIGHT
    ring = CONTROLLER_RADIUS - 0.17
    canvas.fill(arc(point, ring), PAPER, mixed(colour, PAPER, 0.4 if reserved else 0.7), 0.34)
    if share > 0:
        canvas.stroke(
            arc(point, ring, min(1, share)), mixed(colour, INK, 0.3 * reserved), 0.34, round_ends=False
        )
    if level:
        canvas.text(str(level), point, 1.45, colour, "centre")
    else:
        canvas.stroke(point + np.array([-0.3 - 0.55j, -0.3 + 0.6j]), colour if reserved else SOFT_INK, 0.14)
        canvas.fill(point + np.array([-0.3 - 0.62j, 0.62 - 0.25j, -0.3 + 0.15j]), colour)


BANDS: tuple[tuple[tuple[Part, ...], Colour], ...] = (
    ((Part.MOVE,), palette.MOVE),
    ((Part.TOUGH, Part.ATTACK, Part.RANGED_ATTACK, Part.HEAL), palette.DEAD_WEIGHT),
    ((Part.CARRY,), PAPER),
    ((Part.WORK,), palette.WORK),
    ((Part.CLAIM,), palette.CLAIM),
)
"""A creep's parts from its tail to its nose, with their colours."""
_HOLD = 2
_SIZES = (1.0, 1.3, 1.65, 2.0), (0.66, 0.8, 0.92, 1.05)
"""A creep's length and width at 1, 6, 20 and 50 parts."""
_ALONG = np.linspace(0, 1, 41)
_HALF_WIDTH = np.minimum(
    np.sqrt(1 - (1 - _ALONG / 0.2).clip(0, 1) ** 2 * 0.75), 1 - ((_ALONG - 0.55) / 0.45).clip(0, 1) ** 2.2
)


def _slices(starts: np.ndarray, ends: np.ndarray, points: int = 12) -> np.ndarray:
    """Outlines of slices across a creep of length and width 1, which faces right."""
    along = starts[:, None] + (ends - starts)[:, None] * np.linspace(0, 1, points)
    side = along - 0.5 + 0.5j * np.interp(along, _ALONG, _HALF_WIDTH)
    return np.concatenate([side, side[:, ::-1].conj()], axis=1)


def draw_creeps(
    canvas: Canvas,
    points: np.ndarray,
    headings: np.ndarray,
    counts: np.ndarray,
    loads: np.ndarray,
    scales: np.ndarray,
) -> None:
    """Draw creeps as their bodies: a band for each type of part, and the load as gold in `carry`'s."""
    parts = np.stack([counts[:, list(types)].sum(axis=1) for types, _ in BANDS], axis=1)
    total = np.maximum(1, parts.sum(axis=1))
    lengths, widths = (scales * np.interp(total, [1, 6, 20, 50], each) for each in _SIZES)
    cuts = np.concatenate([np.zeros((len(parts), 1)), parts.cumsum(axis=1) / total[:, None]], axis=1)

    def placed(shapes: np.ndarray) -> np.ndarray:
        sized = lengths[:, None] * shapes.real + 1j * widths[:, None] * shapes.imag
        return np.asarray(points[:, None] + headings[:, None] * sized)

    bodies = placed(_slices(cuts[:, 0], cuts[:, -1], 24))
    canvas.fill(bodies, PAPER, PAPER, 0.2)
    for band, (_, colour) in enumerate(BANDS):
        start, end = cuts[:, band], cuts[:, band + 1]
        if band == _HOLD:
            colour, end = palette.ENERGY, start + (end - start) * loads
        canvas.fill(placed(_slices(start, end))[end > start], colour)
    canvas.stroke(np.concatenate([bodies, bodies[:, :1]], axis=1), INK, 0.08)
