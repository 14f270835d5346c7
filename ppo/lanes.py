"""The live games, and where each starts again when it ends."""

from enum import IntEnum
from itertools import compress

import numpy as np

from ..sim.protocol import Arrays, Envs, Task
from ..sim.seeds import GAMES_PER_SPLIT, game_seeds
from ..store import ranks
from .config import ReservoirConfig
from .reservoir import Reservoir, start_dtype

_ANY_TIME = 0  # a task's first event comes at an even pace
_STAGGERED = 0.875


class Start(IntEnum):
    """Where a game began: at its beginning, in a state that the policy reached, or in one of a teacher's."""

    FRESH = 0
    POLICY = 1
    TEACHER = 2
    OPENING = 3
    """At its beginning, but to be cut short as a restored game is."""


def kinds_of(count: int, mix: ReservoirConfig) -> np.ndarray:
    """Return the kind of `Start` of each of some lanes."""
    bounds = np.cumsum([mix.fresh, mix.policy, mix.teacher, mix.opening])
    return np.searchsorted(bounds / bounds[-1], np.arange(count) / count, side="right")


class Lanes:
    """Each lane has one kind of start. One whose reservoir has nothing for it yet starts fresh."""

    def __init__(
        self, task: Task, envs: Envs, count: int, memory_size: int, mix: ReservoirConfig, seed: int
    ) -> None:
        self.task, self.envs, self.rows, self._mix, self._seed = task, envs, np.arange(count), mix, seed
        self.kinds = kinds_of(count, mix)
        self.strata, dtype = (*task.events, "before_loss"), start_dtype(task, memory_size)
        self.own, self.teachers = (Reservoir(len(self.strata), mix.capacity, dtype) for _ in range(2))
        self.memory = np.zeros((count, memory_size), np.float32)
        self.starts = np.zeros(count, np.int64)
        """How each lane's present game began."""
        self.games_begun = np.zeros(1, np.int64)
        # Two starts from each lane, the older at least the task's lead old, in case its game is lost.
        self._older, self._newer, self._newer_clock = *np.zeros((2, count), dtype), np.zeros(count)

    def capture(self, rows: np.ndarray) -> np.ndarray:
        """Return the present moment of some lanes, as starts."""
        starts = np.empty(len(rows), self._older.dtype)
        starts["snapshot"], starts["memory"] = self.envs.snapshot(rows), self.memory[rows]
        return starts

    def _source(self, kind: int, rng: np.random.Generator) -> tuple[Start, int]:
        if kind == Start.OPENING:
            return Start.OPENING, _ANY_TIME
        events = len(self.task.events)
        stratum = min(events, int(rng.integers(max(1, events + self._mix.before_loss))))
        unfilled = rng.random() >= self.own.sizes[stratum] / self.own.capacity
        if kind == Start.TEACHER and unfilled and self.teachers.sizes[stratum]:
            return Start.TEACHER, stratum
        return Start.POLICY if kind != Start.FRESH and self.own.sizes[stratum] else Start.FRESH, stratum

    def restart(self, rows: np.ndarray, rng: np.random.Generator, *, stagger: bool = False) -> None:
        """Begin another game in each of these lanes.

        `stagger` starts most of them from the teacher's states, so that the first rollouts span whole games.
        """
        if not len(rows):
            return
        seeds, drawn = list[int](), []
        for row in rows.tolist():
            number = int(self.games_begun[0]) * ranks.count() + ranks.rank()
            seeds += game_seeds("ppo", number % GAMES_PER_SPLIT, 1, self._seed)
            self.games_begun[0] += 1
            source, stratum = self._source(int(self.kinds[row]), rng)
            if stagger and self.teachers.sizes[_ANY_TIME] and rng.random() < _STAGGERED:
                source, stratum = Start.TEACHER, _ANY_TIME
            self.starts[row] = source.value
            if source in (Start.POLICY, Start.TEACHER):
                drawn.append((self.own if source == Start.POLICY else self.teachers).draw(stratum, rng))
        self._begin(rows, seeds, drawn)
        self._older[rows] = self._newer[rows] = self.capture(rows)
        self._newer_clock[rows] = self.envs.clock(rows)

    def _begin(self, rows: np.ndarray, seeds: list[int], drawn: list[np.ndarray]) -> None:
        """Begin games as `starts` says, each kind in one call, which the envs may share out."""
        envs, kinds = self.envs, self.starts[rows]
        opening = kinds == Start.OPENING.value
        anew = opening | (kinds == Start.FRESH.value)
        self.memory[rows] = 0
        if anew.any():
            envs.reset(rows[anew], [*compress(seeds, anew)])
        if opening.any():
            envs.restore(rows[opening], envs.snapshot(rows[opening]), [*compress(seeds, opening)])
        if drawn:
            starts = np.concatenate(drawn)
            envs.restore(rows[~anew], np.ascontiguousarray(starts["snapshot"]), [*compress(seeds, ~anew)])
            self.memory[rows[~anew]] = starts["memory"]

    def remember(self, lost: np.ndarray, room: int, rng: np.random.Generator) -> int:
        """After a step, keep up to `room` states from before the fresh games' losses. Return how many."""
        flags = np.zeros((len(lost), len(self.strata)), np.bool_)
        flags[:, -1] = lost & (self.starts == Start.FRESH.value)
        if flags.any():
            self.own.add(self._older, flags, room, rng)
        clock = self.envs.clock(self.rows)
        if len(due := np.flatnonzero(clock - self._newer_clock >= self.task.lead)):
            self._older[due] = self._newer[due]
            self._newer[due], self._newer_clock[due] = self.capture(due), clock[due]
        return min(int(flags.sum()), room)

    def metrics(self) -> dict[str, float]:
        """Return the share of lanes by how their games began, and each stratum's size and mean age."""
        kinds = [start for start in Start if start != Start.OPENING or self._mix.opening]
        found = {f"lanes/{start.name.lower()}": float((self.starts == start.value).mean()) for start in kinds}
        for name, size, ages in zip(self.strata, self.own.sizes.tolist(), self.own.ages, strict=True):
            found |= {f"reservoir/{name}": size, f"reservoir_age/{name}": ages[:size].sum() / max(1, size)}
        return found

    def _parts(self) -> tuple[Arrays, Arrays]:
        """Return views of all that changes: the plain arrays, and those of starts."""
        plain: Arrays = {"starts": self.starts, "games_begun": self.games_begun, "own_ages": self.own.ages}
        plain |= {"own_added": self.own.added, "teachers_added": self.teachers.added}
        plain["newer_clock"] = self._newer_clock
        starts = {"games": self.capture(self.rows), "older": self._older, "newer": self._newer}
        return plain, starts | {"own": self.own.starts, "teachers": self.teachers.starts}

    def state(self) -> Arrays:
        """Return all that changes, as plain arrays for a checkpoint."""
        arrays, starts = self._parts()
        for name, each in starts.items():
            arrays |= {f"{name}.{key}": array for key, array in self.task.pack(each["snapshot"]).items()}
            arrays[f"{name}_memory"] = each["memory"]
        return arrays

    def load(self, arrays: Arrays) -> bool:
        """Take up what `state` returned. If it does not fit these lanes, change nothing and return False."""
        plain, starts = self._parts()
        try:
            pairs = [(view, arrays[name]) for name, view in plain.items()]
            for name, each in starts.items():
                own = {
                    key.removeprefix(f"{name}."): arrays[key] for key in arrays if key.startswith(f"{name}.")
                }
                pairs += [
                    (each["snapshot"], self.task.unpack(own)),
                    (each["memory"], arrays[f"{name}_memory"]),
                ]
        except (KeyError, ValueError):
            return False
        if any(view.shape != stored.shape for view, stored in pairs):
            return False
        for view, stored in pairs:
            view[...] = stored
        self.envs.restore(self.rows, starts["games"]["snapshot"], None)
        self.memory[:] = starts["games"]["memory"]
        return True
