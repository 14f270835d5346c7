"""From the engine's states to tensors.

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
from ..devices import threads_in_a_chunk

_CHUNK_ROWS = {"cpu": 128, "cuda": 2048}


def chunks(states: np.ndarray, rows: np.ndarray, device: torch.device) -> list[np.ndarray]:
    """Return positions in `rows`, cut into chunks with the largest games first."""
    size = states["line_count"][rows].astype(np.int64) * 4 + states["station_count"][rows]
    order = np.argsort(-size, kind="stable")
    return [order[part] for part in slices(len(rows), -(-len(rows) // _CHUNK_ROWS[device.type]))]


def _pinned(shape: int | tuple[int, ...], kind: np.dtype) -> np.ndarray:
    size = math.prod(np.atleast_1d(shape).tolist()) * np.dtype(kind).itemsize
    return torch.empty(size, dtype=torch.uint8, pin_memory=True).numpy().view(kind).reshape(shape)


def observe_on(
    device: torch.device, states: np.ndarray, rows: np.ndarray, *, crop: bool, threads: int, timetable: bool
) -> dict[str, Tensor]:
    """Return the observation of `states[rows]` as tensors on a device."""
    empty: Allocator = _pinned if device.type == "cuda" else np.empty
    arrays = observe(
        states, rows, crop=crop, threads=threads_in_a_chunk(device, threads), empty=empty, timetable=timetable
    )
    # These copies block: torch cannot tell when an array's buffer is free to recycle.
    return {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}
