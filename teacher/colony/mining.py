"""`planner`'s miners and claimers: who works which source, and who holds which room."""

from ...sim.colony.actions.census import life_left, walk_to
from ...sim.colony.actions.goals import current_goal, target_of
from ...sim.colony.actions.routes import range_between
from ...sim.colony.actions.space import Verb
from ...sim.colony.actions.state import Game
from ...sim.colony.engine.names import NONE, Kind, Part
from ...sim.colony.engine.rules import HARVEST_POWER
from ...sim.colony.engine.tiles import slots
from ...sim.compiled.jit import kernel
from .survey import Mine, Role, Survey, is_due, role_of
from .telling import Actions, dismiss, keep_at

_QUEUE_RANGE = 3
_RELIEF_TICKS = 110
"""A claimer's relief is ordered this much early, since a reservation that lapses halves the sources."""


@kernel
def work_needed(mine: Mine) -> int:
    """Return the WORK parts that empty a source just as it refills."""
    return -(-mine.rate // HARVEST_POWER)


@kernel
def would_help(mine: Mine, works: int) -> bool:
    """Return whether a miner of this size would get more from a source, if need be in a weaker one's seat."""
    return mine.work < work_needed(mine) and (mine.miners < mine.seats or works > mine.weakest)


@kernel
def _enlist(mine: Mine, works: int) -> None:
    mine.weakest = min(mine.weakest, works) if mine.miners else works
    mine.miners, mine.work = mine.miners + 1, mine.work + works


@kernel
def _mine_of(g: Game, s: Survey, creep: int) -> int:
    goal = current_goal(g, creep)
    for index in range(s.mine_count if goal.verb == Verb.HARVEST else 0):
        if s.mines[index].slot == goal.target:
            return index
    return NONE


@kernel
def _keeps_a_better_one_out(g: Game, creep: int, mine: Mine) -> bool:
    """Return whether stronger miners have come who could fill every seat, or do all the work."""
    w, source, stronger, their_work = g.world, g.world.things[mine.slot].tile, 0, 0
    for other in slots(w, Kind.CREEP):
        works, goal = w.creeps[other].counts[Part.WORK], current_goal(g, other)
        rival = role_of(w, other) == Role.MINER and goal.verb == Verb.HARVEST and goal.target == mine.slot
        has_come = rival and range_between(w.things[other].tile, source) <= _QUEUE_RANGE
        if has_come and works > w.creeps[creep].counts[Part.WORK]:
            stronger, their_work = stronger + 1, their_work + works
    return stronger >= mine.seats or their_work >= work_needed(mine)


@kernel
def direct_miners(g: Game, s: Survey, actions: Actions) -> None:
    """Count each source's miners, dismiss any that a stronger one displaces, and place the free ones."""
    w, free = g.world, 0
    for creep in slots(w, Kind.CREEP):
        if role_of(w, creep) == Role.MINER:
            works, index = w.creeps[creep].counts[Part.WORK], _mine_of(g, s, creep)
            if index == NONE:
                free |= 1 << creep
            elif works < work_needed(s.mines[index]) and _keeps_a_better_one_out(g, creep, s.mines[index]):
                dismiss(g, actions, creep, w.things[s.mines[index].slot].tile)
            elif not is_due(w, creep, s.mines[index].from_spawn):
                _enlist(s.mines[index], works)
    for creep in slots(w, Kind.CREEP):
        for index in range(s.mine_count if free >> creep & 1 else 0):
            mine, works = s.mines[index], w.creeps[creep].counts[Part.WORK]
            if would_help(mine, works) and not is_due(w, creep, 2 * mine.from_spawn):
                keep_at(g, actions, creep, Verb.HARVEST, mine.slot)
                _enlist(mine, works)
                break


@kernel
def _is_held(g: Game, room: int) -> bool:
    """Return whether a room is owned, or will stay reserved until a claimer ordered later gets there."""
    w, here = g.world, g.world.rooms[room]
    lead = walk_to(g.from_spawn, w.things[here.controller].tile) + _RELIEF_TICKS
    held = here.level > 0
    for creep in slots(w, Kind.CREEP):
        if role_of(w, creep) == Role.CLAIMER and target_of(w, current_goal(g, creep)) == here.controller:
            held |= life_left(w, creep) + max(here.reserved_until - w.time, 0) > lead
    return held


@kernel
def direct_claimers(g: Game, s: Survey, actions: Actions) -> bool:
    """Send new claimers to the rooms that are mined and not held. Return whether one is still wanted.

    A claimer that the colony could not afford to replace claims its room, which lasts. Others reserve.
    """
    w, wanted = g.world, 0
    for index in range(s.mine_count):
        room = w.things[s.mines[index].slot].room
        wanted |= int(not _is_held(g, room)) << room
    for creep in slots(w, Kind.CREEP):
        is_free = role_of(w, creep) == Role.CLAIMER and current_goal(g, creep).verb < Verb.CLAIM
        for index in range(s.mine_count if is_free else 0):
            room = w.things[s.mines[index].slot].room
            if wanted >> room & 1:
                if s.reserving or not keep_at(g, actions, creep, Verb.CLAIM, w.rooms[room].controller):
                    keep_at(g, actions, creep, Verb.RESERVE, w.rooms[room].controller)
                wanted &= ~(1 << room)
                break
    return s.reserving and wanted != 0
