"""Extra losses that need no simulator."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...policy.gym.distributions import Categorical
from ...policy.optimiser import Losses
from ...policy.protocol import Distribution, Model, mean_over_units
from ...sim.protocol import Arrays, Envs
from ...store.errors import HeadwayError
from ...store.imports import explaining
from ...teacher.tasks import AnyPlayer
from ..rollout import Rollout, Segment
from .config import LOSSES

_OBSERVED = "observed/"
_BARRIER_WEIGHT = 0.5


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


@dataclass
class Exploration(_NoTargets):
    """Holds the mean entropy near or above that of a policy which plays at random `share` of the time.

    Where rewards are exact, PPO soon drops all that the teacher never did, before it has found the few states
    in which something else is better. An entropy bonus stops pushing as a probability nears 0, so this uses a
    log barrier (Agarwal et al., 2021). Its weight goes with the entropy that is missing: where advantages are
    noisy none is, and a fixed weight would drown them.
    """

    share: float

    def loss(self, rollout: Rollout, segment: Segment, policy: Distribution) -> Losses:
        assert isinstance(policy, Categorical)
        floor, entropy = policy.smoothed_entropy(self.share).mean(), policy.entropy().detach().mean()
        return self.weight(floor, entropy) * policy.barrier(), {}

    @staticmethod
    def weight(floor: Any, entropy: Any) -> Any:
        """Return the barrier's weight, from two numbers or two tensors."""
        missing = floor - entropy
        return _BARRIER_WEIGHT * (missing * (missing > 0) / (floor + 1e-8))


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


class Minibatch(NamedTuple):
    """What a user's loss is given. Every tensor has a row for each decision."""

    observations: dict[str, Tensor]
    """The task's arrays by name, as they were observed."""
    actions: Tensor
    policy: Distribution
    """The present policy on those observations. Gradients flow through it."""
    network: Model


class UsersLoss:
    """A user's function of a `Minibatch`, which returns one number, or one for each row."""

    def __init__(self, name: str, network: Model) -> None:
        self._who, self._function, self._network = f"the loss {name}", LOSSES.find(name), network

    def targets(self, envs: Envs, rows: np.ndarray, policy: Distribution, seed: int) -> Arrays:
        return {_OBSERVED + name: array for name, array in envs.observe(rows).items()}

    def loss(self, rollout: Rollout, segment: Segment, policy: Distribution) -> Losses:
        names = [name for name in segment.columns if name.startswith(_OBSERVED)]
        observations = {name.removeprefix(_OBSERVED): segment[name] for name in names}
        with explaining(self._who):
            loss = self._function(Minibatch(observations, segment["actions"], policy, self._network))
        if not isinstance(loss, Tensor) or loss.shape not in ((), (segment.size,)):
            shape = tuple(loss.shape) if isinstance(loss, Tensor) else type(loss).__name__
            raise HeadwayError(
                f"{self._who} returned {shape}; return a tensor of one number, or of one a row"
            )
        if not loss.isfinite().all():
            raise HeadwayError(f"{self._who} returned a NaN or an infinity; correct it")
        return loss.expand(segment.size), {"own_loss": loss.expand(segment.size)}
