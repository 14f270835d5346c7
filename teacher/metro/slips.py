"""Gestures by chance: as a player, and as slips in a teacher's play."""

from collections.abc import Callable

import numpy as np

from ...sim.metro.pixels.game import PixelGame, PixelPlayer
from ...sim.metro.pixels.hand import POINTING, ActionKind, Desk, Gesture
from .aim import NOWHERE, button_place, station_place

_MISS = 6
"""How far a missed aim can land, on the grid."""
_WHEN_IDLE = 0.15


def slipped(desk: Desk, meant: Gesture, chance: float, stream: np.random.Generator) -> Gesture:
    """Mostly `meant`, and else one of a learner's mistakes: a near miss, a wrong target or a wrong kind."""
    kind, x, y = meant
    if stream.random() >= chance * (_WHEN_IDLE if kind == ActionKind.NOOP else 1):
        return meant
    fault, state = stream.integers(4), desk.match.state
    if fault == 0 and kind in POINTING:
        x, y = np.clip(
            np.add((x, y), stream.integers(-_MISS, _MISS + 1, 2)), 0, np.subtract(desk.grid, 1)
        ).tolist()
        return kind, x, y
    if fault > 1 or kind not in POINTING:
        kind = int(stream.integers(len(ActionKind)))
    if fault == 3:
        return (kind, *button_place(desk, int(stream.integers(state["line_count"]))))
    return (kind, *(station_place(desk, int(stream.integers(state["station_count"]))) or NOWHERE))


class RandomGestures(PixelPlayer):
    origin = "random-pixels"

    def sit_at(self, game: PixelGame) -> Callable[[], Gesture]:
        stream = np.random.default_rng(game.match.start.seed)

        def choose() -> Gesture:
            kind, x, y = stream.integers([len(ActionKind), *game.desk.grid]).tolist()
            return kind, x, y

        return choose
