"""Choosing the device that a network trains on, and moving arrays to it."""

import numpy as np
import torch
from torch import Tensor

from ..store import ranks
from ..store.errors import HeadwayError
from ..store.memory import keep_freed_memory
from .config import Device


def choose_device(name: Device) -> torch.device:
    """Return this rank's device. It also limits torch to one thread an operation, and tunes the allocator.

    `auto` is the CPU, until a GPU has been measured to be faster. It never touches CUDA.
    """
    torch.set_num_threads(1)
    keep_freed_memory()
    if name != "cuda":
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise HeadwayError("torch finds no CUDA device; use --device cpu, or install a CUDA build of torch")
    place, sharing = ranks.on_this_machine()
    if sharing > torch.cuda.device_count():
        raise HeadwayError("each rank needs a GPU of its own; lower --nproc-per-node, or use --device cpu")
    try:  # torch also lists a card that its build has no kernels for
        torch.cuda.set_device(place)
        torch.ones(1, device=torch.device("cuda", place)).add(1).item()
    except (RuntimeError, AssertionError) as error:
        cause = str(error).partition("\n")[0]
        raise HeadwayError(
            f"torch cannot use this GPU ({cause}); use --device cpu, or install a build of torch for it"
        ) from error
    return torch.device("cuda", place)


def threads_in_a_chunk(device: torch.device, threads: int) -> int:
    """Return how many threads simulate or observe one chunk. A GPU has few, large chunks, and a CPU many."""
    return threads if device.type == "cuda" else 1


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """Return an array as a tensor. To a GPU it goes through a pinned buffer, so the copy blocks no thread."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor
