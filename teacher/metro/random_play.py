"""`random`: any legal action, each as likely as the next."""

from typing import Annotated

import numpy as np

from ...sim.compiled.jit import entry, kernel
from ...sim.compiled.records import Array, dtype_of, local
from ...sim.metro.actions.legal import mask_all
from ...sim.metro.actions.space import ACTIONS, WAIT
from ...sim.metro.engine.chance import fraction
from ...sim.metro.engine.names import MAX_LINES, MAX_STATIONS
from ...sim.metro.engine.state import Game


class _Mask:
    legal: Annotated[Array[Annotated[bool, np.int8]], ACTIONS]  # Numba has no boolean arrays in records


_MASK = dtype_of(_Mask)


@kernel
def _choose(g: Game) -> int:
    mask: _Mask = local(_MASK)
    mask_all(g, mask.legal, MAX_LINES, MAX_STATIONS)
    count = 0
    for action in range(ACTIONS):
        count += mask.legal[action]
    skip = int(fraction(g.dice, g.decisions) * count)
    for action in range(ACTIONS):
        skip -= mask.legal[action]
        if skip < 0:
            return action
    return WAIT


@entry
def choose_at_random(games: Array[Game], rows: Array[int], actions: Array[int]) -> None:
    """Write a uniformly drawn legal action for the game at `rows[i]` into `actions[i]`."""
    for i in range(len(rows)):
        actions[i] = _choose(games[rows[i]])
