"""The actor-critic: which features it reads, and what it makes of them."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from ...sim.metro.observe.features import FEATURES
from ...store.errors import HeadwayError
from ..config import NetworkConfig
from ..value import Histogram, Scalar
from .distribution import MaskedDistribution
from .execution import Execution
from .fused.packing import pack
from .graph import Actor, AnyGraph, Critic, PackedGraph, make_graph

DEFAULT_MAX_RETURN = 100_000.0


class ActorCritic(nn.Module):
    """`features` names what it reads, so it plays on when later versions observe more."""

    def __init__(self, config: NetworkConfig, features: Mapping[str, Sequence[str]] = FEATURES) -> None:
        super().__init__()
        self.config, self.features = config, {group: tuple(names) for group, names in features.items()}
        for group, names in self.features.items():
            if missing := set(names) - set(FEATURES.get(group, ())):
                raise HeadwayError(
                    f"the network reads the unknown feature {group}.{min(missing)}; upgrade Headway"
                )
        self._columns = {
            group: [FEATURES[group].index(name) for name in names]
            for group, names in self.features.items()
            if names != FEATURES[group]
        }
        sizes = {group: len(names) for group, names in self.features.items()}
        self.actor, self.critic = Actor(sizes, config), Critic(sizes, config)
        top = config.max_return or DEFAULT_MAX_RETURN
        self.value_head: Histogram | Scalar = (
            Scalar(top) if config.critic == "scalar" else Histogram(config.value_bins, top, config.min_return)
        )
        self.execution = Execution()

    @property
    def device(self) -> torch.device:
        return self.critic.head.weight.device

    def graph(self, observation: Mapping[str, Tensor], *, plain: bool = False) -> AnyGraph:
        """On a CPU it is packed for the fused kernels, unless `plain` asks for torch operations alone."""
        if self.config.blind:
            blank = {group: torch.zeros_like(observation[group]) for group in FEATURES}
            observation = {**observation, **blank, "link_ends": torch.full_like(observation["link_ends"], -1)}
        on_line = observation["pairs"][..., FEATURES["pairs"].index("on_line")].contiguous()
        chosen = {group: observation[group][..., columns] for group, columns in self._columns.items()}
        if plain or self.execution.needs_torch or self.config.body != "graph" or on_line.device.type != "cpu":
            return make_graph({**observation, **chosen}, on_line)
        arrays = {name: tensor.numpy() for name, tensor in {**observation, **chosen}.items()}
        return PackedGraph(pack(arrays, on_line.numpy()), (on_line.shape[1], on_line.shape[2]))

    def policy(self, graph: AnyGraph, mask: Tensor) -> MaskedDistribution:
        return MaskedDistribution(self.execution.logits(self.actor, graph), mask, *graph.room)

    def value(self, graph: AnyGraph) -> Tensor:
        return self.value_head.mean(self.execution.logits(self.critic, graph))

    def value_loss(self, graph: AnyGraph, returns: Tensor) -> Tensor:
        return self.value_head.loss(self.execution.logits(self.critic, graph), returns)
