import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from colony_games import open_map, tiles

from headway.sim.colony import official_rooms
from headway.sim.colony.maps.generate import generate
from headway.sim.colony.maps.rooms import ColonyMap, load_map
from headway.sim.colony.maps.tiles import OUTPOST, SOURCE, SPAWN, SWAMP, WALL, as_grid, as_text, marked
from headway.sim.colony.settings import ColonySettings
from headway.store import HeadwayError
from headway.store.hashing import hash_arrays

EXAMPLE = Path(__file__).parents[4] / "examples" / "valley.toml"


@pytest.mark.parametrize(("rooms", "sources"), [(2, 2), (1, 1), (4, 4)])
def test_generated_maps_pass_the_checks_on_a_users_map(rooms, sources):
    for seed in range(25):
        grids = generate(seed, rooms, sources)
        ColonyMap(rooms=[{"name": name, "tiles": as_text(grid)} for name, grid in grids.items()])
        assert [len(marked(grid, SOURCE)) for grid in grids.values()] == [sources] * rooms
        assert all(len(marked(grids["W5N5"], sign)) == 1 for sign in (SPAWN, OUTPOST))


def test_generated_maps_vary():
    maps = [generate(seed, 2, 2) for seed in range(30)]
    walls, swamps = (np.array([(each["W5N5"] == sign).mean() for each in maps]) for sign in (WALL, SWAMP))
    assert np.ptp(walls) > 0.15
    assert np.ptp(swamps) > 0.08
    assert len({name for each in maps for name in each}) == 5


def test_a_seed_gives_the_same_map_everywhere():
    assert hash_arrays(generate(0, 2, 2))[:12] == "0d570dbfbad1"


def test_a_file_reads_the_same_however_it_was_saved(tmp_path):
    text = EXAMPLE.read_text("utf-8")
    untidy = "\r\n".join(
        f"  {line.lower()} \t" if line.startswith("##") else line for line in text.splitlines()
    )
    (tmp_path / "Map.TOML").write_bytes(untidy.encode("utf-8-sig"))
    assert load_map(str(tmp_path / "Map.TOML")) == load_map(str(EXAMPLE))


def test_settings_hold_a_map_by_its_content(tmp_path):
    (path := tmp_path / "mine.toml").write_bytes(EXAMPLE.read_bytes())
    settings = ColonySettings(map=path)
    stored = json.loads(settings.model_dump_json())
    path.unlink()
    assert ColonySettings.parse(stored, "corpus", stored=True) == settings
    with pytest.raises(HeadwayError, match="stored settings may not refer to 'W7N3'"):
        ColonySettings.parse({"map": "W7N3"}, "corpus", stored=True)


def test_a_spawn_and_an_outpost_are_placed_if_none_is_marked():
    home = ColonyMap(**open_map({(25, 25): "."})).grids()["W1N1"]
    ((x, y),), ((outpost_x, outpost_y),) = marked(home, SPAWN), marked(home, OUTPOST)
    assert 10 < x < 40
    assert abs(y - 10) <= min(x - 10, 40 - x)
    assert (20 <= outpost_x < 30, outpost_y) == (True, 2)


RING = {(10 + i, 10 + j): "#" for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j}


@pytest.mark.parametrize(
    ("home", "north", "words"),
    [
        ({(3, 4): "x"}, {}, r"rooms.0.tiles: 'x' at \(3, 4\) is no sign; use . plain"),
        ({(3, 4): ".."}, {}, "the line for y = 4 has 51 signs"),
        ({(3, 4): "\n"}, {}, "there are 51 lines"),
        ({(10, 10): "."}, {}, "the home room, W1N1, has no source"),
        ({}, {(5, 5): "C"}, "W1N2 has 2 controllers"),
        ({(x, 5): "S" for x in range(5, 9)}, {}, "has 5 sources; keep to 4"),
        ({}, {(5, 5): "P"}, "a map has one spawn, in its first room"),
        ({(25, 0): "S"}, {}, r"has S on its edge, at \(25, 0\)"),
        ({(0, 0): "."}, {}, "has an open corner"),
        ({(22, 0): "#"}, {}, "the exits of W1N1 and W1N2 differ at x = 22"),
        (RING, {}, r"no creep can reach the source at \(10, 10\) in W1N1"),
        ({(x, 1): "#" for x in range(50)}, {}, "no creep can walk from the spawn into W1N2"),
    ],
)
def test_a_bad_map_gets_one_line_with_cause_and_place(home, north, words):
    with pytest.raises(HeadwayError, match=words) as refusal:
        ColonyMap.parse(open_map(home, north), "mine.toml")
    assert str(refusal.value).startswith("mine.toml: ")
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("W7", "unknown map 'W7'"),
        ("lost.toml", "cannot read lost.toml"),
        ("+".join(["W1N1"] * 5), "too many"),
    ],
)
def test_a_bad_name_is_refused(name, words):
    with pytest.raises(HeadwayError, match=words):
        load_map(name)


@pytest.fixture
def rooms_read(monkeypatch):
    """Stands in for the official rooms with ones that have an exit on every side."""
    names = []

    def read_room(name):
        names.append(name)
        sides = [place for i in range(20, 30) for place in ((i, 0), (i, 49), (0, i), (49, i))]
        terrain = (as_grid(tiles(dict.fromkeys(sides, "."))) == WALL).astype(np.uint8)
        return official_rooms.OfficialRoom(name, terrain, [(10, 10)], None if name == "W2N3" else (30, 30))

    monkeypatch.setattr(official_rooms, "read_room", read_room)
    return names


def test_the_published_room_comes_with_its_north_neighbour_and_no_other(rooms_read):
    grids = load_map("w7n3").grids()
    assert list(grids) == rooms_read == ["W7N3", "W7N4"]
    assert (marked(grids["W7N3"], SPAWN), marked(grids["W7N3"], OUTPOST)) == ([(41, 4)], [(25, 2)])


def test_official_rooms_can_be_listed_and_need_a_controller(rooms_read):
    assert load_map("W7N3, W8N3,W6N3").title == "W7N3+W8N3+W6N3"
    assert load_map("W2N2").title == "W2N2+W1N2"
    with pytest.raises(HeadwayError, match="W2N3 has no controller"):
        load_map("W2N3")


def test_the_settings_load_no_numba():
    code = (
        "import sys; from headway.sim.colony.settings import ColonySettings as S; S(map=sys.argv[1]).words()"
    )
    subprocess.run([sys.executable, "-c", f"{code}; assert 'numba' not in sys.modules", EXAMPLE], check=True)
