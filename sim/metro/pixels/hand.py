"""A mouse and a keyboard on a grid, passed on to the window's own pointer handling."""

from enum import IntEnum
from typing import Annotated, Any

import numpy as np

from ...compiled.records import I8, I16, U8, Array, Flag, dtype_of
from ..draw.layout import layout_of
from ..engine.names import CLASSIC_STATIONS, NONE
from ..pointer.gestures import Pointer
from ..pointer.pace import HUMAN_SPEEDS, milliseconds
from ..scenario.match import Match

SCREEN = (1920, 1080)
PROFILES = {"fast": (192, 108), "fidelity": (320, 180)}
"""A frame's width and height, which are also those of the pointer's grid."""


class ActionKind(IntEnum):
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


HAND = dtype_of(Hand)


class Desk:
    """One match, played by hand."""

    def __init__(self, match: Match, grid: tuple[int, int]) -> None:
        self.match, self.grid, self.pointer = match, grid, Pointer(match)
        self.layout = layout_of(match.state, SCREEN)
        self._hands = np.zeros(1, HAND)
        self.hand["x"], self.hand["y"], self.hand["speed"], self.hand["line"] = (
            grid[0] // 2,
            grid[1] // 2,
            1,
            NONE,
        )
        self.pointer.pixel = complex(*SCREEN) / 2
        self._ticks = 0

    @property
    def hand(self) -> Any:
        """A record that was kept by itself would ignore writes once it had been pickled."""
        return self._hands[0]

    def pixel(self, x: int, y: int) -> complex:
        """Of the screen, from a place on the grid."""
        return complex(
            round(x * (SCREEN[0] - 1) / (self.grid[0] - 1)), round(y * (SCREEN[1] - 1) / (self.grid[1] - 1))
        )

    def act(self, kind: int, x: int, y: int) -> None:
        hand = self.hand
        if kind == ActionKind.SPACE:
            hand["paused"] = not hand["paused"]
        elif kind >= ActionKind.KEY_1:
            hand["speed"], hand["paused"] = HUMAN_SPEEDS[kind - ActionKind.KEY_1], False
        elif kind != ActionKind.NOOP:
            hand["x"], hand["y"] = x, y
            self._point(kind, self.pixel(x, y))

    def _point(self, kind: int, pixel: complex) -> None:
        hand, pointer = self.hand, self.pointer
        if kind == ActionKind.MOTION:
            pointer.move(pixel, self.layout)
        else:
            hand["down"] = kind == ActionKind.DOWN
            (pointer.press if kind == ActionKind.DOWN else pointer.release)(pixel, self.layout)
        pointer.complaints.clear()
        draft = pointer.draft
        stops = draft.route.stops if draft else ()
        hand["line"], hand["closing"] = (draft.line, draft.closing) if draft else (NONE, False)
        hand["length"], hand["stops"] = len(stops), stops + (0,) * (CLASSIC_STATIONS - len(stops))

    def let_pass(self, ticks: int) -> None:
        if not self.hand["paused"]:
            ticks *= int(self.hand["speed"])
            self.match.advance(self.match.time_ms + milliseconds(self._ticks, ticks))
            self._ticks += ticks
