"""PPO's acting and learning for a Gymnasium env's default network, in compiled kernels and NumPy.

It takes the steps that the torch code would, to within rounding. The actor and the critic share no weight, so
each goes through all the minibatches on a thread of its own.
"""

import functools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ...policy.gym.bodies import LINEAR_WITHIN
from ...policy.gym.fused.distributions import Choices, Normals
from ...policy.gym.fused.tower import Tower, can_fuse
from ...policy.gym.network import EnvNetwork
from ...policy.optimiser import Optimiser
from ...policy.protocol import Model
from ...policy.value import HUBER_DELTA
from ...sim.gym.spaces import MASK
from ...sim.protocol import Arrays, Envs
from ...sim.threads import run_all
from ...store import ranks
from ..config import TrainConfig
from ..rollout import Decision, ExtraLoss, Segment
from .losses import Exploration


def fused_for(config: TrainConfig, network: Model, optimiser: Optimiser) -> "Fused | None":
    """Return the shortcut, if it covers this network and these settings."""
    if (
        isinstance(network, EnvNetwork)
        and can_fuse(network)
        and config.optimiser == "adamw"
        and ranks.count() == 1
    ):
        return Fused(config, network, optimiser)
    return None


class Fused:
    """A `Shortcut`. What it keeps of a rollout has a row for each step of each lane."""

    def __init__(self, config: TrainConfig, network: EnvNetwork, optimiser: Optimiser) -> None:
        self._config, self._network, [self._leaf] = config, network, network.layout.observations
        self._actor, self._critic = Tower(network.actor, optimiser), Tower(network.critic, optimiser)
        self._firsts = np.cumsum([0, *self._leaf.counts])[:-1] - np.array(self._leaf.starts, np.int64)
        action, rows = network.layout.action, config.steps * config.lanes
        self._inputs = np.empty((rows, self._leaf.size), np.int64 if self._leaf.counts else np.float32)
        self._masks = np.empty((rows, sum(action.counts) * network.layout.masked), np.bool_)
        self._actions = np.empty((rows, *action.shape), np.int64 if action.counts else np.float32)
        self._log_probs = np.empty(rows, np.float32)

    def takes_on(self, extras: Sequence[ExtraLoss]) -> bool:
        if not all(isinstance(extra, Exploration) for extra in extras):
            return False
        self._actor.read()
        self._critic.read()
        self._buffers = {name: each.numpy() for name, each in self._network.named_buffers()}
        return True

    def _encoded(self, arrays: Arrays) -> np.ndarray:
        values = arrays[self._leaf.name].reshape(-1, self._leaf.size)
        if self._leaf.counts:
            return np.asarray(values.astype(np.int64) + self._firsts)
        mean, std = (self._buffers[f"standardisers.0.{name}"].ravel() for name in ("mean", "std"))
        return np.asarray(
            np.arcsinh((values.astype(np.float32) - mean) / std / LINEAR_WITHIN) * LINEAR_WITHIN
        )

    def _policy(self, outputs: np.ndarray, masks: np.ndarray | None) -> Choices | Normals:
        if (action := self._network.layout.action).counts:
            return Choices(outputs, None if masks is None else masks.T.copy(), action)
        return Normals(
            outputs, self._actor.log_std, self._buffers["action_centre"], self._buffers["action_unit"], action
        )

    def _values(self, inputs: np.ndarray) -> np.ndarray:
        scale, shift = self._buffers["value_head.scale"], self._buffers["value_head.shift"]
        return np.asarray(self._critic.forward(inputs)[0][0] * scale + shift)

    def values(self, envs: Envs, rows: np.ndarray) -> np.ndarray:
        return self._values(self._encoded(envs.observe(rows)))

    def decide(self, envs: Envs, t: int, rows: np.ndarray, noise: np.ndarray) -> Decision:
        arrays, places = envs.observe(rows), t * self._config.lanes + rows
        self._inputs[places] = inputs = self._encoded(arrays)
        policy = self._policy(self._actor.forward(inputs)[0], arrays.get(MASK))
        self._actions[places] = actions = policy.sample(noise)
        self._log_probs[places] = log_probs = policy.log_prob(actions)
        if MASK in arrays:
            self._masks[places] = arrays[MASK]
        raw = {name: torch.from_numpy(array) for name, array in arrays.items()}
        standard = {self._leaf.name: torch.from_numpy(inputs.reshape(-1, *self._leaf.shape))}
        return Decision(
            (raw, standard), torch.from_numpy(actions), torch.from_numpy(log_probs), self._values(inputs)
        )

    def _step_actor(
        self, advantages: np.ndarray, extras: Sequence[Any], rows: np.ndarray
    ) -> dict[str, float]:
        """Descend `policy_losses`, and any `Exploration`."""
        clip, actions, advantages = self._config.clip, self._actions[rows], advantages[rows]
        outputs, batch = self._actor.forward(self._inputs[rows])
        policy = self._policy(outputs, self._masks[rows] if self._masks.size else None)
        log_ratio, entropy = policy.log_prob(actions) - self._log_probs[rows], float(policy.entropy().mean())
        ratio = np.exp(log_ratio)
        plain, clipped = ratio * advantages, ratio.clip(1 - clip, 1 + clip) * advantages
        pull, barrier = np.where(plain <= clipped, plain, 0) / -len(rows), 0.0
        for extra in extras:
            assert isinstance(policy, Choices)
            barrier += extra.weight(policy.smoothed_entropy(extra.share), entropy)
        self._actor.descend(
            batch, *policy.derivatives(actions, pull, self._config.entropy / len(rows), barrier / len(rows))
        )
        return {
            "policy_loss": -float(np.minimum(plain, clipped).sum()) / len(rows),
            "entropy": entropy,
            "approx_kl": float((ratio - 1 - log_ratio).sum()) / len(rows),
            "clipfrac": np.count_nonzero(np.abs(ratio - 1) > clip) / len(rows),
        }

    def _step_critic(self, targets: np.ndarray, rows: np.ndarray) -> dict[str, float]:
        """Descend `PopArt.loss`."""
        outputs, batch = self._critic.forward(self._inputs[rows])
        errors = outputs - targets[rows]
        slopes = errors.clip(-HUBER_DELTA, HUBER_DELTA)
        self._critic.descend(batch, slopes / len(rows))
        return {"value_loss": float((slopes * (errors - slopes / 2)).sum()) / len(rows)}

    def learn(
        self,
        minibatches: Sequence[Sequence[Segment]],
        returns: np.ndarray,
        advantages: np.ndarray | None,
        extras: Sequence[ExtraLoss],
    ) -> list[dict[str, float]]:
        lanes, buffers = self._config.lanes, self._buffers
        places = [
            np.concatenate([each.steps[0] * lanes + each.lanes for each in some]) for some in minibatches
        ]
        targets = (returns.ravel() - buffers["value_head.shift"]) / buffers["value_head.scale"]
        steps = {self._critic: functools.partial(self._step_critic, targets)}
        if advantages is not None:
            steps = {self._actor: functools.partial(self._step_actor, advantages.ravel(), extras)} | steps

        def descend(tower: Tower) -> list[dict[str, float]]:
            tower.read_optimiser()
            with np.errstate(all="ignore"):  # `Tower.descend` reports what is not finite
                logged = [steps[tower](rows) for rows in places]
            tower.write()
            return logged

        logs = run_all(descend, list(steps), self._config.threads)
        return [functools.reduce(operator.or_, each) for each in zip(*logs, strict=True)]
