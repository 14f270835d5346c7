"""`headway replay` on colony scenarios. The samples were recorded in the official engine."""

import copy
import gzip
import json
from collections import Counter
from pathlib import Path

import pytest
from cli_scenes import refusal_of, result_of

from headway.sim.colony.engine.names import Intent, Kind
from headway.sim.colony.scenario.documents import first_difference
from headway.sim.colony.scenario.match import Match
from headway.tools.colony.differential import step_and_count

RECORDINGS = json.loads(
    gzip.decompress((Path(__file__).parents[2] / "samples/colony-1.json.gz").read_bytes())
)
WORKER = [{"type": part, "hits": 100} for part in ("work", "carry", "move")]
SMALL = {
    "rules": "colony",
    "world": {
        "time": 1,
        "terrain": {"W1N1": "0" * 2500},
        "users": [{"_id": "me"}],
        "objects": [
            {"type": "controller", "room": "W1N1", "x": 9, "y": 9, "user": "me", "level": 1, "progress": 0},
            {"type": "source", "room": "W1N1", "x": 5, "y": 5, "energy": 3000, "energyCapacity": 3000},
            {"type": "creep", "room": "W1N1", "x": 6, "y": 6, "name": "Ada", "body": WORKER}
            | {"hits": 300, "hitsMax": 300, "store": {"energy": 0}, "storeCapacity": 50},
            {"type": "spawn", "room": "W1N1", "x": 20, "y": 20, "name": "Home", "hits": 5000, "hitsMax": 5000}
            | {"store": {"energy": 300}, "storeCapacityResource": {"energy": 300}},
        ],
    },
    "ticks": [
        [["Ada", "harvest", {"id": "source:W1N1:5:5"}]],
        [["Ada", "upgradeController", {"id": "controller:W1N1:9:9"}]],
    ],
}


def saved(values, *changes):
    """Write a file, after setting each (key, ..., value)."""
    values = copy.deepcopy(values)
    for *keys, last, value in changes:
        inner = values
        for key in keys:
            inner = inner[key]
        inner[last] = value
    Path("game.json").write_text(json.dumps(values))
    return "replay game.json"


@pytest.mark.parametrize("index", range(len(RECORDINGS)))
def test_a_recorded_scenario_ends_in_the_recorded_state(index, workplace, capsys):
    result = result_of(capsys, saved(RECORDINGS[index]["scenario"]))
    assert list(result) == ["time", "harvested", "progress", "objects"]
    assert first_difference(result, RECORDINGS[index]["expected"]) is None


def test_the_recordings_have_every_intent_and_make_and_lose_every_kind_of_thing():
    events = Counter()
    for recording in RECORDINGS:
        match = Match(recording["scenario"]["world"])
        for rows in recording["scenario"]["ticks"]:
            step_and_count(match, rows, events)
    wanted = [f"{kind.name.lower()} {how}" for kind in Kind if kind < Kind.SOURCE for how in ("made", "gone")]
    wanted += [*(intent.name.lower() for intent in Intent), "crossing", "level gained", "level lost"]
    assert [event for event in wanted if not events[event]] == []


def test_a_list_of_recordings_is_checked_game_by_game(workplace, capsys):
    assert len(result_of(capsys, saved(RECORDINGS[:2]))["games"]) == 2
    command = saved(RECORDINGS[:2], (1, "expected", "objects", 0, "x", 25))
    assert "game 2 does not end as recorded: x of" in refusal_of(capsys, command)


def test_a_scenario_reads_the_same_as_people_save_it(workplace, capsys):
    clean = result_of(capsys, saved(SMALL))
    assert (clean["time"], clean["harvested"], clean["progress"]) == (3, 2, 1)
    rows = "\n".join(["0" * 50] * 50)
    text = (
        json.dumps(SMALL, indent=2).replace("0" * 2500, json.dumps(rows)[1:-1]).replace("harvest", "Harvest")
    )
    Path("game.json").write_text(text, "utf-8-sig", newline="\r\n")
    assert result_of(capsys, "replay game.json") == clean


@pytest.mark.parametrize(("intent", "names"), [("createCreep", ["Ada", "Bo"]), ("spawnCreep", ["Ada"])])
def test_only_the_engines_own_name_for_spawning_spawns(intent, names, workplace, capsys, caplog):
    command = saved(SMALL, ("ticks", 0, [["Home", intent, {"name": "Bo", "body": ["move"]}]]))
    assert [
        each["name"] for each in result_of(capsys, command)["objects"] if each["type"] == "creep"
    ] == names
    assert ("do nothing, as in the official engine" in caplog.text) == (intent == "spawnCreep")


@pytest.mark.parametrize(
    ("arguments", "load"),
    [({"resourceType": "energy", "amount": 2}, 0), ({"amount": 2}, 2), ({"resourceType": "energy"}, 2)],
)
def test_a_drop_needs_its_resource_and_its_amount(arguments, load, workplace, capsys, caplog):
    result = result_of(capsys, saved(SMALL, ("ticks", 1, [["Ada", "drop", arguments]])))
    assert result["objects"][2]["store"] == {"energy": load}
    assert ("do nothing, as in the official engine" in caplog.text) == (load == 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("format", 2), "upgrade Headway"),
        (("world", "terrain", "W1N1", "012"), "expected 2,500 digits"),
        (("world", "terrain", "W1N1", "0" * 1000 + "7" + "0" * 1499), "from 0 to 3"),
        (("world", "terrain", "home", "0" * 2500), "not a room's name"),
        (("world", "objects", 1, "x", 50), "objects.1.x"),
        (("world", "objects", 1, "type", "mineral"), "unknown type 'mineral'"),
        (("world", "objects", 1, "room", "W2N1"), "W2N1 has no terrain"),
        (("world", "objects", 1, "type", "controller"), "several controllers"),
        (("world", "objects", 2, "user", "rival"), "another player"),
        (("world", "objects", 2, "hits", 250), "never damaged"),
        (("world", "objects", 2, "store", "energy", 51), "holds 50"),
        (("world", "objects", 3, "y", 0), "off the room's edge"),
        (("world", "objects", SMALL["world"]["objects"] + SMALL["world"]["objects"][2:3] * 64), "at most 64"),
        (("world", "objects", 2, "age_time", 5), "did you mean 'ageTime'?"),
        (("world", "objects", 2, "Fatigue", 5), "did you mean 'fatigue'?"),
        (("world", "objects", 3, "hits", 0), "no hits is gone"),
        (("ticks", 0, 0, ["Ada", "move", {"direction": 1, "id": "Ada"}]), "only a direction"),
        (("ticks", 0, 0, 0, "Eve"), "nothing is called 'Eve'"),
        (("ticks", 0, 0, 1, "harvst"), "did you mean 'harvest'?"),
        (("ticks", 0, 0, 1, "attack"), "unknown intent 'attack'"),
        (("ticks", 0, 0, 1, "move"), "needs the argument direction"),
        (("ticks", 0, 0, 2, "id", "source:W1N1:5"), "type:room:x:y"),
    ],
)
def test_a_bad_scenario_gets_one_line(change, message, workplace, capsys):
    assert message in refusal_of(capsys, saved(SMALL, change))


def test_the_metros_flags_are_refused(workplace, capsys):
    assert "for the metro" in refusal_of(capsys, saved(SMALL), "--ledger", "runs.jsonl")
    assert "leave out --rules" in refusal_of(capsys, saved(SMALL), "--rules", "city")
