"""The macro actions and their numbering. Safe to import without Numba.

An action is a verb and the factors that it uses. Each has one index in a flat list of four blocks, which
follow the observation's arrays:

    game              wait, buy_line, choose_upgrade 0 and 1
    station           open_line, interchange
    line              toggle_loop, untangle, remove_line, add_train, take_train, add_carriage, take_carriage
    line x station    add_stop at the cheapest place, the head and the tail, drop_stop, move_stop
"""

import functools
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ....store.errors import HeadwayError
from ..engine.names import MAX_LINES, MAX_STATIONS, NONE


class Verb(IntEnum):
    """The kind of a macro action."""

    WAIT = 0
    BUY_LINE = 1
    CHOOSE_UPGRADE = 2
    OPEN_LINE = 3
    INTERCHANGE = 4
    TOGGLE_LOOP = 5
    UNTANGLE = 6
    REMOVE_LINE = 7
    ADD_TRAIN = 8
    TAKE_TRAIN = 9
    ADD_CARRIAGE = 10
    TAKE_CARRIAGE = 11
    ADD_STOP = 12
    DROP_STOP = 13
    MOVE_STOP = 14


class Place(IntEnum):
    """Where on a line `add_stop` puts its station."""

    CHEAPEST = 0
    HEAD = 1
    TAIL = 2


PLACES = len(Place)
GAME_ACTIONS, STATION_ACTIONS, LINE_ACTIONS, PAIR_ACTIONS = 4, 2, 7, 5
WAIT = 0
"""The index of `wait`."""


def action_count(lines: int, stations: int) -> int:
    """Return the length of the action list for this many lines and stations."""
    return GAME_ACTIONS + stations * STATION_ACTIONS + lines * (LINE_ACTIONS + stations * PAIR_ACTIONS)


ACTIONS = action_count(MAX_LINES, MAX_STATIONS)


class Action(NamedTuple):
    """A verb with its factors; one that it does not use is -1. `option` is a `Place` or an offer."""

    verb: Verb
    line: int = NONE
    station: int = NONE
    option: int = NONE

    @classmethod
    def from_index(cls, index: int) -> "Action":
        """Return the action at this index of the flat list."""
        if not 0 <= index < ACTIONS:
            raise HeadwayError(f"no action has the index {index}; give one from 0 to {ACTIONS - 1}")
        return _listing(MAX_LINES, MAX_STATIONS)[index]

    def to_index(self) -> int:
        """Return this action's index in the flat list."""
        if self not in _indices():
            raise HeadwayError(
                f"there is no {self!r}; give just the factors that the verb uses, each in range"
            )
        return _indices()[self]

    def __str__(self) -> str:
        words = [Verb(self.verb).name.lower()]
        words += [f"line {self.line}"] * (self.line != NONE)
        words += [f"station {self.station}"] * (self.station != NONE)
        if self.option != NONE:
            is_place = self.verb == Verb.ADD_STOP
            words.append(Place(self.option).name.lower() if is_place else f"offer {self.option}")
        return " ".join(words)


@functools.cache
def _listing(lines: int, stations: int) -> list[Action]:
    actions = [Action(Verb.WAIT), Action(Verb.BUY_LINE)]
    actions += [Action(Verb.CHOOSE_UPGRADE, option=offer) for offer in (0, 1)]
    for s in range(stations):
        actions += [Action(Verb.OPEN_LINE, station=s), Action(Verb.INTERCHANGE, station=s)]
    for k in range(lines):
        actions += [Action(Verb(Verb.TOGGLE_LOOP + i), k) for i in range(LINE_ACTIONS)]
    for k in range(lines):
        for s in range(stations):
            actions += [Action(Verb.ADD_STOP, k, s, place) for place in Place]
            actions += [Action(Verb.DROP_STOP, k, s), Action(Verb.MOVE_STOP, k, s)]
    return actions


@functools.cache
def _indices() -> dict[Action, int]:
    return {action: index for index, action in enumerate(_listing(MAX_LINES, MAX_STATIONS))}


@functools.cache
def factors() -> np.ndarray:
    """Return the verb, line, station and option of every action, with shape (ACTIONS, 4)."""
    return np.array(_listing(MAX_LINES, MAX_STATIONS))


@functools.cache
def cropped_actions(lines: int, stations: int) -> np.ndarray:
    """Return the indices of the actions, in order, that an observation cropped to this size keeps."""
    _, line, station, _ = factors().T
    return np.flatnonzero((line < lines) & (station < stations))
