"""A program for `MiniMetroEnv`: one loop through all stations, redrawn whenever another opens.

    python examples/one_line.py [GAMES]

It is the baseline of docs/classic.md. For python_mini_metro's engine, only the import would differ.
"""

import itertools
import math
import statistics
import sys

from headway.sim import MiniMetroEnv

LIMIT_MS = 3_600_000


def tour(points):
    """Each station joins the loop where it adds the least length."""
    stops = [0, 1]
    for s, point in enumerate(points[2:], 2):
        links = itertools.pairwise(points[stop] for stop in [*stops, stops[0]])
        detours = [math.dist(a, point) + math.dist(point, b) - math.dist(a, b) for a, b in links]
        stops.insert(1 + detours.index(min(detours)), s)
    return stops


def play(seed):
    env = MiniMetroEnv(dt_ms=250)
    seen = env.reset(seed)["structured"]
    while not seen["is_game_over"] and seen["time_ms"] < LIMIT_MS:
        if not seen["paths"]:
            points = [station["position"] for station in seen["stations"]]
            action = {"type": "create_path", "stations": tour(points), "loop": True}
        elif len(seen["paths"][0]["station_ids"]) < len(seen["stations"]):
            action = {"type": "remove_path", "path_index": 0}
        else:
            action = None
        seen = env.step(action)[0]["structured"]
    return seen["deliveries"]


if __name__ == "__main__":
    scores = [play(seed) for seed in range(int(sys.argv[1]) if sys.argv[1:] else 10)]
    print(f"{statistics.mean(scores):.1f} deliveries over {len(scores)} games")
