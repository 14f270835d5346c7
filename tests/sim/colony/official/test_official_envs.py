"""Macro actions in the official engine."""

import numpy as np
import pytest
from colony_rule_scenes import needs_node

from headway.sim.colony.settings import ColonySettings
from headway.sim.colony.task import ColonyTask
from headway.store import HeadwayError
from headway.teacher.colony.players import TEACHERS
from headway.tools.colony.differential import record_difference

pytestmark = pytest.mark.slow


def in_both_engines(seeds, **settings):
    return [
        ColonyTask(ColonySettings(engine=name, **settings)).envs(seeds) for name in ("headway", "official")
    ]


def assert_they_play_alike(ours, official, player, steps):
    rows = np.arange(len(ours.states))
    for _ in range(steps):
        results = [envs.step(rows, envs.ask(TEACHERS[player], rows)) for envs in (ours, official)]
        np.testing.assert_equal(*results)
        np.testing.assert_equal(ours.observe(rows), official.observe(rows))
        for row in rows:
            assert record_difference(ours.states[row]["world"], official.states[row]["world"]) is None
    np.testing.assert_equal(ours.summary(rows), official.summary(rows))
    assert official.engine.cpu_seconds.keys() == {"tick", "processor"}


@needs_node
def test_a_batch_of_random_games_is_seen_and_scored_alike_in_both_engines():
    ours, official = in_both_engines([1, 2, 4], start="all", ticks=95, ask_every=5)
    assert_they_play_alike(ours, official, "random", 20)
    assert official.clock(np.arange(3)).tolist() == [95] * 3


@needs_node
def test_a_grown_colony_plays_on_alike_after_a_handover_in_each_direction():
    (ours, official), only = in_both_engines([0]), np.arange(1)
    while ours.clock(only)[0] < 15_000:
        ours.step(only, ours.ask(TEACHERS["planner"], only))
    before = ours.summary(only)["harvested"][0]
    official.restore(only, ours.snapshot(only), None)
    assert_they_play_alike(ours, official, "planner", 20)
    ours.restore(only, official.snapshot(only), None)
    assert_they_play_alike(ours, official, "planner", 10)
    assert official.summary(only)["harvested"][0] > before


def test_without_node_only_the_official_engine_is_refused(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert ColonyTask(ColonySettings()).envs([0]).clock(np.arange(1)) == 0
    with pytest.raises(HeadwayError, match=r"install Node\.js 18 or later"):
        ColonyTask(ColonySettings(engine="official")).envs([0])
