"""A curriculum over difficulty, which follows the policy's scores on validation games."""

import numpy as np

from ...eval.play import validation_mean
from ...policy.metro.network import ActorCritic
from ...policy.metro.player import NetworkPlayer
from ...sim.metro.player import Player
from ...teacher.metro.players import TEACHERS
from ..config import TrainConfig

LEVELS = (4.0, 3.0, 2.0, 1.5, 1.25, 1.0)
"""Easiest first. Each multiplies the game's own difficulty."""


class Curriculum:
    """Easier games last longer and score more, so a level is judged against `planner` on the same games."""

    def __init__(self, config: TrainConfig) -> None:
        self._config = config
        self.level = np.array([0 if config.curriculum.every else len(LEVELS) - 1])
        self._planner_scores: dict[float, float] = {}

    def _difficulty(self, factor: float) -> float:
        return self._config.game.difficulty * factor

    @property
    def difficulty(self) -> float:
        """A level that was stored with a curriculum counts for nothing once that is turned off."""
        return self._difficulty(LEVELS[self.level[0]] if self._config.curriculum.every else 1)

    def _score(self, player: Player, difficulty: float) -> float:
        config = self._config
        game = config.game.model_copy(update={"difficulty": difficulty})
        return validation_mean(player, game, config.curriculum.games, config.threads)

    def review(self, network: ActorCritic, updates: int) -> dict[str, float]:
        """After an update: promote, demote or sweep, if one is due. Gives the figures to log."""
        config, player, figures = self._config.curriculum, NetworkPlayer(network), {}
        if config.every and updates % config.every == 0:
            if (difficulty := self.difficulty) not in self._planner_scores:
                self._planner_scores[difficulty] = self._score(TEACHERS["planner"], difficulty)
            share = self._score(player, difficulty) / max(1.0, self._planner_scores[difficulty])
            step = int(share >= config.promote) - int(share < config.demote)
            self.level[:] = np.clip(self.level + step, 0, len(LEVELS) - 1)
            figures = {"curriculum/share_of_planner": share, "curriculum/difficulty": self.difficulty}
        if config.sweep_every and updates % config.sweep_every == 0:
            for difficulty in map(self._difficulty, LEVELS):
                figures[f"sweep/difficulty_{difficulty:g}"] = self._score(player, difficulty)
        return figures
