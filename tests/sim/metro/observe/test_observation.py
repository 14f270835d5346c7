"""The observation's arrays."""

import numpy as np
import pytest
from sim_scenes import CIRCLE, SQUARE, STAR, TRIANGLE, Scene, play, river_city, row, sampled_states

from headway.sim import Games, GameSettings
from headway.sim.envs.spaces import as_space_types, observation_space
from headway.sim.metro.actions.space import cropped_actions
from headway.sim.metro.city import city_names
from headway.sim.metro.observe.features import FEATURES
from headway.sim.metro.observe.observation import Observer, observe, room_for_surveys
from headway.sim.metro.snapshots import state_sha256, take


@pytest.mark.parametrize("city", city_names())
def test_observations_are_in_their_space_zero_in_padding_and_allow_an_action_all_game(city):
    games, space = Games(GameSettings(city=city, difficulty=4), range(2)), observation_space()
    observer = Observer(2)
    for _ in play(games, "greedy", 0.2):
        for name in FEATURES:
            observer.arrays[name].fill(np.nan)
        seen = observer.fill(games.states, np.arange(2))
        stations, lines = seen["station_present"], seen["line_present"]
        for i in range(2):
            assert {name: array[i] for name, array in as_space_types(seen).items()} in space
        assert (stations.sum(1) == games.states["station_count"]).all()
        assert (lines == (games.states["lines"]["length"] > 0)).all()
        assert not seen["links"][seen["link_ends"] < 0].any()
        for end in ("", "_ahead"):
            assert not seen[f"stations{end}"][~stations].any()
            assert not seen[f"lines{end}"][~lines].any()
            assert not seen[f"pairs{end}"][~(lines[:, :, None] & stations[:, None])].any()
        assert seen["action_mask"].any(axis=1).all()


@pytest.mark.parametrize("city", city_names())
def test_a_cropped_observation_is_a_corner_of_the_full_one(city):
    states = sampled_states(city)
    for rows in (np.array([0]), np.array([4, 2]), np.arange(len(states))):
        full, cropped = observe(states, rows), observe(states, rows, crop=True)
        _, lines, stations = cropped["link_ends"].shape
        assert (lines, stations) == (states["line_count"][rows].max(), states["station_count"][rows].max())
        full_mask, mask = full.pop("action_mask"), cropped.pop("action_mask")
        np.testing.assert_array_equal(full_mask[:, cropped_actions(lines, stations)], mask)
        assert full_mask.sum() == mask.sum()
        for name, array in cropped.items():
            np.testing.assert_array_equal(full[name][tuple(map(slice, array.shape))], array)


def test_observing_changes_nothing_and_does_not_depend_on_the_other_games():
    states = take(sampled_states("osaka"))
    before, together = state_sha256(states), observe(states, np.arange(len(states))[::-1].copy())
    for i in range(len(states)):
        alone = observe(states, np.array([i]))
        np.testing.assert_equal({name: array[-1 - i][None] for name, array in together.items()}, alone)
    assert state_sha256(states) == before


def test_features_show_a_small_network():
    scene = Scene(row(CIRCLE, TRIANGLE, SQUARE, CIRCLE), river_city(), demand=0.5)
    scene.draw(0, [0, 1, 2])
    scene.arrive(1, *[CIRCLE] * 7)
    seen = scene.games.observe()

    def feature(array, name):
        values = seen[array][0, ..., FEATURES[array].index(name)]
        return (values if array == "stations" else values[0])[:4].tolist()

    assert seen["link_ends"][0, 0, :4].tolist() == [1, 2, -1, -1]
    assert feature("links", "tunnel") == feature("stations", "crowded") == [0, 1, 0, 0]
    assert feature("stations", "unserved") == feature("stations", "stranded") == [0, 0, 0, 1]
    assert feature("pairs", "on_line") == [1, 1, 1, 0]
    assert feature("pairs", "detour")[3] == pytest.approx(144 / 200)


def test_features_show_whom_a_line_would_take():
    scene = Scene(row(CIRCLE, TRIANGLE, SQUARE, STAR), demand=0.5)
    scene.draw(0, [0, 1, 2])
    scene.arrive(1, CIRCLE, SQUARE, SQUARE, STAR)
    scene.arrive(3, *[TRIANGLE] * 6)
    scene.trains[0]["riders"][STAR] = 3
    pairs = dict(zip(FEATURES["pairs"], scene.games.observe()["pairs"][0, 0, :4].T, strict=True))

    def soft(*values):
        return pytest.approx([value / (1 + value / 4) for value in values])

    assert pairs["takers"] == soft(0, 3 / 6, 0, 6 / 6)
    assert pairs["riders_for_it"] == soft(0, 0, 0, 3 / 6)
    assert pairs["neighbours_queue"] == soft(4 / 6, 0, 4 / 6, 0)
    assert pairs["time_to_its_shape"] == pytest.approx([3 / 15, 3 / 15, 3 / 15, 4])
    assert (pairs["shorter_trips"] > 0).tolist() == [False, False, False, True]


@pytest.mark.parametrize("crop", [False, True])
def test_threads_fill_dirty_buffers_as_one_thread_fills_its_own(crop):
    made = []

    def dirty(shape, kind):
        made.append(np.empty(shape, kind))
        made[-1].view(np.uint8).fill(255)
        return made[-1]

    states = sampled_states("london")
    rows = np.random.default_rng(0).integers(len(states), size=130)
    found = observe(states, rows, crop=crop, threads=2, empty=dirty)
    np.testing.assert_equal(found, observe(states, rows, crop=crop))
    assert all(any(np.shares_memory(array, own) for own in made) for array in found.values())


@pytest.mark.parametrize("settings", [GameSettings(city="hongkong"), GameSettings(rules="classic")])
def test_kept_surveys_change_no_observation(settings):
    games, rows = Games(settings, range(3)), np.arange(3)
    observer, kept = Observer(3), room_for_surveys(3)
    for _ in play(games, "greedy", 0.2):
        seen = observer.fill(games.states, rows, kept=kept)
        for i in rows:
            alone = observe(games.states, rows[i : i + 1])
            assert all((seen[name][i] == array).all() for name, array in alone.items())
    assert kept["keys"].any()
