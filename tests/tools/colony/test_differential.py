"""The engine against the official one."""

from collections import Counter

import pytest
from colony_rule_scenes import START, Scene, needs_node

from headway.sim.colony.engine.names import Intent, Kind
from headway.sim.colony.official import process
from headway.sim.colony.official.world import OfficialWorld
from headway.sim.colony.scenario import match
from headway.store import HeadwayError
from headway.tools.colony.differential import compare_engines, play_crowd, record_difference

pytestmark = needs_node


def test_crowded_games_are_the_same_in_both_engines_on_every_tick():
    events = compare_engines(1000, seed=5)["events"]
    covered = [intent.name.lower() for intent in Intent]
    covered += ["crossing", "level gained", "level lost", "creep gone", "ruin made", "site gone", "road gone"]
    assert [event for event in covered if not events.get(event)] == []


@pytest.mark.parametrize(("field", "named"), [("hits", "hits of creep"), ("layout", "mirror's rooms.layout")])
def test_a_fault_in_the_engine_is_found_and_named(field, named, monkeypatch):
    def faulty(w, tick=match.tick):
        tick(w)
        w["things" if field == "hits" else "rooms"][field][:2] += 1

    monkeypatch.setattr(match, "tick", faulty)
    with process.OfficialEngine() as engine, pytest.raises(HeadwayError, match=f"after tick 0: .*{named}"):
        play_crowd(engine, 0, 5, Counter())


def test_a_pile_that_decays_at_once_makes_both_engines_lose_the_next_new_thing():
    scenes = [Scene(), Scene()]
    for scene in scenes:
        dying = scene.creep(10, 10, energy=1)
        scene[dying]["due"] = START + 1
        scene.ask(dying, Intent.DROP, amount=1).place(Kind.ROAD, 20, 20)
    with process.OfficialEngine() as engine:
        OfficialWorld(scenes[1].w, engine).tick()
    assert record_difference(scenes[0].tick().w, scenes[1].w) is None
    assert [len(scenes[1].all(kind)) for kind in (Kind.PILE, Kind.SITE, Kind.TOMBSTONE)] == [0, 0, 1]


def test_a_damaged_install_gets_one_line(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "packages", lambda: tmp_path)
    with process.OfficialEngine() as engine, pytest.raises(HeadwayError, match="to install it afresh"):
        process.OfficialMatch(engine, {"objects": []})
