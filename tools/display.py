"""The real window and its loop, for any game."""

import os
import sys
import time
from collections.abc import Callable
from typing import Protocol

import pygame

from ..sim.metro.draw.canvas import Canvas
from ..sim.metro.pointer.pace import TICKS_A_SECOND
from ..store.errors import HeadwayError

_SMALLEST = (480, 320)
_MOST_TICKS_A_FRAME = 6
"""After a longer stall the game slows down rather than jumps."""


class Contents(Protocol):
    """What is in a window. It takes events and ticks, gives pictures, and needs no display itself."""

    open: bool
    size: tuple[int, int]

    def handle(self, event: pygame.event.Event) -> None:
        """Act on one event from the keyboard, the mouse or the window."""

    def tick(self) -> None:
        """Move the window's clock on by a sixtieth of a second."""

    def draw(self, canvas: Canvas) -> None:
        """Draw over the whole canvas."""

    def close(self) -> None:
        """The window has closed."""


def _connect() -> None:
    """Without a screen SDL falls back on a window that nobody can see, unless that is what was asked for."""
    chosen = os.environ.get("SDL_VIDEODRIVER")
    named = chosen or any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY"))
    try:
        if named or sys.platform != "linux":
            pygame.display.init()
            if chosen or pygame.display.get_driver() not in ("offscreen", "dummy"):
                return
    except pygame.error:
        pass
    pygame.display.quit()
    raise HeadwayError(
        "there is no display to open a window on; make a video with `headway record PLAYER --out game.mp4`"
    )


def _first_size() -> tuple[int, int]:
    width, height = pygame.display.get_desktop_sizes()[0]
    height = min(round(0.85 * height), 1080)
    return min(round(0.9 * width), round(1.6 * height)), height


def _run(app: Contents, window: pygame.Window) -> None:
    """Pass events to the app, tick its clock and draw it, at 60 Hz, until it closes."""
    canvas, ticks, start = Canvas(app.size), 0, time.monotonic()
    while app.open:
        for event in pygame.event.get():
            app.handle(event)
        due = int((time.monotonic() - start) * TICKS_A_SECOND) + 1
        for _ in range(min(due - ticks, _MOST_TICKS_A_FRAME)):
            app.tick()
        ticks = due

        screen = window.get_surface()
        app.size = max(screen.width, _SMALLEST[0]), max(screen.height, _SMALLEST[1])
        if app.size != canvas.size:
            canvas = Canvas(app.size)
        app.draw(canvas)
        canvas.copy_to(screen)
        window.flip()
        time.sleep(max(0, start + ticks / TICKS_A_SECOND - time.monotonic()))


def show_window(prepare: Callable[[], Contents], size: tuple[int, int] | None) -> None:
    """Show what `prepare` makes until its window is closed. That must compile whatever a game will call."""
    _connect()
    try:
        print("Opening the window. The first run compiles the game, which takes a minute.", file=sys.stderr)
        app = prepare()
        size = size or _first_size()
        app.size = max(size[0], _SMALLEST[0]), max(size[1], _SMALLEST[1])
        window = pygame.Window("Headway", app.size, resizable=True)
        window.minimum_size = _SMALLEST
        try:
            _run(app, window)
        finally:
            window.destroy()
            app.close()
    finally:
        pygame.display.quit()
