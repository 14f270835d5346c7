"""The metro's games in training: several cities, a curriculum, short segments and a shaped reward."""

import numpy as np

from ...sim.games import metro_only
from ...sim.metro.envs import MetroEnvs
from ...sim.metro.games import Games
from ...sim.metro.snapshots import raw
from ...sim.protocol import Seeds, Step
from ...sim.seeds import GAMES_PER_SPLIT
from ...store import ranks
from ..config import TrainConfig
from .config import RewardConfig
from .curriculum import Curriculum


def shaped(config: RewardConfig, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Return the reward for one decision in each game. Its time is charged at the state where it ended."""
    stations, now_ms = after["stations"], after["time_ms"]
    elapsed_ms = now_ms[:, None] - stations["timer_set_ms"]
    timers = (stations["timer_ms"] + np.where(stations["crowded"], elapsed_ms, -elapsed_ms)).max(1)
    danger = np.clip(timers / after["rules"]["patience_ms"], 0, 1)
    seconds = (now_ms - before["time_ms"]) / 1000
    return np.asarray(
        config.delivery * (after["delivered"] - before["delivered"])
        + config.week * (after["week"] - before["week"])
        - seconds * (config.crowding * stations["crowded"].sum(1) + config.danger * danger)
        - config.loss * (after["ending"] != 0),
        np.float32,
    )


class TrainingEnvs(MetroEnvs):
    """`MetroEnvs` under a run's options. Whatever the reward is, a reported score is deliveries."""

    def __init__(self, config: TrainConfig, curriculum: Curriculum, count: int, threads: int) -> None:
        super().__init__(Games(metro_only(config.game, "this"), range(count), threads))
        self._config, self._curriculum, self._shapes = config, curriculum, config.reward != RewardConfig()
        self._makers: dict[float, list[Games]] = {}

    def reset(self, rows: np.ndarray, seeds: Seeds) -> None:
        """Each game is in the city whose turn it is on this rank, at the curriculum's level."""
        if (difficulty := self._curriculum.difficulty) not in self._makers:
            tasks = self._curriculum.eased(self._config.tasks())
            self._makers[difficulty] = [Games(metro_only(task.game, "this"), seeds[:1]) for task in tasks]
        for row, seed in zip(rows, seeds, strict=True):
            makers, number = self._makers[difficulty], seed % GAMES_PER_SPLIT // ranks.count() + 1
            makers[number % len(makers)].restart([seed])
            raw(self.states)[[row]] = raw(makers[number % len(makers)].states)

    def restore(self, rows: np.ndarray, snapshots: np.ndarray, seeds: Seeds | None) -> None:
        """A game that begins from a snapshot is cut short after `segment_seconds`."""
        super().restore(rows, snapshots, seeds)
        if seeds is not None and (seconds := self._config.reservoir.segment_seconds):
            limits, ends = (
                self.states["rules"]["limit_ms"],
                self.clock(rows).astype(np.int64) + 1000 * seconds,
            )
            limits[rows] = np.minimum(limits[rows], ends)

    def step(self, rows: np.ndarray, actions: np.ndarray) -> Step:
        if not self._shapes:
            return super().step(rows, actions)
        before, step = self.games.snapshot(rows), super().step(rows, actions)
        return step._replace(rewards=shaped(self._config.reward, before, self.games.snapshot(rows)))
