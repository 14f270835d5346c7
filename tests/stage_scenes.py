"""Small networks, configs and states for the tests of the learning stages."""

import functools

import numpy as np
import torch

from headway.corpus.metro.episodes import play_episodes
from headway.policy.config import NetworkConfig
from headway.policy.metro.batches import look
from headway.policy.networks import new_network
from headway.ppo.config import TrainConfig
from headway.pretrain.config import PretrainConfig
from headway.sim import Games, GameSettings
from headway.sim.metro.snapshots import take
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


@functools.cache
def _greedy_states():
    return play_episodes(load_teacher("greedy"), GameSettings(), range(3)).states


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
    graph, mask = look(network, states, np.arange(len(states)))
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
