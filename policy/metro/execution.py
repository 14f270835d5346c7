"""How the network's torch operations run. Both options are meant for a GPU."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ...store.errors import HeadwayError
from .graph import AnyGraph, PackedGraph


def _call(part: nn.Module, graph: AnyGraph) -> Tensor:
    logits: Tensor = part(graph)
    return logits


@functools.cache
def _compiled(device: str) -> Callable[[nn.Module, AnyGraph], Tensor]:
    return torch.compile(_call, dynamic=False, mode="reduce-overhead" if device == "cuda" else None)


def check_compiler(device: torch.device) -> None:
    """On a CPU it takes a C++ compiler, and on a GPU, Triton."""
    try:
        torch.compile(torch.neg)(torch.zeros(2, device=device))
    except torch._dynamo.exc.TorchDynamoException as error:
        cause = str(error).splitlines()[0]
        raise HeadwayError(f"torch.compile does not work here ({cause}); leave out --compile") from error


@dataclass(frozen=True)
class Execution:
    mixed_precision: bool = False
    """Matrix products in bfloat16. Weights, softmaxes and losses stay in float32."""
    compiled_rows: int | None = None
    """Batches of this size go through `torch.compile`, with CUDA graphs on a GPU. They are never cropped, so
    their shapes are static. CUDA graphs belong to one thread, so only one may call the network."""

    @property
    def needs_torch(self) -> bool:
        """The CPU's fused kernels have neither option."""
        return self != Execution()

    def logits(self, part: nn.Module, graph: AnyGraph) -> Tensor:
        if isinstance(graph, PackedGraph):
            return _call(part, graph)
        device = graph.game.device.type
        # Asking for the batch's length would fix it in an exported graph.
        call = _compiled(device) if self.compiled_rows and len(graph.game) == self.compiled_rows else _call
        with torch.autocast(device, torch.bfloat16, enabled=self.mixed_precision):
            return call(part, graph).to(torch.float32, copy=True)  # a CUDA graph reuses its output's memory
