"""Where the map and the controls lie in a picture of any size.

Controls are laid out in points: a picture is at least 760 x 780 of them, whatever its pixels.
"""

from typing import NamedTuple

import numpy as np

from .camera import Box, Camera, frame_city, is_classic

STOCK = ("trains", "carriages", "interchanges", "tunnels")
BUTTON_RADIUS = 17.0
_LEAST = 760 + 780j
_HEADER, _FOOTER = 66, 64
_STOCK_PITCH, _LINE_PITCH = 76, 40
_CLASSIC_PIXEL = _LEAST.imag / 1080
"""The `classic` rules place their line buttons in a picture of 1920 x 1080."""


def interface(size: tuple[int, int]) -> tuple[Camera, complex]:
    """Return the camera through which controls are drawn, and the picture's size in points."""
    zoom = min(size[0] / _LEAST.real, size[1] / _LEAST.imag)
    return Camera(zoom), complex(*size) / zoom


class Layout(NamedTuple):
    """A picture's two cameras, and the place of each control in points."""

    map: Camera
    controls: Camera
    size: complex
    tray: Box
    stock: dict[str, complex]
    lines: list[complex]
    dialog: Box
    offers: list[Box]
    line_reach: float = BUTTON_RADIUS + 2
    """How near a click must be to a line's button."""


def _classic_layout(state: np.void, controls: Camera, size: complex, sidebar: float) -> Layout:
    area = Box(sidebar * controls.zoom, (size - sidebar) * controls.zoom)
    slots, middle = int(state["city"]["max_lines"]), size.real / 2 + 1j * (size.imag - 50 * _CLASSIC_PIXEL)
    lines = [middle + (k - (slots - 1) / 2) * 80 * _CLASSIC_PIXEL for k in range(slots)]
    tray = Box.around(middle, lines[-1] - lines[0] + 70 + 54j)
    return Layout(frame_city(state, area), controls, size, tray, {}, lines, tray, [], 30 * _CLASSIC_PIXEL)


def layout_of(
    state: np.void, pixels: tuple[int, int], time_ms: float | None = None, sidebar: float = 0
) -> Layout:
    """Lay out a picture of a game as of `time_ms`. The map leaves `sidebar` points free on its left."""
    controls, size = interface(pixels)
    if is_classic(state):
        return _classic_layout(state, controls, size, sidebar)
    area = Box(complex(sidebar, _HEADER), size - complex(sidebar, _HEADER + _FOOTER))
    camera = frame_city(state, Box(area.corner * controls.zoom, area.size * controls.zoom), time_ms)

    slots = int(state["city"]["max_lines"])
    width = len(STOCK) * _STOCK_PITCH + slots * _LINE_PITCH + 30
    tray = Box.around(complex(size.real / 2, size.imag - 39), complex(width, 54))
    left = tray.centre - width / 2
    stock = {name: left + 28 + i * _STOCK_PITCH for i, name in enumerate(STOCK)}
    lines = [left + len(STOCK) * _STOCK_PITCH + 40 + k * _LINE_PITCH for k in range(slots)]

    dialog = Box.around(size / 2, 520 + 340j)
    shown = np.count_nonzero(state["offers"])
    offers = [Box.around(size / 2 + 45j + 236 * (i - (shown - 1) / 2), 216 + 190j) for i in range(shown)]
    return Layout(camera, controls, size, tray, stock, lines, dialog, offers)
