"""The batches of games that an unfinished collection has played, kept so that a rerun can carry on."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import safetensors.numpy

from ..store import ranks
from ..store.hashing import hash_arrays, hash_json
from ..store.lock import sole_writer
from ..store.ranks import Arrays, packed
from .layout import CODEC


class Shards:
    """One file for each batch. Its checksum tells a whole one from a torn one, so writes need no care."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _path(self, number: int) -> Path:
        return self.folder / f"{number:08}.shard"

    def save(self, number: int, batch: Arrays) -> None:
        """Store a batch under its place in the collection."""
        self._path(number).write_bytes(CODEC.encode(packed(batch)))

    def _load(self, number: int) -> Arrays | None:
        try:
            return safetensors.numpy.load(bytes(CODEC.decode(self._path(number).read_bytes())))
        except (FileNotFoundError, RuntimeError, ValueError, MemoryError, safetensors.SafetensorError):
            return None

    def finished(self, play_first: Callable[[], Arrays]) -> Iterator[Arrays]:
        """Yield the stored batches in order, up to the first that is missing or damaged.

        The teacher's code or the rules may have changed under the same name. So the first batch is played
        again, and if it comes out otherwise, none is used.
        """
        number, batch = 0, self._load(0)
        if batch and hash_arrays(batch) != hash_arrays(play_first()):
            print("collect: the teacher no longer plays as it did, so starting again", file=sys.stderr)
            batch = None
        elif batch:
            print("collect: resuming from the games already played", file=sys.stderr)
        while batch:
            yield batch
            number += 1
            batch = self._load(number)
        self.discard(number)

    def discard(self, first: int = 0) -> None:
        """Delete the batches from this one on."""
        for path in self.folder.glob("*.shard"):
            if path >= self._path(first):
                path.unlink()


@contextmanager
def shards_for(settings: dict[str, Any], out: Path) -> Iterator[Shards]:
    """Hold shards in a hidden folder of `out`, which outlasts the block only if that fails with some."""
    shards = Shards(out / f".unfinished-{hash_json(settings)[:12]}")
    if not ranks.writes():
        yield shards
        return
    try:
        with sole_writer(shards.folder):
            for half_written in shards.folder.glob("*/"):
                shutil.rmtree(half_written)
            yield shards
            shards.discard()
    finally:
        with suppress(OSError):
            shards.folder.rmdir()
