"""The real window, and its loop."""

import os
import sys
import time

import pygame

from ....sim.metro.draw.canvas import Canvas
from ....sim.metro.pixels.game import HandPilot, PixelPlayer
from ....sim.metro.player import Player
from ....sim.metro.pointer.pace import TICKS_A_SECOND
from ....sim.metro.scenario.drivers import Pilot
from ....sim.metro.scenario.format import Move, Scenario
from ....sim.metro.scenario.match import Match
from ....store.errors import HeadwayError
from .app import App
from .config import WindowConfig
from .opinion import opinion_of

_SMALLEST = (480, 320)
_MOST_TICKS_A_FRAME = 6
"""After a longer stall the game slows down rather than jumps."""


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


def _warm_up(config: WindowConfig, player: Player) -> None:
    """Compile now whatever a game will call, or the window would freeze at its first use."""
    match = Match(Scenario.fresh(config.game, seed=0))
    match.refusal(0, (0, 1), False)
    match.play(Move(type="set_line", line=0, stops=(0, 1)))
    match.play(Move(type="wait"))
    if isinstance(player, PixelPlayer):
        HandPilot(match, player).tick()
    else:
        opinion_of(player, match.games)
        Pilot(match, player).advance(1)


def _first_size() -> tuple[int, int]:
    width, height = pygame.display.get_desktop_sizes()[0]
    height = min(round(0.85 * height), 1080)
    return min(round(0.9 * width), round(1.6 * height)), height


def run(app: App, window: pygame.Window) -> None:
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


def open_window(
    config: WindowConfig, name: str, player: Player, watching: bool, replay: Scenario | None = None
) -> None:
    """Show an `App` until its window is closed."""
    config = config.checked()
    _connect()
    try:
        print("Opening the window. The first run compiles the game, which takes a minute.", file=sys.stderr)
        _warm_up(config, player)
        app = App(config, name, player, watching, replay)
        size = config.size or _first_size()
        app.size = max(size[0], _SMALLEST[0]), max(size[1], _SMALLEST[1])
        window = pygame.Window("Headway", app.size, resizable=True)
        window.minimum_size = _SMALLEST
        try:
            run(app, window)
        finally:
            window.destroy()
            app.close()
    finally:
        pygame.display.quit()
