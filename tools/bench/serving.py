"""The gRPC env's streaming step against its unary one, from this process to a `headway serve` on loopback."""

import contextlib
import json
import queue
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from typing import Any

from ...sim.metro.actions.space import WAIT
from ...sim.metro.contract import fingerprint
from ...store.errors import HeadwayError
from ...store.extras import require_extra
from .installs import Install

_BATCHES = {1: 400, 64: 40}
"""The steps in a round, by the number of games."""
_ROUNDS = 5


@contextlib.contextmanager
def _server(threads: int) -> Iterator[str]:
    command = Install().command(["serve", "--port", 0, "--threads", threads, "--json"])
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            if not (line := server.stdout and server.stdout.readline()):
                raise HeadwayError("the server did not start; see why with `headway serve --port 0`")
            yield json.loads(line)["address"].removeprefix("grpc://")
        finally:
            server.kill()


def _rates(channel: Any, games: int, steps: int) -> dict[str, float]:
    """Both wait for each reply before the next request, as a player must, and they take turns."""
    from ..serving.wire import messages

    def call(kind: Any, name: str) -> Any:
        return kind(
            f"/headway.v1.Env/{name}", lambda each: each.SerializeToString(), messages().Timestep.FromString
        )

    reset, unary = call(channel.unary_unary, "Reset"), call(channel.unary_unary, "Step")
    requests = queue.SimpleQueue[Any]()
    replies = call(channel.stream_stream, "StepStream")(iter(requests.get, None))

    def streamed(request: Any) -> Any:
        requests.put(request)
        return next(replies)

    ways: dict[str, Callable[[Any], Any]] = {"unary": unary, "stream": streamed}
    rates: dict[str, list[float]] = {name: [] for name in ways}
    key = {"fingerprint": fingerprint(), "batch": ""}
    for _ in range(1 + _ROUNDS):
        for name, step in ways.items():
            seconds, over = 0.0, True
            for _ in range(steps):
                if over:
                    key["batch"] = reset(messages().ResetRequest(**key, seeds=range(games))).batch
                started = time.perf_counter()
                over = any(step(messages().StepRequest(**key, actions=[WAIT] * games)).terminated)
                seconds += time.perf_counter() - started
            rates[name].append(games * steps / seconds)
    requests.put(None)
    return {name: statistics.median(each[1:]) for name, each in rates.items()}


def measure_grpc(threads: int, scale: float) -> dict[str, float]:
    """Time both steps on one game and on a batch of 64. The games only wait, so the calls' own cost shows."""
    require_extra("grpc")
    import grpc

    found: dict[str, float] = {}
    options = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]
    with _server(threads) as address, grpc.insecure_channel(address, options) as channel:
        for games, steps in _BATCHES.items():
            rates = _rates(channel, games, max(1, round(steps * scale)))
            found |= {f"batch_{games}_{name}_decisions_per_second": rate for name, rate in rates.items()}
            found[f"batch_{games}_stream_speedup"] = rates["stream"] / rates["unary"]
    return found
