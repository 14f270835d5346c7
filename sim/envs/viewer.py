"""Gymnasium's render modes for the envs that observe a game's state."""

import math
import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from ...store.errors import HeadwayError

if TYPE_CHECKING:
    import pygame

    from ..metro.draw.canvas import Canvas

RENDER_MODES = ("human", "rgb_array")
RENDER_FPS = 10
"""A frame is one step, however much game time that takes."""
_SIZE = (960, 540)
_MOST_IN_A_WINDOW = 16


def check_render_mode(render_mode: str | None, modes: tuple[str, ...] = RENDER_MODES) -> None:
    """Refuse a mode that is neither None nor one of `modes`."""
    if render_mode not in (None, *modes):
        raise HeadwayError(f"expected a render_mode of {', '.join(modes)} or None, got {render_mode!r}")


def draw_metro(canvas: "Canvas", state: np.void, title: str) -> None:
    """Draw a game of the metro."""
    from ..metro.draw.scene import draw_game

    draw_game(canvas, state, title)


def draw_colony(canvas: "Canvas", state: np.void, title: str) -> None:
    """Draw a game of the colony."""
    from ..colony.draw.scene import draw_game

    draw_game(canvas, state, "colony", title)


class Viewer:
    """Draws games as pictures or in a window. It loads pygame only when it first draws."""

    def __init__(self, title: str, draw: Callable[["Canvas", np.void, str], None] = draw_metro) -> None:
        self._title, self._draw_game, self._next_frame_at = title, draw, 0.0
        self._canvas: Canvas | None = None
        self._window: pygame.Window | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A canvas and a window cannot be pickled, so a copy makes its own."""
        return Viewer, (self._title, self._draw_game)

    def _draw(self, state: np.void) -> "Canvas":
        from ..metro.draw.canvas import Canvas

        self._canvas = self._canvas or Canvas(_SIZE)
        self._draw_game(self._canvas, state, self._title)
        return self._canvas

    def picture(self, state: np.void) -> np.ndarray:
        """Return a new picture of one game, as (540, 960, 3) bytes."""
        return self._draw(state).rgb()

    def show(self, states: np.ndarray) -> None:
        """Show the first 16 games side by side in the window, no more often than `RENDER_FPS`."""
        import pygame

        self._window = self._window or _open_window()
        for event in pygame.event.get(pygame.WINDOWCLOSE):
            if event.window:  # the program that steps the env goes on, so its window is only hidden
                event.window.hide()
        screen, shown = self._window.get_surface(), states[:_MOST_IN_A_WINDOW]
        columns = math.ceil(math.sqrt(len(shown)))
        width, height = screen.width // columns, screen.height // columns
        for i, state in enumerate(shown):
            tile = pygame.transform.smoothscale(self._draw(state).surface, (width, height))
            screen.blit(tile, (i % columns * width, i // columns * height))
        time.sleep(max(0, self._next_frame_at - time.monotonic()))
        self._window.flip()
        self._next_frame_at = time.monotonic() + 1 / RENDER_FPS

    def close(self) -> None:
        """Close the window, if one is open."""
        if self._window:
            self._window.destroy()
        self._canvas = self._window = None


def _open_window() -> "pygame.Window":
    import pygame

    advice = "use render_mode='rgb_array' with Gymnasium's RecordVideo"
    try:
        pygame.display.init()
        window = pygame.Window("Headway", _SIZE)
    except pygame.error as error:
        raise HeadwayError(f"cannot open a window: {error}; {advice}") from None
    if pygame.display.get_driver() in ("offscreen", "dummy") and not os.environ.get("SDL_VIDEODRIVER"):
        gymnasium.logger.warn(f"there is no display, so nobody can see the window; {advice}")
    return window
