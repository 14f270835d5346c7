"""One tick, in running order.

Room by room: the intents, actor by actor; the contests for tiles; then each thing's own tick, oldest first,
on which creeps take their steps. So all work is done from where a creep stood before it moved. Last come the
crossings between rooms.
"""

from numba.cpython.unsafe.numbers import trailing_zeros

from ...compiled.jit import entry, kernel
from .ageing import decay_new_piles, decay_pile, tick_creep, tick_sleeper, tick_source
from .agenda import look_ahead
from .carrying import drop, harvest, pick_up, transfer, withdraw
from .construction import build, dismantle, place_site, repair, tower_repair
from .controllers import claim, reserve, tick_controller, upgrade
from .inserts import store_inserts
from .intents import SITE_TURN, has_asked
from .movement import ask_to_step, cross_edges, forget_steps, settle_steps
from .names import NONE, ROOM_TILES, Intent, Kind, Part
from .rules import TOUCH_RANGE, WORK_RANGE
from .spawns import plan_switching, start_spawning, switch, tick_spawn
from .state import Orders, World
from .things import remove
from .tiles import distance


@kernel
def reach(intent: int) -> int:
    """How near a creep must be to the target of an intent."""
    far = intent == Intent.REPAIR or intent == Intent.BUILD or intent == Intent.UPGRADE
    return WORK_RANGE if far else TOUCH_RANGE


@kernel
def _uncancelled(orders: Orders) -> int:
    """Of dismantling, repairing, building and harvesting, only the first runs, even if it then fails."""
    asked, taken = orders.asked, False
    for intent in (Intent.DISMANTLE.value, Intent.REPAIR.value, Intent.BUILD.value, Intent.HARVEST.value):
        if taken:
            asked &= ~(1 << intent)
        taken |= has_asked(orders, intent)
    return asked


@kernel
def _act(w: World, slot: int, intent: int) -> bool:
    """Run one of a creep's intents, other than a move, and return whether it took effect."""
    creep, orders = w.things[slot], w.orders[slot]
    if intent == Intent.DROP:
        return drop(w, creep, orders.amounts[intent])
    aim = orders.targets[intent]
    if aim == NONE or w.things[aim].serial == 0 or distance(creep, w.things[aim]) > reach(intent):
        return False
    target, parts = w.things[aim], w.creeps[slot].counts
    if intent == Intent.HARVEST:
        return harvest(w, creep, parts[Part.WORK], target)
    if intent == Intent.UPGRADE:
        return upgrade(w, creep, parts[Part.WORK], target)
    if intent == Intent.TRANSFER:
        return transfer(w, creep, aim, orders.amounts[intent])
    if intent == Intent.WITHDRAW:
        return withdraw(w, creep, aim, orders.amounts[intent])
    if intent == Intent.PICKUP:
        return pick_up(w, creep, aim)
    if intent == Intent.BUILD:
        return build(w, creep, parts[Part.WORK], aim)
    if intent == Intent.REPAIR:
        return repair(w, creep, parts[Part.WORK], target)
    if intent == Intent.DISMANTLE:
        return dismantle(w, creep, parts[Part.WORK], aim)
    if intent == Intent.RESERVE:
        return reserve(w, parts[Part.CLAIM], target)
    return intent == Intent.CLAIM and claim(w, parts[Part.CLAIM], target)


@kernel
def _run_creep(w: World, slot: int) -> None:
    orders = w.orders[slot]
    left = _uncancelled(orders)
    while left != 0:
        intent = trailing_zeros(left)
        left &= left - 1
        if intent == Intent.MOVE:
            ask_to_step(w, slot, orders.targets[intent])
        elif _act(w, slot, intent):
            orders.done |= 1 << intent


@kernel
def _run_actor(w: World, slot: int) -> None:
    actor, orders = w.things[slot], w.orders[slot]
    if actor.kind == Kind.CREEP:
        if not w.creeps[slot].spawning:
            _run_creep(w, slot)
    elif actor.kind == Kind.SPAWN:
        if has_asked(orders, Intent.SPAWN) and start_spawning(w, slot):
            orders.done = 1 << Intent.SPAWN.value
    elif has_asked(orders, Intent.REPAIR):
        aim = orders.targets[Intent.REPAIR]
        if aim != NONE and w.things[aim].serial != 0 and tower_repair(w, actor, w.things[aim]):
            orders.done = 1 << Intent.REPAIR.value


@kernel
def _place_sites(w: World, room: int) -> None:
    for index in range(w.sites_asked):
        order = w.site_orders[index]
        if order.tile // ROOM_TILES == room:
            place_site(w, order.tile, order.builds)


@kernel
def _run_intents(w: World, index: int) -> None:
    room = w.rooms[index]
    for turn in range(room.queued):
        slot = room.queue[turn]
        if slot == SITE_TURN:
            _place_sites(w, index)
            continue
        if w.things[slot].serial != 0:
            _run_actor(w, slot)
        w.orders[slot].asked = 0
    room.queued = 0


@kernel
def _tick_things(w: World, index: int) -> None:
    spawn_energy = w.rooms[index].spawn_energy
    decay_new_piles(w)
    slot = w.rooms[index].agenda
    while slot != NONE:
        thing = w.things[slot]
        if thing.kind == Kind.CREEP:
            tick_creep(w, slot)
        elif thing.kind == Kind.SOURCE:
            tick_source(w, thing)
        elif thing.kind == Kind.CONTROLLER:
            tick_controller(w, index)
        elif thing.kind == Kind.SPAWN:
            tick_spawn(w, slot, spawn_energy)
        elif thing.kind != Kind.PILE:
            tick_sleeper(w, slot)
        elif decay_pile(thing):
            remove(w, slot)
        slot = thing.later


@kernel
def _tick_room(w: World, index: int) -> None:
    room = w.rooms[index]
    switching, room.limits_changed = room.limits_changed, False
    if switching:
        plan_switching(w, index)
    w.first_insert = w.next_insert = w.last_insert
    _run_intents(w, index)
    settle_steps(w)
    _tick_things(w, index)
    forget_steps(w)
    if switching:
        switch(w, index)


@entry
def tick(w: World) -> None:
    """Run the intents that have been submitted, and let one tick pass."""
    if w.time >= w.horizon:
        look_ahead(w)
    for index in range(w.room_count):
        _tick_room(w, index)
    cross_edges(w)
    store_inserts(w)
    w.sites_asked = 0
    w.time += 1
