import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from headway.sim import MiniMetroEnv, PlayerPixelEnv
from headway.teacher import Demonstrator, load_teacher

pytestmark = pytest.mark.parametrize("copied", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])


def test_a_copy_of_an_env_plays_on_as_the_env_does(copied):
    env = gymnasium.make("Headway/City-v1")
    env.action_space.seed(0)
    info = env.reset(seed=0)[1]
    twin = copied(env)
    assert (twin.unwrapped.action_masks() == info["action_mask"]).all()
    for _ in range(30):
        action = env.action_space.sample(info["action_mask"])
        *_, info = outcome = env.step(action)
        assert data_equivalence(twin.step(action), outcome, exact=True)


def test_a_copy_of_a_vector_env_does_too(copied):
    env = gymnasium.make_vec("Headway/City-v1", 2)
    env.reset(seed=0)
    twin = copied(env)
    for _ in range(30):
        assert data_equivalence(twin.step(np.zeros(2, int)), env.step(np.zeros(2, int)), exact=True)


def test_a_copy_of_a_pixel_env_does_too_to_the_end(copied):
    env = PlayerPixelEnv(fixed_ticks=120)
    demonstrator = Demonstrator(load_teacher("greedy"), env)
    env.reset(seed=0)
    env.step(demonstrator.act())
    twin, lost, steps = copied(env), False, 0
    while not lost:
        action = demonstrator.act() if (steps := steps + 1) < 20 else np.array([5, 0, 0])
        _, _, lost, *_ = outcome = env.step(action)
        assert data_equivalence(twin.step(action), outcome, exact=True)


def test_a_copy_of_a_classic_env_does_too(copied):
    env = MiniMetroEnv(dt_ms=1000)
    env.reset(seed=0)
    twin = copied(env)
    for action in [{"type": "create_path", "stations": [0, 1, 2]}, *[None] * 30]:
        assert data_equivalence(twin.step(action)[1:], env.step(action)[1:], exact=True)
        assert twin.observe()["structured"] == env.observe()["structured"]
    assert twin.mediator.deliveries == env.mediator.deliveries > 0
    twin.mediator.overdue_passenger_threshold = 5
    assert (twin.mediator.max_waiting_passengers, env.mediator.max_waiting_passengers) == (5, 2)
