"""What the window would show of a desk."""

import functools

import numpy as np

from ..draw import theme
from ..draw.camera import Box, station_points
from ..draw.canvas import Canvas
from ..draw.hud import draw_header, draw_tray
from ..draw.layout import Layout
from ..draw.painter import paint_map
from ..pointer.feedback import drafted_network, mark_map
from .game import Touch
from .hand import SCREEN, Desk, with_buttons
from .mouse import PAUSE, SPEED_BUTTONS, SPEED_HEIGHT, SPEED_LEFT, SPEED_PITCH, SPEED_TOP, SPEED_WIDTH

_ARROW = 2.2 * np.array([0, 17j, 4 + 13j, 7 + 19j, 10 + 18j, 7 + 12j, 12 + 12j])


def _draw_arrow(canvas: Canvas, pixel: complex, down: bool) -> None:
    scale = min(np.divide(canvas.size, SCREEN)) ** 0.5
    canvas.fill(pixel + scale * _ARROW, theme.INK if down else theme.PAPER, theme.INK, 2.5 * scale)


def draw_touch(canvas: Canvas, state: np.void, layout: Layout, touch: Touch) -> None:
    """Draw the cursor, and the line that it is drawing, over a picture of the game."""
    if list(touch.buttons) != sorted(touch.buttons):
        with canvas.through(layout.controls):
            draw_tray(canvas, state, with_buttons(layout, touch.buttons))
    if touch.stops:
        with canvas.through(layout.map):
            path = np.append(station_points(state)[list(touch.stops)], touch.point)
            canvas.stroke(path, theme.LINES[touch.line], theme.TRACK_WIDTH, 0.5)
    _draw_arrow(canvas, layout.map.to_screen(touch.point), touch.down)


def _draw_speed_buttons(canvas: Canvas, in_force: int) -> None:
    for i, speed in enumerate(SPEED_BUTTONS):
        box = Box(complex(SPEED_LEFT + i * SPEED_PITCH, SPEED_TOP), complex(SPEED_WIDTH, SPEED_HEIGHT))
        fill, ink = (theme.INK, theme.PAPER) if speed == in_force else (theme.PAPER, theme.INK)
        canvas.plate(box, 8, fill)
        canvas.text("II" if speed == PAUSE else f"{speed}x", box.centre, 22, ink, "centre")


def draw_screen(desk: Desk) -> np.ndarray:
    """Draw the game, its buttons and the cursor as a (1080, 1920, 3) picture."""
    canvas, state, layout, pointer = Canvas(SCREEN), desk.match.state, desk.layout, desk.pointer
    network = drafted_network(pointer)
    with canvas.through(layout.map):
        paint_map(canvas, state, network, functools.partial(mark_map, canvas, pointer, layout, network, None))
    with canvas.through(layout.controls):
        draw_header(canvas, state, layout, "Paused" if desk.hand["paused"] else "", "")
        draw_tray(canvas, state, layout)
    if desk.controls > 1:
        _draw_speed_buttons(canvas, PAUSE if desk.hand["paused"] else int(desk.hand["speed"]))
    _draw_arrow(canvas, pointer.pixel, bool(desk.hand["down"]))
    return canvas.rgb()
