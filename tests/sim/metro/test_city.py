"""The built-in cities, and users' own files."""

import inspect
import json
from collections import Counter
from pathlib import Path

import pytest
from sim_scenes import play

from headway.sim import Games, GameSettings
from headway.sim.metro.city import City, River, city_names, load_city
from headway.sim.metro.scenario.drivers import replay
from headway.sim.metro.scenario.format import read_scenario
from headway.store import HeadwayError

TABLE = {  # tunnels, most lines, station holds, seats a car; then rivers and seas
    "london": (3, 7, 6, 6, 1, 0),
    "paris": (3, 6, 4, 6, 1, 0),
    "newyork": (2, 7, 6, 6, 2, 0),
    "tokyo": (4, 6, 6, 6, 0, 1),
    "cairo": (2, 5, 6, 4, 1, 0),
    "mumbai": (2, 5, 6, 4, 0, 1),
    "hongkong": (3, 6, 6, 6, 0, 1),
    "osaka": (2, 6, 6, 6, 1, 1),
    "melbourne": (2, 5, 6, 6, 1, 1),
    "saopaulo": (1, 5, 6, 6, 2, 0),
}
MINE = 'name = "Łódź"\ntunnels = 1\n\n[[rivers]]\nwidth = 20\ncourse = [[0, 600], [1200, 600]]\n'
NAMED = 'name = "Mine"\n'
MOAT = {"width": 120, "course": [[-100, 400], [900, 400], [900, 100], [600, 100], [600, 900]]}
POND = "[[seas]]\noutline = [[0, 0], [9, 0], [0, 9]]\n"


def city_file(tmp_path, content):
    path = tmp_path / "mine.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(path)


def test_there_are_ten_cities():
    assert city_names() == sorted(TABLE)


@pytest.mark.parametrize("name", TABLE)
def test_a_game_gets_its_citys_values(name):
    city, state = load_city(name), Games(GameSettings(city=name), [0]).states[0]["city"]
    values = state[["tunnels", "max_lines", "station_capacity", "seats"]].tolist()
    assert (*values, len(city.rivers), len(city.seas)) == TABLE[name]


@pytest.mark.parametrize("name", TABLE)
def test_a_city_also_loads_by_the_name_that_it_shows(name):
    assert load_city(load_city(name).name) == load_city(name)


def test_paris_is_the_densest_and_sao_paulo_sprawls_most():
    names = sorted(TABLE, key=lambda name: load_city(name).spread)
    assert (names[0], names[-1]) == ("paris", "saopaulo")


def test_a_rivers_banks_keep_its_width_round_a_bend():
    river = River(course=[(0, 0), (100, 0), (100, 100)], width=20)
    assert river.polygon() == [(0, 10), (90, 10), (90, 100), (110, 100), (110, -10), (0, -10)]


@pytest.mark.parametrize(
    "text", [MINE, "\ufeff" + MINE, MINE.replace("\n", "\r\n")], ids=["plain", "BOM", "CRLF"]
)
def test_a_users_file_loads(tmp_path, text):
    city = GameSettings(city=city_file(tmp_path, text)).city
    assert (city.name, city.tunnels) == ("Łódź", 1)
    assert city.water() == [[(0, 610), (1200, 610), (1200, 590), (0, 590)]]


@pytest.mark.parametrize(
    "values",
    [
        "",
        "seats = 30\nstation_capacity = 19\ntunnels = 100\nspread = 3",
        "seats = 1\nstation_capacity = 1\nspread = 0.5",
    ],
    ids=["a name alone", "the most", "the least"],
)
def test_a_city_at_the_limits_plays_to_its_end(tmp_path, values):
    games = Games(GameSettings(city=city_file(tmp_path, NAMED + values)), range(4))
    for _ in play(games, "greedy", 0):
        assert games.states["trains"]["load"].min() >= 0
    assert games.lost.all()
    assert games.scores.all()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "name: Field required"),
        ("name = ", "not valid TOML"),
        (NAMED.encode("utf-16"), "not UTF-8"),
        ("#" * 2**21, "over the limit"),
        (NAMED + "tunels = 2", "did you mean 'tunnels'"),
        (NAMED + "tunnels = -1", "tunnels: .* not -1"),
        (NAMED + 'seats = "many"', "seats: .* not 'many'"),
        (NAMED + "seats = 31", "seats"),
        (NAMED + "max_lines = 8", "max_lines"),
        (NAMED + "station_capacity = 20", "station_capacity"),
        (NAMED + "spread = nan", "spread"),
        (NAMED + "centre = [1300, 0]", "centre"),
        (NAMED + "[[seas]]\noutline = [[0, 0], [1, 1]]", "seas.0.outline"),
        (NAMED + "[[seas]]\noutline = [[0, 0], [1, 1], [99999, 0]]", "seas.0.outline.2"),
        (NAMED + "[[rivers]]\ncourse = [[0, 0], [9, 9]]", "rivers.0.width"),
        (NAMED + "[[rivers]]\nwidth = 9\ncourse = [[0, 0], [0, 0]]", "same point twice"),
        (NAMED + POND * 17, "17 rivers and seas"),
        (NAMED + POND + f"[[rivers]]\nwidth = 9\ncourse = {[[x, 0] for x in range(127)]}", "257 points"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_a_bad_file_gives_one_line_that_names_it_and_the_fault(tmp_path, content, message):
    path = city_file(tmp_path, content)
    with pytest.raises(HeadwayError, match=message) as error:
        load_city(path)
    assert path in str(error.value)
    assert "\n" not in str(error.value)


def test_a_missing_file_or_an_unknown_name_says_what_to_do(tmp_path):
    with pytest.raises(HeadwayError, match="check the path"):
        load_city(str(tmp_path / "nowhere.toml"))
    with pytest.raises(HeadwayError, match="choose from cairo, hongkong"):
        load_city("zzz")


def test_a_city_with_no_land_is_refused(tmp_path):
    flood = NAMED + "[[seas]]\noutline = [[-9, -9], [1209, -9], [1209, 809], [-9, 809]]"
    with pytest.raises(HeadwayError, match="Mine has no room for three stations"):
        Games(GameSettings(city=city_file(tmp_path, flood)), [0])


def river(width, course):
    return f"[[rivers]]\nwidth = {width}\ncourse = {course}\n"


@pytest.mark.parametrize(("width", "seeds"), [(160, [359, 488, 579]), (190, range(12))])
def test_every_seed_starts_in_a_city_with_little_room(tmp_path, width, seeds):
    path = city_file(tmp_path, NAMED + river(width, [[-100, 400], [1300, 400]]))
    games = Games(GameSettings(city=path), seeds)
    stations = games.states["stations"][:, :3]
    assert (games.states["station_count"] == 3).all()
    assert (abs(stations["y"] - 400) >= width / 2 + 18).all()
    assert not stations["crossings"].any()


def test_a_seed_that_finds_no_room_takes_the_citys_spare_start(tmp_path):
    path = city_file(tmp_path, NAMED + river(194, [[-100, 400], [1300, 400]]))
    states = Games(GameSettings(city=path), range(6)).states
    starts = Counter(str(row) for row in states["stations"][["x", "y"]][:, :3].tolist())
    assert (states["station_count"] == 3).all()
    assert max(starts.values()) > 1
    assert len(set(states["future"]["map_stream"].flat)) == 6


def test_a_city_with_no_room_is_refused_before_any_game_starts(tmp_path):
    path = city_file(tmp_path, NAMED + river(230, [[-100, 400], [1300, 400]]))
    with pytest.raises(HeadwayError, match="no room"):
        Games(GameSettings(city=path), [])


@pytest.mark.parametrize(
    ("water", "message"),
    [
        (river(**MOAT), r"rivers.0 crosses itself near \(600, 400\)"),
        (river(8, MOAT["course"]), "rivers.0 crosses itself"),
        (river(8, [[0, 400], [600, 400], [900, 400], [600, 100], [600, 400], [600, 900]]), "crosses itself"),
        (
            river(200, [[0, 300], [700, 300], [900, 100], [900, 600], [700, 380], [0, 380]]),
            "rivers.0 overlaps",
        ),
        (
            "[[seas]]\noutline = [[600, 50], [800, 700], [280, 300], [920, 300], [400, 700]]",
            "seas.0 overlaps",
        ),
    ],
    ids=["a moat", "a thin one", "at a bend", "banks that overlap", "a star"],
)
def test_water_on_top_of_itself_is_refused(tmp_path, water, message):
    with pytest.raises(HeadwayError, match=f"mine.toml: .*{message}"):
        load_city(city_file(tmp_path, NAMED + water))


def test_a_table_is_held_to_the_same_rule_as_a_file():
    with pytest.raises(ValueError, match="crosses itself"):
        GameSettings(city={"name": "Moat", "rivers": [MOAT]})


@pytest.mark.parametrize(
    "water",
    [
        river(120, MOAT["course"][:3]) + river(120, MOAT["course"][2:]),
        river(20, [[300, 100], [900, 100], [900, 700], [300, 700], [300, 100]]),
        river(30, [[0, 700], [500, 700], [510, 690], [100, 600]]),
    ],
    ids=["two rivers that cross", "a ring", "a sharp bend"],
)
def test_water_that_leaves_no_false_land_is_accepted(tmp_path, water):
    assert load_city(city_file(tmp_path, NAMED + water)).rivers


@pytest.mark.parametrize("name", TABLE)
def test_a_copy_of_a_built_in_city_is_accepted(name):
    assert load_city(str(Path(inspect.getfile(City)).with_name("cities") / f"{name}.toml")) == load_city(name)


def test_games_stored_in_a_city_that_is_now_refused_still_open(tmp_path):
    moat = City(name="Mine", rivers=[MOAT])
    stored = GameSettings(city=moat).model_dump(mode="json")
    assert GameSettings.parse(stored, "a corpus", stored=True).city == moat
    city_file(tmp_path, NAMED + river(**MOAT))
    for city in ("mine.toml", stored["city"], {"name": "Mine", "rivers": [MOAT]}):
        game = {"city": city, "seed": 0, "until_ms": 30_000, "operations": []}
        (tmp_path / "game.json").write_text(json.dumps(game))
        scenario = read_scenario(tmp_path / "game.json")
        assert (scenario.city, replay(scenario).time_ms) == (moat, 30_000)
