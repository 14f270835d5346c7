"""sb3-contrib's MaskablePPO on Headway's env, scored on the same games as Headway's own players.

    pip install '.[sb3]'
    python examples/maskable_ppo.py [DECISIONS]

This shows the wiring. A flat network needs far more decisions than the default to play well.
"""

import sys

import gymnasium
from gymnasium.wrappers import FilterObservation
from sb3_contrib import MaskablePPO

from headway.eval import EvalConfig, evaluate
from headway.sim import Observation  # importing headway.sim registers the env
from headway.tools import ScriptPlayer, load_player

KEYS = ["game", "stations", "lines"]

env = FilterObservation(gymnasium.make("Headway/City-v1"), KEYS)
# The seed is also the first game's, so keep it clear of the test games 0, 1, 2...
model = MaskablePPO("MultiInputPolicy", env, n_steps=256, n_epochs=2, seed=1 << 30, device="cpu")
model.learn(int(sys.argv[1]) if sys.argv[1:] else 10_000)


def trained(observation: Observation) -> int:
    seen = {key: observation[key] for key in KEYS}
    action, _ = model.predict(seen, action_masks=observation["action_mask"], deterministic=True)
    return int(action)


players = {"random": load_player("random"), "maskable_ppo": ScriptPlayer(trained)}
for result in evaluate(players, EvalConfig(games=4)).players:
    print(result.name, result.mean, "with", result.illegal_actions, "illegal actions")
