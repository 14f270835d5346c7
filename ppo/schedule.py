"""How large a step each update takes: none while the critic warms up, and then one that steers itself."""

import numpy as np

from ..sim.protocol import Arrays
from .config import SHORTEST_DECAY, TrainConfig

_FINAL_SHARE = 0.1
_FIRST_SCALE, _LEAST_SCALE = 0.1, 1e-3
_FASTEST_FALL, _FASTEST_RISE = 0.5, 1.2
_PREDICTS = 0.5
"""The critic is warm once it explains this share of the returns' variance."""
_LONGEST_WARM_UP = 1 / 4
"""Unless the settings ask for more, as a share of the run. A very short run has no updates to spare."""


class Schedule:
    """The two learning rates, which fall in a line to a tenth over the run.

    With a `target_kl`, the actor's rate is also scaled by a factor of at most 1. That starts at a tenth, and
    after each update moves so that the KL divergence from the old policy to the new nears its target.
    """

    def __init__(self, config: TrainConfig) -> None:
        self._config = config
        self._scale = np.array([_FIRST_SCALE])
        self._predicts = np.array([not config.warmup_updates])

    def warming_up(self, done: int) -> bool:
        """Return whether the update that follows `done` others trains the critic alone."""
        spare = _LONGEST_WARM_UP * self._config.horizon if self._config.horizon > SHORTEST_DECAY else 0
        unready = not self._predicts[0] and done < spare
        return unready or done < self._config.warmup_updates

    def _share(self, done: int) -> float:
        return max(_FINAL_SHARE, 1 - (1 - _FINAL_SHARE) * done / self._config.horizon)

    def rates(self, done: int) -> tuple[float, float]:
        """Return the actor's and the critic's learning rates for the update that follows `done` others."""
        config, share = self._config, self._share(done)
        scale = 0 if self.warming_up(done) else float(self._scale[0]) if config.target_kl else 1
        return share * config.learning_rate * scale, share * config.critic_learning_rate

    def judge_critic(self, explained_variance: float) -> None:
        """End the warm-up, at the earliest after `warmup_updates`, if the critic now predicts."""
        self._predicts |= explained_variance >= _PREDICTS

    def steer(self, done: int, kl: float) -> None:
        """Correct the scale by an update's KL divergence, which goes as the square of the learning rate."""
        target = self._config.target_kl * self._share(done) ** 2
        factor = np.clip((target / max(kl, 1e-12)) ** 0.25, _FASTEST_FALL, _FASTEST_RISE)
        self._scale[:] = np.clip(self._scale * factor, _LEAST_SCALE, 1)

    def state(self) -> Arrays:
        """Return views of all that changes. Assigning to them restores it."""
        return {"scale": self._scale, "predicts": self._predicts}
