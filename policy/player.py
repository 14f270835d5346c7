"""Any model as a player, for a task whose `Envs.ask` calls `player.act(envs, rows)`."""

from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from ..sim.protocol import View
from .devices import to_device
from .protocol import Memories, Model
from .weights import origin_of


class ModelPlayer:
    """Plays the mode, unless it is told to sample. It remembers each batch of games from its first step.

    Games that offer `rngs(rows)` sample from their own generators. Otherwise a batch shares one, and sampled
    scores repeat only if the games are batched alike.
    """

    def __init__(self, network: Model, *, sample: bool = False) -> None:
        self.network, self.sample, self.origin = network, sample, origin_of(network)
        self._batches: WeakKeyDictionary[View, tuple[dict[int, Tensor], np.random.Generator]]
        self._batches = WeakKeyDictionary()
        torch.set_num_threads(1)  # callers run a batch of games on each of their own threads

    def sampling(self) -> "ModelPlayer":
        """Return a player of the same network that samples its actions."""
        return ModelPlayer(self.network, sample=True)

    @torch.inference_mode()
    def act(self, envs: View, rows: np.ndarray) -> np.ndarray:
        """Return an action for each of the games at `rows`."""
        network, [blank] = self.network, self.network.blank_memory(1)
        memories, rng = self._batches.setdefault(envs, ({}, np.random.default_rng(0)))
        remembers = bool(network.memory_size)
        memory = (
            torch.stack([memories.get(row, blank) for row in rows])
            if remembers
            else network.blank_memory(len(rows))
        )
        outputs = network.forward([network.encode(envs, rows)], Memories.of_one_step(memory))
        memories.update(zip(rows, outputs.memory, strict=True) if remembers else ())
        if not self.sample:
            return outputs.policy.mode().cpu().numpy()
        rngs = envs.rngs(rows) if hasattr(envs, "rngs") else [rng] * len(rows)
        uniforms = np.array([each.random(network.noise_shape) for each in rngs])
        return outputs.policy.sample(to_device(uniforms, network.device)).cpu().numpy()
