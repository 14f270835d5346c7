"""Where games start."""

import numpy as np
import pytest
from stage_scenes import some_states, train_config

from headway.ppo.lanes import Lanes, Start
from headway.ppo.reservoir import BEFORE_LOSS, STRATA
from headway.sim import Games
from headway.sim.metro.engine.names import NEVER
from headway.sim.seeds import game_seeds

OWN_MS, TEACHERS_MS = some_states(9)["time_ms"][[1, 2]]


def started(own, teachers, lanes=12, seed=0, **changes):
    """Lanes just begun, with this many copies of one state in each stratum of 4."""
    mix = {"fresh": 6, "policy": 4, "teacher": 2, "capacity": 4} | changes
    found, stream = Lanes(train_config(lanes=lanes, seed=seed, reservoir=mix)), np.random.default_rng(0)
    for stratum in STRATA:
        found.own.add(stratum, some_states(9), np.full(own, 1), 4, stream)
        found.teachers.add(stratum, some_states(9), np.full(teachers, 2), 4, stream)
    found.restart(np.arange(lanes), stream)
    return found


def counts(lanes):
    return np.bincount(lanes.starts, minlength=len(Start)).tolist()


def test_lanes_take_the_three_kinds_by_their_weights():
    assert np.bincount(started(0, 0).kinds).tolist() == [6, 4, 2]


def test_a_lane_with_nothing_to_restore_starts_fresh():
    assert counts(started(own=0, teachers=0)) == [12, 0, 0]
    assert counts(started(own=0, teachers=4)) == [10, 0, 2]


def test_each_kind_of_start_comes_from_its_own_source():
    lanes = started(own=1, teachers=4, lanes=60)
    assert min(counts(lanes)) > 0
    assert lanes.games.states["time_ms"].tolist() == [
        (0, OWN_MS, TEACHERS_MS)[start] for start in lanes.starts
    ]


def test_teacher_lanes_retire_as_the_policy_fills_the_strata():
    empty, half, full = (counts(started(own, teachers=4, lanes=120))[Start.TEACHER] for own in (0, 2, 4))
    assert empty > half > full == 0


def test_a_staggered_start_spreads_even_fresh_lanes_over_the_teachers_states():
    lanes = started(own=0, teachers=4, lanes=60)
    lanes.restart(np.arange(60), np.random.default_rng(0), stagger=True)
    assert set(lanes.starts[lanes.kinds == Start.FRESH]) == {Start.FRESH, Start.TEACHER}


def test_restores_of_one_snapshot_have_different_futures():
    lanes = started(own=4, teachers=0)
    streams = lanes.games.states["future"]["passenger_stream"][lanes.starts == Start.POLICY]
    assert len(np.unique(streams)) == len(streams) == 6


def test_fresh_games_follow_the_runs_own_training_seeds_and_never_repeat():
    lanes = started(0, 0, seed=3)
    first = lanes.games.states["dice"].tolist()
    lanes.restart(np.arange(12), np.random.default_rng(0))
    expected = Games(lanes.games.settings, game_seeds("ppo", 0, 24, 3)).states["dice"]
    assert first + lanes.games.states["dice"].tolist() == expected.tolist()


def test_new_games_take_the_cities_in_turn():
    lanes = Lanes(train_config(lanes=6, cities=["Paris", "cairo", "tokyo"]))
    lanes.restart(np.arange(6), np.random.default_rng(0))
    tunnels_and_seats = lanes.games.states["city"][["tunnels", "seats"]].tolist()
    assert sorted(tunnels_and_seats) == sorted([(3, 6), (2, 4), (4, 6)] * 2)


def test_only_restored_games_are_cut_to_a_segment():
    lanes = started(own=4, teachers=0, segment_seconds=30)
    limits = lanes.games.states["rules"]["limit_ms"]
    assert set(limits[lanes.starts == Start.POLICY]) == {OWN_MS + 30_000}
    assert set(limits[lanes.starts == Start.FRESH]) == {NEVER}


def test_states_from_before_a_loss_come_as_often_as_their_weight_says():
    lanes = Lanes(train_config(lanes=400, reservoir={"fresh": 1e-6, "before_loss": 9}))
    stream = np.random.default_rng(0)
    for stratum in STRATA:
        lanes.own.add(stratum, some_states(9), np.array([2 if stratum == BEFORE_LOSS else 1]), 1, stream)
    lanes.restart(np.arange(400), stream)
    assert (lanes.games.states["time_ms"] == TEACHERS_MS).mean() == pytest.approx(9 / 12, abs=0.06)
