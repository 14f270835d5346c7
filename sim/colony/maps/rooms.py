"""A map as a setting. It holds its own tiles, so a corpus or a checkpoint depends on no file."""

import functools
import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from ....store.errors import HeadwayError
from ....store.settings import Settings, read_toml
from .layout import Grids, first_fault, place_outpost, place_spawn
from .tiles import (
    CONTROLLER,
    HEADINGS,
    LEGEND,
    OUTPOST,
    PLAIN,
    ROOM_NAME,
    SIDE,
    SIGNS,
    SOURCE,
    SPAWN,
    SWAMP,
    WALL,
    as_grid,
    as_text,
    inside,
    line,
    marked,
    name_at,
    name_beside,
    place_of,
    walkable,
)

GENERATED = "generated"
MOST_ROOMS, MOST_SOURCES = 4, 4

_PUBLISHED = {"W7N3": {SPAWN: (41, 4), OUTPOST: (25, 2)}}
"""Where CarsonBurke/xxscreeps puts the spawn and the outpost in its home room."""


class Room(Settings):
    """One room. Its name, such as W7N3, says which rooms it borders on."""

    name: str
    tiles: str
    """50 lines of 50 signs. Sources and controllers stand in walls, and the other marks on plain ground."""

    @field_validator("name")
    @classmethod
    def _named_as_in_screeps(cls, name: str) -> str:
        if not ROOM_NAME.fullmatch(name):
            raise ValueError(f"{name!r:.40} is not a room's name; write one such as W7N3")
        return name_at(*place_of(name))

    @field_validator("tiles", mode="before")
    @classmethod
    def _one_text(cls, tiles: Any) -> Any:
        lines = isinstance(tiles, list | tuple) and all(isinstance(each, str) for each in tiles)
        return "\n".join(tiles) if lines else tiles

    @field_validator("tiles")
    @classmethod
    def _square(cls, tiles: str) -> str:
        rows = [row.strip() for row in tiles.splitlines() if row.strip()]
        if len(rows) != SIDE:
            raise ValueError(f"there are {len(rows)} lines; write {SIDE} lines of {SIDE} signs")
        for y, row in enumerate(rows):
            if strange := [x for x, sign in enumerate(row) if sign not in SIGNS + SIGNS.lower()]:
                raise ValueError(f"{row[strange[0]]!r} at ({strange[0]}, {y}) is no sign; use {LEGEND}")
            if len(row) != SIDE:
                raise ValueError(f"the line for y = {y} has {len(row)} signs; give it {SIDE}")
        return "\n".join(rows).upper()

    @model_validator(mode="after")
    def _furnished(self) -> Self:
        grid = as_grid(self.tiles)
        if (controllers := len(marked(grid, CONTROLLER))) != 1:
            raise ValueError(f"{self.name} has {controllers} controllers; give it one C")
        if (sources := len(marked(grid, SOURCE))) > MOST_SOURCES:
            raise ValueError(f"{self.name} has {sources} sources; keep to {MOST_SOURCES}")
        for y, x in np.argwhere(~inside(1) & ~np.isin(grid, (PLAIN, SWAMP, WALL)))[:1]:
            raise ValueError(f"{self.name} has {chr(grid[y, x])} on its edge, at ({x}, {y}); move it inwards")
        if (grid[:: SIDE - 1, :: SIDE - 1] != WALL).any():
            raise ValueError(f"{self.name} has an open corner; make all four corners walls")
        return self


class ColonyMap(Settings):
    """From one to four rooms that join, with the home room first."""

    format: Literal[1] = 1
    name: str = Field("", max_length=60)
    rooms: Annotated[tuple[Room, ...], Field(min_length=1, max_length=MOST_ROOMS)]

    @model_validator(mode="after")
    def _playable(self) -> Self:
        _completed(self.rooms)
        return self

    @property
    def title(self) -> str:
        """Its name, or with none the names of its rooms."""
        return self.name or "+".join(room.name for room in self.rooms)

    def grids(self) -> Grids:
        """Return the rooms' tiles, with a spawn and an outpost even if the map marks none."""
        return _completed(self.rooms)


@functools.lru_cache(maxsize=16)
def _completed(rooms: tuple[Room, ...]) -> Grids:
    grids = {room.name: as_grid(room.tiles) for room in rooms}
    if len(grids) < len(rooms):
        raise ValueError("two rooms have the same name; give each its own")
    name, home = next(iter(grids.items()))
    if not marked(home, SOURCE):
        raise ValueError(f"the home room, {name}, has no source; give it an S")
    for sign, word in ((SPAWN, "spawn"), (OUTPOST, "outpost")):
        if sum(len(marked(grid, sign)) for grid in grids.values()) > min(1, len(marked(home, sign))):
            raise ValueError(f"a map has one {word}, in its first room; remove the other {chr(sign)}")
    if not marked(home, SPAWN) and not place_spawn(home):
        raise ValueError(f"{name} has no open ground for a spawn; mark its tile with P")
    if fault := first_fault(grids):
        raise ValueError(fault)
    if not marked(home, OUTPOST) and not place_outpost(grids):
        raise ValueError(f"{name} has no plain tile for the outpost; mark its tile with O")
    return grids


def _official_grid(name: str) -> np.ndarray:
    from ..official_rooms import read_room  # it may install a package, so only a room's name leads here

    room = read_room(name)
    grid = np.select([room.terrain & 1 != 0, room.terrain != 0], [WALL, SWAMP], PLAIN).astype(np.uint8)
    for sign, places in ((SOURCE, room.sources), (CONTROLLER, [room.controller] if room.controller else [])):
        for x, y in places:
            grid[y, x] = sign
    return grid


def _with_a_neighbour(home: str) -> dict[str, np.ndarray]:
    """Add the first room, clockwise from the north, that an exit leads to and that could be reserved."""
    grids = {home: _official_grid(home)}
    for heading in HEADINGS:
        if walkable(grids[home])[line(heading)].any():
            name = name_beside(home, heading)
            if marked(grid := _official_grid(name), CONTROLLER):
                return grids | {name: grid}
    return grids


def official_map(names: list[str]) -> ColonyMap:
    """Make a map of official rooms. One name brings a neighbour with it, and a list is taken as it is."""
    if len(names) > MOST_ROOMS:
        raise HeadwayError(f"{len(names)} rooms are too many for a map; keep to {MOST_ROOMS}")
    grids = _with_a_neighbour(names[0]) if len(names) == 1 else {name: _official_grid(name) for name in names}
    for name, grid in grids.items():
        if not marked(grid, CONTROLLER):
            raise HeadwayError(f"the official room {name} has no controller; choose another, such as W7N3")
    for sign, (x, y) in _PUBLISHED.get(names[0], {}).items():
        grids[names[0]][y, x] = sign
    rooms = [{"name": name, "tiles": as_text(grid)} for name, grid in grids.items()]
    return ColonyMap.parse({"rooms": rooms}, "+".join(names))


def load_map(name: str) -> ColonyMap | None:
    """Load a room file, or official rooms as in `W7N3` or `W7N3+W8N3`. `generated` gives None."""
    names = [each.strip() for each in name.replace(",", "+").split("+")]
    if all(ROOM_NAME.fullmatch(each) for each in names):
        return official_map([name_at(*place_of(each)) for each in names])
    if name.lower() == GENERATED:
        return None
    if not name.lower().endswith(".toml"):
        raise HeadwayError(
            f"unknown map {name[:80]!r}; give a room such as W7N3, a path to a .toml file, or {GENERATED}"
        )
    return ColonyMap.parse(read_toml(Path(name)), name)


def as_map(value: Any) -> Any:
    """Turn a setting's value into a map, if it is a name or a path. A table is left to be validated."""
    if isinstance(value, str | os.PathLike):
        return load_map(os.fspath(value).strip())
    return value
