"""`Headway/City-v1`."""

import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from headway.sim import Games, GameSettings
from headway.sim.envs.spaces import next_seed
from headway.sim.metro.actions.space import WAIT
from headway.sim.metro.snapshots import state_sha256
from headway.sim.seeds import game_seeds
from headway.store import HeadwayError
from headway.teacher import load_teacher

ENV = "Headway/City-v1"


@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes_without_a_warning():
    env = gymnasium.make(ENV).unwrapped
    check_env(env, skip_render_check=True)
    assert env.reset(seed=0)[0] in env.observation_space


def test_a_seed_starts_that_game_and_later_games_differ():
    env = gymnasium.make(ENV, city="tokyo").unwrapped
    hashes = []
    for seed in (3, None, None, 3, None):
        env.reset(seed=seed)
        hashes.append(state_sha256(env.games.states))
    assert hashes[0] == state_sha256(Games(GameSettings(city="tokyo"), [3]).states)
    assert (len(set(hashes[:3])), hashes[3:]) == (3, hashes[:2])


def test_unseeded_games_come_from_the_training_split():
    stream = np.random.default_rng(0)
    assert min(next_seed(None, stream) for _ in range(100)) >= game_seeds("ppo", 0, 1)[0]


@pytest.mark.parametrize(("max_seconds", "ending"), [(None, (True, False)), (90, (False, True))])
def test_rewards_sum_to_the_deliveries_and_a_time_limit_is_no_loss(max_seconds, ending):
    env, teacher = gymnasium.make(ENV, max_seconds=max_seconds), load_teacher("greedy")
    env.reset(seed=0)
    total, flags = 0, (False, False)
    while not any(flags):
        _, reward, *flags, info = env.step(teacher.act(env.unwrapped.games, np.arange(1))[0])
        total += reward
    assert tuple(flags) == ending
    assert total == info["deliveries"] > 0


def test_the_masks_have_the_types_that_sampling_and_maskable_ppo_want():
    env = gymnasium.make(ENV).unwrapped
    _, info = env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(50):
        assert env.action_masks().dtype == np.bool_
        assert (env.action_masks() == info["action_mask"]).all()
        info = env.step(env.action_space.sample(info["action_mask"]))[-1]
    assert info["illegal_actions"] == 0


def test_a_step_leaves_earlier_observations_alone():
    env = gymnasium.make(ENV)
    first = env.reset(seed=0)[0]
    kept = {name: array.copy() for name, array in first.items()}
    env.step(WAIT)
    np.testing.assert_equal(first, kept)


def test_an_unknown_argument_is_refused():
    with pytest.raises(HeadwayError, match="did you mean 'city'"):
        gymnasium.make(ENV, cty="paris")


def test_a_process_that_has_not_imported_headway_finds_each_env_and_loads_no_pygame():
    script = (
        "import sys, gymnasium\n"
        "for name in ('City', 'Classic'):\n"
        "    gymnasium.make(f'headway.sim:Headway/{name}-v1', render_mode='rgb_array').reset()\n"
        "print('pygame' in sys.modules, gymnasium.make_vec('headway.sim:Headway/City-v1', 2).num_envs)"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False 2\n"
    )
