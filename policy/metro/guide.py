"""A network as the `Guide` of a search."""

import numpy as np
import torch

from ...sim.metro.engine.names import NONE
from ...sim.metro.envs import States
from ...sim.metro.player import Ranked
from ..protocol import Memories, Model
from ..weights import origin_of
from .distribution import MaskedDistribution


@torch.no_grad()
def values_of(network: Model, states: np.ndarray) -> np.ndarray:
    """Return the deliveries that a network's critic expects still to come in each of some games."""
    view, found = States(states), np.empty(len(states))
    for chunk in network.chunks(view, np.arange(len(states))):
        inputs = network.encode(view, chunk)
        found[chunk] = network.expected_return(inputs, network.blank_memory(len(chunk))).cpu()
    return found


class NetworkGuide:
    """Takes Headway's network for the metro's states, or a user's own."""

    def __init__(self, network: Model) -> None:
        self._network, self.origin = network, origin_of(network)
        torch.set_num_threads(1)  # callers run a batch of games on each of their own threads

    @torch.inference_mode()
    def likeliest(self, states: np.ndarray, rows: np.ndarray, count: int) -> Ranked:
        """Return each game's `count` likeliest legal actions, and their log-probabilities."""
        network, view = self._network, States(states)
        found = Ranked(np.full((len(rows), count), NONE), np.full((len(rows), count), -np.inf))
        for chunk in network.chunks(view, rows):
            memories = Memories.of_one_step(network.blank_memory(len(chunk)))
            policy = network.forward([network.encode(view, rows[chunk])], memories).policy
            assert isinstance(policy, MaskedDistribution)
            logs, columns = policy.log_probs.where(policy.mask, -torch.inf).topk(
                min(count, policy.mask.shape[1])
            )
            found.actions[chunk, : logs.shape[1]] = policy.actions[columns].where(logs.isfinite(), NONE).cpu()
            found.scores[chunk, : logs.shape[1]] = logs.cpu()
        return found

    def values(self, states: np.ndarray) -> np.ndarray:
        """Return the deliveries that the critic expects still to come in each of some games."""
        return values_of(self._network, states)
