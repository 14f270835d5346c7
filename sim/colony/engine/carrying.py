"""The intents that move energy. Each returns whether it took effect; the caller has checked the range."""

from ...compiled.jit import kernel
from .agenda import wake
from .inserts import spill
from .names import Kind, Store
from .rules import HARVEST_POWER
from .state import Thing, World
from .things import give, remove


@kernel
def drop(w: World, creep: Thing, amount: int) -> bool:
    """Spill energy onto the creep's tile. It fails whole if the creep has less than the amount."""
    if not 0 < amount <= creep.energy:
        return False
    creep.energy -= amount
    spill(w, creep.tile, amount)
    return True


@kernel
def take_in(w: World, creep: Thing, energy: int) -> None:
    """Add to a creep's load. What does not fit drops."""
    creep.energy += energy
    drop(w, creep, creep.energy - creep.capacity)


@kernel
def transfer(w: World, creep: Thing, slot: int, amount: int) -> bool:
    """It fails whole if the creep has less than the amount, and is clipped to the target's space."""
    target = w.things[slot]
    if amount > creep.energy or target.kind == Kind.SOURCE:
        return False
    if target.kind == Kind.CREEP and w.creeps[slot].spawning:
        return False
    moved = min(amount, target.capacity - target.energy)
    if moved <= 0:
        return False
    give(w, target, moved)
    creep.energy -= moved
    return True


@kernel
def withdraw(w: World, creep: Thing, slot: int, amount: int) -> bool:
    """It is clipped to the creep's space and to what the target holds."""
    target = w.things[slot]
    moved = min(amount, creep.capacity - creep.energy)
    if creep.capacity == 0 or moved < 0 or target.kind >= Kind.PILE:
        return False
    if target.unset == Store.SET or target.unset == Store.NULL:
        moved, target.unset = min(moved, target.energy), Store.SET
        give(w, target, -moved)
    else:  # the official engine has no number to clip to, and makes energy from nothing
        target.unset = Store.TOUCHED
        wake(w, slot)
    creep.energy += moved
    return moved > 0


@kernel
def pick_up(w: World, creep: Thing, slot: int) -> bool:
    """Take what fits from a pile, which goes if nothing is left."""
    pile = w.things[slot]
    if pile.kind != Kind.PILE or creep.energy >= creep.capacity:
        return False
    moved = min(creep.capacity - creep.energy, pile.energy)
    pile.energy -= moved
    creep.energy += moved
    if pile.energy == 0:
        remove(w, slot)
    return True


@kernel
def harvest(w: World, creep: Thing, work: int, source: Thing) -> bool:
    """Mine a source with this many WORK parts. What does not fit drops, and still scores."""
    mined = min(source.energy, work * HARVEST_POWER)
    if source.kind != Kind.SOURCE or mined == 0:
        return False
    source.energy -= mined
    w.totals.harvested += mined
    take_in(w, creep, mined)
    return True
