"""A corpus on disk, and its id.

    <id>/manifest.json
    <id>/data.zarr/state/*   the visible state, a plain array for each field
    <id>/data.zarr/rows/*    action, label, return; from a teacher that ranks, alternatives and their scores;
                             from saved games, which of the label's four factors are determined
    <id>/data.zarr/games/*   seed, rows, score, end_ms, truncated

Rows go game by game, in the order of `games`. A corpus of pixels has no `state`, and its actions and labels
are gestures.
"""

import hashlib
from typing import Any

import numpy as np

from ..store.hashing import hash_json

KIND, FORMAT = "corpus", 1
DATA = "data.zarr"
BLOCK_ROWS = 4096
"""Rows in a chunk. Reading is by whole blocks."""


class ContentHash:
    """Of decoded arrays that arrive in pieces. Where the pieces are cut does not matter."""

    def __init__(self) -> None:
        self._digests: dict[str, Any] = {}
        self._types: dict[str, list[Any]] = {}

    def update(self, name: str, piece: np.ndarray) -> None:
        piece = np.ascontiguousarray(piece, piece.dtype.newbyteorder("<"))
        self._types[name] = [piece.dtype.str, piece.shape[1:]]
        self._digests.setdefault(name, hashlib.sha256()).update(piece.data)

    def corpus_id(self, rules: str, settings: dict[str, Any]) -> str:
        arrays = {name: [*self._types[name], digest.hexdigest()] for name, digest in self._digests.items()}
        return hash_json({"format": FORMAT, "rules": rules, "settings": settings, "arrays": arrays})
