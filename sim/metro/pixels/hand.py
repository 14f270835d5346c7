"""A mouse and a keyboard on a grid, in each version of the controls.

Stored games replay through this module, so any change in what a gesture does needs a new version.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import Annotated, Any

import numpy as np

from ...compiled.records import I8, I16, U8, Array, Flag, dtype_of
from ..draw.layout import Layout, layout_of
from ..engine.names import CLASSIC_STATIONS, NONE
from ..pointer.gestures import Pointer
from ..pointer.pace import HUMAN_SPEEDS, milliseconds
from ..scenario.match import Match
from .mouse import PAUSE, Mouse, buttons_by_age, speed_button_at

SCREEN = (1920, 1080)
PROFILES = {"fast": (192, 108), "fidelity": (320, 180)}
"""A frame's width and height, which are also those of the pointer's grid."""
_LINES = 4


class ActionKind(IntEnum):
    """The first number of a gesture, which says what the mouse or the keyboard does."""

    NOOP = 0
    MOTION = 1
    DOWN = 2
    UP = 3
    SPACE = 4
    KEY_1 = 5
    KEY_2 = 6
    KEY_3 = 7


POINTING = (ActionKind.MOTION, ActionKind.DOWN, ActionKind.UP)
"""The kinds that use their place."""
Gesture = tuple[int, int, int]
"""A kind, x and y."""


class Hand:
    """All that a frame shows and the game's state does not hold."""

    x: I16  # on the grid
    y: I16
    down: Flag
    paused: Flag
    speed: I8
    line: I8  # the one being drawn, or NONE
    length: I8
    closing: Flag
    stops: Annotated[Array[U8], CLASSIC_STATIONS]
    controls: I8  # the version
    buttons: Annotated[Array[U8], _LINES]  # the place of each line's button, from the left


HAND = dtype_of(Hand)


def with_buttons(layout: Layout, buttons: Sequence[int]) -> Layout:
    """Return `layout` with the button of line k moved to place `buttons[k]`."""
    return layout._replace(lines=[layout.lines[place] for place in buttons[: len(layout.lines)]])


class Desk:
    """One match with the mouse and the keys that play it. `grid` is the pointer's width and height."""

    def __init__(self, match: Match, grid: tuple[int, int], controls: int) -> None:
        self.match, self.grid, self.controls = match, grid, controls
        self.pointer = Pointer(match) if controls == 1 else Mouse(match)
        self.pointer.pixel = complex(*SCREEN) / 2
        self.layout = self._plain_layout = layout_of(match.state, SCREEN)
        self._hands, self._ticks = np.zeros(1, HAND), 0
        hand = self.hand
        hand["x"], hand["y"], hand["speed"], hand["line"] = grid[0] // 2, grid[1] // 2, 1, NONE
        hand["controls"], hand["buttons"] = controls, range(_LINES)
        if controls > 1:
            self._arrange_buttons()

    @property
    def hand(self) -> Any:
        """The `Hand` record. It is looked up each time, as a record ignores writes once it is unpickled."""
        return self._hands[0]

    @property
    def can_press(self) -> bool:
        """Whether `DOWN` would press. From version 2, it only moves a pointer that is down already."""
        return self.controls == 1 or not self.hand["down"]

    def pixel(self, x: int, y: int) -> complex:
        """Return the screen pixel of a place on the grid."""
        return complex(
            round(x * (SCREEN[0] - 1) / (self.grid[0] - 1)), round(y * (SCREEN[1] - 1) / (self.grid[1] - 1))
        )

    def act(self, kind: int, x: int, y: int) -> None:
        """Make one gesture. No time passes."""
        hand = self.hand
        if kind == ActionKind.SPACE:
            hand["paused"] = not hand["paused"]
        elif kind >= ActionKind.KEY_1:
            hand["speed"] = HUMAN_SPEEDS[kind - ActionKind.KEY_1]
            if self.controls == 1:
                hand["paused"] = False
        elif kind != ActionKind.NOOP:
            hand["x"], hand["y"] = x, y
            self._point(kind, self.pixel(x, y))
            self._show_draft()

    def _point(self, kind: int, pixel: complex) -> None:
        hand, pointer = self.hand, self.pointer
        if kind == ActionKind.DOWN and self.can_press:
            hand["down"] = True
            pointer.press(pixel, self.layout)
        elif kind == ActionKind.UP and self.controls == 1:
            hand["down"] = False
            pointer.release(pixel, self.layout)
        elif kind == ActionKind.UP and hand["down"]:
            hand["down"] = False
            if pointer.draft is None:
                self._click_speed_button(pixel)
            pointer.release(pixel, self.layout)
            self._arrange_buttons()
        else:
            pointer.move(pixel, self.layout)
        pointer.complaints.clear()

    def _click_speed_button(self, pixel: complex) -> None:
        if (speed := speed_button_at(pixel)) == PAUSE:
            self.hand["paused"] = True
        elif speed is not None:
            self.hand["speed"], self.hand["paused"] = speed, False

    def _arrange_buttons(self) -> None:
        buttons = buttons_by_age(self.match.state)
        self.hand["buttons"][: len(buttons)] = buttons
        self.layout = with_buttons(self._plain_layout, buttons)

    def _show_draft(self) -> None:
        hand, draft = self.hand, self.pointer.draft
        stops = draft.route.stops if draft else ()
        hand["line"], hand["closing"] = (draft.line, draft.closing) if draft else (NONE, False)
        hand["length"], hand["stops"] = len(stops), stops + (0,) * (CLASSIC_STATIONS - len(stops))

    def let_pass(self, ticks: int) -> None:
        """Run the game for some sixtieths of a second, times the speed, unless it is paused."""
        hand = self.hand
        if hand["paused"]:
            if self.controls > 1:
                self._ticks = 0
            return
        if self.controls == 1:
            ticks *= int(hand["speed"])
            elapsed_ms = milliseconds(self._ticks, ticks)
        else:
            # python_mini_metro's ticks last 17, 17 and 16 ms, and start again from the first after a pause.
            # `milliseconds` counts 16, 17 and 17, so it starts one tick in.
            elapsed_ms = int(hand["speed"]) * milliseconds(self._ticks + 1, ticks)
        self._ticks += ticks
        self.match.advance(self.match.time_ms + elapsed_ms)
