"""Coaching: the simulator tries the policy's likeliest actions, and the policy learns their merits.

One edit changes the final score by far less than chance does, so PPO's advantages are nearly all noise.
Trials of several actions through one future cancel most of it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...policy.metro.distribution import MaskedDistribution
from ...policy.metro.guide import values_of
from ...policy.optimiser import Losses
from ...policy.protocol import Model
from ...sim.metro.actions.moves import step_games
from ...sim.metro.actions.space import WAIT, Verb, factors
from ...sim.metro.engine.names import NONE
from ...sim.metro.snapshots import take
from ...sim.protocol import Arrays
from ...teacher.metro.trials import judge
from ..rollout import Rollout, Segment
from .config import CoachConfig

_SPREAD = 0.7  # actions are drawn from the policy to this power, so that unlikely ones get a trial too
_FOCUS = 0.3  # and weigh in the loss as the policy to this power
_WORST_MERIT = -0.16
_LARGEST_ERROR = 0.08
_MERIT_A_DELIVERY = 0.0005


def _exponentials(like: Tensor, rng: np.random.Generator) -> Tensor:
    """There is one for every action of every row, so a GPU draws its own."""
    if like.device.type == "cpu":
        return torch.from_numpy(rng.standard_exponential(like.shape, np.float32))
    generator = torch.Generator(like.device).manual_seed(int(rng.integers(1 << 62)))
    return torch.empty_like(like).exponential_(generator=generator)


def candidates(policy: MaskedDistribution, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return (B, count) distinct legal actions, drawn from the policy. `wait` leads, and -1 fills up."""
    keys = (_SPREAD * policy.log_probs).softmax(-1) / (_exponentials(policy.log_probs, rng) + 1e-12)
    keys[:, WAIT] = torch.inf
    best = torch.where(policy.mask, keys, -1).topk(min(count, keys.shape[1]))
    chosen = torch.where(best.values >= 0, policy.actions[best.indices], NONE)
    return np.pad(chosen.cpu().numpy(), ((0, 0), (0, count - chosen.shape[1])), constant_values=NONE)


def coaching_loss(
    policy: MaskedDistribution, actions: Tensor, merits: Tensor, temperature: float
) -> tuple[Tensor, Tensor]:
    """Return each row's loss and its mean squared error, from (B, K) actions and their merits.

    Its gradient regresses temperature x log p on the merits, up to a constant for each row, so the policy
    tends to softmax(mean merit / temperature). A softmax over one trial's merits would favour lucky actions.
    """
    tried = actions != NONE
    log_probs = policy.log_prob(torch.where(tried, actions, actions[:, :1]))
    with torch.no_grad():
        weights = torch.where(tried, _FOCUS * log_probs, -torch.inf).softmax(-1)

        def centred(values: Tensor) -> Tensor:
            return values - (weights * values).sum(-1, keepdim=True)

        errors = centred(centred(merits - temperature * log_probs).clamp(-_LARGEST_ERROR, _LARGEST_ERROR))
    return -(weights * errors * log_probs).sum(-1), (weights * errors**2).sum(-1)


def upgrade_merits(network: Model, states: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """Return the merits of (rows, K) choices of an upgrade, by the critic's value just after each.

    An upgrade pays over many weeks and only once it is used, which no short trial shows. These are added to
    `planner`'s order of liking, since a young critic alone shuns new lines, and loses an eighth of the score.
    """
    games, places = np.nonzero(actions != NONE)
    chosen, values = take(states, rows[games]), np.zeros(actions.shape)
    step_games(chosen, np.arange(len(games)), actions[games, places], np.empty(len(games), np.int64))
    values[games, places] = values_of(network, chosen)
    return np.where(actions == NONE, 0, _MERIT_A_DELIVERY * (values - values[:, :1]))


@dataclass
class Coach:
    """The trials and their loss, as an `ExtraLoss`. It needs `MetroEnvs` and a `MaskedDistribution`."""

    config: CoachConfig
    network: Model

    def targets(self, envs: Any, rows: np.ndarray, policy: Any, seed: int) -> Arrays:
        """Try some actions in each game, and return them as `tried`, with their `merits`."""
        config, rng = self.config, np.random.default_rng(seed)
        actions = candidates(policy, config.actions, rng)
        futures = rng.integers(1 << 62, size=(len(rows), 1))
        merits = judge(
            envs.states, rows, actions, futures, config.seconds, envs.games.threads, config.measure
        )
        if (choosing := factors()[actions[:, 0], 0] == Verb.CHOOSE_UPGRADE).any():
            merits[choosing] += upgrade_merits(self.network, envs.states, rows[choosing], actions[choosing])
        merits = np.maximum(merits, _WORST_MERIT) + np.float32(config.patience) * (actions == WAIT)
        return {"tried": actions, "merits": merits}

    def loss(self, rollout: Rollout, segment: Segment, policy: Any) -> Losses:
        loss, error = coaching_loss(policy, segment["tried"], segment["merits"], self.config.temperature)
        return self.config.weight * loss, {"coach_error": error}
