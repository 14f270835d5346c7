"""From states to the network's input.

Games of like size go together in a chunk, and each chunk is cropped to its largest game, so little is
spent on padding. On a CPU the chunks run side by side, each on one thread. That is faster than splitting
such small operations, and the result does not depend on the number of threads. A GPU wants few, large
chunks, so there the threads share out the work on each, while other chunks wait for the network.
"""

import math

import numpy as np
import torch
from torch import Tensor

from ...sim.metro.observe.observation import Allocator, observe
from ...sim.threads import slices
from ...store import ranks
from ...store.errors import HeadwayError
from ..config import Device
from ..memory import keep_freed_memory
from .graph import AnyGraph
from .network import ActorCritic

_CHUNK_ROWS = {"cpu": 128, "cuda": 2048}


def choose_device(name: Device) -> torch.device:
    """Also limits torch's own operations to one thread each, and tunes the allocator for them."""
    torch.set_num_threads(1)
    keep_freed_memory()
    if name == "cuda" and not torch.cuda.is_available():
        raise HeadwayError("torch finds no CUDA device; use --device cpu, or install a CUDA build of torch")
    place, sharing = ranks.on_this_machine()
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    if sharing > torch.cuda.device_count():
        if name == "auto":
            return torch.device("cpu")
        raise HeadwayError("each rank needs a GPU of its own; lower --nproc-per-node, or use --device cpu")
    torch.cuda.set_device(place)
    return torch.device("cuda", place)


def chunks(states: np.ndarray, rows: np.ndarray, device: torch.device) -> list[np.ndarray]:
    """Positions in `rows`, cut into chunks with the largest games first."""
    size = states["line_count"][rows].astype(np.int64) * 4 + states["station_count"][rows]
    order = np.argsort(-size, kind="stable")
    return [order[part] for part in slices(len(rows), -(-len(rows) // _CHUNK_ROWS[device.type]))]


def threads_in_a_chunk(device: torch.device, threads: int) -> int:
    return threads if device.type == "cuda" else 1


def _pinned(shape: int | tuple[int, ...], kind: np.dtype) -> np.ndarray:
    size = math.prod(np.atleast_1d(shape).tolist()) * np.dtype(kind).itemsize
    return torch.empty(size, dtype=torch.uint8, pin_memory=True).numpy().view(kind).reshape(shape)


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """To a GPU it goes through a pinned buffer, which torch recycles, so the copy blocks no thread."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def look(
    network: ActorCritic, states: np.ndarray, rows: np.ndarray, threads: int = 1
) -> tuple[AnyGraph, Tensor]:
    """The graph and the action mask of `states[rows]`."""
    device, crop = network.device, len(rows) != network.execution.compiled_rows
    empty: Allocator = _pinned if device.type == "cuda" else np.empty
    arrays = observe(states, rows, crop=crop, threads=threads_in_a_chunk(device, threads), empty=empty)
    # These copies block: torch cannot tell when an array's buffer is free to recycle.
    observation = {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}
    return network.graph(observation), observation["action_mask"]
