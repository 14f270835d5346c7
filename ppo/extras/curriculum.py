"""A curriculum over difficulty, which follows the policy's scores on validation games."""

import numpy as np

from ...eval.play import validation_mean
from ...policy.networks import player_of
from ...policy.protocol import Model
from ...sim.games import metro_only
from ...sim.tasks import TaskSettings
from ...teacher.tasks import AnyPlayer, default_teacher
from ..config import TrainConfig

LEVELS = (4.0, 3.0, 2.0, 1.5, 1.25, 1.0)
"""Easiest first. Each multiplies the game's own difficulty."""
_EASIEST = 100.0  # the most that `GameSettings` allows


def _at(task: TaskSettings, difficulty: float) -> TaskSettings:
    return task.model_copy(update={"game": task.game.model_copy(update={"difficulty": difficulty})})


class Curriculum:
    """Easier games last longer and score more, so a level is judged against `planner` on the same games."""

    def __init__(self, config: TrainConfig) -> None:
        self._config = config
        self.level = np.array([0 if config.curriculum.every else len(LEVELS) - 1])
        self._planner_scores: dict[float, float] = {}

    def _difficulty(self, factor: float) -> float:
        return min(metro_only(self._config.game, "a curriculum").difficulty * factor, _EASIEST)

    @property
    def difficulty(self) -> float:
        """The present difficulty. A stored level counts for nothing once the curriculum is turned off."""
        return self._difficulty(LEVELS[self.level[0]] if self._config.curriculum.every else 1)

    def eased(self, tasks: list[TaskSettings]) -> list[TaskSettings]:
        """Return the same tasks at the present level."""
        return [_at(task, self.difficulty) for task in tasks] if self._config.curriculum.every else tasks

    def _score(self, player: AnyPlayer, difficulty: float) -> float:
        config = self._config
        return validation_mean(player, _at(config, difficulty), config.curriculum.games, config.threads)

    def review(self, network: Model, updates: int) -> dict[str, float]:
        """After an update: promote, demote or sweep, if one is due. Return the metrics to log."""
        config, metrics = self._config.curriculum, {}
        if config.every and updates % config.every == 0:
            if (difficulty := self.difficulty) not in self._planner_scores:
                self._planner_scores[difficulty] = self._score(default_teacher(self._config), difficulty)
            share = self._score(player_of(network), difficulty) / max(1.0, self._planner_scores[difficulty])
            step = int(share >= config.promote) - int(share < config.demote)
            self.level[:] = np.clip(self.level + step, 0, len(LEVELS) - 1)
            metrics = {"curriculum/share_of_planner": share, "curriculum/difficulty": self.difficulty}
        if config.sweep_every and updates % config.sweep_every == 0:
            for difficulty in map(self._difficulty, LEVELS):
                metrics[f"sweep/difficulty_{difficulty:g}"] = self._score(player_of(network), difficulty)
        return metrics
