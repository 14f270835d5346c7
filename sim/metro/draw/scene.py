"""One whole picture of a game."""

import numpy as np

from .canvas import Canvas
from .hud import draw_header, draw_tray
from .layout import Layout, layout_of
from .network import network_of
from .painter import paint_map


def draw_game(
    canvas: Canvas, state: np.void, title: str = "", subtitle: str = "", layout: Layout | None = None
) -> None:
    """Draw one game, such as `games.states[0]`, over the whole canvas."""
    layout = layout or layout_of(state, canvas.size)
    with canvas.through(layout.map):
        paint_map(canvas, state, network_of(state))
    with canvas.through(layout.controls):
        draw_header(canvas, state, layout, title, subtitle)
        draw_tray(canvas, state, layout)
