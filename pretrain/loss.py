"""The cloning loss: the actor learns the teacher's labels, and the critic the returns that followed."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch

from ..policy.devices import to_device
from ..policy.optimiser import Losses
from ..policy.protocol import Memories, Model, mean_over_units
from .config import PretrainConfig
from .data import Pool


class Chunk(NamedTuple):
    """Some lanes of a minibatch."""

    rows: np.ndarray
    """(T, lanes) rows of the pool."""
    lanes: np.ndarray
    inputs: list[Any]
    """The network's input at each step."""


class CloningLoss:
    """The loss on one pool's minibatches, in order. It carries each lane's memory from one to the next.

    With `agreed`, it also adds the network's `agreement` with the labels to that.
    """

    def __init__(
        self, network: Model, config: PretrainConfig, pool: Pool, agreed: dict[str, np.ndarray] | None = None
    ) -> None:
        self._network, self._config, self._pool, self._agreed = network, config, pool, agreed
        lanes = min(len(pool.usable), 2 * config.batch_size)  # no minibatch has more
        self._memory, self._games = network.blank_memory(lanes), np.full(lanes, -1)

    def observers(self, minibatch: np.ndarray) -> list[Callable[[], Chunk]]:
        """Return a function that makes each chunk of a (T, lanes) minibatch. They read no weight."""
        network, view, threads = self._network, self._pool.view, self._config.threads

        def chunk(lanes: np.ndarray) -> Chunk:
            rows = minibatch[:, lanes]
            return Chunk(rows, lanes, [network.encode(view, step, threads) for step in rows])

        return [functools.partial(chunk, lanes) for lanes in network.chunks(view, minibatch[0])]

    def __call__(self, chunk: Chunk) -> Losses:
        """Return the losses on a chunk, with a row for each step of each lane."""
        network, config, pool, (rows, lanes, inputs) = self._network, self._config, self._pool, chunk
        labels = {name: to_device(column[rows.ravel()], network.device) for name, column in pool.rows.items()}
        games = pool.rows["game"][rows]
        new_game = to_device(games != np.vstack([self._games[lanes], games[:-1]]), network.device)
        states = self._memory.new_zeros((*rows.shape, network.memory_size))
        states[0] = torch.where(new_game[0, :, None], 0, self._memory[lanes])

        policy, critic, memory, auxiliary = network.forward(inputs, Memories(states, new_game))
        self._memory[lanes], self._games[lanes] = memory.detach(), games[-1]
        if self._agreed is not None:
            for kind, counts in network.agreement(inputs[0], labels).items():
                self._agreed[kind] += counts

        actor = mean_over_units(policy.imitation_loss(labels, config.smoothing, config.temperature), policy)
        # A game that was cut short does not show what was still to come.
        value = network.value_head.loss(critic, labels["return"].float()) * ~labels["truncated"]
        label = labels["label"] if labels["label"].is_floating_point() else labels["label"].long()
        agreement = mean_over_units(policy.log_prob(label).exp(), policy)
        metrics = {"policy_loss": actor, "value_loss": value, "label_probability": agreement, **auxiliary}
        return sum(auxiliary.values(), actor + value), metrics
