"""Appending columns to a zarr group, a whole chunk at a time."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from zarr.codecs import ZstdCodec

from ..sim.threads import run_all
from ..store.atomic import publish
from ..store.manifest import Manifest, write_manifest
from .config import CollectConfig
from .layout import BLOCK_ROWS, FORMAT, KIND, ContentHash


class _Column:
    def __init__(self, group: zarr.Group, name: str, like: np.ndarray) -> None:
        self.array: Any = group.create_array(
            name,
            shape=(0, *like.shape[1:]),
            dtype=like.dtype,
            chunks=(BLOCK_ROWS, *like.shape[1:]),
            compressors=ZstdCodec(level=1, checksum=True),
            config={"write_empty_chunks": True},
        )
        self.pending = np.empty((0, *like.shape[1:]), like.dtype)

    def write(self, count: int) -> None:
        if count:
            self.array.append(self.pending[:count])
            self.pending = self.pending[count:].copy()


class ColumnWriter:
    """Writes a corpus's columns as they grow, and hashes their `content`."""

    def __init__(self, path: Path, threads: int) -> None:
        self.content = ContentHash()
        self._group = zarr.open_group(path, mode="w")
        self._columns: dict[str, _Column] = {}
        self._threads = threads

    def append(self, parts: Sequence[Mapping[str, np.ndarray]]) -> None:
        """Append the parts in order. Each has a piece of every column."""
        for name, piece in parts[0].items():
            if name not in self._columns:
                self._columns[name] = _Column(self._group, name, piece)

        def extend(name: str) -> None:
            column = self._columns[name]
            held = len(column.pending)
            column.pending = np.concatenate([column.pending, *(part[name] for part in parts)])
            self.content.update(name, column.pending[held:])
            column.write(len(column.pending) // BLOCK_ROWS * BLOCK_ROWS)

        run_all(extend, list(self._columns), self._threads)

    def finish(self) -> None:
        """Write the last, partly filled chunk of each column."""
        for column in self._columns.values():
            column.write(len(column.pending))


def publish_corpus(
    writer: ColumnWriter,
    staged: Path,
    out: Path,
    config: CollectConfig,
    details: dict[str, Any],
    parents: dict[str, str],
) -> str:
    """Finish the corpus in `staged`, and move it to `out/<id>` unless it is there already. Return its id."""
    writer.finish()
    rules, settings = config.game.rules_version, config.model_dump(mode="json")
    corpus_id = writer.content.corpus_id(rules, settings)
    manifest = Manifest(
        kind=KIND,
        format=FORMAT,
        id=corpus_id,
        rules=rules,
        settings=settings,
        parents=parents,
        details=details,
    )
    write_manifest(staged, manifest)
    if not (out / corpus_id).exists():
        publish(staged, out / corpus_id)
    return corpus_id
