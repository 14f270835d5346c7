"""One pool of threads for kernels and torch, which both release the GIL.

Numba's own `parallel=True` is not used: it breaks `fork` and competes with torch's OpenMP.
"""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


@functools.cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """`process` is in the key because a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(threads, thread_name_prefix="headway")


def run_all(work: Callable[[T], R], items: Sequence[T], threads: int) -> list[R]:
    """`work` for each item, in order. It must not call `run_all` with several threads itself."""
    if threads == 1 or len(items) == 1:
        return [work(item) for item in items]
    return list(_pool(threads, os.getpid()).map(work, items))


def slices(count: int, parts: int) -> list[slice]:
    """Cut `count` items into at most `parts` runs of nearly equal size."""
    parts = max(1, min(parts, count))
    return [slice(count * i // parts, count * (i + 1) // parts) for i in range(parts)]
