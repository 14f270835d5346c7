"""Pools of threads for kernels and torch, which both release the GIL.

Numba's own `parallel=True` is not used: it breaks `fork` and competes with torch's OpenMP.
"""

import functools
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, TypeVar

from pydantic import Field

from ..store import ranks

T = TypeVar("T")
R = TypeVar("R")

Threads = Annotated[int, Field(ge=1, le=1024)]

_OUTER, _INNER = "headway-outer", "headway-inner"
_ROWS_WORTH_A_THREAD = 32


def available_cores() -> int:
    """Return how many cores this process may use. Under torchrun, that is this rank's share of them."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, cores // ranks.on_this_machine()[1])


@functools.cache
def _pool(threads: int, name: str, process: int) -> ThreadPoolExecutor:
    """`process` is in the key because a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(threads, thread_name_prefix=name)


def run_all(work: Callable[[T], R], items: Sequence[T], threads: int) -> list[R]:
    """Call `work` on each item, on up to `threads` threads, and return the results in order.

    `work` may call `run_all` itself, one level deep, which uses a second pool.
    """
    if threads == 1 or len(items) == 1:
        return [work(item) for item in items]
    name = _INNER if threading.current_thread().name.startswith(_OUTER) else _OUTER
    return list(_pool(threads, name, os.getpid()).map(work, items))


def share_out(work: Callable[[slice], object], rows: int, threads: int) -> None:
    """Call `work` on slices that cover the rows. Rows differ in cost, so slices outnumber threads."""
    parts = 1 if threads == 1 else min(2 * threads, rows // _ROWS_WORTH_A_THREAD)
    run_all(work, slices(rows, parts), threads)


def slices(count: int, parts: int) -> list[slice]:
    """Cut `count` items into at most `parts` runs of nearly equal size."""
    parts = max(1, min(parts, count))
    return [slice(count * i // parts, count * (i + 1) // parts) for i in range(parts)]
