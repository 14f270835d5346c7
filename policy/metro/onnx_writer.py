"""A checkpoint as one ONNX file, with the mask and the choice of action inside. Needs the `onnx` extra."""

import contextlib
import json
import logging
import warnings
from collections.abc import Iterator
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from ...sim.metro.actions.space import factors
from ...sim.metro.contract import contract, fingerprint
from ...sim.metro.games import Games
from ...sim.metro.settings import GameSettings
from ...store.atomic import atomic_file
from ...store.paths import user_path
from ..checkpoint import Checkpoint
from ..networks import of_states
from ..own_game import stored_games
from .network import ActorCritic
from .onnx_player import OUTPUTS

_OPSET = 18


class _WholeDecision(nn.Module):
    """`MaskedDistribution.mode` again, with its tables as constants so that it can be traced."""

    parts: Tensor

    def __init__(self, network: ActorCritic) -> None:
        super().__init__()
        self.network, self.choices = network, (factors().max(0) + 2).tolist()
        self.register_buffer("parts", torch.from_numpy(factors().T + 1).contiguous())

    def forward(self, observation: dict[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        graph, mask = self.network.graph(observation, plain=True), observation["action_mask"]
        mass = probabilities = torch.where(mask, self.network.actor(graph), -torch.inf).softmax(-1)
        for factor, choices in zip(self.parts, self.choices, strict=True):
            totals = mass.new_zeros(mass.shape[0], choices).scatter_add(1, factor.expand_as(mass), mass)
            mass = mass * (factor == totals.argmax(-1, keepdim=True))
        return mass.argmax(-1), probabilities, self.network.value(graph)


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of its own internals, and of libraries that Headway does not use."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)


def write_onnx(checkpoint: Checkpoint, out: str | Path) -> None:
    """Export the checkpoint's network as one ONNX file, which replaces any file at `out`."""
    # Two games, since the exporter would take a batch of one for a constant.
    example = {
        name: torch.from_numpy(array) for name, array in Games(GameSettings(), [0, 1]).observe().items()
    }
    batch = torch.export.Dim("batch")
    with _quietly():
        program = torch.onnx.export(
            _WholeDecision(of_states(checkpoint.network)).eval(),
            kwargs={"observation": example},
            input_names=list(example),
            output_names=OUTPUTS,
            dynamic_shapes={"observation": {name: {0: batch} for name in example}},
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with this machine's paths
    metadata = {
        "headway.contract": json.dumps(contract(), separators=(",", ":")),
        "headway.fingerprint": fingerprint(),
        "headway.checkpoint": checkpoint.manifest.id,
        "headway.rules": checkpoint.manifest.rules,
        "headway.games": json.dumps(stored_games(checkpoint.manifest), separators=(",", ":")),
    }
    onnx.helper.set_model_props(model, metadata)
    with atomic_file(user_path(out)) as partial:
        partial.write_bytes(model.SerializeToString())
