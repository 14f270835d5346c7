import itertools

import numpy as np
import pytest
from colony_games import Scene

from headway.sim.colony.actions.space import Verb
from headway.sim.colony.draw import palette
from headway.sim.colony.draw.exposure import Exposure
from headway.sim.colony.draw.hud import room_status
from headway.sim.colony.draw.layout import layout_of
from headway.sim.colony.draw.scene import draw_game, draw_sight
from headway.sim.colony.engine import world
from headway.sim.colony.engine.names import SIDE, Kind
from headway.sim.colony.envs import ColonyEnvs
from headway.sim.colony.settings import ColonySettings
from headway.sim.metro.draw.camera import Box, Camera
from headway.sim.metro.draw.canvas import Canvas

STORES = [Kind.SPAWN, Kind.EXTENSION, Kind.CONTAINER, Kind.TOWER, Kind.STORAGE]


def close_up(scene, x=20, y=20, room=0):
    """Four tiles square around one, at 30 pixels each."""
    canvas = Canvas((640, 360))
    layout = layout_of(scene.w, canvas.size)
    middle = layout.controls.to_screen(layout.area.centre)
    camera = Camera(30, middle - 30 * layout.atlas.points[world.tile_at(scene.w, room, x, y)])
    draw_sight(canvas, Exposure(scene.game).sight(), layout._replace(map=camera))
    left, top = int(middle.real) - 60, int(middle.imag) - 60
    return canvas.rgb()[top : top + 120, left : left + 120]


def area(picture, colour):
    return int((picture == colour).all(axis=2).sum())


def with_thing(kind, energy=0):
    scene = Scene(level=4)
    if kind <= Kind.RAMPART:
        return scene, scene.structure(kind, 20, 20, energy)
    slot = world.add_blank(scene.w, kind, world.tile_at(scene.w, 0, 20, 20))
    scene.things["energy"][slot] = energy
    return scene, slot


def test_every_kind_and_every_kind_of_site_has_a_picture_of_its_own():
    kinds = [kind for kind in Kind if Kind.SPAWN <= kind <= Kind.PILE]
    pictures = [close_up(Scene()), *(close_up(with_thing(kind, 30)[0]) for kind in kinds)]
    for kind in kinds[: Kind.RAMPART]:
        scene = Scene()
        scene.site(kind, 20, 20)
        pictures.append(close_up(scene))
    assert len({picture.tobytes() for picture in pictures}) == 1 + 10 + 7


@pytest.mark.parametrize("kind", [*STORES, Kind.PILE, Kind.TOMBSTONE, Kind.RUIN])
def test_more_energy_is_more_gold(kind):
    scene, slot = with_thing(kind)
    full, golds = min(int(scene.things["capacity"][slot]) or 200, 100_000), []
    for energy in (0, full // 2, full):
        scene.things["energy"][slot] = energy
        golds.append(area(close_up(scene), palette.ENERGY))
    assert 0 == golds[0] < golds[1] < golds[2]


def test_a_creep_shows_its_parts_and_its_load():
    def areas(body, energy=0):
        scene = Scene()
        scene.creep(body, 20, 20, energy)
        colours = palette.WORK, palette.MOVE, palette.CLAIM, palette.ENERGY
        return np.array([area(close_up(scene), colour) for colour in colours])

    assert areas("WWWWWM")[0] > areas("WWWMMM")[0] > areas("CCCMMM")[0] == 0
    assert areas("WWWMMM")[1] > areas("WWWWWM")[1]
    assert areas("KM")[2] > areas("WM")[2] == 0
    assert areas("CCMM", 100)[3] > areas("CCMM", 50)[3] > areas("CCMM")[3] == 0
    assert areas("W" * 25 + "M" * 25).sum() > 2 * areas("WM").sum()


def test_a_site_and_a_controller_fill_with_their_progress():
    scene, blues = Scene(level=2), []
    site = scene.site(Kind.TOWER, 20, 20)
    for share in (0, 0.4, 0.9):
        scene.things["progress"][site], scene.w["rooms"]["progress"][0] = 5000 * share, 45_000 * share
        blues.append([area(close_up(scene), palette.SITE), area(close_up(scene, 40, 10), palette.PROGRESS)])
    assert (np.diff(blues, axis=0) > 0).all()
    assert room_status(scene.w, 0) == "level 2 · 90%"


def test_a_reservation_shows_on_the_controller_and_in_words():
    scene = Scene()
    assert (area(close_up(scene, 30, 30, 1), palette.CLAIM), room_status(scene.w, 1)) == (0, "neutral")
    scene.w["rooms"]["reserved_until"][1] = scene.w["time"] + 1200
    assert area(close_up(scene, 30, 30, 1), palette.CLAIM) > 0
    assert room_status(scene.w, 1) == "reserved · 1,200"


def test_a_creep_at_work_has_a_beam_to_its_target():
    scene = Scene()
    creep = scene.creep("WCM", 37, 10, 50)
    before = close_up(scene, 38, 10)
    scene.tell(creep, Verb.UPGRADE, scene.controller)
    red, _, blue = close_up(scene, 38, 10)[60, 60].astype(int)
    assert (tuple(before[60, 60]), blue - red > 80) == (palette.PLAIN, True)


def test_drawing_changes_nothing_and_needs_no_history():
    scene, canvas = Scene(), Canvas((321, 181))
    before = scene.envs.states.tobytes()
    draw_game(canvas, scene.game, "title")
    first = canvas.rgb()
    draw_game(canvas, ColonyEnvs(ColonySettings(), [0]).states[0])
    draw_game(canvas, scene.game, "title")
    assert np.array_equal(canvas.rgb(), first)
    assert scene.envs.states.tobytes() == before


def apart(a, b):
    gap = abs((a.centre - b.centre).real), abs((a.centre - b.centre).imag)
    return gap[0] >= (a.size + b.size).real / 2 or gap[1] >= (a.size + b.size).imag / 2


@pytest.mark.parametrize("rooms", [1, 2, 3, 4])
def test_the_map_and_the_figures_fit_any_picture_without_overlapping(rooms):
    w = ColonyEnvs(ColonySettings(rooms=rooms), [rooms]).states[0]["world"]
    for size in [(160, 90), (1920, 1080), (1080, 1920), (960, 1080), (1400, 900), (2560, 200), (500, 500)]:
        layout = layout_of(w, size)
        start, end = (layout.controls.to_map(layout.map.to_screen(each)) for each in (0, layout.atlas.size))
        boxes = [Box(start, end - start), layout.title, layout.score, layout.chart]
        boxes += [
            Box(layout.key_scale * (cell - 12j), layout.key_scale * (90 + 24j)) for cell in layout.cells
        ]
        page = Box(0, layout.size)
        assert all(page.holds(box.corner) and page.holds(box.corner + box.size) for box in boxes), size
        assert all(apart(*pair) for pair in itertools.combinations(boxes, 2)), size
        assert len(layout.atlas.points) == rooms * SIDE**2


def test_a_tall_map_is_turned_only_in_a_wide_picture():
    assert [layout_of(Scene().w, size).atlas.turned for size in [(1920, 1080), (960, 1080)]] == [True, False]
