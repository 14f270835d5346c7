"""Claiming, reserving and upgrading a controller, and its loss of levels. Its state is in its `Room`."""

from ...compiled.jit import kernel
from .agenda import fires, wake_kind
from .names import Kind
from .rules import (
    DOWNGRADE_REFUND,
    DOWNGRADE_RESTORE,
    DOWNGRADE_TICKS,
    GCL_POINTS,
    GCL_POWER,
    LEVEL_COST,
    MAX_LEVEL,
    MAX_RESERVATION,
    TOP_LEVEL_UPGRADE_LIMIT,
)
from .state import Room, Thing, World


@kernel
def _set_level(w: World, index: int, level: int) -> None:
    """The structures that depend on the level catch up on their own next ticks."""
    w.rooms[index].level = level
    w.rooms[index].limits_changed = True
    for kind in (Kind.EXTENSION.value, Kind.STORAGE.value, Kind.RAMPART.value):
        wake_kind(w, index, kind)


@kernel
def _list_room(w: World, room: Room, listed: bool) -> None:
    w.owned_rooms += int(listed) - int(room.listed)
    room.listed = listed


@kernel
def can_claim(w: World) -> bool:
    """Whether the player's global control level allows one more room."""
    return bool(w.gcl >= GCL_POINTS * float(w.owned_rooms) ** GCL_POWER)


@kernel
def claim(w: World, claim_parts: int, controller: Thing) -> bool:
    """Make a room that nobody owns the player's, at level 1."""
    room = w.rooms[controller.room]
    if controller.kind != Kind.CONTROLLER or room.level > 0 or claim_parts == 0 or not can_claim(w):
        return False
    _set_level(w, controller.room, 1)
    room.progress = room.downgrade_time = room.reserved_until = 0
    _list_room(w, room, True)
    return True


@kernel
def reserve(w: World, claim_parts: int, controller: Thing) -> bool:
    """Start or lengthen a reservation. It fails whole if that would pass the longest one."""
    room = w.rooms[controller.room]
    if controller.kind != Kind.CONTROLLER or room.level > 0 or claim_parts == 0:
        return False
    until = (room.reserved_until or w.time + 1) + claim_parts
    if until > w.time + MAX_RESERVATION:
        return False
    room.reserved_until = until
    return True


@kernel
def upgrade(w: World, creep: Thing, work: int, controller: Thing) -> bool:
    """A new level needs the progress, and also a downgrade timer that is nearly full."""
    room = w.rooms[controller.room]
    if controller.kind != Kind.CONTROLLER or room.level == 0 or creep.energy <= 0:
        return False
    spent = min(work, creep.energy)
    if room.level == MAX_LEVEL:
        spent = min(spent, max(0, TOP_LEVEL_UPGRADE_LIMIT - room.upgraded))
    else:
        room.progress += spent
        settled = room.downgrade_time + DOWNGRADE_RESTORE >= w.time + DOWNGRADE_TICKS[room.level]
        if settled and room.progress >= LEVEL_COST[room.level]:
            room.progress = 0 if room.level + 1 == MAX_LEVEL else room.progress - LEVEL_COST[room.level]
            _set_level(w, controller.room, room.level + 1)
            room.downgrade_time = w.time + DOWNGRADE_TICKS[room.level] // 2
    room.upgraded += spent
    creep.energy -= spent
    w.gcl += spent
    w.totals.progress += spent
    return spent > 0


@kernel
def _downgrade(w: World, index: int) -> None:
    room = w.rooms[index]
    _set_level(w, index, room.level - 1)
    if room.level == 0:
        room.progress = room.downgrade_time = 0
    else:
        room.downgrade_time += DOWNGRADE_TICKS[room.level] // 2 + 1
        room.progress += round(LEVEL_COST[room.level] * DOWNGRADE_REFUND)


@kernel
def tick_controller(w: World, index: int) -> None:
    """End a lapsed reservation, and run an owned room's downgrade timer."""
    room = w.rooms[index]
    if room.level > 0 or fires(w, room.reserved_until):
        room.reserved_until = 0
    if room.level == 0:
        return
    full = w.time + DOWNGRADE_TICKS[room.level] + 1
    if room.downgrade_time == 0:
        room.downgrade_time = full
    elif room.upgraded > 0:
        room.downgrade_time = min(room.downgrade_time + DOWNGRADE_RESTORE + 1, full)
    else:
        while room.level > 0 and fires(w, room.downgrade_time):
            _downgrade(w, index)
    room.upgraded = 0
    # The official engine strikes a lost room off the player's list only if it was there when the tick began.
    _list_room(w, room, room.level > 0 or not room.listed)
