"""What a match checks at its start, and how it lets time pass."""

import itertools

import pytest
from classic_scenes import create, row

from headway.sim.metro.scenario import match as module
from headway.sim.metro.scenario.drivers import Playback
from headway.sim.metro.scenario.format import Scenario
from headway.sim.metro.scenario.match import Match

TWO_CIRCLES = [{"x": 480, "y": 300, "shape": "circle"}, {"x": 620, "y": 260, "shape": "circle"}]


def test_a_long_quiet_stretch_returns_to_python_often_so_that_signals_are_handled(monkeypatch):
    ends, run_until = [0], module.run_until
    monkeypatch.setattr(module, "run_until", lambda *args: ends.append(args[1]) or run_until(*args))
    match = Match(Scenario(seed=0, stations=TWO_CIRCLES, operations=()))
    match.advance(1_000_000)
    assert match.time_ms == 1_000_000
    assert max(b - a for a, b in itertools.pairwise(ends)) <= 60_000


@pytest.mark.parametrize("key", ["line_slots", "stations"])
def test_a_scenario_that_skipped_validation_is_refused(key):
    scenario = Scenario.parse(row("circle", "square"), "scene")
    changes = {"line_slots": 40, "stations": scenario.stations * 40}
    with pytest.raises(ValueError, match=key):
        Match(scenario.model_copy(update={key: changes[key]}))


@pytest.mark.parametrize(
    "ending",
    [{"until_ms": 4_000_500}, {"operations": [{"action": create(0, 1), "dtMs": 4_000_500}]}],
    ids=str,
)
def test_a_classic_scenario_plays_to_its_own_end_past_the_default_time_limit(ending):
    keys = row("circle", "square", operations=[{"action": create(0, 1)}]) | ending
    playback = Playback(Scenario(**keys))
    playback.advance()
    assert (playback.match.time_ms, playback.truncated) == (4_000_500, False)
    assert playback.match.scenario().max_seconds == 4001


def test_a_scenario_is_dumped_with_a_threshold_only_if_it_sets_one():
    assert "overdue_passengers" not in Scenario(**row("circle", "square")).model_dump()
    assert Scenario(**row("circle", "square", overdue_passengers=3)).model_dump()["overdue_passengers"] == 3
