"""The training reward. Whatever it is, a reported score is deliveries."""

import numpy as np

from ..config import RewardConfig


def shaped(config: RewardConfig, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """For one decision in each game. The time that it took is charged at the state in which it ended."""
    stations, now_ms = after["stations"], after["time_ms"]
    elapsed_ms = now_ms[:, None] - stations["timer_set_ms"]
    timers = (stations["timer_ms"] + np.where(stations["crowded"], elapsed_ms, -elapsed_ms)).max(1)
    danger = np.clip(timers / after["rules"]["patience_ms"], 0, 1)
    seconds = (now_ms - before["time_ms"]) / 1000
    return np.asarray(
        config.delivery * (after["delivered"] - before["delivered"])
        + config.week * (after["week"] - before["week"])
        - seconds * (config.crowding * stations["crowded"].sum(1) + config.danger * danger)
        - config.loss * (after["ending"] != 0),
        np.float32,
    )
