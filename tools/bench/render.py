"""How long a frame takes to draw."""

import time

import numpy as np

from ...sim.metro.draw.canvas import Canvas
from ...sim.metro.draw.scene import draw_game
from ...sim.metro.scenario.drivers import Playback, played_by
from ...sim.metro.scenario.format import Scenario
from ...sim.metro.settings import GameSettings
from ...teacher.metro.players import load_teacher

_SIZE = (1920, 1080)
_WARM_UP, _FRAMES = 20, 300
_STEP_MS = 100


def measure_render() -> dict[str, float]:
    """Measure the CPU milliseconds of a 1920x1080 frame, over the last half minute of a `planner` game.

    Every frame is drawn whole, with the trains and the camera moving and the player's edits in it.
    """
    match = played_by(load_teacher("planner"), Scenario.fresh(GameSettings(), seed=0))
    playback, canvas, spent = Playback(match.scenario()), Canvas(_SIZE), []
    for frames_left in range(_WARM_UP + _FRAMES, 0, -1):
        playback.advance(match.time_ms - frames_left * _STEP_MS)
        start = time.thread_time()
        draw_game(canvas, playback.match.state, "planner", "London")
        spent.append(1000 * (time.thread_time() - start))
    timed = spent[_WARM_UP:]
    return {
        "ms_per_frame": float(np.mean(timed)),
        "ms_per_frame_p95": float(np.percentile(timed, 95)),
        "stations": float(match.state["station_count"]),
    }
