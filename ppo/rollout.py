"""Playing the lanes for some steps with the present policy."""

import functools
import time
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..policy.metro.batches import chunks, look, to_device
from ..policy.metro.graph import AnyGraph
from ..policy.metro.network import ActorCritic
from ..sim.metro.engine.state import GAME
from ..sim.metro.snapshots import raw, take
from ..sim.threads import run_all
from ..store import ranks
from .advantages import advantages
from .config import RewardConfig, TrainConfig
from .extras.coach import try_out
from .extras.rewards import shaped
from .lanes import Lanes, Start


class Piece(NamedTuple):
    """Some lanes at one step, as the network saw them."""

    step: int
    lanes: np.ndarray
    graph: AnyGraph
    mask: Tensor
    trials: tuple[np.ndarray, np.ndarray] | None = None
    """The coach's actions and their merits."""


class Rollout:
    """Buffers of (steps, lanes), made once, and the observations, which learning uses again."""

    def __init__(self, config: TrainConfig) -> None:
        self._config = config
        shape = (config.steps, config.lanes)
        self.states = np.zeros(shape, GAME)
        self.actions = np.zeros(shape, np.int64)
        self.log_probs, self.values, self.next_values, self.rewards = np.zeros((4, *shape), np.float32)
        self.waited, self.ended, self.fresh = np.zeros((3, *shape), np.bool_)
        self.pieces: list[list[Piece]] = []
        """For each step."""
        self.scores: list[int] = []
        """Of the fresh games that ended. Restored games never count."""
        self._timings: list[tuple[float, ...]] = []

    @property
    def edits_per_wait(self) -> float:
        """Over all ranks, so each must ask."""
        waited = ranks.joined(self.waited)
        return int((~waited).sum()) / max(1, int(waited.sum()))

    def critic_errors(self, lam: float | None = None) -> np.ndarray:
        """Each step's lambda-return, less its value."""
        steps = (self.rewards, self.values, self.next_values, self.ended, self.waited)
        return advantages(*steps, self._config.gamma, self._config.critic_lambda if lam is None else lam)

    def cpu_seconds(self) -> dict[str, float]:
        """Where the last rollout's time went."""
        parts = ("features", "inference", "trials", "simulator")
        return dict(zip(parts, np.diff(self._timings).sum(0).tolist(), strict=True))

    def _chunks(self, network: ActorCritic, states: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
        return [np.arange(len(rows))] if self._config.compile else chunks(states, rows, network.device)

    @torch.no_grad()
    def _play(
        self,
        network: ActorCritic,
        lanes: Lanes,
        t: int,
        uniforms: np.ndarray,
        coached: bool,
        rows: np.ndarray,
    ) -> Piece:
        games = lanes.games
        raw(self.states)[t, rows] = raw(games.states)[rows]
        started = time.thread_time()
        graph, mask = look(network, games.states, rows, games.threads)
        observed = time.thread_time()
        policy = network.policy(graph, mask)
        actions = policy.sample(to_device(uniforms[rows], network.device))
        self.actions[t, rows] = actions.cpu().numpy()
        self.log_probs[t, rows] = policy.log_prob(actions).cpu().numpy()
        self.values[t, rows] = network.value(graph).cpu().numpy()
        decided = time.thread_time()
        seed = int(uniforms[rows[0]] * 2**53)
        trials = (
            try_out(policy, games.states, rows, self._config.coach, seed, games.threads) if coached else None
        )
        tried = time.thread_time()
        self.rewards[t, rows] = games.step(self.actions[t, rows], rows)
        if self._config.reward != RewardConfig():
            self.rewards[t, rows] = shaped(
                self._config.reward, take(self.states[t], rows), games.snapshot(rows)
            )
        self._timings.append((started, observed, decided, tried, time.thread_time()))
        return Piece(t, rows, graph, mask, trials)

    def _values(self, network: ActorCritic, states: np.ndarray, rows: np.ndarray) -> np.ndarray:
        values = np.empty(len(rows), np.float32)

        @torch.no_grad()
        def fill(chunk: np.ndarray) -> None:
            graph, _ = look(network, states, rows[chunk], self._config.threads)
            values[chunk] = network.value(graph).cpu().numpy()

        run_all(fill, self._chunks(network, states, rows), self._config.threads)
        return values

    def collect(
        self, network: ActorCritic, lanes: Lanes, stream: np.random.Generator, *, coached: bool = False
    ) -> None:
        config, games, everyone = self._config, lanes.games, np.arange(self._config.lanes)
        self.scores, self.pieces, self._timings = [], [], []
        self.next_values[:] = 0
        lanes.own.ages += 1
        room = config.reservoir.intake
        for t in range(config.steps):
            play = functools.partial(self._play, network, lanes, t, stream.random(config.lanes), coached)
            self.pieces.append(run_all(play, self._chunks(network, games.states, everyone), config.threads))
            self.waited[t] = games.states["time_ms"] > self.states[t]["time_ms"]
            self.ended[t], self.fresh[t] = games.finished, lanes.starts == Start.FRESH.value
            self.scores += games.scores[self.ended[t] & self.fresh[t]].tolist()
            if len(truncated := np.flatnonzero(self.ended[t] & ~games.lost)):
                self.next_values[t, truncated] = self._values(network, games.states, truncated)
            room -= lanes.remember(stream, room)
            lanes.restart(np.flatnonzero(self.ended[t]), stream)

        following = np.concatenate([self.values[1:], self._values(network, games.states, everyone)[None]])
        np.copyto(self.next_values, following, where=~self.ended)
        power = config.reservoir.surprise
        odds = np.abs(self.critic_errors().astype(float).ravel()) ** power if power else None
        lanes.own.add_events(self.states.ravel(), self.fresh.ravel(), config.reservoir.intake, stream, odds)
