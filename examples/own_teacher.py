"""Your own teacher: a function from one game's observation to an action.

Run this file to collect its games and clone it, or name the function wherever a PLAYER goes:

    headway eval examples/own_teacher.py:nearest_line greedy
"""

import tempfile
from pathlib import Path

import numpy as np

from headway.corpus import CollectConfig, collect
from headway.eval import EvalConfig, evaluate
from headway.pretrain import PretrainConfig, pretrain
from headway.sim import FEATURES, Action, Observation, Place, Verb
from headway.tools import ScriptPlayer, load_player


def nearest_line(observation: Observation) -> Action:
    """Join each new station by the least detour, and put spare stock on the fullest line."""
    legal = [Action.from_index(index) for index in np.flatnonzero(observation["action_mask"])]
    unserved = observation["stations"][:, FEATURES["stations"].index("unserved")]
    squeeze = observation["lines"][:, FEATURES["lines"].index("squeeze")]
    detour = observation["pairs"][:, :, FEATURES["pairs"].index("detour")]

    joins = [a for a in legal if a.verb == Verb.ADD_STOP and a.option == Place.CHEAPEST]
    if joins := [a for a in joins if unserved[a.station]]:
        return min(joins, key=lambda a: detour[a.line, a.station])
    if starts := [a for a in legal if a.verb == Verb.OPEN_LINE and unserved[a.station]]:
        return starts[0]
    if stock := [a for a in legal if a.verb in (Verb.ADD_TRAIN, Verb.ADD_CARRIAGE)]:
        return max(stock, key=lambda a: squeeze[a.line])
    return legal[0]  # `wait`, or the first offer when a week ends


if __name__ == "__main__":
    teacher = ScriptPlayer(nearest_line)
    with tempfile.TemporaryDirectory() as folder:
        corpus = collect(teacher, CollectConfig(games=20), folder)
        config = PretrainConfig(epochs=3, batch_size=32, validation_games=4)
        clone = pretrain(corpus, config, Path(folder, "clone"))
        players = {"random": load_player("random"), "mine": teacher, "clone": load_player(clone.policy)}
    for result in evaluate(players, EvalConfig(games=10)).players:
        print(result.name, result.mean)
