"""The `Env` service. Its methods are named as in `headway.proto`."""

import secrets
import threading
import time
from dataclasses import dataclass, field
from typing import Any

import grpc
import numpy as np

from ...sim.metro.actions.space import ACTIONS
from ...sim.metro.contract import fingerprint
from ...sim.metro.games import Games
from .config import ServeConfig
from .wire import Refused, check_fingerprint, contract_message, games_that_fit, messages, to_tensors


@dataclass
class _Batch:
    games: Games
    last_used: float = field(default_factory=time.monotonic)
    lock: threading.Lock = field(default_factory=threading.Lock)


def _timestep(name: str, games: Games, rewards: np.ndarray | None = None) -> Any:
    return messages().Timestep(
        batch=name,
        observation=to_tensors(games.observe()),
        rewards=[0] * len(games) if rewards is None else rewards.tolist(),
        terminated=games.lost.tolist(),
        truncated=(games.finished & ~games.lost).tolist(),
        deliveries=games.scores.tolist(),
        illegal_actions=games.states["illegal_actions"].tolist(),
    )


class EnvService:
    """Holds the clients' batches of games. Several threads may call it at once."""

    def __init__(self, config: ServeConfig) -> None:
        self._config, self._max_batch = config, min(config.max_envs, games_that_fit(config.max_message_bytes))
        self._batches: dict[str, _Batch] = {}
        self._lock = threading.Lock()

    def _open(self, seeds: list[int]) -> tuple[str, _Batch]:
        def room() -> int:
            return self._config.max_envs - sum(len(batch.games) for batch in self._batches.values())

        with self._lock:
            stale = time.monotonic() - self._config.idle_seconds
            for name, batch in sorted(self._batches.items(), key=lambda item: item[1].last_used):
                if batch.last_used <= stale and room() < len(seeds):
                    del self._batches[name]
            if room() < len(seeds):
                raise Refused(
                    f"the server has room for {room()} more games; close a batch, or raise its --max-envs",
                    grpc.StatusCode.RESOURCE_EXHAUSTED,
                )
            name = secrets.token_hex(16)
            self._batches[name] = _Batch(Games(self._config.game, seeds))
            return name, self._batches[name]

    def _find(self, name: str) -> _Batch:
        with self._lock:
            if name not in self._batches:
                raise Refused(f"there is no open batch {name!r:.40}; open one with Reset and an empty batch")
            self._batches[name].last_used = time.monotonic()
            return self._batches[name]

    def Info(self, request: Any) -> Any:
        """Give the observation contract, the server's limits and the game that it runs."""
        check_fingerprint(request.fingerprint or fingerprint())
        return messages().EnvInfo(
            contract=contract_message(),
            max_batch=self._max_batch,
            max_message_bytes=self._config.max_message_bytes,
            rules=self._config.game.rules_version,
            city=self._config.game.city.name,
        )

    def Reset(self, request: Any) -> Any:
        """Open a batch with one game for each seed, or restart games of an open batch."""
        check_fingerprint(request.fingerprint)
        if not 1 <= len(request.seeds) <= self._max_batch:
            raise Refused(f"the request has {len(request.seeds)} seeds; send from 1 to {self._max_batch}")
        if min(seeds := list(request.seeds)) < 0:
            raise Refused(f"seed {min(seeds)} is negative; send 0 or more")
        if not request.batch:
            if request.games:
                raise Refused("a new batch starts all of its games; leave games empty, or name an open batch")
            name, batch = self._open(seeds)
            return _timestep(name, batch.games)

        batch = self._find(request.batch)
        size = len(batch.games)
        rows = list(request.games or range(size))
        if max(rows) >= size or not len(set(rows)) == len(rows) == len(seeds):
            raise Refused(
                f"the seeds do not match the games; send one for each of some distinct games below {size}"
            )
        with batch.lock:
            batch.games.restart(seeds, rows)
            return _timestep(request.batch, batch.games)

    def Step(self, request: Any) -> Any:
        """Play one action in each game of a batch."""
        check_fingerprint(request.fingerprint)
        batch = self._find(request.batch)
        if len(request.actions) != len(batch.games):
            raise Refused(
                f"the request has {len(request.actions)} actions; send {len(batch.games)}, one a game"
            )
        if strays := [action for action in request.actions if not 0 <= action < ACTIONS]:
            raise Refused(f"there is no action {strays[0]}; send one from 0 to {ACTIONS - 1}")
        with batch.lock:
            return _timestep(request.batch, batch.games, batch.games.step(list(request.actions)))

    StepStream = Step
    """Answer each request of a stream."""

    def Close(self, request: Any) -> Any:
        """Forget a batch, which makes room for others."""
        self._find(request.batch)
        with self._lock:
            self._batches.pop(request.batch, None)
        return messages().CloseReply()
