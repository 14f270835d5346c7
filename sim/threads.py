"""Pools of threads for kernels and torch, which both release the GIL.

Numba's own `parallel=True` is not used: it breaks `fork` and competes with torch's OpenMP.
"""

import functools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Annotated, TypeVar

from pydantic import Field

from ..store import ranks

T = TypeVar("T")
R = TypeVar("R")

Threads = Annotated[int, Field(ge=1, le=1024)]


def available_cores() -> int:
    """Return how many cores this process may use. Under torchrun, that is this rank's share of them."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, cores // ranks.on_this_machine()[1])


@functools.cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """`process` is in the key because a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(threads, thread_name_prefix="headway")


def _done_here(work: Callable[[T], R], item: T) -> Future[R]:
    """Errors wait for their turn, so that the one which is raised does not depend on timing."""
    done = Future[R]()
    try:
        done.set_result(work(item))
    except Exception as error:
        done.set_exception(error)
    return done


def run_all(work: Callable[[T], R], items: Sequence[T], threads: int) -> list[R]:
    """Call `work` on each item, on up to `threads` threads, and return the results in order.

    The caller is one of the threads, which spares the time that another takes to wake.
    `work` may call `run_all` itself.
    """
    if threads == 1 or len(items) <= 1:
        return [work(item) for item in items]
    pool = _pool(threads - 1, os.getpid())
    futures = [Future[R](), *(pool.submit(work, item) for item in items[1:])]
    try:
        for place, item in enumerate(items):
            if futures[place].cancel():
                futures[place] = _done_here(work, item)
            if any(each.done() and each.exception() for each in futures[max(0, place - threads) : place + 1]):
                break
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()


def ahead(work: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """Yield `work` on each item. With several threads, the next is done while the caller uses this one."""
    if threads == 1:
        yield from map(work, items)
        return
    coming = deque[Future[R]]()
    background = ThreadPoolExecutor(1, thread_name_prefix="headway-ahead")
    try:
        for item in items:
            coming.append(background.submit(work, item))
            if len(coming) > 1:
                yield coming.popleft().result()
        if coming:
            yield coming.popleft().result()
    finally:
        background.shutdown(wait=False, cancel_futures=True)


def share_out(work: Callable[[slice], object], rows: int, threads: int, fewest: int = 32) -> None:
    """Call `work` on slices of at least `fewest` rows. Rows differ in cost, so slices outnumber threads."""
    run_all(work, slices(rows, 1 if threads == 1 else min(2 * threads, rows // fewest)), threads)


def slices(count: int, parts: int) -> list[slice]:
    """Cut `count` items into at most `parts` runs of nearly equal size."""
    parts = max(1, min(parts, count))
    return [slice(count * i // parts, count * (i + 1) // parts) for i in range(parts)]
