"""Sums over the creeps' goals, which both the observations and the teachers use."""

from typing import Annotated

from ...compiled.jit import kernel
from ...compiled.records import I32, Array, dtype_of
from ..engine.names import NONE, Kind, Part
from ..engine.rules import CLAIM_LIFETIME, LIFETIME
from ..engine.state import World
from ..engine.tiles import slots
from .goals import target_of
from .legal import space_in
from .routes import AROUND, on_edge
from .space import MAX_ENTITIES, Verb
from .state import FETCH, SPEND, Game

FAR = 500
"""Stands for the walking distance of a tile that cannot be reached."""


class Interest:
    """What is aimed at one entity."""

    creeps: I32  # that have it as either goal
    work: I32  # their WORK parts
    wanted: I32  # the free space of those that are on their way to take energy from it
    coming: I32  # the load of those that are on their way to spend energy on it


class Census:
    """An `Interest` for each row of the roster."""

    rows: Annotated[Array[Interest], MAX_ENTITIES]


CENSUS = dtype_of(Census)


@kernel
def goal_row(g: Game, actor: int, which: int) -> int:
    """Return the entity that an actor's FETCH or SPEND goal is aimed at, or NONE."""
    target = target_of(g.world, g.plans[actor].goals[which])
    return NONE if target == NONE else g.roster.rows[target]


@kernel
def take_census(g: Game, census: Census) -> None:
    """Add up the creeps' goals."""
    w = g.world
    for row in range(g.roster.entities):
        interest = census.rows[row]
        interest.creeps = interest.work = interest.wanted = interest.coming = 0
    for creep in slots(w, Kind.CREEP):
        for which in (FETCH, SPEND):
            row = goal_row(g, creep, which) if w.things[creep].serial else NONE
            if row != NONE:
                interest, plan = census.rows[row], g.plans[creep]
                interest.creeps += 1
                interest.work += w.creeps[creep].counts[Part.WORK]
                if plan.current == which == FETCH:
                    interest.wanted += space_in(w.things[creep])
                elif plan.current == which and plan.goals[which].verb <= Verb.REPAIR:
                    interest.coming += w.things[creep].energy


@kernel
def life_left(w: World, creep: int) -> int:
    """Return the ticks that a creep has to live, which start when it leaves its spawn."""
    if w.things[creep].due:
        return w.things[creep].due - w.time
    return CLAIM_LIFETIME if w.creeps[creep].counts[Part.CLAIM] else LIFETIME


@kernel
def walk_to(distances: Array[int], tile: int) -> int:
    """Return one of the game's walking distances to a tile, or for a solid one to its nearest side."""
    if distances[tile] != NONE:
        return distances[tile]
    least = FAR
    for direction in range(1, 1 if on_edge(tile) else len(AROUND)):
        least = min(least, distances[tile + AROUND[direction]] & 0xFFFF)  # which makes NONE the highest
    return least


@kernel
def seats_at(g: Game, tile: int) -> int:
    """Count the tiles around one inside a room that creeps can walk to on the bare map."""
    seats = 0
    for direction in range(1, 1 if on_edge(tile) else len(AROUND)):
        seats += g.from_spawn[tile + AROUND[direction]] != NONE and not on_edge(tile + AROUND[direction])
    return seats
