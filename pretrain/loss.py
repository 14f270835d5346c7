"""The cloning loss."""

import torch
from torch import Tensor

from ..policy.metro.distribution import MaskedDistribution
from ..sim.metro.actions.space import WAIT, factors


def soft_label(actions: Tensor, scores: Tensor, temperature: float) -> Tensor:
    """(B, K) weights for a teacher's ranked actions: softmax(score / temperature), and 0 for action -1.

    Whether to wait stays a hard choice: the first action counts, and others only if they rank above `wait`.
    Otherwise the many edits that nearly tie with waiting outweigh it, and the clone fidgets.
    """
    counts = (actions >= 0) & ((actions == WAIT).cumsum(-1) == 0)
    counts[:, 0] = True
    return torch.where(counts, scores / temperature, -torch.inf).softmax(-1)


def imitation_loss(policy: MaskedDistribution, actions: Tensor, weights: Tensor, smoothing: float) -> Tensor:
    """Cross-entropy, for each row, against (1 - smoothing) label + smoothing uniform(legal actions)."""
    labelled = (weights * policy.log_prob(torch.where(actions >= 0, actions, actions[:, :1]))).sum(-1)
    return -(1 - smoothing) * labelled - smoothing * policy.mean_log_prob()


def partial_loss(policy: MaskedDistribution, label: Tensor, determined: Tensor, smoothing: float) -> Tensor:
    """The same for a label of which only the (B, 4) `determined` factors are known.

    The others are summed over, so every action that agrees on the known ones counts as the label.
    """
    table = torch.from_numpy(factors()).to(label.device)
    agrees = ((table[policy.actions] == table[label][:, None]) | ~determined[:, None]).all(-1)
    labelled = torch.where(agrees, policy.log_probs, -torch.inf).logsumexp(-1)
    return -(1 - smoothing) * labelled - smoothing * policy.mean_log_prob()
