"""Gestures by chance: as a player, and as slips in a teacher's play."""

from collections.abc import Callable

import numpy as np

from ...sim.metro.pixels.game import PixelGame, PixelPlayer
from ...sim.metro.pixels.hand import POINTING, ActionKind, Desk, Gesture
from .aim import NOWHERE, button_place, station_place

_MISS = 6
"""How far a missed aim can land, on the grid."""
_WHEN_IDLE = 0.15


def slipped(desk: Desk, meant: Gesture, chance: float, rng: np.random.Generator) -> Gesture:
    """Return `meant`, or by `chance` a learner's mistake: a near miss, a wrong target or a wrong kind."""
    kind, x, y = meant
    if rng.random() >= chance * (_WHEN_IDLE if kind == ActionKind.NOOP else 1):
        return meant
    fault, state = rng.integers(4), desk.match.state
    if fault == 0 and kind in POINTING:
        x, y = np.clip(
            np.add((x, y), rng.integers(-_MISS, _MISS + 1, 2)), 0, np.subtract(desk.grid, 1)
        ).tolist()
        return kind, x, y
    if fault > 1 or kind not in POINTING:
        kind = int(rng.integers(len(ActionKind)))
    if fault == 3:
        return (kind, *button_place(desk, int(rng.integers(state["line_count"]))))
    return (kind, *(station_place(desk, int(rng.integers(state["station_count"]))) or NOWHERE))


class Slipping(PixelPlayer):
    """Plays as another does, but lets this share of its gestures slip."""

    def __init__(self, player: PixelPlayer, chance: float) -> None:
        self._player, self._chance = player, chance

    def sit_at(self, game: PixelGame) -> Callable[[], Gesture]:
        """Return a function that chooses this game's next gesture, which may be a slip."""
        choose, rng = self._player.sit_at(game), np.random.default_rng(game.match.start.seed)
        return lambda: slipped(game.desk, choose(), self._chance, rng)


class RandomGestures(PixelPlayer):
    """The baseline for pixels, which draws each gesture uniformly."""

    origin = "random-pixels"

    def sit_at(self, game: PixelGame) -> Callable[[], Gesture]:
        """Return a function that draws this game's next gesture, from the game's own seed."""
        rng = np.random.default_rng(game.match.start.seed)

        def choose() -> Gesture:
            kind, x, y = rng.integers([len(ActionKind), *game.desk.grid]).tolist()
            return kind, x, y

        return choose
