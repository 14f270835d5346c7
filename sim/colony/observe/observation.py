"""Observing a batch of games.

Below, U is units, E is entities and R is rooms, and the first axis is left out.

| Key | Shape | What it holds |
|---|---|---|
| `colony` | (features,) | `ColonyFeatures` |
| `unit_count`, `entity_count` | () | the rows in use. Units come first, and the first R are the rooms |
| `entities` | (E, features) | `EntityFeatures` |
| `kinds` | (E,) | each entity's `Kind` |
| `places` | (E, 3) | its room, x and y |
| `goal_verbs`, `goal_targets` | (U, 2) | a unit's goals for fetching and for spending; a target may be -1 |
| `planes` | (R, planes, 50, 50) | each `Plane`, as [y, x] |
| `active` | (U,) | the unit has a legal verb other than `NONE` |
| `verb_mask` | (U, verbs) | |
| `target_mask` | (U, E) | bit v is set if verb v may take that target |
| `direction_mask` | (U, 8) | |
| `budgets` | (U,) | the most that a body may cost. It has from 1 to 50 parts |
| `site_mask` | (R, 50, 50) | bit b is set if building b may go on that tile |

Every value that a mask allows leads to a legal action, given the factors before it.
"""

import numpy as np

from ...protocol import Arrays
from ..actions.space import MAX_ENTITIES, MAX_UNITS, VERBS
from ..engine.names import DIRECTIONS, ROOM_TILES, SIDE
from .describe import describe_entities, describe_goals, draw_planes, write_masks
from .features import COLONY_FEATURES, ENTITY_FEATURES, LIMIT, Plane


def _flags(bits: np.ndarray, count: int) -> np.ndarray:
    return np.asarray(bits[..., None] >> np.arange(count) & 1 == 1)


def _floats(records: np.ndarray) -> np.ndarray:
    return np.asarray(records[..., None].view(np.float32).clip(-LIMIT, LIMIT))


def observe(states: np.ndarray, rows: np.ndarray, *, padded: bool = False) -> Arrays:
    """Observe the games at `rows`. U and E are the most that any of them needs, or if `padded` the limits."""
    units, entities = (states["roster"][name][rows] for name in ("units", "entities"))
    count, rooms = len(rows), int(states["world"]["room_count"][rows].max(initial=0))
    by_unit = (count, MAX_UNITS if padded else units.max(initial=0))
    by_entity = (count, MAX_ENTITIES if padded else entities.max(initial=0))

    colony, table = np.zeros(count, COLONY_FEATURES), np.zeros(by_entity, ENTITY_FEATURES)
    kinds, places = np.zeros(by_entity, np.uint8), np.zeros((*by_entity, 3), np.uint8)
    describe_entities(states, rows, colony, table, kinds, places)
    goal_verbs, goal_targets = np.zeros((*by_unit, 2), np.uint8), np.zeros((*by_unit, 2), np.int16)
    describe_goals(states, rows, goal_verbs, goal_targets)
    planes = np.zeros((count, rooms, len(Plane), ROOM_TILES), np.uint8)
    draw_planes(states, rows, planes)
    verbs, directions, budgets = np.zeros((3, *by_unit), np.int32)
    targets, sites = (
        np.zeros((*by_unit, by_entity[1]), np.int16),
        np.zeros((count, rooms, ROOM_TILES), np.uint8),
    )
    write_masks(states, rows, verbs, targets, directions, budgets, sites)
    verbs |= 1  # so that a row with no unit has a legal action too
    return {
        "colony": _floats(colony),
        "unit_count": units,
        "entity_count": entities,
        "entities": _floats(table),
        "kinds": kinds,
        "places": places,
        "goal_verbs": goal_verbs,
        "goal_targets": goal_targets,
        "planes": planes.reshape(count, rooms, len(Plane), SIDE, SIDE),
        "active": verbs > 1,
        "verb_mask": _flags(verbs, VERBS),
        "target_mask": targets,
        "direction_mask": _flags(directions, DIRECTIONS),
        "budgets": budgets,
        "site_mask": sites.reshape(count, rooms, SIDE, SIDE),
    }
