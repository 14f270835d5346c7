"""Official rooms, and the cache that npm fills."""

import json
from importlib import resources

import pytest
from colony_rule_scenes import needs_node

from headway.sim.colony import npm
from headway.sim.colony.official_rooms import read_room
from headway.store import HeadwayError

pytestmark = pytest.mark.slow


@needs_node
def test_an_official_room_is_read_by_name():
    room = read_room(" w7n3")
    assert (room.name, room.sources, room.controller) == ("W7N3", [(41, 3), (38, 6)], (36, 18))
    assert (room.terrain[3, 41] & 1, room.terrain[4, 41] & 1) == (1, 0)
    with pytest.raises(HeadwayError, match="no official room 'W11N3'"):
        read_room("W11N3")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(npm.platformdirs, "user_cache_path", lambda name: tmp_path)
    return tmp_path / "npm"


def test_without_node_the_message_says_what_to_install(cache, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(HeadwayError, match=r"install Node\.js 18 or later"):
        npm.cached("package", "marker", pytest.fail)
    assert not cache.exists()


@needs_node
def test_a_failed_install_leaves_nothing_and_a_finished_one_is_not_repeated(cache):
    with pytest.raises(HeadwayError, match="npm could not fetch"):
        npm.cached("package", "marker", lambda folder: npm.npm(folder, "ci"))  # there is no lock file
    assert [path for path in cache.iterdir() if path.is_dir()] == []
    folder = npm.cached("package", "marker", lambda folder: (folder / "marker").touch())
    assert npm.cached("package", "marker", pytest.fail) == folder


@needs_node
def test_no_install_script_is_run(tmp_path):
    scripts = dict.fromkeys(("preinstall", "install", "postinstall", "prepare"), "echo > ran")
    (tmp_path / "package.json").write_text(json.dumps({"name": "scripted", "scripts": scripts}))
    npm.npm(tmp_path, "install", "--offline")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["package-lock.json", "package.json"]


def test_the_lock_file_pins_every_package_by_its_hash_and_names_no_registry():
    text = (resources.files("headway.sim.colony.official") / "node/package-lock.json").read_text("utf-8")
    packages = [each for name, each in json.loads(text)["packages"].items() if name]
    assert packages
    assert [each for each in packages if "integrity" not in each or "resolved" in each] == []
