"""How the network's torch operations run. Both options are meant for a GPU."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from ..store.errors import HeadwayError


def _call(part: nn.Module, inputs: Any) -> Tensor:
    logits: Tensor = part(inputs)
    return logits


@functools.cache
def _compiled(device: str) -> Callable[[nn.Module, Any], Tensor]:
    return torch.compile(_call, dynamic=False, mode="reduce-overhead" if device == "cuda" else None)


def check_compiler(device: torch.device) -> None:
    """Raise an error for the user unless `torch.compile` works: it needs a C++ compiler, or Triton."""
    try:
        torch.compile(torch.neg)(torch.zeros(2, device=device))
    except torch._dynamo.exc.TorchDynamoException as error:
        cause = str(error).splitlines()[0]
        raise HeadwayError(f"torch.compile does not work here ({cause}); leave out --compile") from error


@dataclass(frozen=True)
class Execution:
    """The options with which a network runs its actor and its critic."""

    mixed_precision: bool = False
    """Matrix products in bfloat16. Weights, softmaxes and losses stay in float32."""
    compiled_rows: int | None = None
    """Batches of this size go through `torch.compile`, with CUDA graphs on a GPU. They are never cropped, so
    their shapes are static. CUDA graphs belong to one thread, so only one may call the network."""

    @property
    def needs_torch(self) -> bool:
        """Whether an option is on, which rules out the CPU's fused kernels."""
        return self != Execution()

    def logits(self, part: nn.Module, inputs: Any, like: Tensor) -> Tensor:
        """Call the actor or the critic. `like` is a tensor with the inputs' batch size and device."""
        device = like.device.type
        # Asking for the batch's length would fix it in an exported graph.
        call = _compiled(device) if self.compiled_rows and len(like) == self.compiled_rows else _call
        with torch.autocast(device, torch.bfloat16, enabled=self.mixed_precision):
            return call(part, inputs).to(torch.float32, copy=True)  # a CUDA graph reuses its output's memory
