"""A Gymnasium env's policy as one ONNX file, with the normalisation and the mask inside."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ..checkpoint import Checkpoint
from ..onnx_files import write_model
from ..protocol import Memories
from .distributions import Categorical
from .network import EnvNetwork
from .onnx_player import MEMORY, NEXT_MEMORY, SPACES


class _WholeDecision(nn.Module):
    low: Tensor
    high: Tensor

    def __init__(self, network: EnvNetwork) -> None:
        super().__init__()
        self.network = network
        for name, side in zip(("low", "high"), network.layout.action.bounds(), strict=True):
            self.register_buffer(name, torch.tensor(side, dtype=torch.float32))

    def forward(self, observation: dict[str, Tensor]) -> tuple[Tensor, ...]:
        network, batch = self.network, next(iter(observation.values())).shape[0]
        memory = observation.get(MEMORY, torch.zeros((batch, 0)))
        memories = Memories(memory[None], torch.ones((1, batch), dtype=torch.bool))
        policy, critic, memory, _ = network.forward([network.prepared(observation)], memories)
        found = [policy.mode(), network.value_head.mean(critic)]
        if isinstance(policy, Categorical):
            found.append(policy.probabilities())
        else:
            found[0] = torch.minimum(torch.maximum(found[0], self.low), self.high)
        return (*found, *[memory] * bool(network.memory_size))


def write_onnx(checkpoint: Checkpoint, out: str | Path) -> None:
    """Export the checkpoint's network as one ONNX file, which replaces any file at `out`."""
    network = checkpoint.network
    assert isinstance(network, EnvNetwork)
    layout = network.layout
    example = {name: np.ones((2, *shape), dtype) for name, dtype, shape in layout.columns()}
    for leaf in layout.observations:
        if leaf.kind == "choices":
            example[leaf.name][:] = leaf.bounds()[0]
    if network.memory_size:
        example[MEMORY] = np.zeros((2, network.memory_size), np.float32)
    outputs = (
        "action",
        "value",
        *["probabilities"] * (layout.action.kind == "choices"),
        *[NEXT_MEMORY] * bool(network.memory_size),
    )
    tensors = {name: torch.from_numpy(array) for name, array in example.items()}
    write_model(
        _WholeDecision(network),
        tensors,
        outputs,
        checkpoint.manifest,
        {SPACES: layout.model_dump_json()},
        out,
    )
