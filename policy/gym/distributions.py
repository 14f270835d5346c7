"""The policy's distributions for an env's actions. An action with several entries counts as one unit."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor

from ...sim.gym.spaces import Leaf

ILLEGAL = -1e30  # finite, so that 0 * log p is 0
LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2
LEAST_UNIFORM = 1e-9


class Categorical:
    """A masked softmax for each entry of a discrete action. `logits` and `mask` are (B, all choices)."""

    active: Tensor | None = None

    def __init__(self, logits: Tensor, mask: Tensor | None, action: Leaf) -> None:
        self._action = action
        logits = logits if mask is None else torch.where(mask, logits, ILLEGAL)
        self._parts = [part.log_softmax(-1) for part in torch.split(logits, list(action.counts), -1)]
        self.log_probs = self._parts[0] if len(self._parts) == 1 else torch.cat(self._parts, -1)

    def probabilities(self) -> Tensor:
        """Return (B, all choices) probabilities, which sum to 1 over each entry's choices."""
        return torch.cat([part.softmax(-1) for part in self._parts], -1)

    def _as_actions(self, indices: list[Tensor]) -> Tensor:
        entries = [index + start for index, start in zip(indices, self._action.starts, strict=True)]
        return torch.stack(entries, -1).reshape(-1, *self._action.shape)

    def sample(self, uniforms: Tensor) -> Tensor:
        """Draw actions by inverting each entry's cumulative distribution at (B, entries) numbers."""
        indices = []
        for part, uniform in zip(self._parts, torch.split(uniforms, 1, -1), strict=True):
            running = part.softmax(-1).cumsum(-1, dtype=torch.float64)
            indices.append((running <= uniform * running[:, -1:]).sum(-1))
        return self._as_actions(indices)

    def mode(self) -> Tensor:
        """Return the likeliest actions."""
        return self._as_actions([part.argmax(-1) for part in self._parts])

    def log_prob(self, actions: Tensor) -> Tensor:
        """Return (B,) log-probabilities, each summed over the action's entries."""
        firsts = [sum(self._action.counts[:i]) - start for i, start in enumerate(self._action.starts)]
        columns = actions.reshape(len(actions), -1) + actions.new_tensor(firsts)
        return self.log_probs.gather(1, columns).sum(-1)

    def entropy(self) -> Tensor:
        """Return the (B,) entropies, in nats."""
        return -(self.probabilities() * self.log_probs).sum(-1)

    def kl(self, other: "Categorical") -> Tensor:
        """Return the (B,) divergences KL(self || other)."""
        return (self.probabilities() * (self.log_probs - other.log_probs)).sum(-1)

    def imitation_loss(self, labels: Mapping[str, Tensor], smoothing: float, temperature: float) -> Tensor:
        """Return the (B,) cross-entropies, with the share `smoothing` spread over the legal choices."""
        return smoothing * self.barrier() - (1 - smoothing) * self.log_prob(labels["label"])

    def barrier(self) -> Tensor:
        """Return the (B,) means of -log p over the legal choices, each summed over the action's entries."""
        means = []
        for part in self._parts:
            legal = part > ILLEGAL / 2
            means.append(-torch.where(legal, part, 0).sum(-1) / legal.sum(-1))
        return sum(means[1:], means[0])

    def smoothed_entropy(self, share: float) -> Tensor:
        """Return the (B,) entropies of a sure choice that has `share` spread over all the legal ones."""
        counts = torch.stack([(part > ILLEGAL / 2).sum(-1) for part in self._parts], -1)
        other = share / counts
        entropies: Tensor = torch.special.entr(1 - share + other) + (counts - 1) * torch.special.entr(other)
        return entropies.sum(-1)


class Gaussian:
    """Independent normal distributions, with (B, entries) means and deviations in the env's own units.

    A sample is never clipped here. The env gets a clipped copy, so an action is scored as it was drawn.
    `unit` is each entry's natural size, which is half of its range.
    """

    active: Tensor | None = None

    def __init__(self, mean: Tensor, log_std: Tensor, unit: Tensor, shape: tuple[int, ...]) -> None:
        self.mean, self.log_std, self._unit, self._shape = mean, log_std.expand_as(mean), unit, shape

    def sample(self, uniforms: Tensor) -> Tensor:
        """Draw actions by inverting the cumulative distribution at (B, entries) numbers."""
        noise = torch.special.ndtri(uniforms.clamp(LEAST_UNIFORM, 1 - LEAST_UNIFORM)).float()
        sample: Tensor = self.mean + self.log_std.exp() * noise
        return sample.reshape(-1, *self._shape)

    def mode(self) -> Tensor:
        """Return the means."""
        return self.mean.reshape(-1, *self._shape)

    def log_prob(self, actions: Tensor) -> Tensor:
        """Return (B,) log-densities, each summed over the action's entries and measured in `unit`s."""
        z = (actions.reshape(self.mean.shape) - self.mean) / self.log_std.exp()
        return (-(z**2) / 2 - self.log_std + self._unit.log() - LOG_ROOT_TWO_PI).sum(-1)

    def entropy(self) -> Tensor:
        """Return the (B,) differential entropies, in nats."""
        return (self.log_std - self._unit.log() + LOG_ROOT_TWO_PI + 0.5).sum(-1)

    def kl(self, other: "Gaussian") -> Tensor:
        """Return the (B,) divergences KL(self || other)."""
        spread = (2 * self.log_std).exp() + (self.mean - other.mean) ** 2
        return (other.log_std - self.log_std + spread / (2 * other.log_std).exp() / 2 - 0.5).sum(-1)

    def imitation_loss(self, labels: Mapping[str, Tensor], smoothing: float, temperature: float) -> Tensor:
        """Return the (B,) negative log-likelihoods, as if each label had noise of variance `smoothing`.

        That keeps the deviation above sqrt(smoothing) units, so the clone of an exact teacher still explores.
        """
        noise = (smoothing * self._unit**2 / (2 * self.log_std).exp() / 2).sum(-1)
        return noise - self.log_prob(labels["label"].float())
