"""Reading and verifying a corpus."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from ..sim.metro.actions.space import ACTIONS, factors
from ..sim.metro.bounds import out_of_bounds
from ..sim.metro.engine.names import NONE
from ..sim.metro.snapshots import blank_states, from_visible, visible_columns
from ..store.errors import HeadwayError
from ..store.manifest import MANIFEST, damaged, read_manifest, verify_files
from .columns import Column, column_names
from .config import CollectConfig
from .layout import BLOCK_ROWS, DATA, FORMAT, KIND, ContentHash

_WHOLE_NUMBERS = "rows/action rows/label rows/return games/seed games/rows games/score games/end_ms"
_OWN_COLUMNS = dict.fromkeys(_WHOLE_NUMBERS.split(), ("i", ())) | {"games/truncated": ("b", ())}
_LOWEST_ACTIONS = {"action": 0, "label": 0, "alternatives": NONE}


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
        verify_files(self.path, self.manifest)
        self.config = CollectConfig.parse(self.manifest.settings, str(self.path), stored=True)
        counts = (self.manifest.details.get(key) for key in ("games", "rows"))
        if not all(type(count) is int and 0 < count < 1 << 40 for count in counts):
            raise damaged(self.path / MANIFEST, "does not count its games and rows")
        self.id = self.manifest.id
        self.blocks = -(-len(self) // BLOCK_ROWS)

    def __len__(self) -> int:
        return int(self.manifest.details["rows"])

    @functools.cached_property
    def _columns(self) -> dict[str, Column]:
        """By `group/name`, each with the type and the shape that its readers take for granted."""
        visible = visible_columns(blank_states(self.config.game))
        wanted: dict[str, tuple[str, tuple[int, ...]]] = {
            f"state/{name}": (view.dtype.kind, view.shape[1:]) for name, view in visible.items()
        }
        wanted |= _OWN_COLUMNS
        if self.config.pixels:
            wanted = _OWN_COLUMNS | dict.fromkeys(("rows/action", "rows/label"), ("i", (3,)))
        present = column_names(self.manifest)
        if "rows/determined" in present:
            wanted["rows/determined"] = ("b", factors().shape[1:])
        if "rows/alternatives" in present:
            places = Column(self.path, self.manifest, "rows/alternatives").row_shape[:1] or (1,)
            wanted |= {"rows/alternatives": ("i", places), "rows/alternative_scores": ("f", places)}
        columns = {name: Column(self.path, self.manifest, name) for name in sorted({*wanted, *present})}
        for name, column in columns.items():
            length = self.manifest.details["games"] if name.startswith("games/") else len(self)
            kind, row_shape = wanted.get(name, (column.dtype.kind, column.row_shape))
            if (column.dtype.kind, column.length, column.row_shape) != (kind, length, row_shape):
                raise damaged(
                    column.path, f"has the wrong type, or another shape than {(length, *row_shape)}"
                )
        return columns

    def _read(self, group: str, start: int = 0, stop: int | None = None) -> dict[str, np.ndarray]:
        own = (name for name in self._columns if name.startswith(f"{group}/"))
        return {name.removeprefix(f"{group}/"): self._columns[name].read(start, stop) for name in own}

    @functools.cached_property
    def games(self) -> dict[str, np.ndarray]:
        games = self._read("games")
        if games["rows"].min() < 1 or games["rows"].sum() != len(self):
            raise damaged(self.path / DATA / "games/rows", "does not add up to the corpus's rows")
        return games

    def read_block(
        self, block: int, room: np.ndarray | None = None
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """States and their rows. `rows["game"]` is each row's index in `games`. `room` takes the states."""
        if self.config.pixels:
            raise HeadwayError(f"{self.path} holds gestures, not states; collect one without --observation")
        start, stop = block * BLOCK_ROWS, min(len(self), (block + 1) * BLOCK_ROWS)
        visible, rows = self._read("state", start, stop), self._read("rows", start, stop)
        if name := out_of_bounds(visible, classic=self.config.game.rules == "classic"):
            raise damaged(self.path / DATA / "state" / name, "holds a value that no game can have")
        for name, lowest in _LOWEST_ACTIONS.items():
            if name in rows and not lowest <= rows[name].min() <= rows[name].max() < ACTIONS:
                raise damaged(self.path / DATA / "rows" / name, "holds an action that does not exist")
        rows["game"] = np.searchsorted(np.cumsum(self.games["rows"]), np.arange(start, stop), side="right")
        return from_visible(self.config.game, visible, room), rows

    def read_gestures(self, game: int) -> dict[str, np.ndarray]:
        """The rows of one game of a corpus of pixels."""
        from ..sim.metro.pixels.hand import PROFILES, ActionKind  # it loads the drawing code

        if not self.config.pixels:
            raise HeadwayError(f"{self.path} holds states; collect one with --observation pixels")
        start = int(self.games["rows"][:game].sum())
        rows = self._read("rows", start, start + int(self.games["rows"][game]))
        ends = (len(ActionKind), *PROFILES[self.config.pixels.render_profile])
        for name in ("action", "label"):
            if not ((rows[name] >= 0) & (rows[name] < ends)).all():
                raise damaged(self.path / DATA / "rows" / name, "holds a gesture that does not exist")
        return rows

    def verify(self) -> None:
        """Decode every array and check that together they give the id."""
        content = ContentHash()
        for name, column in self._columns.items():
            for start in range(0, column.length, BLOCK_ROWS):
                content.update(name, column.read(start, start + BLOCK_ROWS))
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
