"""One game: the engine's world, and beside it the executor's goals. A snapshot is a copy of it."""

from enum import IntEnum
from typing import Annotated

from ...compiled.records import I8, I16, I32, I64, Array, Flag, dtype_of
from ..engine.names import MAX_ACTORS, SLOTS, TILES
from ..engine.state import World
from .space import MAX_ENTITIES

FETCH, SPEND = 0, 1
"""A creep's two goals: where it gets energy, and everything else."""


class Event(IntEnum):
    """The moments that are worth starting from, as bits of `Game.events`."""

    CLOCK = 0  # every `EVENT_TICKS`
    LEVEL = 1  # a controller has gone up a level
    BUILDING = 2  # a structure other than a road is finished
    REMOTE = 3  # the first harvest outside the home room
    DYING = 4  # the colony has lost half of the creeps that it had


EVENT_TICKS = 500


class Goal:
    """Something that a creep or a tower keeps at until it is done, fails or is replaced."""

    verb: I8
    kind: I8  # of the target
    target: I16  # a slot; for `MOVE`, the direction
    tile: I16  # where the target was last seen
    amount: I16  # 0 for all
    serial: I32  # of the target


class Plan:
    """What one creep or tower is doing. When the current goal is done, it goes back to the other."""

    serial: I32  # of the creep or tower that this plan was made for
    goals: Annotated[Array[Goal], 2]
    current: I8  # FETCH or SPEND
    resumed: Flag  # the executor took up the current goal, and no order has come since
    idle: Flag  # it had nothing to do on the last tick
    stuck: I8  # the ticks for which it has tried to leave `last_tile`
    last_tile: I16


class Roster:
    """The entities that a player sees and can name. Units come first, so unit u is also entity u."""

    units: I32
    entities: I32
    slots: Annotated[Array[I16], MAX_ENTITIES]
    rows: Annotated[Array[I16], SLOTS]  # the inverse of `slots`, or NONE


class Milestones:
    """What the last step's events were measured against."""

    levels: I32
    buildings: I32
    most_creeps: I32
    remote: Flag


class Game:
    """A world that is played by macro actions."""

    world: World
    seed: I64
    ask_every: I32
    end_time: I32  # the game is over when the world's time reaches this
    illegal_actions: I32
    events: I32
    milestones: Milestones
    plans: Annotated[Array[Plan], MAX_ACTORS]
    roster: Roster
    from_spawn: Annotated[Array[I16], TILES]  # walking distances over the bare map, or NONE
    from_controller: Annotated[Array[I16], TILES]
    delays: Annotated[Array[I16], TILES]  # body parts x ticks lost to fatigue there


GAME = dtype_of(Game)
START_TIME = 1
