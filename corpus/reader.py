"""Reading and verifying a corpus."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from ..sim.protocol import Arrays, BadColumn, Block, Task
from ..store.errors import HeadwayError
from ..store.manifest import MANIFEST, damaged, read_manifest, verify_files
from ..store.paths import user_path
from .columns import Column, column_names
from .config import CollectConfig
from .layout import BLOCK_ROWS, DATA, FORMAT, KIND, ContentHash


def _corpora_in(folder: Path) -> list[Path]:
    return sorted(path.parent for path in folder.glob(f"{'[0-9a-f]' * 64}/{MANIFEST}"))


class Corpus:
    """A corpus whose files match their digests. `path` is the corpus, or a folder that holds only one."""

    def __init__(self, path: str | Path) -> None:
        path = user_path(path)
        inside = [] if (path / MANIFEST).exists() else _corpora_in(path)
        if len(inside) > 1:
            raise HeadwayError(f"{path} holds {len(inside)} corpora; name one, such as {inside[0]}")
        self.path = inside[0] if inside else path
        self.manifest = read_manifest(self.path, KIND, FORMAT)
        verify_files(self.path, self.manifest)
        self.config = CollectConfig.parse(self.manifest.settings, str(self.path), stored=True)
        counts = (self.manifest.details.get(key) for key in ("games", "rows"))
        if not all(type(count) is int and 0 < count < 1 << 40 for count in counts):
            raise damaged(self.path / MANIFEST, "does not count its games and rows")
        self.id = self.manifest.id
        self.blocks = -(-len(self) // BLOCK_ROWS)

    @staticmethod
    def of(corpus: "Corpus | str | Path") -> "Corpus":
        """Return a corpus as it is, or open it from its path."""
        return corpus if isinstance(corpus, Corpus) else Corpus(corpus)

    @functools.cached_property
    def task(self) -> Task:
        """The task that it was collected on, which knows what its columns mean."""
        return self.config.task()

    def __len__(self) -> int:
        return int(self.manifest.details["rows"])

    @functools.cached_property
    def _columns(self) -> dict[str, Column]:
        """The columns by `group/name`, each with the type and the shape that the task takes for granted."""
        found = {name: Column(self.path, self.manifest, name) for name in column_names(self.manifest)}
        wanted = self.task.column_types({name: column.row_shape for name, column in found.items()})
        names = sorted({*wanted, *found})
        columns = {name: found.get(name) or Column(self.path, self.manifest, name) for name in names}
        for name, column in columns.items():
            length = self.manifest.details["games"] if name.startswith("games/") else len(self)
            kind, row_shape = wanted.get(name, (column.dtype.kind, column.row_shape))
            if (column.dtype.kind, column.length, column.row_shape) != (kind, length, row_shape):
                raise damaged(
                    column.path, f"has the wrong type, or another shape than {(length, *row_shape)}"
                )
        return columns

    def _read(self, group: str, start: int = 0, stop: int | None = None) -> Arrays:
        own = (name for name in self._columns if name.startswith(f"{group}/"))
        return {name.removeprefix(f"{group}/"): self._columns[name].read(start, stop) for name in own}

    @functools.cached_property
    def games(self) -> Arrays:
        """The columns that have an entry for each game."""
        games = self._read("games")
        if games["rows"].min() < 1 or games["rows"].sum() != len(self):
            raise damaged(self.path / DATA / "games/rows", "does not add up to the corpus's rows")
        return games

    @functools.cached_property
    def _starts(self) -> np.ndarray:
        """Each game's first row. Adding them up for each read would take time in the square of the size."""
        return np.asarray(np.cumsum(self.games["rows"]) - self.games["rows"])

    def read_rows(self, column: str, start: int, stop: int) -> np.ndarray:
        """Return part of one column, such as `rows/action`, as it is stored."""
        return self._columns[column].read(start, stop)

    def read_game(self, game: int, column: str) -> np.ndarray:
        """Return one game's part of a column, as it is stored. `game` is its index in `games`."""
        start = int(self._starts[game])
        return self.read_rows(column, start, start + int(self.games["rows"][game]))

    def read_block(self, block: int, room: np.ndarray | None = None) -> tuple[np.ndarray, Arrays]:
        """Return a block's snapshots and its rows, as `Task.decode` gives them.

        `rows["game"]` is each row's index in `games`. With `room`, the snapshots are the start of that array.
        """
        start, stop = block * BLOCK_ROWS, min(len(self), (block + 1) * BLOCK_ROWS)
        rows = self._read("rows", start, stop)
        rows["game"] = game = np.searchsorted(self._starts, np.arange(start, stop), side="right") - 1
        earlier = self._columns["rows/action"].read(int(self._starts[game[0]]), start)
        snapshots = np.zeros(len(game), self.task.snapshot_dtype) if room is None else room[: len(game)]
        try:
            stored = Block(self._read("state", start, stop), rows, self.games, earlier)
            return snapshots, self.task.decode(stored, snapshots)
        except BadColumn as error:
            raise damaged(self.path / DATA / error.args[0], error.args[1]) from None

    def verify(self) -> None:
        """Decode every array and check that together they give the id."""
        content = ContentHash()
        for name, column in self._columns.items():
            for start in range(0, column.length, BLOCK_ROWS):
                content.update(name, column.read(start, start + BLOCK_ROWS))
        if content.corpus_id(self.manifest.rules, self.manifest.settings) != self.id:
            raise damaged(self.path / DATA, "does not hash to the corpus's id")

    def info(self) -> dict[str, Any]:
        """Return what `headway corpus info` shows."""
        return {
            "id": self.id,
            "path": self.path,
            **self.manifest.details,
            "teacher": self.config.teacher,
            **self.config.game.headline(),
            "seed": self.config.seed,
            "bytes": sum((self.path / name).stat().st_size for name in self.manifest.files),
        }
