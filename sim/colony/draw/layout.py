"""Where the map and the figures lie in a picture of any size. Figures are laid out in the metro's points."""

from typing import NamedTuple

from ...metro.draw.camera import Box, Camera
from ...metro.draw.layout import interface
from ..engine.world import Record
from .atlas import Atlas, atlas_of, extent, room_places

MARGIN = 24
_COLUMN, _HEADER, _ROW = 268, 96, 29
_ROOM_WIDTH = 206
_CREEP_WIDTHS = (114, 102, 104, 104, 94, 124, 116)
"""The key's entries for the creeps, four types of part and two of trail."""
_STOCK_WIDTHS = (114, 104, 138, 128, 102, 116, 110, 96, 140, 124)
_SMALLEST_KEY = 0.85
_WORTH_TURNING = 1.25
"""North stays at the top unless a quarter turn makes the tiles this much larger."""


class Layout(NamedTuple):
    """A picture's two cameras, and the place of each figure in points."""

    atlas: Atlas
    map: Camera
    controls: Camera
    size: complex
    area: Box
    """The part of the picture that belongs to the map."""
    title: Box
    score: Box
    chart: Box
    cells: list[complex]
    """The middle of the left edge of each entry in the key: the rooms, the creeps and then the stock."""
    key_scale: float
    """The key's size, which `cells` leaves out: it shrinks a little if that saves a row."""


class _Plan(NamedTuple):
    area: Box
    title: Box
    score: Box
    chart: Box
    cells: list[complex]
    key_scale: float = 1


def _flowed(widths: list[int], room: float, new_row: int = 0) -> list[complex]:
    """Set cells in rows. The one at `new_row` starts a row, as does any that would not fit."""
    cells, at = [], 0j
    for i, width in enumerate(widths):
        if at.real and (i == new_row or at.real + width > room):
            at = 1j * (at.imag + _ROW)
        cells.append(at)
        at += width
    return cells


def _beside(size: complex, rooms: int) -> _Plan:
    """The figures stand in a column to the left of the map."""
    stock = rooms + len(_CREEP_WIDTHS)
    widths = [_COLUMN] * (rooms + 1) + [_COLUMN // 2] * (len(_CREEP_WIDTHS + _STOCK_WIDTHS) - 1)
    cells = _flowed(widths, _COLUMN)
    gaps = [14j * ((i >= rooms) + (i >= stock)) for i in range(len(cells))]
    left = _COLUMN + MARGIN + 8
    return _Plan(
        area=Box(complex(left, MARGIN / 2), size - complex(left + MARGIN / 2, MARGIN)),
        title=Box(MARGIN + 14j, _COLUMN - 8 + 60j),
        score=Box(MARGIN + 96j, _COLUMN - 20 + 60j),
        chart=Box(MARGIN + 172j, _COLUMN - 20 + 96j),
        cells=[MARGIN + 306j + cell + gap for cell, gap in zip(cells, gaps, strict=True)],
    )


def _around(size: complex, rooms: int) -> _Plan:
    """The figures lie in bands above and below the map."""
    room = size.real - 2 * MARGIN
    widths = [_ROOM_WIDTH] * rooms + [*_CREEP_WIDTHS, *_STOCK_WIDTHS]
    stock = rooms + len(_CREEP_WIDTHS)
    scale = min(1, room / (max(sum(widths[:stock]), sum(widths[stock:])) + 1))
    scale, cells = (
        (scale, _flowed(widths, room / scale, stock))
        if scale >= _SMALLEST_KEY
        else (1, _flowed(widths, room))
    )
    footer = scale * (cells[-1].imag + _ROW) + 18
    width = scale * max(cell.real + each for cell, each in zip(cells, widths, strict=True))
    first = complex((size.real - width) / 2 + 8, size.imag - footer + 10 + scale * _ROW / 2)
    side = min(340, max(250, 0.28 * room))
    return _Plan(
        area=Box(complex(MARGIN / 2, _HEADER), size - complex(MARGIN, _HEADER + footer)),
        title=Box(MARGIN + 14j, side - 12 + 60j),
        score=Box(size.real - MARGIN - 248 + 14j, 248 + 60j),
        chart=Box(MARGIN + side + 14j, min(room - side - 272, room - 2 * side + 60) + 70j),
        cells=[first / scale + cell for cell in cells],
        key_scale=scale,
    )


def _best(w: Record, size: complex) -> tuple[float, _Plan, bool]:
    """The points to a tile, the plan, and whether to turn the map, that show the map largest."""
    span, options = extent(room_places(w)), []
    for plan in (_beside(size, int(w["room_count"])), _around(size, int(w["room_count"]))):
        width, height = plan.area.size.real, plan.area.size.imag
        options.append((min(width / span.real, height / span.imag), plan, False))
        options.append((min(width / span.imag, height / span.real), plan, True))
    return max(options, key=lambda option: option[0] / (_WORTH_TURNING if option[2] else 1))


def tile_pixels(w: Record, pixels: tuple[int, int]) -> float:
    """Return how wide a tile would be in a picture of this size, less the price of a turned map."""
    controls, size = interface(pixels)
    zoom, _, turned = _best(w, size)
    return zoom * controls.zoom / (_WORTH_TURNING if turned else 1)


def layout_of(w: Record, pixels: tuple[int, int]) -> Layout:
    """Lay out a picture of a world, with its rooms as large as they can be."""
    controls, size = interface(pixels)
    zoom, plan, turned = _best(w, size)
    atlas = atlas_of(w, turned)
    camera = Camera(zoom * controls.zoom, (plan.area.centre - atlas.size / 2 * zoom) * controls.zoom)
    return Layout(atlas, camera, controls, size, *plan)
