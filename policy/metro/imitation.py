"""The metro's labels for cloning: a teacher's ranked actions, and a person's partly known ones."""

import torch
from torch import Tensor

from ...sim.metro.actions.space import WAIT, factors


def soft_label(actions: Tensor, scores: Tensor, temperature: float) -> Tensor:
    """Return (B, K) weights for a teacher's ranked actions: softmax(score / temperature), and 0 for -1.

    Whether to wait stays a hard choice: the first action counts, and others only if they rank above `wait`.
    Otherwise the many edits that nearly tie with waiting outweigh it, and the clone fidgets.
    """
    counts = (actions >= 0) & ((actions == WAIT).cumsum(-1) == 0)
    counts[:, 0] = True
    return torch.where(counts, scores / temperature, -torch.inf).softmax(-1)


def agreeing(actions: Tensor, label: Tensor, determined: Tensor) -> Tensor:
    """Return (B, A) flags for which of A actions match each label in its (B, 4) `determined` factors."""
    table = torch.from_numpy(factors()).to(label.device)
    return ((table[actions] == table[label][:, None]) | ~determined[:, None]).all(-1)
