"""Each room's agenda: the things that need their own tick, oldest first.

The official engine gives every object a turn on every tick, and their order changes outcomes. Here creeps,
spawns, piles, sources and controllers are always on the agenda. Anything else is woken only when its timer is
near or its room's level has changed, so a hundred roads cost next to nothing.
"""

from ...compiled.jit import kernel
from .names import NONE, Kind
from .state import Thing, World
from .tiles import slots

LOOKAHEAD = 32
"""Sleeping timers are looked over once in this many ticks."""


@kernel
def wake(w: World, slot: int) -> None:
    """Put a thing on its room's agenda. It is usually new, so its place is sought from the young end."""
    thing = w.things[slot]
    if thing.awake:
        return
    room = w.rooms[thing.room]
    earlier, later = room.agenda_end, NONE
    while earlier != NONE and w.things[earlier].serial > thing.serial:
        earlier, later = w.things[earlier].earlier, earlier
    thing.awake, thing.earlier, thing.later = True, earlier, later
    if earlier == NONE:
        room.agenda = slot
    else:
        w.things[earlier].later = slot
    if later == NONE:
        room.agenda_end = slot
    else:
        w.things[later].earlier = slot


@kernel
def sleep(w: World, slot: int) -> None:
    """Take a thing off the agenda. It keeps its `later`, so a walk along the agenda can go on from it."""
    thing = w.things[slot]
    if not thing.awake:
        return
    thing.awake = False
    if thing.earlier == NONE:
        w.rooms[thing.room].agenda = thing.later
    else:
        w.things[thing.earlier].later = thing.later
    if thing.later == NONE:
        w.rooms[thing.room].agenda_end = thing.earlier
    else:
        w.things[thing.later].earlier = thing.earlier


@kernel
def fires(w: World, due: int) -> bool:
    """A timer fires on the tick before its time, so that players see the result at that time."""
    return w.time >= due - 1


@kernel
def fires_soon(w: World, thing: Thing) -> bool:
    """Return whether a thing's timer fires before the sleeping ones are next looked over."""
    return thing.due - 1 < w.horizon


@kernel
def look_ahead(w: World) -> None:
    """Move the horizon on, and wake the timers that fire before it."""
    w.horizon = w.time + LOOKAHEAD
    for kind in range(Kind.CONTAINER.value, Kind.RUIN.value + 1):
        for slot in slots(w, kind):
            if fires_soon(w, w.things[slot]) and w.things[slot].serial != 0:
                wake(w, slot)


@kernel
def wake_kind(w: World, room: int, kind: int) -> None:
    """Wake every thing of one kind in a room."""
    for slot in slots(w, kind):
        if w.things[slot].serial != 0 and w.things[slot].room == room:
            wake(w, slot)
