"""A checkpoint's network as a `Decider`, in torch operations alone."""

import torch
from torch import Tensor

from ...sim.metro.deciders import Decisions, ExplainingDecider
from ...sim.metro.observe.observation import Observation
from ...store.manifest import CHECKPOINT_PLAYER
from ..checkpoint import Checkpoint
from ..networks import of_states


class NetworkDecider(ExplainingDecider):
    """Plays a checkpoint's network from observations alone, and always takes the policy's mode."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.network, self.origin = of_states(checkpoint.network), CHECKPOINT_PLAYER + checkpoint.manifest.id
        torch.set_num_threads(1)  # callers have threads of their own

    @torch.inference_mode()
    def decide(self, observation: Observation) -> Decisions:
        """Return the (B,) actions, (B, actions) probabilities and (B,) values for a batch."""
        tensors: dict[str, Tensor] = {name: torch.from_numpy(array) for name, array in observation.items()}
        graph = self.network.graph(tensors, plain=True)  # kernels check no bounds
        policy = self.network.policy(graph, tensors["action_mask"])
        outputs = policy.mode(), policy.probabilities(), self.network.value(graph)
        return Decisions(*(output.numpy() for output in outputs))
