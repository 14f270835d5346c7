"""Picking a task's network and its player, and building a network again from a checkpoint."""

from typing import Any

import torch

from ..sim.metro.pixels.task import PixelTask
from ..sim.tasks import TaskSettings
from ..store.errors import HeadwayError
from .config import NetworkConfig
from .metro.network import ActorCritic
from .metro.player import NetworkPlayer
from .player import ModelPlayer
from .protocol import Model


def _pixel_network(config: NetworkConfig, task: PixelTask) -> Model:
    from .pixels.network import PixelNetwork  # it loads the drawing code, which states do without

    return PixelNetwork(config, task)


def new_network(config: NetworkConfig, seed: int, settings: TaskSettings | None = None) -> Model:
    """Make an untrained network for a task, by default the metro from states. The seed fixes its weights."""
    pixels = settings.pixels if settings else None
    config.check_observation(pixels)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return _pixel_network(config, pixels) if pixels else ActorCritic(config)


def described_network(details: dict[str, Any], source: str) -> Model:
    """Make an untrained network from the `details` of a checkpoint's manifest."""
    config = NetworkConfig.parse(details["network"], source)
    with torch.random.fork_rng(devices=[]):
        if "pixels" in details:
            return _pixel_network(config, PixelTask.parse(details["pixels"], source, stored=True))
        return ActorCritic(config, details["features"])


def player_of(network: Model, *, sample: bool = False) -> Any:
    """Return the player of a network. It plays the mode of its policy, or with `sample` draws from it."""
    if isinstance(network, ActorCritic):
        return NetworkPlayer(network, sample=sample)
    from .pixels.network import PixelNetwork
    from .pixels.player import PixelNetworkPlayer

    if isinstance(network, PixelNetwork):
        return PixelNetworkPlayer(network, sample=sample)
    return ModelPlayer(network, sample=sample)


def of_states(network: Model) -> ActorCritic:
    """Return the network if it reads the metro's states, and otherwise raise an error for the user."""
    if not isinstance(network, ActorCritic):
        raise HeadwayError("this takes a network that reads states, and that one reads pixels; give another")
    return network
