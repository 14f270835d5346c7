"""What the single env and the vector env share."""

from typing import Any

import numpy as np
from gymnasium import spaces

from ..metro.engine.names import MAX_STATIONS, NONE
from ..metro.observe.features import FEATURES, LIMIT
from ..metro.observe.observation import Observer
from ..seeds import GAMES_PER_SPLIT, game_seeds


def observation_space(*, timetable: bool = True) -> spaces.Space[Any]:
    """Return the space of one game's observation, a `Dict` of padded arrays."""
    boxes: dict[str, spaces.Space[Any]] = {}
    for name, array in Observer(1, timetable=timetable).arrays.items():
        if name in FEATURES:
            boxes[name] = spaces.Box(-LIMIT, LIMIT, array.shape[1:], np.float32)
        elif array.dtype == np.bool_:
            boxes[name] = spaces.MultiBinary(array.shape[1] if array.ndim == 2 else array.shape[1:])
        else:
            boxes[name] = spaces.Box(NONE, MAX_STATIONS - 1, array.shape[1:], np.int8)
    return spaces.Dict(boxes)


def as_space_types(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return the arrays with each boolean one viewed as int8, which Gymnasium's binary spaces hold."""
    return {name: array.view(np.int8) if array.dtype == np.bool_ else array for name, array in arrays.items()}


def next_seed(seed: int | None, rng: np.random.Generator) -> int:
    """Return the seed that was asked for, or else that of a training game which `rng` picks."""
    if seed is not None:
        return seed % (1 << 63)
    return game_seeds("ppo", int(rng.integers(GAMES_PER_SPLIT)), 1, int(rng.integers(1 << 32)))[0]
