"""Either kind of network: for states, or for pixels."""

from typing import TYPE_CHECKING, TypeAlias

import torch

from ..sim.metro.pixels.task import PixelTask
from ..store.errors import HeadwayError
from .config import NetworkConfig
from .metro.network import ActorCritic
from .metro.player import NetworkPlayer

if TYPE_CHECKING:  # these load the drawing code, which states do without
    from .pixels.network import PixelNetwork
    from .pixels.player import PixelNetworkPlayer

Network: TypeAlias = "ActorCritic | PixelNetwork"


def new_network(config: NetworkConfig, seed: int, pixels: PixelTask | None = None) -> Network:
    config.check_observation(pixels)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        if not pixels:
            return ActorCritic(config)
        from .pixels.network import PixelNetwork

        return PixelNetwork(config, pixels)


def task_of(network: Network) -> PixelTask | None:
    return None if isinstance(network, ActorCritic) else network.task


def player_of(network: Network, *, sample: bool = False) -> "NetworkPlayer | PixelNetworkPlayer":
    if isinstance(network, ActorCritic):
        return NetworkPlayer(network, sample=sample)
    from .pixels.player import PixelNetworkPlayer

    return PixelNetworkPlayer(network, sample=sample)


def of_states(network: Network) -> ActorCritic:
    if not isinstance(network, ActorCritic):
        raise HeadwayError("this takes a network that reads states, and that one reads pixels; give another")
    return network
