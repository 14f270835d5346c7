"""The rooms of the official Screeps server's first world, read from the package `@screeps/launcher`."""

import functools
import hashlib
import json
import tarfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...store.errors import HeadwayError
from .engine.names import SIDE
from .npm import cached, npm

_VERSION = "4.2.0"
_SHA256 = "808b182c73ecb23f089f5f51a8f758eac764fc30cdf968274c5f7e006b36bd97"
_ARCHIVE = f"screeps-launcher-{_VERSION}.tgz"
_DATABASE = "package/init_dist/db.json"


class OfficialRoom(NamedTuple):
    """A room without its mineral, keeper lairs and bots. Places are (x, y)."""

    name: str
    terrain: np.ndarray  # (50, 50) by [y, x]; bit 1 is a wall and bit 2 a swamp
    sources: list[tuple[int, int]]
    controller: tuple[int, int] | None


def _fetch(folder: Path) -> None:
    """Only the package's data is needed, so it stays packed, and what it depends on is left out."""
    npm(folder, "pack", f"@screeps/launcher@{_VERSION}")


@functools.cache
def _rooms() -> dict[str, OfficialRoom]:
    archive = cached(f"screeps-launcher-{_VERSION}", _ARCHIVE, _fetch) / _ARCHIVE
    if hashlib.sha256(archive.read_bytes()).hexdigest() != _SHA256:
        raise HeadwayError(f"{archive} is not the published package; delete it, and it is fetched again")
    with tarfile.open(archive) as package:
        database = package.extractfile(_DATABASE)
        assert database
        tables = {table["name"]: table["data"] for table in json.load(database)["collections"]}
    rooms = {}
    for row in tables["rooms.terrain"]:
        here = [each for each in tables["rooms.objects"] if each["room"] == row["room"]]
        sources = [(each["x"], each["y"]) for each in here if each["type"] == "source"]
        controller = next(((each["x"], each["y"]) for each in here if each["type"] == "controller"), None)
        terrain = np.frombuffer(row["terrain"].encode(), np.uint8).reshape(SIDE, SIDE) - np.uint8(ord("0"))
        terrain.flags.writeable = False
        rooms[row["room"]] = OfficialRoom(row["room"], terrain, sources, controller)
    return rooms


def read_room(name: str) -> OfficialRoom:
    """The official room of a name such as W7N3."""
    room = _rooms().get(name.strip().upper())
    if room is None:
        raise HeadwayError(f"there is no official room {name!r:.40}; they run from W0N0 to W10N10")
    return room
