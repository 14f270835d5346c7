"""Where each tile lies on the map, and the outlines of the terrain."""

import functools

import numpy as np

from ...metro.draw.camera import Box
from ...metro.draw.shapes import rounded
from ..engine.names import ROOM_TILES, SIDE, SWAMP, TERRAIN, WALL
from ..engine.world import Record, room_name

_CORNER_RADIUS = 1.6
_TILE_POINTS = (np.arange(SIDE) + 1j * np.arange(SIDE)[:, None]).ravel() + 0.5 + 0.5j
_NAME_TILES = 9, 3
"""The patch of a room's corner that its name needs, across and down."""


def outlines(cells: set[complex]) -> list[np.ndarray]:
    """Return smooth outlines around the unit squares that have these centres. Holes wind the other way.

    An outline joins the middles of the squares' open sides, so stairs become slopes. Squares that touch only
    at a corner stay apart, since a creep can pass between two such walls.
    """
    following = {}
    for cell in cells:
        for out in (1, 1j, -1, -1j):
            if cell + out not in cells:
                along = out * 1j
                turn = along / 2 if cell + along not in cells else along + out / 2
                if cell + along in cells and cell + along + out in cells:
                    turn = out + along / 2
                following[cell + out / 2] = cell + turn
    found = []
    while following:
        loop = [next(iter(following))]
        while (point := following.pop(loop[-1])) != loop[0]:
            loop.append(point)
        points = np.array(loop)
        corners = points[np.roll(points, -1) - points != points - np.roll(points, 1)]
        found.append(rounded(corners.tolist(), _CORNER_RADIUS))
    return found


def _closed_up(places: list[int]) -> list[int]:
    """Count places from 0. Rooms that lie far apart in the world are drawn one room apart."""
    order = np.unique(places)
    closed = np.concatenate([[0], np.minimum(np.diff(order), 2).cumsum()])
    return [int(closed[np.searchsorted(order, place)]) for place in places]


def room_places(w: Record) -> tuple[complex, ...]:
    """Return each room's top left corner, in rooms from the map's own, with north at the top."""
    rooms = w["rooms"][: w["room_count"]]
    columns, rows = (_closed_up(rooms[name].tolist()) for name in ("world_x", "world_y"))
    return tuple(map(complex, columns, rows))


def extent(places: tuple[complex, ...]) -> complex:
    """Return the width and height, in tiles, of the map of the rooms at `places`."""
    return SIDE * complex(max(each.real for each in places) + 1, max(each.imag for each in places) + 1)


class Atlas:
    """One map. If it is `turned`, north is to the right."""

    def __init__(
        self, terrain: bytes, names: tuple[str, ...], places: tuple[complex, ...], turned: bool
    ) -> None:
        span, self.names, self.turned = extent(places), names, turned
        points = (SIDE * np.array(places)[:, None] + _TILE_POINTS).ravel()
        self.points: np.ndarray = points * 1j + span.imag if turned else points
        """The middle of each tile, by its number."""
        self.size = complex(span.imag, span.real) if turned else span
        middles = self.points.reshape(-1, ROOM_TILES).mean(axis=1)
        self.rooms = [Box.around(middle, complex(SIDE, SIDE)) for middle in middles]

        ground = np.frombuffer(terrain, np.int8)
        self._walls = set(self.points[ground & WALL != 0].tolist())
        self.floor = outlines(set(self.points.tolist()))
        self.walls = outlines(self._walls)
        self.swamps = outlines(set(self.points[ground == SWAMP].tolist()))

    def name_place(self, room: int) -> complex:
        """Return the middle of the corner of a room that has most wall, where its name hides least."""
        width, height = _NAME_TILES
        patch = (np.arange(width) + 1j * np.arange(height)[:, None]).ravel() + 0.5 + 0.5j
        corners = [complex(x, y) for y in (0, SIDE - height) for x in (0, SIDE - width)]
        if self.turned:
            del corners[1]  # the compass is there
        patches = [self.rooms[room].corner + corner + patch for corner in corners]
        return complex(max(patches, key=lambda tiles: len(self._walls & {*tiles.tolist()})).mean())


_atlas = functools.lru_cache(maxsize=8)(Atlas)


def atlas_of(w: Record, turned: bool = False) -> Atlas:
    """Return the map of a world, from a cache."""
    rooms = int(w["room_count"])
    terrain = (w["ground"][: rooms * ROOM_TILES] & TERRAIN).tobytes()
    return _atlas(terrain, tuple(room_name(w, room) for room in range(rooms)), room_places(w), turned)
