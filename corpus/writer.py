"""Appending columns to a zarr group, a whole chunk at a time. zarr itself writes only the metadata."""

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
from .layout import BLOCK_ROWS, CODEC, FORMAT, KIND, ContentHash, chunk_file


class _Column:
    def __init__(self, path: Path, like: np.ndarray) -> None:
        self._path, self._length = path, 0
        self.pending = np.empty((0, *like.shape[1:]), like.dtype)

    def _write(self, chunk: np.ndarray) -> None:
        file = chunk_file(self._path, self._length // BLOCK_ROWS, chunk.ndim)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(CODEC.encode(np.ascontiguousarray(chunk, chunk.dtype.newbyteorder("<"))))

    def write_whole_chunks(self) -> None:
        while len(self.pending) >= BLOCK_ROWS:
            self._write(self.pending[:BLOCK_ROWS])
            self.pending, self._length = self.pending[BLOCK_ROWS:], self._length + BLOCK_ROWS
        self.pending = self.pending.copy()

    def finish(self, group: zarr.Group, name: str) -> None:
        count, *row = self.pending.shape
        if count:
            self._write(
                np.concatenate([self.pending, np.zeros((BLOCK_ROWS - count, *row), self.pending.dtype)])
            )
        group.create_array(
            name,
            shape=(self._length + count, *row),
            dtype=self.pending.dtype,
            chunks=(BLOCK_ROWS, *row),
            compressors=ZstdCodec(level=CODEC.level, checksum=CODEC.checksum),
        )


class ColumnWriter:
    """Writes a corpus's columns as they grow, and hashes their `content`."""

    def __init__(self, path: Path, threads: int) -> None:
        self.content = ContentHash()
        self._path, self._group = path, zarr.open_group(path, mode="w")
        self._columns: dict[str, _Column] = {}
        self._threads = threads

    def append(self, parts: Sequence[Mapping[str, np.ndarray]]) -> None:
        """Append the parts in order. Each has a piece of every column."""
        for name, piece in parts[0].items():
            if name not in self._columns:
                self._columns[name] = _Column(self._path / name, piece)

        def extend(name: str) -> None:
            column = self._columns[name]
            held = len(column.pending)
            column.pending = np.concatenate([column.pending, *(part[name] for part in parts)])
            self.content.update(name, column.pending[held:])
            column.write_whole_chunks()

        run_all(extend, list(self._columns), self._threads)

    def finish(self) -> None:
        """Write the last, partly filled chunk of each column, and its metadata."""
        for name, column in self._columns.items():
            column.finish(self._group, name)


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
