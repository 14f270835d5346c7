"""Generalised advantage estimation (Schulman et al., 2016)."""

import numpy as np


def advantages(
    rewards: np.ndarray,
    values: np.ndarray,
    next_values: np.ndarray,
    ended: np.ndarray,
    waited: np.ndarray,
    gamma: float,
    lam: float | np.ndarray,
) -> np.ndarray:
    """A[t] = r[t] + g V'[t] - V[t] + g l A[t + 1], where the last term stops at a game's end.

    All arrays are (steps, lanes). `next_values` is V of the state that each step led to, before any restart:
    0 after a loss, and the final observation's value after a time limit. g and l are `gamma` and `lam` on
    steps that `waited`, and 1 on edits, so that a policy cannot shrink its horizon by editing more.
    `lam` may have a value for each lane.
    """
    discount, fade = np.where(waited, gamma, 1.0), np.where(waited, lam, 1.0)
    found = rewards + discount * next_values - values
    for t in range(len(found) - 2, -1, -1):
        found[t] += discount[t] * fade[t] * ~ended[t] * found[t + 1]
    return np.asarray(found, np.float32)
