"""Which body `planner` spawns next. Each is sized to its job, and ordered before the last one dies."""

import math

from ...sim.colony.actions.census import walk_to
from ...sim.colony.actions.state import Game
from ...sim.colony.engine.names import MAX_BODY, NONE
from ...sim.colony.engine.rules import CARRY_CAPACITY, HARVEST_POWER, LIFETIME, SPAWN_CAPACITY
from ...sim.compiled.jit import kernel
from .building import next_repair, next_site
from .mining import work_needed, would_help
from .survey import LEVEL_2_ENERGY, Role, Survey, ticks_a_tile
from .telling import Actions, body_price, spawn

_TURNAROUND_TICKS = 8
"""What loading, unloading and waiting for orders add to a round trip."""
_HAULED_SHARE = 0.9
"""The rest of the harvest decays, or stops at the spawn on its way."""
_UPGRADED_SHARE = 0.6
"""About this much of the harvest is left after the creeps' own cost."""
_BACKLOG_A_CARRY, _STOCK_A_WORK = 300, 600
"""This much energy, waiting at the sources or at the depot, calls for one more part."""
_HAULERS_LEAD = 0.1
"""A hauler goes before a worker unless the haulers are this much nearer to their full strength."""
_FEEDING_SHARE = 0.4
"""Before the next miner, it wants the haulers to bring this much of the harvest to the spawn."""
_BUILDER = (2, 3, 4)


@kernel
def _moves_for(works: int, carries: int, tiles: int, budget: int) -> int:
    """Return the number of MOVE parts at which a body's working life is cheapest, after a walk this long."""
    best, least = 1, math.inf
    for moves in range(1, max(works, 2)):
        price = body_price(works, carries, moves, 0)
        cost = price / max(LIFETIME - tiles * ticks_a_tile(works, moves), 1)
        if price <= budget and cost < least:
            best, least = moves, cost
    return best


@kernel
def _most_work(carries: int, moves: int, budget: int) -> int:
    return max((budget - body_price(0, carries, moves, 0)) // body_price(1, 0, 0, 0), 1)


@kernel
def _spawn_hauler(g: Game, s: Survey, actions: Actions, budget: int) -> None:
    pairs = min(max(budget // body_price(0, 1, 1, 0), 1), MAX_BODY // 2)
    spawn(g, actions, s.spawn, 0, pairs, pairs, 0)


@kernel
def _spawn_worker(g: Game, s: Survey, actions: Actions, budget: int) -> None:
    w = g.world
    works = min(_most_work(1, 2 if budget >= LEVEL_2_ENERGY else 1, budget), MAX_BODY // 3)
    tiles = walk_to(g.from_spawn, w.things[w.rooms[0].controller].tile)
    spawn(g, actions, s.spawn, works, 1, _moves_for(works, 1, tiles, budget), 0)


@kernel
def _staff_mines(g: Game, s: Survey, actions: Actions, budget: int) -> bool:
    """Order a miner for the nearest source that lacks one, or first a hauler for the spawn's sake.

    It returns whether the spawn is taken up with that, even if it must wait for the energy.
    """
    feeding = 0.0
    for index in range(s.mine_count):
        mine = s.mines[index]
        works = min(_most_work(0, 1, budget), work_needed(mine))
        feeding += min(mine.rate, HARVEST_POWER * mine.work) * (2 * mine.from_spawn + _TURNAROUND_TICKS)
        if would_help(mine, works):
            if s.carry * CARRY_CAPACITY < _FEEDING_SHARE * feeding:
                _spawn_hauler(g, s, actions, budget)
                return True
            if mine.miners < mine.seats and works < work_needed(mine):
                works = min(works, work_needed(mine) - mine.work)
            elif works < _most_work(0, 3, budget):
                works += 1  # so that it can make up for the time that it is jostled or late
            spawn(g, actions, s.spawn, works, 0, _moves_for(works, 0, mine.from_spawn, budget), 0)
            return True
    return False


@kernel
def _budget(g: Game, s: Survey) -> int:
    """It waits for full extensions, unless too few creeps are left to fill them."""
    home = g.world.rooms[0]
    if s.counts[Role.MINER] == 0:
        return max(home.spawn_energy, body_price(1, 0, 1, 0))
    if s.counts[Role.HAULER] == 0:
        return home.spawn_energy
    return max(home.spawn_energy, SPAWN_CAPACITY) if s.counts[Role.HAULER] == 1 else home.spawn_capacity


@kernel
def direct_spawn(g: Game, s: Survey, actions: Actions, claimer_wanted: bool) -> None:
    """Order a miner, a claimer, whichever of haulers and workers is shorter, or a builder."""
    if s.spawn == NONE or g.world.things[s.spawn].due:
        return
    budget = _budget(g, s)
    if _staff_mines(g, s, actions, budget):
        return
    income, hauling = 0, 0
    for index in range(s.mine_count):
        mine = s.mines[index]
        rate = min(mine.rate, HARVEST_POWER * mine.work)
        income, hauling = income + rate, hauling + rate * (2 * mine.from_controller + _TURNAROUND_TICKS)
    carry_met = s.carry / (1 + _HAULED_SHARE * hauling / CARRY_CAPACITY + s.backlog / _BACKLOG_A_CARRY)
    work_met = s.work / (1 + _UPGRADED_SHARE * income + s.stock / _STOCK_A_WORK)
    if claimer_wanted and budget == g.world.rooms[0].spawn_capacity:
        spawn(g, actions, s.spawn, 0, 0, 1, 1)
    elif carry_met < 1 and carry_met < work_met + _HAULERS_LEAD:
        _spawn_hauler(g, s, actions, budget)
    elif work_met < 1:
        _spawn_worker(g, s, actions, budget)
    elif s.counts[Role.BUILDER] == 0 and (next_site(g, s, False) != NONE or next_repair(g, s) != NONE):
        spawn(g, actions, s.spawn, _BUILDER[0], _BUILDER[1], _BUILDER[2], 0)
