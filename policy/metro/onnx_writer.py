"""A checkpoint as one ONNX file, with the mask and the choice of action inside. Needs the `onnx` extra."""

import json
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ...sim.metro.actions.space import factors
from ...sim.metro.contract import contract, fingerprint
from ...sim.metro.games import Games
from ...sim.metro.settings import GameSettings
from ..checkpoint import Checkpoint
from ..networks import of_states
from ..onnx_files import write_model
from .custom import CustomActorCritic
from .network import ActorCritic
from .onnx_player import OUTPUTS

_OPSET = 18


class _WholeDecision(nn.Module):
    """`MaskedDistribution.mode` again, with its tables as constants so that it can be traced."""

    parts: Tensor

    def __init__(self, network: ActorCritic | CustomActorCritic) -> None:
        super().__init__()
        self.network, self.choices = network, (factors().max(0) + 2).tolist()
        self.register_buffer("parts", torch.from_numpy(factors().T + 1).contiguous())

    def forward(self, observation: dict[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        network, mask = self.network, observation["action_mask"]
        inputs: Any = (
            network.graph(observation, plain=True) if isinstance(network, ActorCritic) else observation
        )
        mass = probabilities = torch.where(mask, network.actor(inputs), -torch.inf).softmax(-1)
        for factor, choices in zip(self.parts, self.choices, strict=True):
            totals = mass.new_zeros(mass.shape[0], choices).scatter_add(1, factor.expand_as(mass), mass)
            mass = mass * (factor == totals.argmax(-1, keepdim=True))
        return mass.argmax(-1), probabilities, network.value(inputs)


def write_onnx(checkpoint: Checkpoint, out: str | Path) -> None:
    """Export the checkpoint's network as one ONNX file, which replaces any file at `out`."""
    network = checkpoint.network
    decision = _WholeDecision(network if isinstance(network, CustomActorCritic) else of_states(network))
    example = {
        name: torch.from_numpy(array) for name, array in Games(GameSettings(), [0, 1]).observe().items()
    }
    metadata = {
        "headway.contract": json.dumps(contract(), separators=(",", ":")),
        "headway.fingerprint": fingerprint(),
    }
    write_model(decision, example, OUTPUTS, checkpoint.manifest, metadata, out)
