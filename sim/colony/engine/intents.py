"""Asking for things. Nothing happens until `tick`, and an intent that the rules refuse does nothing.

A room's actors take their turns in the order in which each first asked for anything. Asking again for the
same intent replaces it.
"""

from ...compiled.jit import entry, kernel
from .names import FIRST_SPAWN, MAX_ACTORS, MAX_SITES, Intent
from .state import Body, Orders, World

SITE_TURN = MAX_ACTORS
"""Stands in a room's queue for the turn on which its construction sites are placed."""


@kernel
def has_asked(orders: Orders, intent: int) -> bool:
    """Return whether an actor has asked for an intent on the coming tick."""
    return orders.asked >> intent & 1 == 1


@kernel
def _enqueue(w: World, room: int, actor: int) -> None:
    w.rooms[room].queue[w.rooms[room].queued] = actor
    w.rooms[room].queued += 1


@entry
def submit(w: World, actor: int, intent: int, target: int, amount: int) -> None:
    """Ask for an intent of the creep, spawn or tower in a slot. The target is a slot, or NONE."""
    orders = w.orders[actor]
    if orders.asked == 0:
        _enqueue(w, w.things[actor].room, actor)
        orders.done = 0
    orders.asked |= 1 << intent
    orders.targets[intent] = target
    if intent <= Intent.WITHDRAW:
        orders.amounts[intent] = amount


@entry
def submit_move(w: World, creep: int, direction: int) -> None:
    """Ask for a step in a direction, from 1 at the top to 8."""
    submit(w, creep, Intent.MOVE, direction, 0)


@entry
def submit_spawn(w: World, spawn: int, body: Body) -> None:
    """Ask the spawn in a slot for a creep of at least one part."""
    submit(w, spawn, Intent.SPAWN, 0, 0)
    wanted = w.bodies[spawn - FIRST_SPAWN]
    wanted.size = body.size
    for index in range(body.size):
        wanted.parts[index] = body.parts[index]


@entry
def submit_site(w: World, tile: int, kind: int) -> None:
    """Ask for a construction site. The first of a tick takes the turn for all of them, in every room."""
    if w.sites_asked == MAX_SITES:
        w.overflows += 1
        return
    if w.sites_asked == 0:
        for room in range(w.room_count):
            _enqueue(w, room, SITE_TURN)
    w.site_orders[w.sites_asked].tile = tile
    w.site_orders[w.sites_asked].builds = kind
    w.sites_asked += 1
