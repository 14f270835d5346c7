"""States as copies, columns and hashes."""

import numpy as np
import pytest
from sim_scenes import sampled_states

from headway.sim import Games, GameSettings
from headway.sim.compiled.records import columns
from headway.sim.metro.actions.space import WAIT
from headway.sim.metro.city import city_names
from headway.sim.metro.observe.observation import observe
from headway.sim.metro.snapshots import from_visible, state_sha256, take, visible_columns


@pytest.mark.parametrize("city", city_names())
def test_the_visible_columns_give_the_same_observation_and_play_on_alike(city):
    settings, states = GameSettings(city=city, difficulty=20), sampled_states(city)
    rebuilt, rows = from_visible(settings, visible_columns(states)), np.arange(len(states))
    np.testing.assert_equal(observe(rebuilt, rows), observe(states, rows))
    hashes = set()
    for snapshots in (states, rebuilt):
        games = Games(settings, rows)
        games.restore(snapshots, rows)
        for _ in range(5):
            games.step([WAIT] * len(rows))
        hashes.add(state_sha256(games.states))
    assert len(hashes) == 1


def test_the_visible_columns_hold_nothing_of_the_future():
    games = Games(GameSettings(), [0])
    before = visible_columns(games.snapshot())
    games.restore(games.snapshot(), [1])
    np.testing.assert_equal(visible_columns(games.states), before)


def test_a_snapshot_is_a_copy():
    games = Games(GameSettings(), [0])
    copies = [games.snapshot(), take(games.states)]
    games.step([WAIT])
    assert [copy["time_ms"][0] for copy in copies] == [0, 0]


def test_the_hash_ignores_padding_and_a_programs_books_but_not_the_game():
    states = Games(GameSettings(), [0]).states
    copy = np.full(states.nbytes, 255, np.uint8).view(states.dtype)
    for name, view in columns(copy).items():
        view[...] = columns(states)[name]
    copy["decisions"] = 9
    assert copy.tobytes() != states.tobytes()
    assert state_sha256(copy) == state_sha256(states)
    copy["stations"]["x"][0, 1] += 1
    assert state_sha256(copy) != state_sha256(states)
