"""The distributions of `policy/gym/distributions.py` in NumPy, with their derivatives written out.

Arrays have a column for each state, so that NumPy's loops run along their long side.
"""

import numpy as np
from scipy import special

from ....sim.gym.spaces import Leaf
from ..distributions import ILLEGAL, LEAST_UNIFORM, LOG_ROOT_TWO_PI

Derivatives = tuple[np.ndarray, np.ndarray | float]
"""By the actor's (outputs, rows) outputs, and by its `log_std`."""


class Choices:
    """A masked softmax for each entry of a discrete action. `logits` and `legal` are (all choices, rows)."""

    def __init__(self, logits: np.ndarray, legal: np.ndarray | None, action: Leaf) -> None:
        self._action, ends = action, np.cumsum(action.counts).tolist()
        self._parts = [slice(end - count, end) for count, end in zip(action.counts, ends, strict=True)]
        self._legal = np.ones(logits.shape, np.bool_) if legal is None else legal
        self._log_p = logits if legal is None else np.where(legal, logits, np.float32(ILLEGAL))
        self._p = np.empty_like(self._log_p)
        for part in self._parts:
            self._log_p[part] -= self._log_p[part].max(0)
            sums = np.exp(self._log_p[part], out=self._p[part]).sum(0)
            self._p[part] /= sums
            self._log_p[part] -= np.log(sums)

    def _places(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        firsts = [part.start - start for part, start in zip(self._parts, self._action.starts, strict=True)]
        return (actions.reshape(len(actions), -1) + firsts).T, np.arange(len(actions))

    def sample(self, uniforms: np.ndarray) -> np.ndarray:
        """Draw actions by inverting each entry's cumulative distribution at (rows, entries) numbers."""
        actions = np.empty(uniforms.shape, np.int64)
        for i, part in enumerate(self._parts):
            running = self._p[part].cumsum(0, np.float64)
            actions[:, i] = (running <= uniforms[:, i] * running[-1]).sum(0) + self._action.starts[i]
        return actions.reshape(-1, *self._action.shape)

    def log_prob(self, actions: np.ndarray) -> np.ndarray:
        """Return each row's log-probability."""
        return np.asarray(self._log_p[self._places(actions)].sum(0))

    def entropy(self) -> np.ndarray:
        """Return each row's entropy."""
        return np.asarray(-(self._p * self._log_p).sum(0))

    def smoothed_entropy(self, share: float) -> float:
        """Return the mean entropy of a sure choice that has `share` spread over all the legal ones."""
        total = 0.0
        for part in self._parts:
            rows = np.bincount(self._legal[part].sum(0))[1:]
            counts = np.arange(1, len(rows) + 1)
            other = share / counts
            total += (rows * (special.entr(1 - share + other) + (counts - 1) * special.entr(other))).sum()
        return float(total / self._legal.shape[1])

    def derivatives(self, actions: np.ndarray, pull: np.ndarray, bonus: float, barrier: float) -> Derivatives:
        """Differentiate the sum over rows of `pull` log p(action) - `bonus` entropy + `barrier` barrier."""
        found = self._p * -pull
        found[self._places(actions)] += pull
        for part in self._parts:
            p, log_p, legal = self._p[part], self._log_p[part], self._legal[part]
            if bonus:
                found[part] += bonus * p * (log_p - (p * log_p).sum(0))
            if barrier:
                found[part] += barrier * (p - legal / legal.sum(0, np.float32))
        return found, 0


class Normals:
    """Independent normal distributions. The (entries, rows) `means` and `log_std` are measured in `unit`s."""

    def __init__(
        self, means: np.ndarray, log_std: np.ndarray, centre: np.ndarray, unit: np.ndarray, action: Leaf
    ) -> None:
        self._means, self._log_std, self._std = means, log_std.sum(), np.exp(log_std)[:, None]
        self._centre, self._unit, self._shape = centre, unit, action.shape

    def _deviations(self, actions: np.ndarray) -> np.ndarray:
        measured = (actions.reshape(len(actions), -1) - self._centre) / self._unit
        return np.asarray((measured.T - self._means) / self._std)

    def sample(self, uniforms: np.ndarray) -> np.ndarray:
        """Draw actions by inverting the cumulative distribution at (rows, entries) numbers."""
        noise = special.ndtri(uniforms.clip(LEAST_UNIFORM, 1 - LEAST_UNIFORM)).astype(np.float32)
        actions: np.ndarray = self._centre + self._unit * (self._means + self._std * noise.T).T
        return actions.reshape(-1, *self._shape)

    def log_prob(self, actions: np.ndarray) -> np.ndarray:
        """Return each row's log-density."""
        squares = np.square(self._deviations(actions)).sum(0)
        return np.asarray(-squares / 2 - self._log_std - len(self._means) * LOG_ROOT_TWO_PI)

    def entropy(self) -> np.ndarray:
        """Return the differential entropy, which is the same for every row."""
        return np.asarray(self._log_std + len(self._means) * (LOG_ROOT_TWO_PI + 0.5))

    def derivatives(self, actions: np.ndarray, pull: np.ndarray, bonus: float, barrier: float) -> Derivatives:
        """Differentiate the sum over rows of `pull` log p(action) - `bonus` entropy. There is no barrier."""
        z = self._deviations(actions)
        return pull * z / self._std, (pull * (z * z - 1)).sum(1) - bonus * len(pull)
