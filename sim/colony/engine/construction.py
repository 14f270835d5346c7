"""Placing sites, and building, repairing and dismantling structures."""

from ...compiled.jit import entry, kernel
from .carrying import take_in
from .inserts import insert, is_new
from .names import NONE, ROOM_TILES, SIDE, SOLID, SWAMP, WALL, Kind, Store
from .rules import (
    BUILD_COST,
    BUILD_POWER,
    DECAY_TICKS,
    DISMANTLE_POWER,
    HITS,
    HITS_PER_REPAIR_ENERGY,
    HITS_PER_SALVAGED_ENERGY,
    RAMPART_HITS,
    REPAIR_POWER,
    STORE_CAPACITY,
    STRUCTURE_LIMIT,
    SWAMP_ROAD_FACTOR,
    TOWER_FULL_RANGE,
    TOWER_LEAST_RANGE,
    TOWER_LOSS_PER_TILE,
    TOWER_REPAIR,
    TOWER_SHOT_COST,
    WALL_ROAD_FACTOR,
)
from .state import Thing, World
from .things import remove
from .tiles import distance, find, is_edge, is_solid, is_structure


@kernel
def terrain_factor(w: World, tile: int, kind: int) -> int:
    """A road's cost, hits and decay are multiplied on a swamp and on a wall."""
    if kind != Kind.ROAD:
        return 1
    ground = w.ground[tile]
    return (SWAMP_ROAD_FACTOR if ground & SWAMP else 1) * (WALL_ROAD_FACTOR if ground & WALL else 1)


@kernel
def _beside_exit(w: World, tile: int, x: int, y: int) -> bool:
    """Next to a corner, the official engine looks only at the top or the bottom edge."""
    if y == 1 or y == SIDE - 2:
        edge, along = tile + (-SIDE if y == 1 else SIDE), 1
    elif x == 1 or x == SIDE - 2:
        edge, along = tile + (-1 if x == 1 else 1), SIDE
    else:
        return False
    return w.ground[edge - along] & w.ground[edge] & w.ground[edge + along] & WALL == 0


@kernel
def _shares_tiles(kind: int) -> bool:
    return kind == Kind.ROAD or kind == Kind.RAMPART


@kernel
def tile_takes(w: World, tile: int, kind: int) -> bool:
    """Whether the terrain and the things on a tile allow a site of this kind."""
    x, y = tile % SIDE, tile % ROOM_TILES // SIDE
    if is_edge(x, y) or (kind != Kind.ROAD and w.ground[tile] & WALL):
        return False
    if kind != Kind.ROAD and kind != Kind.CONTAINER and _beside_exit(w, tile, x, y):
        return False
    slot = w.thing_at[tile]
    while slot != NONE:
        here = w.things[slot].kind
        if here == kind or here == Kind.SITE:
            return False
        if is_structure(here) and not _shares_tiles(here) and not _shares_tiles(kind):
            return False
        slot = w.things[slot].next_here
    return True


@kernel
def level_allows(w: World, room: int, kind: int) -> bool:
    """Whether a room may have one more of a kind. Sites count towards the limit."""
    place = w.rooms[room]
    return bool(place.counts[kind] + place.site_counts[kind] < STRUCTURE_LIMIT[kind, place.level])


@entry
def can_place(w: World, tile: int, kind: int) -> bool:
    """Return whether the rules allow a site of this kind on a tile."""
    return level_allows(w, tile // ROOM_TILES, kind) and tile_takes(w, tile, kind)


@kernel
def place_site(w: World, tile: int, kind: int) -> None:
    """Make a construction site, if the rules allow it."""
    if can_place(w, tile, kind):
        insert(w, Kind.SITE, tile, kind).progress_total = BUILD_COST[kind] * terrain_factor(w, tile, kind)


@kernel
def fit_out(w: World, structure: Thing) -> None:
    """Give a blank structure what it has when new. An extension has no capacity until its own tick."""
    kind = structure.kind
    structure.hits = HITS[kind] * terrain_factor(w, structure.tile, kind)
    structure.hits_max = (
        RAMPART_HITS[w.rooms[structure.room].level] if kind == Kind.RAMPART else structure.hits
    )
    structure.capacity = STORE_CAPACITY[kind]
    structure.due = w.time + DECAY_TICKS[kind] if DECAY_TICKS[kind] else 0


@kernel
def is_obstructed(w: World, site: Thing) -> bool:
    """Whether something on a site's tile stops work on it."""
    ground = w.ground[site.tile]
    if is_solid(site.builds) and (ground & SOLID or w.creep_at[site.tile] != NONE):
        return True
    return find(w, site.tile, site.builds) != NONE or (site.builds != Kind.ROAD and ground & WALL != 0)


@kernel
def build(w: World, creep: Thing, work: int, slot: int) -> bool:
    """Spend energy on a site with this many WORK parts. A finished site becomes its structure."""
    site = w.things[slot]
    if creep.energy <= 0 or site.kind != Kind.SITE or is_obstructed(w, site):
        return False
    spent = min(work * BUILD_POWER, site.progress_total - site.progress, creep.energy)
    site.progress += spent
    creep.energy -= spent
    w.totals.construction += spent
    if site.progress >= site.progress_total:
        remove(w, slot)
        fit_out(w, insert(w, site.builds, site.tile, 0))
    return spent > 0


@kernel
def needs_repair(thing: Thing) -> bool:
    """Return whether a thing is a structure that has lost hits."""
    return is_structure(thing.kind) and thing.hits < thing.hits_max


@kernel
def repair(w: World, creep: Thing, work: int, target: Thing) -> bool:
    """Mend a structure with this many WORK parts. The cost is rounded up."""
    if not needs_repair(target):
        return False
    mended = min(work * REPAIR_POWER, target.hits_max - target.hits, creep.energy * HITS_PER_REPAIR_ENERGY)
    if mended == 0:
        return False
    spent = (mended + HITS_PER_REPAIR_ENERGY - 1) // HITS_PER_REPAIR_ENERGY
    target.hits += mended
    creep.energy -= spent
    w.totals.construction += spent
    return True


@kernel
def tower_repair(w: World, tower: Thing, target: Thing) -> bool:
    """Mend a structure anywhere in the tower's room, by less the farther away it is."""
    if target.room != tower.room or not needs_repair(target) or tower.energy < TOWER_SHOT_COST:
        return False
    beyond = min(max(distance(tower, target), TOWER_FULL_RANGE), TOWER_LEAST_RANGE) - TOWER_FULL_RANGE
    target.hits = min(target.hits_max, target.hits + TOWER_REPAIR - TOWER_LOSS_PER_TILE * beyond)
    tower.energy -= TOWER_SHOT_COST
    w.totals.construction += TOWER_SHOT_COST
    return True


@kernel
def _destroy(w: World, slot: int) -> None:
    """A structure leaves a ruin that holds its energy. A creep inside a spawn goes with it."""
    structure = w.things[slot]
    if structure.hatching != NONE:
        remove(w, structure.hatching)
    ruin = insert(w, Kind.RUIN, structure.tile, 0)
    ruin.energy, ruin.due = structure.energy, w.time + DECAY_TICKS[Kind.RUIN]
    ruin.unset = Store.UNSET if _shares_tiles(structure.kind) else Store.SET
    remove(w, slot)


@kernel
def dismantle(w: World, creep: Thing, work: int, slot: int) -> bool:
    """A rampart takes the damage for whatever is under it."""
    if not is_structure(w.things[slot].kind) or work == 0:
        return False
    rampart = find(w, w.things[slot].tile, Kind.RAMPART)
    if is_new(rampart):
        return False
    struck = slot if rampart == NONE else rampart
    target = w.things[struck]
    damage = min(work * DISMANTLE_POWER, target.hits)
    take_in(w, creep, damage // HITS_PER_SALVAGED_ENERGY)
    target.hits -= damage
    if target.hits <= 0:
        _destroy(w, struck)
    return True
