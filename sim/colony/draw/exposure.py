"""What a camera has seen of a game, tick by tick.

A creep crosses a room in 50 ticks, and a time lapse may skip more than that between two frames. So a fast
picture is a long exposure: creeps show where they mostly stand, and stores show what they mostly hold.
"""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from ..actions.space import Verb
from ..engine.names import MAX_ACTORS, MAX_CREEPS, NONE, PARTS, TILES, Kind
from ..engine.rules import REGENERATION_TICKS
from ..engine.world import Record

_SAMPLE_TICKS = 7
"""The time between samples of what stands still. It shares no factor with the usual `ask_every`."""
_TRAIL_TICKS = 600
_FAINTEST_TRAIL = 0.3
_CHART_POINTS = 60

Stride = tuple[int, int, bool]
"""Two tiles, the lower first, and whether a creep that went between them was over half full."""


class Creeps(NamedTuple):
    """Creeps as they are drawn, with a row for each."""

    paths: np.ndarray
    """The last three tiles that each has stood on, the latest last."""
    arrived: np.ndarray
    """How far each is through its last step, from 0 to 1."""
    targets: np.ndarray
    """The tile of each one's goal, or NONE."""
    counts: np.ndarray
    """Its parts, by `Part`."""
    loads: np.ndarray
    """The share of its capacity that is full."""
    scales: np.ndarray
    """1 for full size. A creep shrinks away as it fades from a long exposure."""


class Sight(NamedTuple):
    """All that one picture shows."""

    game: Record
    tick: int
    ticks: int
    """The length of the whole game."""
    sharp: float
    """1 for a picture of one tick, and 0 for a long exposure."""
    creeps: Creeps
    energy: np.ndarray
    """By slot."""
    piles: np.ndarray
    """The dropped energy, by tile."""
    trails: dict[Stride, float]
    """How often each step has been taken lately."""
    history: np.ndarray
    """Rows of a tick, and the energy harvested and the progress made until then."""
    levels: dict[int, int]
    """The tick at which the home room reached each level."""


def goals_of(game: Record) -> np.ndarray:
    """Return the goal of each creep, spawn and tower, by slot. Its verb is `NONE` where it has none."""
    plans, serials = game["plans"], game["world"]["things"]["serial"][:MAX_ACTORS]
    goals = plans["goals"][np.arange(MAX_ACTORS), plans["current"]]
    goals["verb"][(plans["serial"] != serials) | (serials == 0) | (goals["verb"] == Verb.MOVE)] = Verb.NONE
    return np.asarray(goals)


class Exposure:
    """Follows one game, from now on. Its clock counts from the time `start`, which by default is now."""

    def __init__(self, game: Record, start: int | None = None) -> None:
        self.game, self._start = game, int(game["world"]["time"]) if start is None else start
        self.memory: float = REGENERATION_TICKS
        """About how many ticks a long exposure lasts."""
        self._world, self._things = game["world"], game["world"]["things"]
        self._walkers = self._things[:MAX_CREEPS][["serial", "tile", "energy", "capacity"]]
        self.ticks = int(game["end_time"]) - self._start
        self._paths = [[tile] * 3 for tile in self._walkers["tile"].tolist()]
        self._serials: list[int] = self._walkers["serial"].tolist()
        self._moved = [False] * MAX_CREEPS
        self._strides: Counter[Stride] = Counter()
        self._trails: dict[Stride, float] = {}

        self._energy, self._piles = self._things["energy"].astype(float), self._piles_now()
        # By tile: the share of the time for which a creep stands there, and the latest one to do so.
        self._presence, self._loads = np.zeros(TILES), np.zeros(TILES)
        self._targets, self._counts = np.full(TILES, NONE), np.zeros((TILES, PARTS), np.int8)

        # The harvest comes in waves, as sources refill, so the chart takes whole waves where it can.
        pitch = max(1, self.ticks // _CHART_POINTS)
        waves = round(pitch / REGENERATION_TICKS + 0.25)
        self._chart_pitch = waves * REGENERATION_TICKS or pitch
        self._history = [self._totals()]
        self._level = int(self._world["rooms"]["level"][0])
        self._levels: dict[int, int] = {}

    @property
    def tick(self) -> int:
        """How many ticks the game has played."""
        return int(self._world["time"]) - self._start

    def _totals(self) -> tuple[int, int, int]:
        return self.tick, int(self._world["totals"]["harvested"]), int(self._world["totals"]["progress"])

    def _piles_now(self) -> np.ndarray:
        piles = (self._things["kind"] == Kind.PILE) & (self._things["serial"] != 0)
        return np.bincount(self._things["tile"][piles], self._things["energy"][piles], TILES).astype(float)

    def take(self) -> None:
        """Take in the tick that the game has just played."""
        for slot, (serial, tile, energy, capacity) in enumerate(self._walkers.tolist()):
            path = self._paths[slot]
            if serial != self._serials[slot]:
                self._serials[slot], path[:] = serial, [tile] * 3
            self._moved[slot] = moved = serial != 0 and tile != path[2]
            if moved:
                self._strides[min(tile, path[2]), max(tile, path[2]), 2 * energy > capacity] += 1
                path[:] = path[1], path[2], tile
        tick = self.tick
        if tick % _SAMPLE_TICKS == 0:
            self._sample()
        if tick % (4 * _SAMPLE_TICKS) == 0:
            self._wear_trails(4 * _SAMPLE_TICKS)
        if tick % self._chart_pitch == 0 or tick == self.ticks:
            self._history.append(self._totals())

    def _sample(self) -> None:
        weight = 1 - math.exp(-_SAMPLE_TICKS / max(self.memory, _SAMPLE_TICKS))
        self._energy += weight * (self._things["energy"] - self._energy)
        self._piles += weight * (self._piles_now() - self._piles)
        now = self._creeps_now(0)
        still = now.arrived == 1
        tiles = now.paths[still, 2]
        self._presence *= 1 - weight
        self._presence[tiles] += weight
        self._loads[tiles] += weight / self._presence[tiles] * (now.loads[still] - self._loads[tiles])
        settling = self._presence[tiles] < 0.5  # after that it keeps its heading, or it would spin
        self._targets[tiles[settling]], self._counts[tiles] = now.targets[still][settling], now.counts[still]
        if (level := int(self._world["rooms"]["level"][0])) > self._level:
            self._level, self._levels[level] = level, self.tick

    def _wear_trails(self, ticks: int) -> None:
        """Fade the trails, and add the latest steps. A busy road looks the same in any exposure."""
        memory = max(self.memory, _TRAIL_TICKS)
        kept, weight = math.exp(-ticks / memory), _TRAIL_TICKS / memory
        least = _FAINTEST_TRAIL * weight
        self._trails = {stride: kept * uses for stride, uses in self._trails.items() if uses > least}
        for stride, uses in self._strides.items():
            self._trails[stride] = self._trails.get(stride, 0) + weight * uses
        self._strides.clear()

    def _creeps_now(self, between: float) -> Creeps:
        things, creeps = self._things[:MAX_CREEPS], self._world["creeps"]
        out, goals = np.flatnonzero((things["serial"] != 0) & ~creeps["spawning"]), goals_of(self.game)
        return Creeps(
            paths=np.array(self._paths)[out],
            arrived=np.where(self._moved, between, 1.0)[out],
            targets=np.where(goals["verb"] == Verb.NONE, NONE, goals["tile"])[out],
            counts=creeps["counts"][out],
            loads=things["energy"][out] / np.maximum(1, things["capacity"][out]),
            scales=np.ones(len(out)),
        )

    def _creeps_lately(self) -> Creeps:
        tiles = np.flatnonzero(self._presence > 0.15)
        return Creeps(
            paths=np.repeat(tiles[:, None], 3, axis=1),
            arrived=np.ones(len(tiles)),
            targets=self._targets[tiles],
            counts=self._counts[tiles],
            loads=self._loads[tiles],
            scales=np.interp(self._presence[tiles], [0.15, 0.3, 0.55], [0, 0.7, 1]),
        )

    def sight(self, between: float = 1, sharp: float = 1) -> Sight:
        """Return what a picture shows, with creeps `between` of the way through the last tick's steps."""
        now, lately = self._creeps_now(between), self._creeps_lately()
        now, lately = (
            now._replace(scales=now.scales * sharp),
            lately._replace(scales=lately.scales * (1 - sharp)),
        )
        both = [np.concatenate(columns) for columns in zip(lately, now, strict=True)]
        return Sight(
            game=self.game,
            tick=self.tick,
            ticks=self.ticks,
            sharp=sharp,
            creeps=Creeps(*(column[both[-1] > 0.1] for column in both)),
            energy=sharp * self._things["energy"] + (1 - sharp) * self._energy,
            piles=sharp * self._piles_now() + (1 - sharp) * self._piles,
            trails=self._trails,
            history=np.array(self._history),
            levels=self._levels,
        )
