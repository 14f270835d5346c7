"""This machine's memory: keeping what is freed for reuse, and clear errors for work that does not fit."""

import ctypes
import errno
import functools
import os
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import HeadwayError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
_EXHAUSTED = re.compile(
    "can't allocate memory|not enough memory|out of memory|bad_alloc|can't start new thread", re.IGNORECASE
)
"""torch, pygame and Python's threads raise a `RuntimeError` that says one of these."""


def total_memory() -> int | None:
    """Return the bytes of this machine or container, or None on Windows, where allocating fails instead."""
    if not hasattr(os, "sysconf"):
        return None
    limits = [path.read_text("ascii").strip() for path in _CONTAINER_LIMITS if path.is_file()]
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([physical, *(int(limit) for limit in limits if limit.isdecimal())])


def require_memory(needed: int, work: str, fix: str) -> None:
    """Refuse work that needs more bytes than there are.

    Linux grants memory that it does not have, and kills the process without a word once that is used.
    """
    if (total := total_memory()) and needed > total:
        raise HeadwayError(
            f"{work} needs about {needed / 1e9:.1f} GB of memory, and there is {total / 1e9:.1f} GB; {fix}"
        )


@contextmanager
def explaining_memory_errors() -> Iterator[None]:
    """Turn a failed allocation, by any library, into a `HeadwayError` that says which settings to lower."""
    try:
        yield
    except (MemoryError, RuntimeError, OSError) as error:
        failed = isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM
        if not (failed or _EXHAUSTED.search(str(error))):
            raise
        raise HeadwayError(
            "out of memory; lower the largest sizes in the settings, such as lanes, steps, batch_size, "
            "reservoir.capacity, the network's widths or threads"
        ) from error


@functools.cache
def keep_freed_memory() -> None:
    """Stop glibc handing each batch's arrays back to the system, only to fault the pages in again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)
