"""The loss of proximal policy optimisation (Schulman et al., 2017)."""

import torch
from torch import Tensor

from ..policy.optimiser import Losses
from ..policy.protocol import Distribution, mean_over_units


def clipped_loss(ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """Return -min(r A, clip(r, 1 - clip, 1 + clip) A), for each ratio r of new to old probability."""
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)


def policy_losses(
    policy: Distribution, actions: Tensor, log_probs: Tensor, advantages: Tensor, clip: float, bonus: float
) -> Losses:
    """Return each row's clipped loss less `bonus` times its entropy, and the metrics to log.

    `log_probs` are those with which the actions were sampled, and `advantages` is (rows,). Where several
    units act, each one's ratio is clipped against the team's advantage, and a row takes their mean.
    """
    log_ratio = policy.log_prob(actions) - log_probs
    ratio = log_ratio.exp()
    with torch.set_grad_enabled(torch.is_grad_enabled() and bonus > 0):
        entropy = policy.entropy()
    by_unit = {
        "policy_loss": clipped_loss(ratio, advantages if ratio.ndim == 1 else advantages[:, None], clip),
        "entropy": entropy,
        "approx_kl": ratio - 1 - log_ratio,
        "clipfrac": (ratio - 1).abs() > clip,
    }
    metrics = {name: mean_over_units(values, policy) for name, values in by_unit.items()}
    return metrics["policy_loss"] - bonus * metrics["entropy"], metrics
