"""Extra losses that suit any game."""

from dataclasses import dataclass

import numpy as np
import torch

from ...policy.optimiser import Losses
from ...policy.protocol import Distribution, Model, mean_over_units
from ...sim.protocol import Arrays, Envs
from ...teacher.tasks import AnyPlayer
from ..rollout import Rollout, Segment


class _NoTargets:
    def targets(self, envs: Envs, rows: np.ndarray, policy: Distribution, seed: int) -> Arrays:
        return {}


@dataclass
class Anchor(_NoTargets):
    """KL(start || policy), which keeps a policy near the network that it began as (Wolczyk et al., 2024)."""

    start: Model
    weight: float

    def loss(self, rollout: Rollout, segment: Segment, policy: Distribution) -> Losses:
        with torch.no_grad():
            start = self.start.forward(segment.inputs, rollout.memories(segment)).policy
        kl = mean_over_units(start.kl(policy), policy)
        return self.weight * kl, {"kl_from_start": kl}


def best_lanes(surplus: np.ndarray) -> np.ndarray:
    """Return flags for the fifth of the lanes that have the most."""
    return np.asarray(surplus >= np.sort(surplus)[-max(1, len(surplus) // 5)])


@dataclass
class SelfImitation(_NoTargets):
    """Clones the lanes of a rollout that most beat the critic's forecast (after Oh et al., 2018)."""

    weight: float

    def loss(self, rollout: Rollout, segment: Segment, policy: Distribution) -> Losses:
        imitated = np.broadcast_to(best_lanes(rollout.advantages(1.0)[0]), rollout.values.shape)
        log_prob = mean_over_units(policy.log_prob(segment["actions"]), policy)
        return -self.weight * log_prob * segment.cut(imitated).flatten(), {}


@dataclass
class Dagger:
    """A teacher labels every state that the policy reaches, and the policy clones it (Ross et al., 2011)."""

    teacher: AnyPlayer
    weight: float

    def targets(self, envs: Envs, rows: np.ndarray, policy: Distribution, seed: int) -> Arrays:
        return {"label": envs.ask(self.teacher, rows)}

    def loss(self, rollout: Rollout, segment: Segment, policy: Distribution) -> Losses:
        error = mean_over_units(policy.imitation_loss({"label": segment["label"]}, 0, 1), policy)
        return self.weight * error, {"coach_error": error}
