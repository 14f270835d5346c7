"""Generalised advantage estimation (Schulman et al., 2016), for steps that differ in length."""

import numpy as np


def generalised_advantages(
    rewards: np.ndarray,
    values: np.ndarray,
    next_values: np.ndarray,
    ended: np.ndarray,
    elapsed: np.ndarray,
    gamma: float,
    lam: float | np.ndarray,
) -> np.ndarray:
    """Return A[t] = r[t] + g V'[t] - V[t] + g l A[t + 1], where the last term stops at a game's end.

    All arrays are (steps, lanes), and `lam` may have a value for each lane. `next_values` is V', the value
    of the state that each step led to, before any restart: 0 after a termination, and the final
    observation's value after a time limit. g is `gamma ** elapsed` and l is `lam ** elapsed`, so a policy
    cannot shrink its horizon by taking actions in which no time passes.
    """
    elapsed = elapsed.astype(np.float64)
    discount, fade = gamma**elapsed, lam**elapsed
    advantages = rewards + discount * next_values - values
    for t in range(len(advantages) - 2, -1, -1):
        advantages[t] += discount[t] * fade[t] * ~ended[t] * advantages[t + 1]
    return np.asarray(advantages, np.float32)
