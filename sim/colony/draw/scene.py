"""One whole picture of a game."""

from collections.abc import Callable

from ...metro.draw.camera import Box
from ...metro.draw.canvas import Canvas
from ...metro.draw.theme import GROUND
from ..actions.state import START_TIME
from ..engine.world import Record
from .exposure import Exposure, Sight
from .hud import draw_hud
from .layout import Layout, layout_of
from .painter import paint_terrain, paint_things


def _clear_around(canvas: Canvas, layout: Layout) -> None:
    """Wipe whatever a map that is seen from close up has spread under the figures."""
    start = layout.controls.to_screen(layout.area.corner - 4 - 4j)
    end = layout.controls.to_screen(layout.area.corner + layout.area.size + 4 + 4j)
    width, height = canvas.size
    for strip in (
        (0, 0, width, start.imag),
        (0, 0, start.real, height),
        (end.real, 0, width, height),
        (0, end.imag, width, height),
    ):
        canvas.surface.fill(GROUND, strip)


def draw_sight(
    canvas: Canvas,
    sight: Sight,
    layout: Layout,
    title: str = "",
    subtitle: str = "",
    pace: str = "",
    marks: Callable[[], None] | None = None,
) -> None:
    """Draw a picture over the whole canvas. `pace` goes by the clock, and `marks` draws over the map."""

    def terrain() -> None:
        with canvas.through(layout.map):
            paint_terrain(canvas, layout.atlas)

    canvas.keep(Box(0, complex(*canvas.size)), (layout.atlas, layout.map), terrain)
    with canvas.through(layout.map):
        paint_things(canvas, sight, layout.atlas)
        if marks:
            marks()
    _clear_around(canvas, layout)
    with canvas.through(layout.controls):
        draw_hud(canvas, sight, layout, title, subtitle, pace)


def draw_game(canvas: Canvas, game: Record, title: str = "", subtitle: str = "") -> None:
    """Draw one game as it is now, such as `envs.states[0]`. Its past is unknown, so it has no trails."""
    sight = Exposure(game, START_TIME).sight()
    draw_sight(canvas, sight, layout_of(game["world"], canvas.size), title, subtitle)
