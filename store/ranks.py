"""The processes of one job under `torchrun`, and all that they say to each other.

Each function that communicates must be called by every rank, in the same order. Outside `torchrun` there
is one rank, each gives back what it was given, and torch is not loaded. Messages are JSON or safetensors.
"""

import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import safetensors.numpy

from .atomic import staging_folder
from .errors import HeadwayError
from .settings import differences

if TYPE_CHECKING:
    from torch import Tensor

T = TypeVar("T")
Arrays = dict[str, np.ndarray]

_seconds = 0.0


def _variable(name: str, default: int) -> int:
    """One of torchrun's. Some clusters set WORLD_SIZE for every process, so they count only beside RANK."""
    text = os.environ.get(name, "") if "RANK" in os.environ else ""
    return int(text) if text.isdecimal() else default


def count() -> int:
    """Return how many ranks the job has."""
    return max(1, _variable("WORLD_SIZE", 1))


def rank() -> int:
    """Return this process's rank, from 0."""
    return _variable("RANK", 0) if count() > 1 else 0


def on_this_machine() -> tuple[int, int]:
    """Return this rank's place among those that share its machine, and how many they are."""
    return _variable("LOCAL_RANK", 0), max(1, _variable("LOCAL_WORLD_SIZE", 1))


def writes() -> bool:
    """Whether this is rank 0, which alone writes files and reports."""
    return rank() == 0


def require_one(work: str) -> None:
    """Refuse to do this work in a job of several ranks."""
    if count() > 1:
        raise HeadwayError(
            f"{work} does not split across ranks; run it without torchrun, with RANK and WORLD_SIZE unset"
        )


def seconds_sharing() -> float:
    """Return the time that this process has spent communicating, waiting for slower ranks included."""
    return _seconds


@contextmanager
def _talking() -> Iterator[Any]:
    global _seconds
    import torch.distributed as dist

    from .rendezvous import connect

    connect()
    started = time.perf_counter()
    try:
        yield dist
    except RuntimeError as error:
        raise HeadwayError(
            f"rank {rank()} of {count()} lost touch with another rank, which stopped or cannot be reached; "
            "see that one's error, then start the job again (`train --resume` keeps its checkpoints)"
        ) from error
    _seconds += time.perf_counter() - started


def _exchange(message: bytes, *, to_all: bool) -> list[bytes]:
    """Each rank's message, on every rank or only on rank 0."""
    import torch

    sizes = torch.zeros(count(), dtype=torch.int64)
    sizes[rank()] = len(message)
    add_up(sizes)
    own = torch.frombuffer(bytearray(message.ljust(int(sizes.max()))), dtype=torch.uint8)
    found = [torch.empty_like(own) for _ in sizes] if to_all or writes() else []
    with _talking() as dist:
        if to_all:
            dist.all_gather(found, own)
        else:
            dist.gather(own, found or None)
    return [each[:size].numpy().tobytes() for each, size in zip(found, sizes, strict=False)]


def packed(arrays: Arrays) -> bytes:
    """Encode named arrays as the bytes of a safetensors file."""
    return safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()})


def add_up(tensor: "Tensor") -> None:
    """Replace a tensor's values with their sum over the ranks."""
    if count() > 1:
        with _talking() as dist:
            dist.all_reduce(tensor)


def share(value: T) -> list[T]:
    """Return each rank's value, which JSON must be able to hold."""
    if count() == 1:
        return [value]
    return [json.loads(each) for each in _exchange(json.dumps(value).encode(), to_all=True)]


def joined(array: np.ndarray) -> np.ndarray:
    """Return every rank's array, side by side along the last axis."""
    if count() == 1:
        return array
    messages = _exchange(packed({"array": array}), to_all=True)
    return np.concatenate([safetensors.numpy.load(each)["array"] for each in messages], axis=-1)


def gather(parts: Sequence[Arrays]) -> list[Arrays]:
    """Return, on rank 0, its own parts and then each other rank's. The others get nothing."""
    if count() == 1:
        return list(parts)
    sent = [] if writes() else parts
    flat = {f"{index}/{name}": array for index, part in enumerate(sent) for name, array in part.items()}
    found: dict[tuple[int, int], dict[str, np.ndarray]] = {}
    for sender, message in enumerate(_exchange(packed(flat), to_all=False)):
        for path, array in safetensors.numpy.load(message).items():
            index, name = path.split("/", 1)
            found.setdefault((sender, int(index)), {})[name] = array
    return [*parts, *(found[key] for key in sorted(found))] if writes() else []


def own_share(items: range) -> range:
    """Return this rank's run of the items. The runs differ in length by one at most."""
    return items[len(items) * rank() // count() : len(items) * (rank() + 1) // count()]


def agree(task: Mapping[str, Any], out: Path) -> None:
    """Refuse to start unless every rank was given this task, and sees the same folder at `out`."""
    if count() == 1:
        return
    with ExitStack() as stack:
        marker = stack.enter_context(staging_folder(out)).name if writes() else ""
        seen = share((out / share(marker)[0]).exists())
    if not all(seen):
        raise HeadwayError(
            f"rank {seen.index(False)} does not see rank 0's --out; "
            "give every node the same folder on a shared file system"
        )
    tasks = share(task)
    for other, theirs in enumerate(tasks):
        if found := differences(tasks[0], theirs):
            raise HeadwayError(
                f"from rank 0 to rank {other}, {found[0]}; give every node the same command and files"
            )
