"""The native vector env against Gymnasium's own."""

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
    threaded = gymnasium.make_vec(ENV, 2, threads=2)
    threaded.reset(seed=0)
    expected = threaded.step(waits)
    forked = gymnasium.make_vec(ENV, 2, "async", {"context": "fork"})
    try:
        forked.reset(seed=0)
        forked.step_async(waits)
        assert_same(expected, forked.step_wait(timeout=120))
    finally:
        forked.close(terminate=True)
