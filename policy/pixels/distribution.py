"""A distribution over gestures: a kind, and a place from one heat map."""

from collections.abc import Mapping

import torch
from torch import Tensor

from ...sim.metro.pixels.hand import POINTING

CELL = 2
"""The heat map has a cell for every second place of the grid, each way."""
_ON_TARGET = 2
"""On the grid. A press this near to a station's middle, or a button's, finds it."""


def _points(kinds: Tensor) -> Tensor:
    return (kinds >= min(POINTING)) & (kinds <= max(POINTING))


def _drawn(log_probs: Tensor, uniforms: Tensor) -> Tensor:
    totals = log_probs.double().exp().cumsum(-1)
    return (totals < uniforms[:, None] * totals[:, -1:]).sum(-1)


class GestureDistribution:
    """A gesture is (kind, x, y). Its place counts only if its kind uses one."""

    active: Tensor | None = None

    def __init__(self, kind_logits: Tensor, heat: Tensor) -> None:
        self.kinds, self.cells = kind_logits.log_softmax(-1), heat.flatten(1).log_softmax(-1)
        self._height, self._width = heat.shape[1:]

    def _gestures(self, kinds: Tensor, cells: Tensor) -> Tensor:
        cells = cells * _points(kinds)
        return torch.stack([kinds, cells % self._width * CELL, cells // self._width * CELL], -1)

    def mode(self) -> Tensor:
        return self._gestures(self.kinds.argmax(-1), self.cells.argmax(-1))

    def sample(self, uniforms: Tensor) -> Tensor:
        """Draw a kind and a place from (rows, 2) uniform numbers."""
        return self._gestures(_drawn(self.kinds, uniforms[:, 0]), _drawn(self.cells, uniforms[:, 1]))

    def _joint(self, gestures: Tensor, places: Tensor) -> Tensor:
        return self.kinds.gather(1, gestures[:, :1])[:, 0] + torch.where(_points(gestures[:, 0]), places, 0)

    def log_prob(self, gestures: Tensor) -> Tensor:
        cells = gestures[:, 2:] // CELL * self._width + gestures[:, 1:2] // CELL
        return self._joint(gestures, self.cells.gather(1, cells)[:, 0])

    def log_prob_of_target(self, gestures: Tensor) -> Tensor:
        """Return the log-probability of making any gesture of the same kind on the same target."""
        steps = torch.arange(-(_ON_TARGET // CELL), _ON_TARGET // CELL + 1, device=gestures.device)
        x, y = gestures[:, 1, None, None], gestures[:, 2, None, None]
        columns, rows = x // CELL + steps, y // CELL + steps[:, None]
        near = (columns * CELL - x) ** 2 + (rows * CELL - y) ** 2 <= _ON_TARGET**2
        near &= (columns >= 0) & (columns < self._width) & (rows >= 0) & (rows < self._height)
        found = self.cells.gather(1, ((rows * self._width + columns) * near).flatten(1))
        return self._joint(gestures, torch.where(near.flatten(1), found, -torch.inf).logsumexp(-1))

    def _expected(self, kinds: Tensor, cells: Tensor) -> Tensor:
        """Return the mean of a sum of two terms: one for each kind, and one for each cell that is used."""
        pointing = self.kinds[:, min(POINTING) : max(POINTING) + 1].exp().sum(-1)
        return (self.kinds.exp() * kinds).sum(-1) + pointing * (self.cells.softmax(-1) * cells).sum(-1)

    def entropy(self) -> Tensor:
        return -self._expected(self.kinds, self.cells)

    def kl(self, other: "GestureDistribution") -> Tensor:
        return self._expected(self.kinds - other.kinds, self.cells - other.cells)

    def imitation_loss(self, labels: Mapping[str, Tensor], smoothing: float, temperature: float) -> Tensor:
        """Only the kind is smoothed, since nearly every place is a miss."""
        labelled = self.log_prob_of_target(labels["label"].long())
        return -(1 - smoothing) * labelled - smoothing * self.kinds.mean(-1)
