"""The cloning loss."""

import torch
from torch import Tensor

from ..policy.distribution import MaskedDistribution


def soft_label(actions: Tensor, scores: Tensor, temperature: float) -> Tensor:
    """(B, K) weights for a teacher's ranked actions: softmax(score / temperature), and 0 for action -1."""
    return torch.where(actions >= 0, scores / temperature, -torch.inf).softmax(-1)


def imitation_loss(policy: MaskedDistribution, actions: Tensor, weights: Tensor, smoothing: float) -> Tensor:
    """Cross-entropy, for each row, against (1 - smoothing) label + smoothing uniform(legal actions)."""
    labelled = (weights * policy.log_prob(torch.where(actions >= 0, actions, actions[:, :1]))).sum(-1)
    return -(1 - smoothing) * labelled - smoothing * policy.mean_log_prob()
