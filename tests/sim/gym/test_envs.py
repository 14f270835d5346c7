"""Playing, checking and restoring a user's env."""

import gymnasium
import numpy as np
import pytest
from gym_scenes import Cue, Uncopyable, Unseeded, cue, envs_of, oracle, scores
from gymnasium import spaces

from headway.sim import EnvSettings
from headway.sim.gym.restore import method_of, random_actions
from headway.sim.gym.task import GymTask, discounted_returns
from headway.sim.seeds import game_seeds, small_seed
from headway.store import HeadwayError


def play(envs, rows, steps):
    for _ in range(steps):
        envs.step(rows, random_actions(envs.games, rows))


def test_test_game_n_is_the_envs_own_episode_from_seed_n():
    env, expected = gymnasium.make("CartPole-v1"), []
    for seed in range(3):
        (observation, _), total, over = env.reset(seed=seed), 0, False
        while not over:
            observation, reward, over, _, _ = env.step(int(observation[2] > 0))
            total += reward
        expected.append(total)
    assert scores(lambda observation: int(observation[2] > 0), 3, game={"env": "CartPole-v1"}) == expected


def test_seeds_fit_31_bits_and_keep_splits_and_runs_apart():
    groups = [
        ("test", 0),
        ("validation", 0),
        *((split, run) for split in ("corpus", "ppo") for run in (0, 1, 2, 2**32 - 1)),
    ]
    seeds = [small_seed(seed) for split, run in groups for seed in game_seeds(split, 0, 5000, run)]
    assert (len(set(seeds)), max(seeds) < 2**31) == (len(seeds), True)


@pytest.mark.parametrize(
    ("env", "method"), [(Cue, "replay"), (Unseeded, "copy"), (Uncopyable, "none"), ("Taxi", "replay")]
)
def test_the_way_of_restoring_is_found_by_trying(env, method):
    assert method_of(GymTask(EnvSettings(env=env)).maker) == method


class RebuiltWhenCopied(Unseeded, gymnasium.utils.EzPickle):
    def __init__(self):
        Unseeded.__init__(self)
        gymnasium.utils.EzPickle.__init__(self)


def test_a_copy_that_is_really_a_new_env_is_not_trusted():
    assert method_of(GymTask(EnvSettings(env=RebuiltWhenCopied)).maker) == "none"


@pytest.mark.parametrize("env", ["Pendulum-v1", "Taxi", Unseeded])
def test_a_restored_env_carries_on_as_the_original_does(env):
    envs, rows = envs_of(EnvSettings(env=env), [1, 2])
    play(envs, rows[:1], 2)
    envs.restore(rows[1:], envs.snapshot(rows[:1]), None)
    step = envs.step(rows, random_actions(envs.games, rows[:1]).repeat(2, 0))
    first, second = envs.record(rows)
    assert (first == second, first["steps"], step.rewards[0] == step.rewards[1]) == (True, 3, True)


def test_each_restore_draws_a_new_future_and_that_survives_a_checkpoint():
    task = GymTask(cue())
    envs, rows = envs_of(cue(), range(20))
    play(envs, rows[:1], 1)
    envs.restore(rows, envs.snapshot(rows[:1]).repeat(20), range(100, 120))
    assert len(np.unique(envs.observe(rows)["observation"], axis=0)) == 1
    play(envs, rows, 1)
    assert len(np.unique(shown := envs.observe(rows)["observation"], axis=0)) == 3
    others, _ = envs_of(cue(), range(20))
    others.restore(rows, task.unpack(task.pack(envs.snapshot(rows))), None)
    assert (others.observe(rows)["observation"] == shown).all()
    assert (others.clock(rows) == 2).all()


def test_an_env_that_cannot_be_restored_starts_fresh_and_says_so_once(capsys):
    envs, rows = envs_of(EnvSettings(env=lambda: Uncopyable()), [1, 2])
    play(envs, rows, 2)
    envs.restore(rows, envs.snapshot(rows), [3, 4])
    assert (envs.clock(rows).tolist(), capsys.readouterr().err.count("start fresh")) == ([0, 0], 1)


def test_a_state_that_does_not_come_back_is_noticed_on_the_spot(capsys):
    envs, rows = envs_of(cue(shift=3), [1])
    play(envs, rows, 2)
    snapshots = envs.snapshot(rows)
    snapshots["observation"] += 1
    envs.restore(rows, snapshots, [5])
    assert (envs.clock(rows).tolist(), "was not reproduced" in capsys.readouterr().err) == ([0], True)


class Endless(Cue):
    def step(self, action):
        observation, _, _, _, _ = super().step(action)
        return observation, 9 if self.t == 5 else 1, False, False, {"events": ["door"] if self.t == 3 else []}


def test_an_env_with_no_time_limit_gets_a_stated_one(capsys):
    assert scores(oracle, 2, game={"env": Endless}) == [1008, 1008]
    assert capsys.readouterr().err.count("stop after 1,000 steps") == 1
    assert scores(oracle, 1, game={"env": Endless, "max_steps": 4}) == [4]
    assert scores(lambda observation: 0, 1, game={"env": "MountainCar-v0", "max_steps": 300}) == [-300]


def test_strata_come_from_the_phase_a_large_reward_and_the_envs_own_events():
    (envs, rows), found = envs_of(EnvSettings(env=Endless, max_steps=128), [0]), []
    for _ in range(9):
        found.append(envs.events(rows)[0])
        play(envs, rows, 1)
    assert [np.flatnonzero(column).tolist() for column in np.transpose(found)] == [[4, 8], [5], [3]]


def test_returns_are_discounted_and_a_time_limit_is_no_ending():
    rewards = np.array([1.0, 0, -4])
    assert discounted_returns(rewards, 0.5, False).tolist() == [0, -2, -4]
    assert discounted_returns(np.full(9, -3.0), 0.5, True).tolist() == [-6] * 9


def broken(observation=None, reward=None, info=None, **attributes):
    class Broken(Cue):
        def __init__(self):
            super().__init__(mask="info")
            vars(self).update(attributes)

        def step(self, action):
            usual = super().step(action)
            changed = (observation, reward, None, None, info)
            return tuple(old if new is None else new for old, new in zip(usual, changed, strict=True))

    return Broken


@pytest.mark.parametrize(
    ("env", "words"),
    [
        (broken(observation=np.array([0, np.nan])), "observation that holds a NaN"),
        (broken(observation=np.zeros(5)), "observation that does not fit"),
        (broken(reward=np.inf), "a reward of inf in step 1"),
        (broken(info={"action_mask": np.zeros(4)}), "masked every action"),
        (broken(info={"action_mask": np.ones(9)}), "a mask of 9 values"),
        (broken(observation_space=spaces.Dict({"mission": spaces.Text(9)})), "observation.mission is a Text"),
        (broken(action_space=spaces.Tuple([spaces.Discrete(2)])), "action is a Tuple"),
        (broken(observation_space=spaces.Box(0, 255, (210, 160, 3), np.uint8)), "over the limit of 32,768"),
        (broken(answer=lambda cue: 1 / 0), "ZeroDivisionError: division by zero .test_envs.py"),
        (lambda: __import__("not_installed"), "No module named 'not_installed'.*install that"),
        (lambda: 3, "gave a int"),
        ("CartPolo-v1", "Did you mean: `CartPole`"),
    ],
)
def test_a_faulty_env_gets_one_line(env, words):
    with pytest.raises(HeadwayError, match=words):
        scores("random", 1, game={"env": env})


@pytest.mark.parametrize("answer", [None, 0, 1.5, "left", [1, 2], np.nan])
def test_an_answer_that_is_no_action_gets_one_line(answer):
    with pytest.raises(HeadwayError, match=r"return an action of Discrete\(4, start=1\)"):
        scores(lambda observation: answer, 2, game=cue())
