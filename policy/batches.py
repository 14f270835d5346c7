"""From states to the network's input.

Games of like size go together in a chunk, and each chunk is cropped to its largest game, so little is
spent on padding. On a CPU the chunks run side by side, each on one thread. That is faster than splitting
such small operations, and the result does not depend on the number of threads. With a GPU, one thread
simulates and observes its chunk while another waits for the network.
"""

import numpy as np
import torch
from torch import Tensor

from ..sim.observe.observation import observe
from ..sim.threads import slices
from ..store import ranks
from ..store.errors import HeadwayError
from .config import Device
from .graph import AnyGraph
from .memory import keep_freed_memory
from .network import ActorCritic

_CHUNK_ROWS = {"cpu": 128, "cuda": 2048}


def choose_device(name: Device) -> torch.device:
    """Also limits torch's own operations to one thread each, and tunes the allocator for them."""
    torch.set_num_threads(1)
    keep_freed_memory()
    if name == "cuda" and not torch.cuda.is_available():
        raise HeadwayError("torch finds no CUDA device; use --device cpu, or install a CUDA build of torch")
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    place, sharing = ranks.on_this_machine()
    if sharing > torch.cuda.device_count():
        raise HeadwayError("each rank needs a GPU of its own; lower --nproc-per-node, or use --device cpu")
    torch.cuda.set_device(place)
    return torch.device("cuda", place)


def chunks(states: np.ndarray, rows: np.ndarray, device: torch.device) -> list[np.ndarray]:
    """Positions in `rows`, cut into chunks with the largest games first."""
    size = states["line_count"][rows].astype(np.int64) * 4 + states["station_count"][rows]
    order = np.argsort(-size, kind="stable")
    return [order[part] for part in slices(len(rows), -(-len(rows) // _CHUNK_ROWS[device.type]))]


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """To a GPU it goes through a pinned buffer, which torch recycles, so the copy blocks no thread."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def look(network: ActorCritic, states: np.ndarray, rows: np.ndarray) -> tuple[AnyGraph, Tensor]:
    """The graph and the action mask of `states[rows]`."""
    arrays = observe(states, rows, crop=len(rows) != network.execution.compiled_rows)
    observation = {name: to_device(array, network.device) for name, array in arrays.items()}
    return network.graph(observation), observation["action_mask"]
