"""Things made during a tick.

As in the official engine, they are stored only when the tick ends, and get their slots and serials then.
Until then they wait in the slots past `SLOTS`, where no intent can name them. Piles, sites and structures are
on their tiles in that time, so a new extension blocks a step and a new pile takes a second drop.
"""

from ...compiled.jit import kernel
from .names import FIRST_SPAWN, MAX_NEW, NONE, SLOTS, Kind
from .state import Thing, World
from .things import add, blank, count_in_room, embody, sum_spawn_energy
from .tiles import find, lift, put_down

_YOUNGEST = 2**31 - 1
"""The serial of a new thing while it is on its tile."""
_DISCARD = SLOTS + MAX_NEW - 1
"""The slot for new things that find every other one taken."""


@kernel
def is_new(slot: int) -> bool:
    """Return whether a slot holds a thing that was made on this tick and is not stored yet."""
    return slot >= SLOTS


@kernel
def _withdraw(w: World, slot: int) -> None:
    """Take a new thing off its tile."""
    thing = w.things[slot]
    if thing.serial != 0:
        lift(w, slot)
        count_in_room(w, thing, -1)
        thing.serial = 0


@kernel
def insert(w: World, kind: int, tile: int, builds: int) -> Thing:
    """Make a blank thing, to be stored when the tick ends."""
    slot = SLOTS + w.new_things
    thing = w.things[slot]
    blank(thing, kind, tile, builds)
    if slot == _DISCARD:
        w.overflows += 1
        return thing
    w.new_things += 1
    if w.next_insert < w.last_insert:  # see `cancel_pile`
        lost = w.inserts[w.next_insert]
        if lost != NONE and kind == Kind.PILE and w.things[lost].kind == Kind.PILE:
            _withdraw(w, lost)
    w.inserts[w.next_insert] = slot
    w.next_insert += 1
    w.last_insert = max(w.last_insert, w.next_insert)
    if kind != Kind.CREEP and kind != Kind.TOMBSTONE and kind != Kind.RUIN:
        thing.serial = _YOUNGEST
        put_down(w, slot)
        count_in_room(w, thing, 1)
    return thing


@kernel
def cancel_pile(w: World, index: int) -> None:
    """Forget a new pile that has decayed to nothing already.

    The official storage numbers a room's inserts with a counter, and takes that back by one here, whichever
    insert was cancelled. So the room's next insert on this tick can overwrite its latest, which is lost.
    """
    _withdraw(w, w.inserts[index])
    w.inserts[index] = NONE
    w.next_insert -= 1


@kernel
def fill_container(w: World, tile: int, energy: int) -> int:
    """Put what fits into the container on a tile, if there is one, and return the rest."""
    slot = find(w, tile, Kind.CONTAINER)
    if slot == NONE or w.things[slot].hits <= 0:
        return energy
    container = w.things[slot]
    stored = max(0, min(energy, container.capacity - container.energy))
    container.energy += stored
    return energy - stored


@kernel
def spill(w: World, tile: int, energy: int) -> None:
    """Energy that falls on a tile fills a container there first, and then joins the tile's pile."""
    rest = fill_container(w, tile, energy)
    if rest <= 0:
        return
    slot = find(w, tile, Kind.PILE)
    pile = insert(w, Kind.PILE, tile, 0) if slot == NONE else w.things[slot]
    pile.energy += rest


@kernel
def _store(w: World, new: Thing) -> None:
    slot = add(w, new.kind, new.tile, new.builds)
    if slot == NONE:
        return
    thing = w.things[slot]
    if new.kind == Kind.CREEP:  # its `hatching` names its spawn
        embody(w, slot, w.bodies[new.hatching - FIRST_SPAWN])
        w.creeps[slot].spawning = True
        spawn = w.things[new.hatching]
        if spawn.serial != 0 and spawn.tile == new.tile:
            spawn.hatching = slot
        return
    # The official engine loses what falls into a container on the tick when it is built.
    thing.energy = 0 if new.kind == Kind.CONTAINER else new.energy
    thing.capacity, thing.hits, thing.hits_max = new.capacity, new.hits, new.hits_max
    thing.due, thing.progress_total, thing.unset = new.due, new.progress_total, new.unset
    if new.kind == Kind.SPAWN:
        sum_spawn_energy(w, new.room)


@kernel
def store_inserts(w: World) -> None:
    """Give the tick's new things their slots and serials, in the order in which they were made."""
    for slot in range(SLOTS, SLOTS + w.new_things):
        _withdraw(w, slot)
    for index in range(w.last_insert):
        if w.inserts[index] != NONE:
            _store(w, w.things[w.inserts[index]])
    w.new_things = w.first_insert = w.next_insert = w.last_insert = 0
