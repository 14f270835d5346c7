"""Tiles, ranges, and what stands where."""

from ...compiled.jit import kernel
from .names import FIRST_SLOT, NONE, ROAD, ROOM_TILES, SIDE, SOLID, SOLID_SITE, TERRAIN, WALL, Kind
from .state import Thing, World

FAR = 1000
"""The distance between things in different rooms."""


@kernel
def tile_of(room: int, x: int, y: int) -> int:
    """Return a tile's number."""
    return room * ROOM_TILES + y * SIDE + x


@kernel
def is_edge(x: int, y: int) -> bool:
    """Return whether a tile is on the rim of its room."""
    return x == 0 or y == 0 or x == SIDE - 1 or y == SIDE - 1


@kernel
def distance(a: Thing, b: Thing) -> int:
    """The number of king's moves between two things."""
    return max(abs(a.x - b.x), abs(a.y - b.y)) if a.room == b.room else FAR


@kernel
def passable(ground: int) -> bool:
    """Whether a creep can stand on a tile with these bits. A road tunnels through a wall."""
    return ground & (SOLID | SOLID_SITE) == 0 and ground & (WALL | ROAD) != WALL


@kernel
def is_structure(kind: int) -> bool:
    """Return whether a kind of thing can be built."""
    return Kind.SPAWN <= kind <= Kind.RAMPART


@kernel
def is_solid(kind: int) -> bool:
    """Return whether no creep can stand on a thing of this kind."""
    return Kind.SPAWN <= kind <= Kind.STORAGE or kind >= Kind.SOURCE


@kernel
def slots(w: World, kind: int) -> range:
    """The slots that may hold a thing of this kind. Those with a serial of 0 are free."""
    return range(FIRST_SLOT[kind], w.ends[kind])


@kernel
def find(w: World, tile: int, kind: int) -> int:
    """The oldest thing of a kind on a tile, or NONE. Creeps are in `World.creep_at` instead."""
    slot = w.thing_at[tile]
    while slot != NONE and w.things[slot].kind != kind:
        slot = w.things[slot].next_here
    return slot


@kernel
def ground_bits(thing: Thing) -> int:
    """What a thing adds to the ground of its tile."""
    if thing.kind == Kind.ROAD:
        return ROAD
    if thing.kind == Kind.SITE:
        return SOLID_SITE if is_solid(thing.builds) else 0
    return SOLID if is_solid(thing.kind) else 0


@kernel
def locate(thing: Thing, tile: int) -> None:
    """Set the fields that say where a thing is. The grids are left as they were."""
    thing.tile = tile
    thing.room = tile // ROOM_TILES
    thing.x = tile % SIDE
    thing.y = tile % ROOM_TILES // SIDE


@kernel
def put_down(w: World, slot: int) -> None:
    """Enter a thing that is no creep in the grids, after all that are on its tile."""
    thing = w.things[slot]
    thing.next_here = NONE
    w.ground[thing.tile] |= ground_bits(thing)
    last = w.thing_at[thing.tile]
    if last == NONE:
        w.thing_at[thing.tile] = slot
        return
    while w.things[last].next_here != NONE:
        last = w.things[last].next_here
    w.things[last].next_here = slot


@kernel
def lift(w: World, slot: int) -> None:
    """Take a thing that is no creep out of the grids."""
    thing = w.things[slot]
    if w.thing_at[thing.tile] == slot:
        w.thing_at[thing.tile] = thing.next_here
    ground = w.ground[thing.tile] & TERRAIN
    here = w.thing_at[thing.tile]
    while here != NONE:
        other = w.things[here]
        if other.next_here == slot:
            other.next_here = thing.next_here
        ground |= ground_bits(other)
        here = other.next_here
    w.ground[thing.tile] = ground


@kernel
def put_down_creep(w: World, slot: int) -> None:
    """Creeps that share a tile are kept by slot, so the grid does not depend on who came first."""
    creep = w.things[slot]
    before, after = NONE, w.creep_at[creep.tile]
    while after != NONE and after < slot:
        before, after = after, w.things[after].next_here
    creep.next_here = after
    if before == NONE:
        w.creep_at[creep.tile] = slot
    else:
        w.things[before].next_here = slot


@kernel
def lift_creep(w: World, slot: int) -> None:
    """Take a creep out of the grid."""
    creep = w.things[slot]
    before = w.creep_at[creep.tile]
    if before == slot:
        w.creep_at[creep.tile] = creep.next_here
        return
    while w.things[before].next_here != slot:
        before = w.things[before].next_here
    w.things[before].next_here = creep.next_here
