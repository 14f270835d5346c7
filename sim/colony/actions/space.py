"""The factors of one unit's action. A step's actions are (units, `FACTORS`) small whole numbers."""

from enum import IntEnum

import numpy as np

from ..engine.names import DIRECTIONS, MAX_ACTORS, MAX_BODY, MAX_ROOMS, PARTS, SIDE, Kind, Part


class Verb(IntEnum):
    """What a unit is told to do. The verbs from `HARVEST` to `DISMANTLE` take a target."""

    NONE = 0  # carry on
    MOVE = 1
    HARVEST = 2
    WITHDRAW = 3
    PICKUP = 4
    TRANSFER = 5
    DROP = 6
    UPGRADE = 7
    BUILD = 8
    REPAIR = 9
    CLAIM = 10
    RESERVE = 11
    DISMANTLE = 12
    SPAWN = 13
    CONSTRUCT = 14


class Factor(IntEnum):
    """The columns of an action. Those that its verb does not use are ignored."""

    VERB = 0
    TARGET = 1  # a row of the entity table
    AMOUNT = 2  # an index into AMOUNTS
    DIRECTION = 3  # from 0, clockwise from the top
    BUILDING = 4  # an index into BUILDINGS
    X = 5
    Y = 6
    COUNTS = 7  # one column for each `Part`
    RANKS = 7 + PARTS  # likewise; a body has its parts in groups, lowest rank first, and ties by `Part`


VERBS = len(Verb)
FACTORS = Factor.RANKS.value + PARTS
ACTION_DTYPE = np.dtype(np.uint8)

MAX_UNITS = MAX_ROOMS + MAX_ACTORS
"""A room's controller is the unit that places its construction sites."""
MAX_ENTITIES = 256

AMOUNTS = np.array([0, 1, 5, 10, 25, 50, 100, 200, 500, 1000], np.int64)
"""0 is all. Each is clipped to what there is and what fits, so none is ever illegal."""
_BUILDINGS = (Kind.EXTENSION, Kind.ROAD, Kind.CONTAINER, Kind.TOWER, Kind.STORAGE, Kind.SPAWN, Kind.RAMPART)
BUILDINGS = np.array([kind.value for kind in _BUILDINGS], np.int64)

FACTOR_SIZES = np.array(
    [VERBS, MAX_ENTITIES, len(AMOUNTS), DIRECTIONS, len(BUILDINGS), SIDE, SIDE]
    + [MAX_BODY + 1] * PARTS
    + [PARTS] * PARTS,
    np.int64,
)
"""How many values each column can take."""


def _used_factors() -> np.ndarray:
    used = np.zeros((VERBS, FACTORS), np.bool_)
    used[:, Factor.VERB] = True
    used[Verb.HARVEST : Verb.DISMANTLE + 1, Factor.TARGET] = True
    used[[Verb.WITHDRAW, Verb.TRANSFER, Verb.DROP], Factor.AMOUNT] = True
    used[Verb.MOVE, Factor.DIRECTION] = True
    used[Verb.CONSTRUCT, Factor.BUILDING : Factor.Y + 1] = True
    used[Verb.SPAWN, Factor.COUNTS :] = True
    return used


USES = _used_factors()
"""(verbs, factors) flags for the columns that each verb reads."""

_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")


def in_words(action: np.ndarray) -> str:
    """Put one unit's action into words, as in "transfer 50 entity 7" or "spawn 2 work, 1 move"."""
    verb = int(action[Factor.VERB])
    if not 0 <= verb < VERBS or ((action < 0) | (action >= FACTOR_SIZES))[USES[verb]].any():
        return str(action.tolist())
    words = [Verb(verb).name.lower()]
    if USES[verb, Factor.AMOUNT] and action[Factor.AMOUNT]:
        words.append(str(AMOUNTS[action[Factor.AMOUNT]]))
    if USES[verb, Factor.TARGET]:
        words.append(f"entity {action[Factor.TARGET]}")
    if verb == Verb.MOVE:
        words.append(_COMPASS[action[Factor.DIRECTION]])
    if verb == Verb.CONSTRUCT:
        building = _BUILDINGS[action[Factor.BUILDING]].name.lower()
        words.append(f"{building} at ({action[Factor.X]}, {action[Factor.Y]})")
    if verb == Verb.SPAWN:
        counts, order = action[Factor.COUNTS :], np.argsort(action[Factor.RANKS :], kind="stable")
        words.append(", ".join(f"{counts[part]} {Part(part).name.lower()}" for part in order if counts[part]))
    return " ".join(words)
