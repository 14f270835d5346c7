"""A BabyAI level with its mission as numbers, and its bot as a teacher. It needs `pip install minigrid`.

headway run --env examples/gym/babyai.py:make_env --teacher examples/gym/babyai.py:Bot --out runs/babyai
"""

import gymnasium
import numpy as np
from gymnasium import spaces
from minigrid.core.constants import COLOR_NAMES
from minigrid.utils.baby_ai_bot import BabyAIBot

WORDS = [*COLOR_NAMES, "key", "ball", "box", "door"]


def make_env(level="BabyAI-GoToRedBall-v0", render_mode=None):
    """Replace the mission's text with a flag for each word that matters."""
    env = gymnasium.make(level, render_mode=render_mode)
    space = spaces.Dict({**env.observation_space.spaces, "mission": spaces.MultiBinary(len(WORDS))})

    def with_flags(observation):
        said = observation["mission"].split()
        return observation | {"mission": np.array([word in said for word in WORDS], np.int8)}

    return gymnasium.wrappers.TransformObservation(env, with_flags, space)


class Bot:
    """Headway makes one for each episode. The bot remembers what it has seen, and reads the env."""

    def reset(self, env):
        self.bot = BabyAIBot(env.unwrapped)

    def act(self, observation, last_action):
        return self.bot.replan(last_action)
