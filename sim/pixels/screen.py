"""What the window would show of a desk."""

import functools

import numpy as np

from ..draw import theme
from ..draw.canvas import Canvas
from ..draw.hud import draw_header, draw_tray
from ..draw.painter import paint_map
from ..pointer.feedback import drafted_network, mark_map
from .hand import SCREEN, Desk

_ARROW = 2.2 * np.array([0, 17j, 4 + 13j, 7 + 19j, 10 + 18j, 7 + 12j, 12 + 12j])


def draw_screen(desk: Desk) -> np.ndarray:
    canvas, state, layout, pointer = Canvas(SCREEN), desk.match.state, desk.layout, desk.pointer
    network = drafted_network(pointer)
    with canvas.through(layout.map):
        paint_map(canvas, state, network, functools.partial(mark_map, canvas, pointer, layout, network, None))
    with canvas.through(layout.controls):
        draw_header(canvas, state, layout, "Paused" if desk.hand["paused"] else "", "")
        draw_tray(canvas, state, layout)
    canvas.fill(pointer.pixel + _ARROW, theme.INK if desk.hand["down"] else theme.PAPER, theme.INK, 2.5)
    return canvas.rgb()
