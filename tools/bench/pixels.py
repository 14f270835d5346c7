"""The pixel env, and its frame histories."""

import functools

import numpy as np

from ...sim.envs.pixels import PlayerPixelEnv
from ...sim.metro.pixels.history import HISTORIES, FrameHistory
from ...sim.seeds import game_seeds
from ...teacher.metro.demonstrator import Demonstrator
from ...teacher.metro.players import TEACHERS
from .timing import rate

_STEPS, _PUSHES, _ENVS = 10_000, 200, 8


def _remember(history: FrameHistory, frames: np.ndarray, pushes: int) -> float:
    for _ in range(pushes):
        history.push(frames)
        history.stack()
    return pushes * len(frames)


def measure_pixels(threads: int, scale: float) -> dict[str, float]:
    """Time the pixel env on one core, with `planner`'s gestures replayed and with random ones.

    A frame history's time is that of one push and one stack.
    """
    env, seed = PlayerPixelEnv(), game_seeds("validation", 0, 1)[0]
    frame, _ = env.reset(seed=seed)
    demonstrator, steps = Demonstrator(TEACHERS["planner"], env), max(10, round(_STEPS * scale))
    script: list[np.ndarray] = []
    while len(script) < steps and not env.desk.match.finished:
        script.append(demonstrator.act())
        env.step(script[-1])
    env.action_space.seed(0)

    def replay(actions: list[np.ndarray]) -> float:
        env.reset(seed=seed)
        for action in actions:
            if any(env.step(action)[2:4]):
                env.reset()
        return len(actions)

    scripts = {
        "steps_per_second": script,
        "random_steps_per_second": [env.action_space.sample() for _ in range(steps)],
    }
    metrics = {name: rate(functools.partial(replay, actions)) for name, actions in scripts.items()}
    frames, pushes = np.repeat(frame[None], _ENVS, 0), max(1, round(_PUSHES * scale))
    histories: dict[str, str | int] = {name.replace("-", "_"): name for name in HISTORIES}
    for name, kind in (histories | {"last_4": 4, "last_8": 8}).items():
        history = FrameHistory(_ENVS, frame.shape, kind)
        metrics[f"{name}_us_per_step"] = 1e6 / rate(functools.partial(_remember, history, frames, pushes))
        metrics[f"{name}_megabytes_per_env"] = history.nbytes / _ENVS / 1e6
    return metrics
