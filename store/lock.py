"""One writer to a folder at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from . import ranks
from .atomic import LOCK
from .errors import HeadwayError


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Lock a folder for the block, and refuse if another process has locked it.

    The system frees the lock of a process that dies, so a file that it leaves behind stops nobody.
    Rank 0 holds it for the whole job. If the folder is new and nothing was written to it, it is removed.
    """
    if not ranks.writes():
        yield
        return
    new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / LOCK)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise HeadwayError(
            f"another Headway is writing to {folder}; wait for it, stop it, or choose another --out"
        ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows cannot delete an open file, and filelock does so there on release
            (folder / LOCK).unlink()
        lock.release()
        if new:
            with suppress(OSError):
                folder.rmdir()
