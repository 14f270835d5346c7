"""A corpus on disk, and its id.

    <id>/manifest.json
    <id>/data.zarr/state/*   what the task keeps of the state before each decision, if anything
    <id>/data.zarr/rows/*    for each decision, the action, the teacher's label and the task's other columns
    <id>/data.zarr/games/*   for each game, its seed, its number of rows, its score and the like

Rows go game by game, in the order of `games`. Every column is a plain array.
"""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
from numcodecs import Zstd

from ..store.hashing import hash_json

KIND, FORMAT = "corpus", 1
DATA = "data.zarr"
BLOCK_ROWS = 4096
"""Rows in a chunk. Reading is by whole blocks."""
CODEC = Zstd(level=1, checksum=True)


def chunk_file(column: Path, block: int, axes: int) -> Path:
    """Return the file of a block's chunk. Coding it directly is five times as fast as through zarr."""
    return column.joinpath("c", str(block), *"0" * (axes - 1))


class ContentHash:
    """A hash of decoded arrays that arrive in pieces. Where the pieces are cut does not matter."""

    def __init__(self) -> None:
        self._digests: dict[str, Any] = {}
        self._types: dict[str, list[Any]] = {}

    def update(self, name: str, piece: np.ndarray) -> None:
        """Add the next piece of a column."""
        piece = np.ascontiguousarray(piece, piece.dtype.newbyteorder("<"))
        self._types[name] = [piece.dtype.str, piece.shape[1:]]
        self._digests.setdefault(name, hashlib.sha256()).update(piece.data)

    def corpus_id(self, rules: str, settings: dict[str, Any]) -> str:
        """Return the id of a corpus with these settings and the columns so far."""
        arrays = {name: [*self._types[name], digest.hexdigest()] for name, digest in self._digests.items()}
        return hash_json({"format": FORMAT, "rules": rules, "settings": settings, "arrays": arrays})
