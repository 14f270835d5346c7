import pytest
from sim_scenes import sampled_states

from headway.sim import Games, GameSettings
from headway.sim.compiled.records import columns
from headway.sim.metro.invariants import broken
from headway.sim.metro.snapshots import take


@pytest.mark.parametrize(
    ("column", "law"),
    [
        ("spawned", "passengers are conserved"),
        ("trains.riders", "a train's load is its riders"),
        ("stock.carriages", "carriages are conserved"),
        ("week", "each week brings a train"),
        ("lines.tunnels_needed", "a line needs a tunnel for each wet link"),
        ("lines.carriages", "a line counts its carriages"),
        ("trains.direction", "trains.direction is in its range"),
    ],
)
def test_a_wrong_count_breaks_its_law(column, law):
    states = take(sampled_states("london"))
    assert broken(states) == []
    columns(states)[column][...] += 2
    assert law in broken(states)


def test_stops_that_have_changed_places_are_caught():
    states = take(sampled_states("london"))
    states["lines"]["stops"][..., :2] = states["lines"]["stops"][..., 1::-1].copy()
    assert "a stop knows its place" in broken(states)


@pytest.mark.parametrize(
    ("column", "value"),
    [("station_count", 21), ("line_count", 5), ("stations.waiting", 13), ("classic.services.stops", 20)],
)
def test_the_classic_rules_have_narrower_ranges(column, value):
    states = Games(GameSettings(rules="classic"), [0]).states
    assert broken(states) == []
    columns(states)[column][...] = value
    assert broken(states) == [f"{column} is in its range"]
