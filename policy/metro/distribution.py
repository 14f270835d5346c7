"""The masked, factored distribution over actions.

The network scores whole actions, and one softmax runs over the legal ones. Each factor's conditional is
then the share of the remaining mass that its choice holds:

    p(verb, line, station, option) = p(verb) p(line | verb) p(station | verb, line) p(option | ...)

So the masks are exact at every level, a factor that a verb does not use has probability 1, and a verb is
likely when any one of its moves looks good.
"""

import functools
from collections.abc import Mapping

import torch
from torch import Tensor

from ...sim.metro.actions.space import ACTIONS, cropped_actions, factors
from .imitation import agreeing, soft_label

_ILLEGAL = -1e30  # finite, so that 0 * log p is 0


@functools.cache
def _tables(lines: int, stations: int, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """Return a cropped list's action by column, its column by action, and its columns' factors from 0."""
    with torch.inference_mode(False):
        actions = torch.from_numpy(cropped_actions(lines, stations))
        columns = torch.zeros(ACTIONS, dtype=torch.int64)
        columns[actions] = torch.arange(len(actions))
        parts = torch.from_numpy(factors())[actions].T.contiguous() + 1
        return actions.to(device), columns.to(device), parts.to(device)


class MaskedDistribution:
    """A categorical distribution over the legal actions, which is the metro's `Distribution`.

    `logits` and `mask` are (B, columns), for the action list cropped to `lines` and `stations`. Actions are
    indices into the full list, however the batch was cropped.
    """

    active: Tensor | None = None

    def __init__(self, logits: Tensor, mask: Tensor, lines: int, stations: int) -> None:
        self.mask = mask
        self.log_probs = torch.where(mask, logits.float(), _ILLEGAL).log_softmax(-1)
        self.actions, self._columns, self._factors = _tables(lines, stations, logits.device)

    def probabilities(self) -> Tensor:
        """Return (B, columns) probabilities. `actions` says which action each column is."""
        return self.log_probs.softmax(-1)  # `exp` takes ten times as long where it underflows

    def log_prob(self, actions: Tensor) -> Tensor:
        """Return the log-probabilities of (B,) actions, or of (B, K) for K of them in each row."""
        columns = self._columns[actions].reshape(len(actions), -1)
        return self.log_probs.gather(1, columns).reshape(actions.shape)

    def mean_log_prob(self) -> Tensor:
        """Return each row's mean log-probability over its legal actions."""
        return torch.where(self.mask, self.log_probs, 0).sum(-1) / self.mask.sum(-1)

    def entropy(self) -> Tensor:
        """Return the (B,) entropies, -sum_a p(a) log p(a), in nats."""
        return -(self.probabilities() * self.log_probs).sum(-1)

    def kl(self, other: "MaskedDistribution") -> Tensor:
        """Return the (B,) divergences KL(p || q) = sum_a p(a) log(p(a) / q(a)), where q is `other`."""
        return (self.probabilities() * (self.log_probs - other.log_probs)).sum(-1)

    def imitation_loss(self, labels: Mapping[str, Tensor], smoothing: float, temperature: float) -> Tensor:
        """Return the (B,) cross-entropies against a teacher's labels, with label smoothing.

            loss = -(1 - smoothing) sum_k w_k log p(a_k) - smoothing * (mean of log p(a) over legal a)

        The a_k are the teacher's ranked actions, and w is their `soft_label`. A label's factors that are not
        `determined` are summed over: any action that agrees counts.
        """
        actions, determined = labels["alternatives"].long(), labels["determined"]
        weights = soft_label(actions, labels["alternative_scores"], temperature)
        labelled = (weights * self.log_prob(torch.where(actions >= 0, actions, actions[:, :1]))).sum(-1)
        if not determined.all():
            agrees = agreeing(self.actions, labels["label"].long(), determined)
            partly = torch.where(agrees, self.log_probs, -torch.inf).logsumexp(-1)
            labelled = torch.where(determined.all(-1), labelled, partly)
        return -(1 - smoothing) * labelled - smoothing * self.mean_log_prob()

    def sample(self, uniforms: Tensor) -> Tensor:
        """Draw (B,) actions, by inverting the cumulative distribution at (B,) numbers in [0, 1)."""
        running = self.probabilities().cumsum(-1, dtype=torch.float64)
        columns = torch.searchsorted(running, uniforms[:, None] * running[:, -1:], right=True)
        return self.actions[columns[:, 0]]

    def mode(self) -> Tensor:
        """Return (B,) actions, by taking the likeliest verb, then its likeliest line, and so on."""
        mass = self.probabilities()
        for factor in self._factors:
            totals = mass.new_zeros(len(mass), int(factor.max()) + 1).index_add_(1, factor, mass)
            mass = mass * (factor == totals.argmax(-1, keepdim=True))
        return self.actions[mass.argmax(-1)]
