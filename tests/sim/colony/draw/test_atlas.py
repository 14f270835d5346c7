import numpy as np
import pytest
from colony_games import Scene

from headway.sim.colony.draw.atlas import atlas_of, outlines, room_places
from headway.sim.colony.engine import world
from headway.sim.colony.engine.names import SIDE, WALL
from headway.sim.metro.draw.camera import Camera
from headway.sim.metro.draw.canvas import Canvas


def painted(paths, side, zoom=8):
    """Whether the middle of each tile is inside the outlines."""
    canvas = Canvas((side * zoom, side * zoom))
    canvas.surface.fill((0, 0, 0))
    with canvas.through(Camera(zoom)):
        canvas.fill(paths, (255, 255, 255))
    return canvas.rgb()[zoom // 2 :: zoom, zoom // 2 :: zoom, 0] > 127


@pytest.mark.parametrize("density", [0.1, 0.5, 0.9])
def test_outlines_cover_exactly_their_tiles_holes_included(density):
    mask = np.random.default_rng(0).random((30, 30)) < density
    cells = {complex(x + 0.5, y + 0.5) for y, x in np.argwhere(mask)}
    assert np.array_equal(painted(outlines(cells), 30), mask)


def test_walls_that_touch_at_a_corner_leave_the_way_between_them_open():
    assert len(outlines({0.5 + 0.5j, 1.5 + 1.5j})) == 2


def test_rooms_lie_as_in_the_world_and_a_turned_map_has_north_on_the_right():
    w = Scene().w
    home, north = (world.tile_at(w, room, 10, 20) for room in (0, 1))
    assert atlas_of(w).points[[home, north]].tolist() == [10.5 + 70.5j, 10.5 + 20.5j]
    assert atlas_of(w, turned=True).points[[home, north]].tolist() == [29.5 + 10.5j, 79.5 + 10.5j]


def test_rooms_that_are_far_apart_are_drawn_one_room_apart():
    w = world.new_world()
    for name in ("W900N5", "E900N5"):
        world.add_room(w, name, np.full((SIDE, SIDE), WALL))
    assert room_places(w) == (0, 2)
