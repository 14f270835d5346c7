"""Small colony worlds that a reader can picture, played through raw intents."""

import shutil

import numpy as np
import pytest

from headway.sim.colony.engine import world
from headway.sim.colony.engine.intents import submit, submit_site, submit_spawn
from headway.sim.colony.engine.names import NONE, SIDE, Intent, Kind, Part
from headway.sim.colony.engine.tick import tick

needs_node = pytest.mark.skipif(not (shutil.which("node") and shutil.which("npm")), reason="needs Node.js")

UP, RIGHT, DOWN, LEFT = 1, 3, 5, 7
START = 1000
_PARTS = {"m": Part.MOVE, "w": Part.WORK, "c": Part.CARRY, "k": Part.CLAIM}


def parts(letters):
    """m is MOVE, w WORK, c CARRY and k CLAIM."""
    return [_PARTS[letter] for letter in letters]


class Scene:
    """An open home room, W1N1, and a neutral one to its north. Each has a controller at (40, 40)."""

    def __init__(self, level=2, terrain=None, gcl=0):
        """`terrain` has the home room's walls and swamps, by (x, y)."""
        self.w = world.new_world(START, gcl)
        home = np.zeros((SIDE, SIDE), int)
        for (x, y), digit in (terrain or {}).items():
            home[y, x] = digit
        world.add_room(self.w, "W1N1", home)
        world.add_room(self.w, "W1N2", np.zeros((SIDE, SIDE), int))
        self.controllers = [
            world.add_controller(self.w, room, 40, 40, lv) for room, lv in enumerate([level, 0])
        ]
        self.home, self.north = self.w["rooms"][:2]

    def __getitem__(self, slot):
        return self.w["things"][slot]

    def creep(self, x, y, body="wcm", energy=0, room=0):
        return world.add_creep(self.w, room, x, y, parts(body), energy)

    def structure(self, kind, x, y, energy=0, room=0):
        return world.add_structure(self.w, kind, room, x, y, energy)

    def source(self, x, y, room=0):
        return world.add_source(self.w, room, x, y)

    def site(self, kind, x, y, progress=0):
        return world.add_site(self.w, kind, 0, x, y, progress)

    def ask(self, actor, intent, target=NONE, amount=0):
        submit(self.w, actor, int(intent), int(target), amount)
        return self

    def move(self, creep, direction):
        return self.ask(creep, Intent.MOVE, direction)

    def spawn(self, spawn, body):
        submit_spawn(self.w, spawn, world.body_of(parts(body)))
        return self

    def place(self, kind, x, y):
        submit_site(self.w, world.tile_at(self.w, 0, x, y), int(kind))
        return self

    def tick(self, count=1):
        for _ in range(count):
            tick(self.w)
        return self

    def at(self, slot):
        return int(self[slot]["x"]), int(self[slot]["y"])

    def fatigue(self, creep):
        return int(self.w["creeps"]["fatigue"][creep])

    def all(self, kind: Kind):
        things = self.w["things"]
        return np.flatnonzero((things["serial"] != 0) & (things["kind"] == kind)).tolist()

    def energies(self, kind):
        return [int(self[slot]["energy"]) for slot in self.all(kind)]
