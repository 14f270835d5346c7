"""The numbers in the rule book. They are those of Screeps, as `@screeps/common` 2.16.0 lists them."""

import numpy as np

from .names import Kind, Part


def _by_kind(**values: int) -> np.ndarray:
    return np.array([values.get(kind.name.lower(), 0) for kind in Kind], np.int64)


# Creeps
_PART_COSTS = {"move": 50, "work": 100, "carry": 50, "attack": 80, "ranged_attack": 150}
_PART_COSTS |= {"heal": 250, "claim": 600, "tough": 10}
PART_COST = np.array([_PART_COSTS[part.name.lower()] for part in Part], np.int64)
PART_HITS = 100
SPAWN_TICKS_PER_PART = 3
LIFETIME = 1500
CLAIM_LIFETIME = 600
CARRY_CAPACITY = 50
CORPSE_RATE = 0.2  # of a body's cost, scaled by the life that was left
TOMBSTONE_TICKS_PER_PART = 5

ROAD_FATIGUE = 1  # for each unit of weight
PLAIN_FATIGUE = 2
SWAMP_FATIGUE = 10
REST_PER_MOVE = 2

# Work, for each WORK part
TOUCH_RANGE = 1
WORK_RANGE = 3  # for building, repairing and upgrading
HARVEST_POWER = 2
BUILD_POWER = 5
REPAIR_POWER = 100
HITS_PER_REPAIR_ENERGY = 100
DISMANTLE_POWER = 50
HITS_PER_SALVAGED_ENERGY = 200

# Sources and piles
REGENERATION_TICKS = 300
NEUTRAL_SOURCE = 1500
HELD_SOURCE = 3000  # in a room that is owned or reserved
KEEPER_SOURCE = 4000  # in a room with no controller
PILE_DECAY = 1000  # a pile loses one part in this many on each tick, rounded up

# Structures
BUILD_COST = _by_kind(
    spawn=15_000, tower=5000, extension=3000, storage=30_000, container=5000, road=300, rampart=1
)
HITS = _by_kind(
    spawn=5000, tower=3000, extension=1000, storage=10_000, container=250_000, road=5000, rampart=1
)
SPAWN_CAPACITY = 300
STORE_CAPACITY = _by_kind(spawn=SPAWN_CAPACITY, tower=1000, storage=1_000_000, container=2000)
DECAY_HITS = _by_kind(container=5000, road=100, rampart=300)
DECAY_TICKS = _by_kind(container=100, road=1000, rampart=100, ruin=500)
OWNED_CONTAINER_DECAY_TICKS = 500
SWAMP_ROAD_FACTOR = 5  # on a road's cost, hits and decay
WALL_ROAD_FACTOR = 150

TOWER_SHOT_COST = 10
TOWER_REPAIR = 800
TOWER_FULL_RANGE = 5
TOWER_LEAST_RANGE = 20
TOWER_LOSS_PER_TILE = 40  # between those two ranges

# Controllers. The tables are by level, from 0 to 8.
MAX_LEVEL = 8
LEVEL_COST = np.array([0, 200, 45_000, 135_000, 405_000, 1_215_000, 3_645_000, 10_935_000, 0], np.int64)
DOWNGRADE_TICKS = np.array([0, 20, 10, 20, 40, 80, 120, 150, 200], np.int64) * 1000
DOWNGRADE_RESTORE = 100
DOWNGRADE_REFUND = 0.9  # of the lower level's cost
TOP_LEVEL_UPGRADE_LIMIT = 15  # energy a tick
MAX_RESERVATION = 5000
GCL_POINTS = 1_000_000  # to claim a room when n are owned takes GCL_POINTS * n ** GCL_POWER
GCL_POWER = 2.4
EXTENSION_CAPACITY = np.array([50, 50, 50, 50, 50, 50, 50, 100, 200], np.int64)
RAMPART_HITS = np.array([0, 0, 3, 10, 30, 100, 300, 1000, 3000], np.int64) * 100_000
_LIMITS = {
    Kind.SPAWN: [0, 1, 1, 1, 1, 1, 1, 2, 3],
    Kind.TOWER: [0, 0, 0, 1, 1, 2, 2, 3, 6],
    Kind.EXTENSION: [0, 0, 5, 10, 20, 30, 40, 50, 60],
    Kind.STORAGE: [0, 0, 0, 0, 1, 1, 1, 1, 1],
    Kind.CONTAINER: [5] * 9,
    Kind.ROAD: [2500] * 9,
    Kind.RAMPART: [0, 0] + [2500] * 7,
}
STRUCTURE_LIMIT = np.array([_LIMITS.get(kind, [0] * 9) for kind in Kind], np.int64)
"""How many structures and sites of a kind a room may have, as `[kind, level]`."""
