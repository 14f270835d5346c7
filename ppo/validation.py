"""Validation games during training, which pick the checkpoint that a run's folder stands for."""

from typing import Any

import numpy as np

from ..eval.play import validation_mean
from ..policy.networks import player_of
from ..policy.protocol import Model
from .config import TrainConfig

_DECISIONS_A_MINUTE = 150_000
"""A low guess, for sizing the validation of a run that `minutes` will stop."""
_SHARE = 0.2
"""Of the decisions of training. Playing one takes under half as long as playing it and learning from it."""
_WORTH_RESIZING = 4
"""A resumed run keeps its games, and so its scores, unless it can now afford this many times more."""
_INTERVALS, _LONGEST_INTERVAL, _MOST_GAMES = 3, 200, 200


class Validation:
    """The policy's mean on the same validation games at the start, at intervals and at the end.

    Unless the settings say otherwise, their decisions come to a small share of those of training. It is
    counted in decisions and not in seconds, so that a rerun picks the same checkpoint.
    """

    def __init__(self, config: TrainConfig, stored: dict[str, Any] | None = None) -> None:
        self._config, size = config, config.lanes * config.steps
        planned = min(config.updates, (config.minutes or np.inf) * _DECISIONS_A_MINUTE / size)
        self._every = config.validate_every or int(
            np.clip(np.ceil(planned / _INTERVALS), 2, _LONGEST_INTERVAL)
        )
        rounds = 1 + np.ceil(planned / self._every)
        affordable = _SHARE * planned * size / rounds / config.task().typical_steps
        fitting = int(np.clip(affordable, 1, _MOST_GAMES))
        if stored and fitting < _WORTH_RESIZING * stored["games"]:
            fitting = stored["games"]
        self.games: int = config.validation_games or fitting
        self.scores: dict[int, float] = {}
        """By the number of updates done. Scores on other games cannot be compared, and are dropped."""
        if stored and stored["games"] == self.games:
            self.scores = {int(updates): score for updates, score in stored["scores"].items()}

    def is_due(self, updates: int) -> bool:
        """Return whether one of the intervals ends with this update."""
        return updates % self._every == 0 or updates == self._config.updates

    def play(self, network: Model, updates: int) -> float:
        """Play the games, shared among the cities that training uses, and record their mean."""
        config, player = self._config, player_of(network)
        tasks = list(dict.fromkeys(config.tasks()))[: self.games]
        means = [validation_mean(player, task, self.games // len(tasks), config.threads) for task in tasks]
        self.scores[updates] = float(np.mean(means))
        return self.scores[updates]

    @property
    def best(self) -> int:
        """The update that validated best. The later of two equals wins."""
        return max(self.scores, key=lambda updates: (self.scores[updates], updates))

    def to_json(self) -> dict[str, Any]:
        """Return what a checkpoint records, and what the constructor takes as `stored`."""
        return {"games": self.games, "scores": {str(updates): mean for updates, mean in self.scores.items()}}
