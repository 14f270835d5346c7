"""The mouse and the buttons of python_mini_metro, which are version 2 of the pixel controls."""

from dataclasses import replace

import numpy as np

from ..draw.layout import Layout
from ..draw.network import Route
from ..pointer.draft import Draft
from ..pointer.gestures import Pointer
from ..pointer.pace import HUMAN_SPEEDS
from ..pointer.targets import LineButton, Station, target_at
from ..scenario.commands import paths_of
from ..scenario.format import Command

PAUSE = 0
SPEED_BUTTONS = (PAUSE, *HUMAN_SPEEDS)
"""What each button at the bottom left sets, from left to right."""
SPEED_LEFT, SPEED_TOP, SPEED_WIDTH, SPEED_HEIGHT, SPEED_PITCH = 28, 1032, 78, 40, 90
"""The first of those buttons, and the distance to the next, in screen pixels."""


def speed_button_at(pixel: complex) -> int | None:
    """Return the entry of `SPEED_BUTTONS` whose button holds `pixel`. A button's edge is not part of it."""
    number, across = divmod(pixel.real - SPEED_LEFT, SPEED_PITCH)
    inside = 0 < across < SPEED_WIDTH and 0 < pixel.imag - SPEED_TOP < SPEED_HEIGHT
    return SPEED_BUTTONS[int(number)] if inside and 0 <= number < len(SPEED_BUTTONS) else None


def buttons_by_age(state: np.void) -> list[int]:
    """Return the place of each line's button. Running lines come first, oldest on the left."""
    running, slots = list(paths_of(state).values()), range(state["city"]["max_lines"])
    order = running + [k for k in slots if k not in running]
    return [order.index(k) for k in slots]


class Mouse(Pointer):
    """A pointer for the `classic` rules that draws lines and clicks buttons as python_mini_metro's does.

    Unlike in the window, a drag never takes a stop back, two stops can be a loop, and a line's button answers
    to any release over it, wherever the press was.
    """

    def press(self, pixel: complex, layout: Layout) -> None:
        """Start a line on a station, if one is free."""
        self.pixel = pixel
        match target := target_at(self.match.state, layout, pixel):
            case Station(station):
                self.draft, self._over = self._draft_from(station), station
            case _:
                self.held = target

    def move(self, pixel: complex, layout: Layout) -> None:
        """Add the station under the pointer to the line in hand. The first station makes it a loop."""
        self.pixel, draft = pixel, self.draft
        if draft is None:
            return
        target = target_at(self.match.state, layout, pixel)
        if not isinstance(target, Station) or target.number == self._over:
            return
        if target.number == draft.behind[0]:
            self.draft = replace(draft, closing=True)
        else:
            # The engine has no line that revisits a station, so a second visit adds no stop.
            added = tuple(dict.fromkeys((*draft.added, target.number)))
            self.draft, self._over = Draft(draft.line, draft.behind, added), target.number

    def release(self, pixel: complex, layout: Layout) -> None:
        """Finish the line in hand on a station. With no line in hand, remove or buy one by its button."""
        self.move(pixel, layout)
        draft, state = self.draft, self.match.state
        self.cancel()
        match target_at(state, layout, pixel):
            case Station() if draft and draft.added:
                self._set_line(draft.line, draft.route)
            case LineButton(line) if not draft and state["lines"][line]["length"]:
                self._set_line(line, Route((), False))
            case LineButton(line) if not draft:
                self._play(Command({"type": "buy_line", "path_index": line}))
