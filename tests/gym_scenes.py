"""Small Gymnasium envs, with teachers, for every kind of space and every way of going wrong."""

import threading
from typing import ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces

from headway.corpus import CollectConfig, collect
from headway.eval import EvalConfig, evaluate
from headway.ppo import TrainConfig
from headway.pretrain import PretrainConfig, pretrain
from headway.sim import EnvSettings
from headway.sim.gym.task import GymTask
from headway.store.settings import merged

CUES = 3


def _picture(cue, shape):
    image = np.zeros(shape, np.uint8)
    np.moveaxis(image, int(np.argmax(shape)), 0)[2 * cue : 2 * cue + 2] = 200
    return image


SIGHTS = {
    "box": (spaces.Box(-np.inf, np.inf, (2,), np.float64), lambda cue: np.array([5e4 + 1e3 * cue, 7.0])),
    "discrete": (spaces.Discrete(CUES, start=-5), lambda cue: cue - 5),
    "multi_discrete": (spaces.MultiDiscrete([[2, CUES]]), lambda cue: np.array([[1, cue]])),
    "multi_binary": (spaces.MultiBinary(CUES), lambda cue: np.eye(CUES, dtype=np.int8)[cue]),
    "grid": (spaces.Box(0, 255, (7, 7, 3), np.uint8), lambda cue: _picture(cue, (7, 7, 3)) // 100),
    "picture": (spaces.Box(0, 255, (3, 20, 24), np.uint8), lambda cue: _picture(cue, (3, 20, 24))),
}
SIGHTS["nested"] = (
    spaces.Dict({"a b/c": spaces.Tuple([SIGHTS["box"][0], SIGHTS["discrete"][0]]), "map": SIGHTS["grid"][0]}),
    lambda cue: {"a b/c": (SIGHTS["box"][1](0), cue - 5), "map": SIGHTS["grid"][1](0)},
)
ANSWERS = {
    "discrete": (spaces.Discrete(CUES + 1, start=1), lambda cue: cue + 1),
    "multi_discrete": (spaces.MultiDiscrete([CUES + 1, 2]), lambda cue: np.array([cue, cue % 2])),
    "box": (spaces.Box(10, 16, (1,)), lambda cue: np.array([11 + 2 * cue], np.float32)),
    "unbounded": (
        spaces.Box(-np.inf, np.inf, (1, 2)),
        lambda cue: np.array([[-2 * cue, 2 * cue]], np.float32),
    ),
}


class Cue(gymnasium.Env):
    """Each step shows a cue, and pays `scale` for the answer to it. The last choice is never right."""

    metadata: ClassVar = {"render_modes": ["rgb_array"]}

    def __init__(
        self, sight="box", answer="discrete", mask=None, scale=1, shift=0, hidden=False, render_mode=None
    ):
        (self.observation_space, self.show), (self.action_space, self.answer) = SIGHTS[sight], ANSWERS[answer]
        self.scale, self.shift, self.hidden, self.render_mode = scale, shift, hidden, render_mode
        self.legal = np.array([1, 1, 1, 0, *[1, 1] * (answer == "multi_discrete")], np.int8)
        self.info = {"action_mask": self.legal} if mask == "info" else {}
        if mask == "method":
            self.action_masks = lambda: self.legal.astype(bool)

    def draw(self):
        return int(self.np_random.integers(CUES))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.t, self.cue = 0, self.draw()
        return self.show(self.cue), self.info

    def step(self, action):
        assert self.action_space.contains(action)
        reward = float(np.abs(action - self.answer(self.cue)).max() < 0.9) * self.scale + self.shift
        self.t, self.cue = self.t + 1, self.cue if self.hidden else self.draw()
        return self.show(0 if self.hidden else self.cue), reward, self.t == 4, False, self.info

    def render(self):
        return _picture(self.cue, (30, 41, 3))


class Unseeded(Cue):
    """It ignores its seed, but a copy carries on as it would."""

    def __init__(self):
        super().__init__()
        self.own = np.random.default_rng()

    def draw(self):
        return int(self.own.integers(CUES))


class Uncopyable(Unseeded):
    def __init__(self):
        super().__init__()
        self.lock = threading.Lock()


def oracle(observation, env):
    return env.unwrapped.answer(env.unwrapped.cue)


def flawed(observation, env):
    """It takes cue 0 for cue 1, and so is right two times in three."""
    return env.unwrapped.answer(max(1, env.unwrapped.cue))


def cue(**kwargs):
    return EnvSettings(env=Cue, kwargs=kwargs)


def envs_of(game, seeds):
    return GymTask(game).envs(seeds), np.arange(len(seeds))


def corpus_of(teacher, game, games=64, **more):
    return collect(teacher, CollectConfig(game=game, games=games, threads=1), "corpus", **more)


def clone_of(teacher, game, out="clone", **changes):
    values = {"batch_size": 16, "learning_rate": 0.02, "validation_games": 16, "threads": 1, "epochs": 4}
    config = PretrainConfig(**merged(values | {"network": {"mlp": {"width": 32}}}, changes))
    return pretrain(corpus_of(teacher, game), config, out).policy


def small_ppo(**changes):
    sizes = {"lanes": 16, "steps": 8, "batch_size": 128, "epochs": 2, "threads": 1, "validation_games": 2}
    return TrainConfig(**merged(sizes | {"reservoir": {"capacity": 8}}, changes))


def scores(player, games=40, **config):
    [result] = evaluate(player, EvalConfig(games=games, threads=1, **config)).players
    assert result.illegal_actions == 0
    return result.scores
