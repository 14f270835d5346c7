"""The live games, and where each starts again when it ends."""

from collections import Counter
from enum import IntEnum

import numpy as np

from ..sim.compiled.records import columns
from ..sim.metro.engine.state import GAME
from ..sim.metro.games import Games
from ..sim.metro.snapshots import raw
from ..sim.seeds import GAMES_PER_SPLIT, game_seeds
from ..store import ranks
from .config import TrainConfig
from .extras.curriculum import Curriculum
from .reservoir import BEFORE_LOSS, EVENTS, LEAD_MS, STRATA, Reservoir

_ANY_TIME = STRATA.index("station")  # stations open at an even pace
_STAGGERED = 0.875


class Start(IntEnum):
    FRESH = 0
    POLICY = 1
    TEACHER = 2


class Lanes:
    """Each lane has one kind of start. One whose reservoir has nothing for it yet starts fresh."""

    def __init__(self, config: TrainConfig) -> None:
        self._config, mix, count = config, config.reservoir, config.lanes
        bounds = np.cumsum([mix.fresh, mix.policy]) / (mix.fresh + mix.policy + mix.teacher)
        self.kinds = np.searchsorted(bounds, np.arange(count) / count, side="right")
        self.games = Games(config.game, range(count))
        self.curriculum = Curriculum(config)
        self._makers: dict[tuple[int, float], Games] = {}
        self.own, self.teachers = Reservoir(mix.capacity), Reservoir(mix.capacity)
        self.starts = np.zeros(count, np.int64)  # how each lane's present game began
        self.games_begun = np.zeros(1, np.int64)
        # Two snapshots of each lane, the older at least LEAD_MS old, in case its game is lost.
        self._older, self._newer = np.zeros(count, GAME), np.zeros(count, GAME)

    def _source(self, kind: int, stream: np.random.Generator) -> tuple[Start, int]:
        stratum = min(len(EVENTS), int(stream.integers(len(EVENTS) + self._config.reservoir.before_loss)))
        unfilled = stream.random() >= self.own.sizes[stratum] / self.own.capacity
        if kind == Start.TEACHER and unfilled and self.teachers.sizes[stratum]:
            return Start.TEACHER, stratum
        return Start.POLICY if kind != Start.FRESH and self.own.sizes[stratum] else Start.FRESH, stratum

    def _new_game(self, number: int, seed: range) -> np.ndarray:
        """In the city whose turn it is, at the curriculum's level."""
        city, difficulty = number % max(1, len(self._config.cities)), self.curriculum.difficulty
        if (city, difficulty) not in self._makers:
            settings = self._config.games()[city].model_copy(update={"difficulty": difficulty})
            self._makers[city, difficulty] = Games(settings, seed)
        self._makers[city, difficulty].restart(seed)
        return self._makers[city, difficulty].states

    def _cut_short(self, row: int) -> None:
        state, seconds = self.games.states[row], self._config.reservoir.segment_seconds
        if seconds:
            state["rules"]["limit_ms"] = min(
                int(state["rules"]["limit_ms"]), int(state["time_ms"]) + 1000 * seconds
            )

    def restart(self, rows: np.ndarray, stream: np.random.Generator, *, stagger: bool = False) -> None:
        """`stagger` starts most lanes from the teacher's states, so the first rollouts span whole games."""
        for row in rows:
            number = int(self.games_begun[0]) * ranks.count() + ranks.rank()
            seed = game_seeds("ppo", number % GAMES_PER_SPLIT, 1, self._config.seed)
            self.games_begun += 1
            start, stratum = self._source(int(self.kinds[row]), stream)
            if stagger and self.teachers.sizes[_ANY_TIME] and stream.random() < _STAGGERED:
                start, stratum = Start.TEACHER, _ANY_TIME
            self.starts[row] = start
            if start == Start.FRESH:
                raw(self.games.states)[[row]] = raw(self._new_game(int(self.games_begun[0]), seed))
            else:
                reservoir = self.own if start == Start.POLICY else self.teachers
                self.games.restore(reservoir.draw(stratum, stream), seed, [row])
                self._cut_short(row)
        raw(self._older)[rows] = raw(self._newer)[rows] = raw(self.games.states)[rows]

    def remember(self, stream: np.random.Generator, room: int) -> int:
        """After a step: keep states from before the losses of fresh games, up to `room`. Gives how many."""
        states, lost = self.games.states, self.games.lost
        doomed = np.flatnonzero(lost & (self.starts == Start.FRESH.value))
        if len(doomed):
            self.own.add(BEFORE_LOSS, self._older, doomed, room, stream)
        due = np.flatnonzero(states["time_ms"] - self._newer["time_ms"] >= LEAD_MS)
        raw(self._older)[due] = raw(self._newer)[due]
        raw(self._newer)[due] = raw(states)[due]
        return min(len(doomed), room)

    def figures(self) -> dict[str, float]:
        starts = Counter(self.starts.tolist())
        mix = {f"lanes/{start.name.lower()}": starts[start] / len(self.starts) for start in Start}
        for i, name in enumerate(STRATA):
            size, ages = int(self.own.sizes[i]), self.own.ages[i]
            mix |= {f"reservoir/{name}": size, f"reservoir_age/{name}": ages[:size].sum() / max(1, size)}
        return mix

    def state(self) -> dict[str, np.ndarray]:
        """Views of everything that changes. Assigning to them restores it."""
        arrays = {"starts": self.starts, "games_begun": self.games_begun, "level": self.curriculum.level}
        arrays |= {
            "own_added": self.own.added,
            "own_ages": self.own.ages,
            "teachers_added": self.teachers.added,
        }
        records = {"games": self.games.states, "older": self._older, "newer": self._newer}
        for name, states in (records | {"own": self.own.states, "teachers": self.teachers.states}).items():
            arrays |= columns(states, f"{name}.")
        return arrays
