import itertools

import numpy as np
import pytest
from show_scenes import town_with, whole_game

from headway.sim.metro.city import city_names
from headway.sim.metro.draw import theme
from headway.sim.metro.draw.camera import Box, station_points
from headway.sim.metro.draw.canvas import Canvas
from headway.sim.metro.draw.layout import layout_of
from headway.sim.metro.draw.painter import station_timers
from headway.sim.metro.draw.scene import draw_game
from headway.sim.metro.scenario.drivers import Playback
from headway.sim.metro.snapshots import raw

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
EYES = {
    "typical": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def picture(state, size=(900, 600), title="title"):
    canvas = Canvas(size)
    draw_game(canvas, state, title, "subtitle")
    return canvas.rgb()


def colour_at(state, point, size=(900, 600)):
    pixel = layout_of(state, size).map.to_screen(point)
    return tuple(picture(state, size)[int(pixel.imag), int(pixel.real)])


@pytest.mark.parametrize("eye", EYES)
def test_line_colours_differ_for_colour_blind_people(eye):
    linear = (np.array([*theme.LINES, theme.GROUND, theme.WATER]) / 255) ** 2.2
    to_xyz = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])
    x, y, z = np.cbrt(to_xyz @ (EYES[eye] @ linear.T).clip(0, 1))
    lab = np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])
    pairs = itertools.combinations(range(len(lab)), 2)
    assert min(np.linalg.norm(lab[a] - lab[b]) for a, b in pairs if a < len(theme.LINES)) > 14


def test_things_are_drawn_where_they_are():
    state = town_with((0, 1), (3, 4)).state
    assert colour_at(state, 480 + 250j) == theme.LINES[0]
    assert colour_at(state, 560 + 380j) == theme.LINES[1]
    assert colour_at(state, 700 + 250j) == theme.PAPER
    assert colour_at(state, 800 + 470j) == theme.WATER
    assert colour_at(state, 800 + 380j) == theme.GROUND


def test_the_ring_of_the_station_that_ends_the_game_is_full():
    match = town_with()
    match.advance(10**6)
    timers = station_timers(match.state)
    assert timers.max() == 1
    ring = station_points(match.state)[timers.argmax()] + (theme.RING_RADIUS - 1) * np.exp(-1.7j)
    assert colour_at(match.state, ring) == theme.ALARM


@pytest.mark.parametrize("city", city_names())
def test_drawing_changes_nothing_and_keeps_every_station_in_view(city):
    game = whole_game(city=city)
    playback, zooms = Playback(game.scenario()), []
    for share, size in [(0, (640, 360)), (0.5, (360, 640)), (1, (640, 360))]:
        playback.advance(int(share * game.time_ms))
        state, before = playback.match.state, raw(playback.match.games.states).tobytes()
        picture(state, size)
        assert raw(playback.match.games.states).tobytes() == before
        layout = layout_of(state, size)
        clear = Box(30 + 70j, complex(layout.size.real - 60, layout.tray.corner.imag - 85))
        assert all(
            clear.holds(layout.controls.to_map(layout.map.to_screen(p))) for p in station_points(state)
        )
        zooms.append(layout.map.zoom)
    assert zooms[-1] < zooms[0]


def test_a_used_canvas_gives_the_same_picture_as_a_new_one():
    canvas, late = Canvas((900, 600)), whole_game().state
    for state in (town_with().state, late, late):
        draw_game(canvas, state, "title", "subtitle")
    assert np.array_equal(canvas.rgb(), picture(late))


def test_the_picture_stays_opaque_or_later_edges_would_be_jagged():
    canvas = Canvas((300, 200))
    draw_game(canvas, whole_game().state, "title")
    canvas.veil(0.5)
    assert canvas.pixels[..., 3].min() == 255


@pytest.mark.parametrize("title", ["", " ", "a/long/path" * 40, "new\nline\0", "東京 🚇", "\udcff"])
def test_any_title_leaves_the_score_and_the_map_alone(title):
    state = whole_game().state
    changed = np.argwhere(picture(state, title=title) != picture(state, title=""))
    assert all(y < 50 and x < 660 for y, x, _ in changed)
