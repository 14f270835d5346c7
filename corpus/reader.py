"""Reading and verifying a corpus."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
import zarr

from ..sim.snapshots import from_visible
from ..store.errors import HeadwayError
from ..store.manifest import MANIFEST, damaged, read_manifest, verify_files
from .config import CollectConfig
from .layout import BLOCK_ROWS, DATA, FORMAT, KIND, ContentHash


def _corpora_in(folder: Path) -> list[Path]:
    return sorted(path.parent for path in folder.glob(f"{'[0-9a-f]' * 64}/{MANIFEST}"))


class Corpus:
    """A corpus whose files match their digests. `path` is the corpus, or a folder that holds only one."""

    def __init__(self, path: str | Path) -> None:
        path = Path(path)
        inside = [] if (path / MANIFEST).exists() else _corpora_in(path)
        if len(inside) > 1:
            raise HeadwayError(f"{path} holds {len(inside)} corpora; name one, such as {inside[0]}")
        self.path = inside[0] if inside else path
        self.manifest = read_manifest(self.path, KIND, FORMAT)
        # zarr reads a missing chunk as zeros, so every reader checks the files first.
        verify_files(self.path, self.manifest)
        self.config = CollectConfig.parse(self.manifest.settings, str(self.path))
        self.id = self.manifest.id
        self.blocks = -(-len(self) // BLOCK_ROWS)

    def __len__(self) -> int:
        return int(self.manifest.details["rows"])

    @functools.cached_property
    def _arrays(self) -> dict[str, dict[str, Any]]:
        root: Any = zarr.open_group(self.path / DATA, mode="r")
        return {name: dict(root[name].arrays()) for name in ("state", "rows", "games")}

    @functools.cached_property
    def games(self) -> dict[str, np.ndarray]:
        return {name: array[:] for name, array in self._arrays["games"].items()}

    def read_block(self, block: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """States and their rows. `rows["game"]` is each row's index in `games`."""
        start, stop = block * BLOCK_ROWS, min(len(self), (block + 1) * BLOCK_ROWS)
        visible, rows = (
            {name: array[start:stop] for name, array in self._arrays[group].items()}
            for group in ("state", "rows")
        )
        rows["game"] = np.searchsorted(np.cumsum(self.games["rows"]), np.arange(start, stop), side="right")
        return from_visible(self.config.game, visible), rows

    def verify(self) -> None:
        """Decode every array and check that together they give the id."""
        content = ContentHash()
        for group, arrays in self._arrays.items():
            for name, array in arrays.items():
                for start in range(0, array.shape[0], BLOCK_ROWS):
                    content.update(f"{group}/{name}", array[start : start + BLOCK_ROWS])
        if content.corpus_id(self.manifest.rules, self.manifest.settings) != self.id:
            raise damaged(self.path / DATA, "does not hash to the corpus's id")

    def info(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "path": self.path,
            **self.manifest.details,
            "teacher": self.config.teacher,
            "rules": self.manifest.rules,
            "city": self.config.game.city.name,
            "seed": self.config.seed,
            "bytes": sum((self.path / name).stat().st_size for name in self.manifest.files),
        }
