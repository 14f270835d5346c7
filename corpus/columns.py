"""Opening a corpus's arrays, which anyone may have written.

Some of zarr's codecs run code, so only plain numbers in zstd chunks are taken.
"""

import json
import math
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..store.manifest import Manifest, damaged, listed_file
from ..store.settings import read_document
from .layout import BLOCK_ROWS, CODEC, DATA, chunk_file

MAX_VALUES_A_ROW = 1 << 15
_METADATA, _MAX_METADATA_BYTES = "zarr.json", 64 << 10
_DTYPES = {"bool", "float32", "float64"} | {f"{sign}int{8 << i}" for sign in ("", "u") for i in range(4)}
_BYTE_ORDERS: dict[str, Literal["<", ">"]] = {"little": "<", "big": ">"}


def _is_plain(metadata: Any) -> bool:
    length, *row = metadata["shape"]
    return (
        all(type(side) is int and side > 0 for side in (length, *row))
        and metadata["data_type"] in _DTYPES
        and [codec["name"] for codec in metadata["codecs"]] == ["bytes", "zstd"]
        and metadata["chunk_grid"]
        == {"name": "regular", "configuration": {"chunk_shape": [BLOCK_ROWS, *row]}}
        and metadata["chunk_key_encoding"] == {"name": "default", "configuration": {"separator": "/"}}
        and (metadata["zarr_format"], metadata["node_type"]) == (3, "array")
        and not metadata.get("storage_transformers")
    )


class Column:
    """One array of a corpus, opened only if its metadata is plain and every chunk is listed."""

    def __init__(self, corpus: Path, manifest: Manifest, name: str) -> None:
        self.path = corpus / DATA / name
        file = listed_file(corpus, manifest, f"{DATA}/{name}/{_METADATA}")
        metadata = read_document(file, _MAX_METADATA_BYTES, "JSON", json.loads)
        try:
            plain, layout = _is_plain(metadata), metadata["codecs"][0].get("configuration", {})
            order = _BYTE_ORDERS[layout.get("endian", "little")]
        except (AttributeError, LookupError, TypeError, ValueError):
            plain = False
        if not plain:
            raise damaged(file, f"does not describe plain numbers in zstd chunks of {BLOCK_ROWS} rows")
        self.length: int = metadata["shape"][0]
        self.row_shape: tuple[int, ...] = tuple(metadata["shape"][1:])
        self.dtype: np.dtype[Any] = np.dtype(metadata["data_type"])
        self._stored_as = self.dtype.newbyteorder(order)
        if math.prod(self.row_shape) > MAX_VALUES_A_ROW:
            raise damaged(file, f"is over the limit of {MAX_VALUES_A_ROW:,} values a row")
        # An unlisted chunk would be read from wherever it links to.
        for block in range(-(-self.length // BLOCK_ROWS)):
            listed_file(corpus, manifest, f"{DATA}/{name}/c/{block}" + "/0" * len(self.row_shape))

    def _chunk(self, block: int) -> np.ndarray:
        stored = chunk_file(self.path, block, 1 + len(self.row_shape)).read_bytes()
        try:
            return np.frombuffer(CODEC.decode(stored), self._stored_as).reshape(BLOCK_ROWS, *self.row_shape)
        except (RuntimeError, ValueError, MemoryError):
            raise damaged(self.path, "has a chunk that does not decode to its shape") from None

    def read(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        """Decode the entries from `start` up to `stop`."""
        wanted = range(self.length)[start:stop]
        firsts = range(wanted.start - wanted.start % BLOCK_ROWS, wanted.stop, BLOCK_ROWS) if wanted else ()
        parts = [self._chunk(at // BLOCK_ROWS)[max(0, wanted.start - at) : wanted.stop - at] for at in firsts]
        return np.concatenate([np.empty((0, *self.row_shape), self.dtype), *parts], dtype=self.dtype)


def column_names(manifest: Manifest) -> list[str]:
    """Return the name of each column that a manifest lists, as `group/name`."""
    paths = (name.split("/") for name in manifest.files)
    return ["/".join(parts[1:3]) for parts in paths if parts[::3] == [DATA, _METADATA] and len(parts) == 4]
