"""Picking a task's network and its player, and building a network again from a checkpoint."""

from typing import Any

import torch

from ..sim.colony.bots.code import BOT_PLAYER
from ..sim.colony.settings import ColonySettings
from ..sim.gym.maker import maker_of
from ..sim.gym.settings import EnvSettings
from ..sim.gym.spaces import Layout
from ..sim.metro.observe.features import FEATURES, WITHOUT_TIMETABLE
from ..sim.metro.pixels.task import PixelTask
from ..sim.tasks import TaskSettings
from ..store.errors import HeadwayError
from .config import NetworkConfig
from .gym.network import EnvNetwork
from .metro.custom import CustomActorCritic
from .metro.network import ActorCritic
from .metro.player import NetworkPlayer
from .player import ModelPlayer
from .protocol import Model


def _pixel_network(config: NetworkConfig, task: PixelTask) -> Model:
    from .pixels.network import PixelNetwork  # it loads the drawing code, which states do without

    return PixelNetwork(config, task)


def _colony_network(config: NetworkConfig, *features: Any) -> Model:
    from .colony.network import ColonyNetwork  # it loads the colony's engine, which other games do without

    return ColonyNetwork(config, *features)


def new_network(config: NetworkConfig, seed: int, settings: TaskSettings | None = None) -> Model:
    """Make an untrained network for a task, by default the metro from states. The seed fixes its weights."""
    settings = settings or TaskSettings()
    config.check_task(settings)
    layout = maker_of(settings.game).layout if isinstance(settings.game, EnvSettings) else None
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        if layout:
            return EnvNetwork(config, layout)
        if isinstance(settings.game, ColonySettings):
            return _colony_network(config.for_task(settings))
        if settings.pixels:
            return _pixel_network(config, settings.pixels)
        if config.module:
            return CustomActorCritic(config)
        return ActorCritic(
            config.for_task(settings), WITHOUT_TIMETABLE if settings.game.rules == "classic" else FEATURES
        )


def described_network(details: dict[str, Any], source: str) -> Model:
    """Make an untrained network from the `details` of a checkpoint's manifest."""
    config = NetworkConfig.parse(details["network"], source, stored=True)
    with torch.random.fork_rng(devices=[]):
        if "spaces" in details:
            return EnvNetwork(config, Layout.parse(details["spaces"], source, stored=True))
        if "colony" in details:
            return _colony_network(config, details["colony"])
        if "pixels" in details:
            return _pixel_network(config, PixelTask.parse(details["pixels"], source, stored=True))
        return (CustomActorCritic if config.module else ActorCritic)(config, details["features"])


def cloning_defaults(settings: TaskSettings) -> dict[str, Any]:
    """Return the settings of cloning whose defaults differ for a task's network."""
    if isinstance(settings.game, ColonySettings):
        # An order at random can dismantle the spawn, so no label is smoothed.
        found = {"smoothing": 0, "batch_size": 128, "validation_games": 5}
        # A bot's corpus has so few games that none can be spared.
        return found | ({"held_out": 0} if getattr(settings, "teacher", "").startswith(BOT_PLAYER) else {})
    if not isinstance(settings.game, EnvSettings):
        return {"learning_rate": 1e-2} if settings.game.rules == "city" else {}
    # Scripts tend to be exact, and the clone of one would try nothing else under PPO.
    return {"smoothing": 0.05} | ({"batch_size": 256} if maker_of(settings.game).layout.has_images else {})


def had_plain_defaults(stored: dict[str, Any], settings: TaskSettings) -> bool:
    """Return whether a clone's stored settings are from before its task had defaults of its own."""
    network = stored.get("network")
    return settings.game.rules == "city" and isinstance(network, dict) and "pair_layers" not in network


def player_of(network: Model, *, sample: bool = False) -> Any:
    """Return the player of a network. It plays the mode of its policy, or with `sample` draws from it."""
    if isinstance(network, ActorCritic):
        return NetworkPlayer(network, sample=sample)
    if "pixels" in network.description():
        from .pixels.player import PixelNetworkPlayer

        return PixelNetworkPlayer(network, sample=sample)  # type: ignore[arg-type]
    return ModelPlayer(network, sample=sample)


def of_states(network: Model) -> ActorCritic:
    """Return the network if it reads the metro's states, and otherwise raise an error for the user."""
    if not isinstance(network, ActorCritic):
        other = "reads pixels" if "pixels" in network.description() else "is not Headway's for the metro"
        raise HeadwayError(f"this takes a network that reads states, and that one {other}; give another")
    return network
