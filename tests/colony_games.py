"""Small colony games on open ground, for tests of the macro actions."""

import numpy as np

from headway.sim.colony.actions.executor import end_steps
from headway.sim.colony.actions.space import AMOUNTS, BUILDINGS, FACTORS, MAX_UNITS, Factor
from headway.sim.colony.engine import world
from headway.sim.colony.engine.names import Kind, Part
from headway.sim.colony.envs import ColonyEnvs
from headway.sim.colony.settings import ColonySettings

ONLY = np.arange(1)
LETTERS = {"M": Part.MOVE, "W": Part.WORK, "C": Part.CARRY, "K": Part.CLAIM, "T": Part.TOUGH}


def tiles(marks, exit_row=None):
    """A walled plain. `marks` has a sign for each (x, y), and the exit is ten tiles wide."""
    rows = [["#" if {x, y} & {0, 49} else "." for x in range(50)] for y in range(50)]
    if exit_row is not None:
        rows[exit_row][20:30] = "." * 10
    for (x, y), sign in marks.items():
        rows[y][x] = sign
    return "\n".join(map("".join, rows))


def open_map(home=(), north=()):
    home = {(10, 10): "S", (40, 10): "C", (25, 25): "P"} | dict(home)
    north = {(25, 40): "S", (30, 30): "C"} | dict(north)
    return {"rooms": [{"name": "W1N1", "tiles": tiles(home, 0)}, {"name": "W1N2", "tiles": tiles(north, 49)}]}


class Scene:
    """One game, in which things are named by their slots."""

    def __init__(self, home=(), level=1, ask_every=10):
        self.envs = ColonyEnvs(ColonySettings(map=open_map(home), ask_every=ask_every), [0])
        self.game = self.envs.states[0]
        self.w = self.game["world"]
        self.w["rooms"]["level"][0] = level
        self.things = self.w["things"]
        self.spawn, (self.source, self.far_source) = self.all(Kind.SPAWN)[0], self.all(Kind.SOURCE)
        self.controller, self.far_controller = self.all(Kind.CONTROLLER)

    def all(self, kind):
        return np.flatnonzero((self.things["serial"] > 0) & (self.things["kind"] == kind)).tolist()

    def _listed(self, slot):
        end_steps(self.envs.states, ONLY)
        return slot

    def creep(self, body, x, y, energy=0, room=0):
        return self._listed(world.add_creep(self.w, room, x, y, [LETTERS[part] for part in body], energy))

    def structure(self, kind, x, y, energy=0, hits=None):
        slot = world.add_structure(self.w, kind, 0, x, y, energy)
        self.things["hits"][slot] = hits or self.things["hits"][slot]
        return self._listed(slot)

    def site(self, kind, x, y, progress=0):
        return self._listed(world.add_site(self.w, kind, 0, x, y, progress))

    def row(self, slot):
        return int(self.game["roster"]["rows"][slot])

    def place(self, slot):
        return tuple(int(self.things[name][slot]) for name in ("room", "x", "y"))

    def energy(self, slot):
        return int(self.things["energy"][slot])

    def total(self, name):
        return int(self.w["totals"][name])

    def action(
        self, verb, target=None, amount=0, direction=0, building=Kind.ROAD, at=(0, 0), counts=(), ranks=()
    ):
        action = np.zeros(FACTORS, np.int64)
        action[: Factor.BUILDING] = verb, 0, list(AMOUNTS).index(amount), direction
        if target is not None:
            action[Factor.TARGET] = self.row(target)
        action[Factor.BUILDING : Factor.COUNTS] = list(BUILDINGS).index(building), *at
        for first, values in ((Factor.COUNTS, counts), (Factor.RANKS, ranks)):
            for letter, value in dict(values).items():
                action[first + LETTERS[letter]] = value
        return action

    def actions(self, orders):
        actions = np.zeros((1, MAX_UNITS, FACTORS), np.int64)
        for slot, action in orders.items():
            actions[0, self.row(slot)] = action
        return actions

    def allows(self, slot, *action, **factors):
        return not self.envs.forbids(ONLY, self.actions({slot: self.action(*action, **factors)}))[0]

    def play(self, orders=(), steps=1):
        """Give the orders, and then none for the rest of the steps."""
        for step in range(steps):
            assert not self.envs.step(ONLY, self.actions({} if step else dict(orders))).illegal[0]

    def tell(self, slot, *action, steps=1, **factors):
        self.play({slot: self.action(*action, **factors)}, steps)

    def seen(self):
        return {name: array[0] for name, array in self.envs.observe(ONLY).items()}


def play_out(player, settings, seeds, steps=None):
    envs, live = ColonyEnvs(settings, seeds), np.arange(len(seeds))
    while len(live) and steps != 0:
        step = envs.step(live, envs.ask(player, live))
        assert not step.illegal.any()
        live, steps = live[~(step.terminated | step.truncated)], steps and steps - 1
    return envs
