"""The native vector env against Gymnasium's own."""

import copy
import multiprocessing

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from sim_scenes import any_legal

from headway.sim.metro.actions.space import WAIT

ENV = "Headway/City-v1"


def assert_same(ours, theirs):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        ours, theirs = (tuple(side[key] for key in theirs) for side in (ours, theirs))
    if isinstance(theirs, tuple) or getattr(theirs, "dtype", None) == np.dtype(object):
        for mine, expected in zip(ours, theirs, strict=True):
            assert_same(mine, expected)
    elif theirs is None:
        assert ours is None
    else:
        assert ours.dtype == theirs.dtype
        assert np.array_equal(ours, theirs)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("limit", [{}, {"max_seconds": 45}, {"max_episode_steps": 20}], ids=str)
def test_it_equals_sync_vector_env_and_successive_games_differ(mode, limit):
    settings = {"city": "paris", "difficulty": 0.3} | limit
    ours = gymnasium.make_vec(ENV, 3, autoreset_mode=mode, threads=2, **settings)
    theirs = gymnasium.make_vec(ENV, 3, "sync", {"autoreset_mode": mode}, **settings)
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    assert ours.metadata["autoreset_mode"] == mode
    assert_same(ours.reset(seed=5), theirs.reset(seed=5))
    rng, maps, ended = np.random.default_rng(0), set(), 0
    for _ in range(150):
        actions = np.where(rng.random(3) < 0.3, WAIT, any_legal(ours.action_masks(), rng))
        result = ours.step(actions)
        assert_same(result, theirs.step(actions))
        done = result[2] | result[3]
        ended += done.sum()
        maps |= {tuple(xs) for xs in ours.games.states["stations"]["x"][done | (mode == mode.SAME_STEP), :3]}
        if mode == AutoresetMode.DISABLED and done.any():
            assert_same(*(env.reset(options={"reset_mask": done}) for env in (ours, theirs)))
    assert len(maps) >= ended >= 6


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_threads_that_share_the_games_give_what_one_does(mode):
    one, many = (
        gymnasium.make_vec(ENV, 35, autoreset_mode=mode, threads=threads, max_seconds=45)
        for threads in (1, 4)
    )
    assert_same(many.reset(seed=5), one.reset(seed=5))
    rng, ended = np.random.default_rng(0), 0
    for _ in range(60):
        actions = np.where(rng.random(35) < 0.3, WAIT, any_legal(one.action_masks(), rng))
        assert_same(many.step(actions), result := one.step(actions))
        ended += result[3].sum()
    assert ended > 35


@pytest.mark.parametrize("actions", [[WAIT], [0.5, 0.5]], ids=str)
def test_bad_actions_are_refused_before_an_ended_game_is_restarted(actions):
    envs = gymnasium.make_vec(ENV, 2, max_seconds=1)
    envs.reset(seed=0)
    envs.step(np.array([WAIT, WAIT]))
    with pytest.raises(ValueError, match="expected"):
        envs.step(np.array(actions))
    assert envs.games.finished.all()


def test_stepping_a_finished_game_with_autoreset_disabled_is_an_error():
    envs = gymnasium.make_vec(ENV, 1, autoreset_mode=AutoresetMode.DISABLED, max_seconds=1)
    envs.reset(seed=0)
    envs.step(np.array([WAIT]))
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step(np.array([WAIT]))


@pytest.mark.parametrize("seeds", [[4, 5], np.array([4, 5]), np.int64(4)], ids=repr)
def test_seeds_may_be_listed_or_come_from_numpy(seeds):
    envs = gymnasium.make_vec(ENV, 2)
    assert_same(envs.reset(seed=seeds), envs.reset(seed=4))


@pytest.mark.parametrize("copy", [True, False])
def test_buffers_are_reused_only_on_request(copy):
    envs = gymnasium.make_vec(ENV, 2, copy=copy)
    first, second = envs.reset(seed=0)[0], envs.step(np.array([WAIT, WAIT]))[0]
    assert np.shares_memory(first["pairs"], second["pairs"]) != copy


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_envs_work_after_threaded_stepping():
    waits = np.array([WAIT, WAIT])
    gymnasium.make_vec(ENV, 32, threads=2).reset(seed=0)  # enough games to start the pool
    native = gymnasium.make_vec(ENV, 2)
    native.reset(seed=0)
    expected = native.step(waits)
    forked = gymnasium.make_vec(ENV, 2, "async", {"context": "fork"})
    try:
        forked.reset(seed=0)
        forked.step_async(waits)
        assert_same(expected, forked.step_wait(timeout=120))
    finally:
        forked.close(terminate=True)


def both(count=3, **arguments):
    return gymnasium.make_vec(ENV, count, **arguments), gymnasium.make_vec(ENV, count, "sync", **arguments)


@pytest.mark.parametrize(
    ("mask", "error"),
    [
        (np.array([0, 0, 1]), TypeError),
        (np.array([0.0, 0, 1]), TypeError),
        ([False, False, True], TypeError),
        (None, TypeError),
        (np.array([True]), ValueError),
        (np.zeros(3, bool), ValueError),
    ],
    ids=repr,
)
def test_a_bad_reset_mask_is_refused_and_resets_nothing(mask, error):
    ours, theirs = both()
    for envs, kinds in ((ours, error), (theirs, (error, AssertionError))):  # older Gymnasiums assert
        envs.reset(seed=0)
        with pytest.raises(kinds, match="reset_mask"):
            envs.reset(options={"reset_mask": mask})
    assert_same(*(envs.step(np.full(3, WAIT)) for envs in (ours, theirs)))


@pytest.mark.parametrize("arguments", [{"max_episode_steps": -1}, {"disable_env_checker": True}], ids=str)
def test_it_takes_the_arguments_of_make(arguments):
    ours, theirs = both(**arguments)
    assert_same(ours.reset(seed=0), theirs.reset(seed=0))
    assert_same(*(envs.step(np.full(3, WAIT)) for envs in (ours, theirs)))


@pytest.mark.parametrize(("steps", "error"), [(0, ValueError), (-2, ValueError), (2.5, TypeError)])
def test_a_bad_step_limit_is_refused(steps, error):
    with pytest.raises(error, match="max_episode_steps"):
        gymnasium.make_vec(ENV, 2, max_episode_steps=steps)


def test_it_needs_a_reset_and_whole_seeds():
    for envs in both():
        with pytest.raises(gymnasium.error.ResetNeeded):
            envs.step(np.full(3, WAIT))
        with pytest.raises(gymnasium.error.Error, match="integer"):
            envs.reset(seed=[1.5, 2, 3])


def test_each_game_has_its_own_rng_and_seed():
    seen = []
    for envs in both():
        envs.reset(seed=7)
        envs.reset(seed=[1, 2, 3], options={"reset_mask": np.array([False, True, False])})
        assert envs.np_random_seed == envs.get_attr("np_random_seed") == (7, 2, 9)
        envs.set_attr("np_random", [np.random.default_rng(n) for n in range(3)])
        seen.append((envs.reset(), np.array([rng.random() for rng in envs.np_random])))
    assert_same(*seen)


def test_call_reaches_each_game_also_in_a_copy():
    ours, theirs = both(city="paris")
    assert_same(ours.reset(seed=0), theirs.reset(seed=0))
    rng = np.random.default_rng(0)
    for _ in range(3):
        assert_same(ours.call("action_masks"), theirs.call("action_masks"))
        actions, ours = any_legal(ours.action_masks(), rng), copy.deepcopy(ours)
        assert_same(ours.step(actions), theirs.step(actions))
    for name in ("observation_space", "action_space", "render_mode", "metadata", "render"):
        assert ours.get_attr(name) == theirs.get_attr(name)
    np.testing.assert_equal(ours.call("reset", seed=4), theirs.call("reset", seed=4))
    assert_same(ours.call("action_masks"), theirs.call("action_masks"))
    assert_same(*(envs.step(np.full(3, WAIT)) for envs in (ours, theirs)))


def test_attributes_are_set_for_all_games_or_for_each():
    for envs in both():
        with pytest.raises(AttributeError):
            envs.get_attr("label")
        for values, expected in (("a", ("a", "a", "a")), ([1, 2, 3], (1, 2, 3))):
            envs.set_attr("label", values)
            assert envs.get_attr("label") == expected
        with pytest.raises(ValueError, match="3"):
            envs.set_attr("label", [1, 2])


@pytest.mark.parametrize("render_mode", ["rgb_array", "rgb_array_list"])
def test_it_renders_the_same_pictures(render_mode):
    pictures = []
    for envs in both(2, render_mode=render_mode, max_episode_steps=2):
        envs.reset(seed=0)
        for _ in range(4):
            envs.step(np.full(2, WAIT))
        pictures.append(np.array(envs.render()))
    assert np.array_equal(*pictures)
    assert not np.array_equal(*pictures[0])
