"""A game's first state: its map, and one of the five starts of CarsonBurke/xxscreeps."""

import numpy as np

from .actions.state import START_TIME
from .engine import names, world
from .engine.names import DX, DY, Kind, Part
from .engine.rules import CARRY_CAPACITY, GCL_POINTS, SPAWN_CAPACITY
from .maps.generate import generate
from .maps.layout import Grids
from .maps.tiles import CONTROLLER, OUTPOST, SOURCE, SPAWN, SWAMP, WALL, inside, marked, walkable
from .settings import ColonySettings, Start

_WORKER = (Part.WORK, Part.CARRY, Part.MOVE, Part.MOVE)
_CLAIMER = (Part.CLAIM, Part.MOVE)
_HOME = 0
_DIGITS = np.zeros(128, np.int64)
"""The official digit for each sign of a map."""
_DIGITS[[WALL, SOURCE, CONTROLLER]], _DIGITS[SWAMP] = names.WALL, names.SWAMP


def _lay_out(w: world.Record, grids: Grids) -> None:
    for name, grid in grids.items():
        room = world.add_room(w, name, _DIGITS[grid])
        world.add_controller(w, room, *marked(grid, CONTROLLER)[0], level=int(room == _HOME))
        for x, y in marked(grid, SOURCE):
            world.add_source(w, room, x, y)


def _settle(w: world.Record, home: np.ndarray, start: Start) -> None:
    """Add the spawn and the start's creeps. The first stands where the spawn would have put it."""
    x, y = marked(home, SPAWN)[0]
    world.add_structure(w, Kind.SPAWN, _HOME, x, y, SPAWN_CAPACITY)
    around = [(x + dx, y + dy) for dx, dy in zip(DX[1:], DY[1:], strict=True)]
    free = walkable(home) & inside(1)
    door = next((x, y) for x, y in around if free[y, x])
    if start == "seed_claimer":
        world.add_creep(w, _HOME, *door, _CLAIMER)
    elif start != "empty":
        world.add_creep(w, _HOME, *door, _WORKER, CARRY_CAPACITY * (start == "seed_full"))
    if start == "seed_outpost":
        outpost = marked(home, OUTPOST)[0]
        world.add_structure(w, Kind.CONTAINER, _HOME, *outpost)
        world.add_creep(w, _HOME, *outpost, _WORKER)


def set_up(game: world.Record, settings: ColonySettings, seed: int) -> None:
    """Fill a record of zeros with the start of the game of this seed. The player may claim one more room."""
    grids = settings.map.grids() if settings.map else generate(seed, settings.rooms, settings.sources)
    world.clear(game["world"], START_TIME, GCL_POINTS)
    _lay_out(game["world"], grids)
    _settle(game["world"], next(iter(grids.values())), settings.start_of(seed))
    game["seed"], game["ask_every"], game["end_time"] = seed, settings.ask_every, START_TIME + settings.ticks
