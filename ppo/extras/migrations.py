"""The lanes of checkpoint format 1, which the metro's states and its pixels each stored in their own way."""

import numpy as np

from ...sim.protocol import Arrays
from ..config import TrainConfig


def lanes_of_format_1(lanes: Arrays, config: TrainConfig) -> Arrays:
    """Return one rank's lanes and reservoirs as `Lanes.state` does."""
    if "memory" in lanes:
        return _of_pixels(lanes, config)
    shapes = {name: lanes[f"{name}.time_ms"].shape for name in ("games", "older", "newer", "own", "teachers")}
    memories = {f"{name}_memory": np.zeros((*shape, 0), np.float32) for name, shape in shapes.items()}
    return lanes | memories | {"newer_clock": lanes["newer.time_ms"]}


def _of_pixels(lanes: Arrays, config: TrainConfig) -> Arrays:
    """Format 1 kept a list of starts for each stratum, and a memory only for the live games."""
    mix, (count, memory_size) = config.reservoir, lanes["memory"].shape
    found = {
        "games_begun": lanes["games_begun"],
        "starts": np.asarray(
            np.arange(count) / count >= mix.fresh / (mix.fresh + mix.policy + mix.teacher), int
        ),
        "newer_clock": np.zeros(count),
        "own_ages": np.zeros((2, mix.capacity), np.int32),
    }
    for name in ("games", "older", "newer"):
        found |= {f"{name}.{key}": lanes[f"games.{key}"] for key in ("seeds", "lengths", "gestures")}
        found[f"{name}_memory"] = lanes["memory"]
    for name, strata in {"own": ("new_station", "before_loss"), "teachers": ("teacher", "teacher")}.items():
        found[f"{name}_added"] = sizes = np.array([len(lanes[f"{stratum}.seeds"]) for stratum in strata])
        found[f"{name}_memory"] = np.zeros((2, mix.capacity, memory_size), np.float32)
        found[f"{name}.gestures"] = np.concatenate([lanes[f"{stratum}.gestures"] for stratum in strata])
        for key in ("seeds", "lengths"):
            found[f"{name}.{key}"] = padded = np.full((2, mix.capacity), -1)
            for row, stratum, size in zip(padded, strata, sizes, strict=True):
                row[:size] = lanes[f"{stratum}.{key}"]
    return found
