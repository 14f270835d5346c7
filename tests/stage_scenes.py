"""Small networks, configs and states for the tests of the learning stages."""

import functools

import numpy as np
import torch

from headway.corpus.episodes import play_episodes
from headway.policy.checkpoint import load_checkpoint
from headway.policy.config import NetworkConfig
from headway.policy.networks import new_network
from headway.ppo.config import TrainConfig
from headway.ppo.learner import Learner
from headway.pretrain.config import PretrainConfig
from headway.sim import Games, GameSettings
from headway.sim.metro.engine.state import GAME
from headway.sim.metro.envs import States
from headway.sim.metro.snapshots import raw, take
from headway.sim.metro.task import StateTask
from headway.store.settings import merged
from headway.teacher import load_teacher

BUSY = GameSettings(difficulty=0.3)
"""Games end sooner."""
SMALL = {
    "width": 8,
    "rounds": 1,
    "pair_width": 8,
    "critic_width": 8,
    "critic_rounds": 1,
    "value_bins": 51,
    "max_return": 10_000,
}
TINY_RUN = """
threads = 1
device = "cpu"
[game]
difficulty = 0.3
[collect]
teacher = "greedy"
games = 3
[pretrain]
epochs = 1
validation_games = 1
[train]
updates = 2
warmup_updates = 1
lanes = 4
steps = 4
[eval]
games = 2
[record]
seconds = 0.1
size = "160x90"
"""


def small_network(seed=0, **changes):
    return new_network(NetworkConfig(**SMALL | changes), seed)


def pretrain_config(**changes):
    values = {"network": SMALL, "epochs": 1, "batch_size": 64, "validation_games": 1, "held_out": 0.1}
    return PretrainConfig(**merged(values | {"device": "cpu", "threads": 1}, changes))


def train_config(**changes):
    sizes = {"updates": 2, "warmup_updates": 0, "lanes": 6, "steps": 8, "epochs": 1, "batch_size": 24}
    reservoir = {"fresh": 1, "policy": 1, "teacher": 0, "capacity": 4, "intake": 2}
    values = {"game": {"difficulty": BUSY.difficulty}, "reservoir": reservoir, "device": "cpu", "threads": 1}
    return TrainConfig(**merged(values | sizes, changes))


def played(teacher, settings, seeds):
    """The states and the rows of some games, as a corpus would give them."""
    task = StateTask(settings)
    episodes = play_episodes(task, load_teacher(teacher), seeds)
    columns = task.encode(episodes)
    return episodes.records.view(GAME), {key[5:]: columns[key] for key in columns if key.startswith("rows/")}


def block_of(corpus, block=0):
    snapshots, rows = corpus.read_block(block)
    return snapshots.view(GAME), rows


def encode(network, states, rows=None, threads=1):
    """The graph and the mask."""
    return network.encode(States(states), np.arange(len(states)) if rows is None else rows, threads)


def learner_from(clone, corpus=None, **changes):
    learner = Learner(train_config(**changes), load_checkpoint(clone.policy).network)
    learner.begin(corpus)
    return learner


def watched(learner):
    """Return (steps, lanes) states, which the next rollout fills as it goes."""
    envs, states = learner.lanes.envs, np.zeros(learner.rollout.values.shape, GAME)
    step, times = envs.step, np.zeros(states.shape[1], np.intp)

    def noting(rows, actions):
        raw(states)[times[rows], rows] = envs.snapshot(rows)
        times[rows] += 1
        return step(rows, actions)

    envs.step = noting
    return states


def actions_of(rollout):
    """As (steps, lanes)."""
    actions = np.zeros(rollout.values.shape, np.int64)
    for segment in (segment for window in rollout.windows for segment in window):
        actions[segment.steps[:, None], segment.lanes] = segment["actions"].cpu()
    return actions


@functools.cache
def _greedy_states():
    return played("greedy", GameSettings(), range(3))[0]


def some_states(count):
    """From the first to the last decision of a few games, so of many sizes."""
    states = _greedy_states()
    return take(states, np.linspace(0, len(states) - 1, count).astype(int))


def some_games(count):
    games = Games(GameSettings(), range(count))
    games.restore(some_states(count), range(count))
    return games


@torch.no_grad()
def outputs(network, states):
    """The log probabilities and the values."""
    graph, mask = encode(network, states)
    return network.policy(graph, mask).log_probs, network.value(graph)


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def stored_fields(model):
    """The settings that a manifest records: those that may change a result.

    Those that only a manifest of pixels records are in test_pixel_stages.py.
    """
    return [name for name, field in model.model_fields.items() if not (field.exclude or field.exclude_if)]


def another_value(config, name, chosen):
    """A value that differs from `config`'s: from `chosen`, or else half or double a number."""
    if name in chosen:
        return chosen[name]
    value = getattr(config, name)
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return 2 * value or 1
    assert isinstance(value, float), f"give this test another value for {name}"
    return value / 2 or 0.1


def other_optimiser(config):
    return "adamw" if config.optimiser == "muon" else "muon"
