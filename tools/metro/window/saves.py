"""Which file each of the window's games is saved to."""

import itertools
from pathlib import Path

from ....sim.metro.scenario.format import write_scenario
from .session import Session


def _unused(path: Path) -> Path:
    """Give `path`, or else the first of `name-2.json`, `name-3.json` and so on that does not exist."""
    numbered = (path.with_stem(f"{path.stem}-{n}") for n in itertools.count(2))
    return next(each for each in itertools.chain([path], numbered) if not each.exists())


class Saves:
    """Keeps the latest game in the `--save` file, and never replaces a game that was saved with S.

    Such a game keeps its file, and later games go on in a numbered file beside it.
    """

    def __init__(self, path: Path | None) -> None:
        self.path = path
        """Where the latest game goes."""
        self._first = path
        self._owner: Session | None = None
        self._progress = (0, False)

    def keep(self, session: Session) -> Path:
        """Save a game on S. Without `--save`, it goes to a new file in the working folder."""
        match = session.match
        city = "".join(filter(str.isalnum, match.start.city.name)).lower()
        path = self._path_for(session) or _unused(Path(f"headway-{city}-{match.score}.json"))
        write_scenario(match.scenario(session.credit), path)
        self._owner, self._progress = session, (match.moves, session.over)
        return path

    def keep_latest(self, session: Session) -> None:
        """Save a game that ends or is left, unless nothing has happened since its start or since S."""
        before = self._progress if session is self._owner else (0, False)
        if (session.match.moves, session.over) != before and (path := self._path_for(session)):
            write_scenario(session.match.scenario(session.credit), path)

    def _path_for(self, session: Session) -> Path | None:
        if self._first and self._owner not in (None, session):
            self.path, self._owner = _unused(self._first), None
        return self.path
