"""The numbering of `space.py`, for kernels."""

from ...compiled.jit import kernel
from ..engine.names import MAX_LINES, MAX_STATIONS, NONE
from .space import GAME_ACTIONS, LINE_ACTIONS, PAIR_ACTIONS, PLACES, STATION_ACTIONS, Verb


@kernel
def cropped_index(lines: int, stations: int, verb: int, k: int, s: int, option: int) -> int:
    """Return an action's index in a list with room for this many lines and stations."""
    if verb <= Verb.CHOOSE_UPGRADE:
        return verb + max(0, option)
    if verb <= Verb.INTERCHANGE:
        return GAME_ACTIONS + s * STATION_ACTIONS + verb - Verb.OPEN_LINE.value
    first = GAME_ACTIONS + stations * STATION_ACTIONS
    if verb <= Verb.TAKE_CARRIAGE:
        return first + k * LINE_ACTIONS + verb - Verb.TOGGLE_LOOP.value
    column = option if verb == Verb.ADD_STOP else PLACES + verb - Verb.DROP_STOP.value
    return first + lines * LINE_ACTIONS + (k * stations + s) * PAIR_ACTIONS + column


@kernel
def index_of(verb: int, k: int, s: int, option: int) -> int:
    """Return an action's index in the full list."""
    return cropped_index(MAX_LINES, MAX_STATIONS, verb, k, s, option)


@kernel
def factors_of(index: int) -> tuple[int, int, int, int]:
    """Return the verb, line, station and option of the action with this index."""
    if index < Verb.CHOOSE_UPGRADE:
        return index, NONE, NONE, NONE
    if index < GAME_ACTIONS:
        return Verb.CHOOSE_UPGRADE.value, NONE, NONE, index - Verb.CHOOSE_UPGRADE.value
    index -= GAME_ACTIONS
    if index < MAX_STATIONS * STATION_ACTIONS:
        return Verb.OPEN_LINE.value + index % STATION_ACTIONS, NONE, index // STATION_ACTIONS, NONE
    index -= MAX_STATIONS * STATION_ACTIONS
    if index < MAX_LINES * LINE_ACTIONS:
        return Verb.TOGGLE_LOOP.value + index % LINE_ACTIONS, index // LINE_ACTIONS, NONE, NONE
    index -= MAX_LINES * LINE_ACTIONS
    pair, column = index // PAIR_ACTIONS, index % PAIR_ACTIONS
    k, s = pair // MAX_STATIONS, pair % MAX_STATIONS
    if column < PLACES:
        return Verb.ADD_STOP.value, k, s, column
    return Verb.DROP_STOP.value + column - PLACES, k, s, NONE
