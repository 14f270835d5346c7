"""The actor-critic: which features it reads, and what it makes of them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...sim.metro.envs import States
from ...sim.metro.observe.features import AHEAD, FEATURES
from ...store.errors import HeadwayError
from ..config import NetworkConfig
from ..protocol import Memories, Model, Outputs
from .batches import chunks, observe_on
from .distribution import MaskedDistribution
from .fused.packing import pack
from .graph import Actor, Critic
from .inputs import AnyGraph, Inputs, PackedGraph, make_graph


class ActorCritic(Model):
    """The feed-forward graph network. `features` names what it reads, so later versions may observe more."""

    actor: Actor
    critic: Critic

    def __init__(self, config: NetworkConfig, features: Mapping[str, Sequence[str]] = FEATURES) -> None:
        super().__init__(config)
        self.features = {group: tuple(names) for group, names in features.items()}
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
        sizes |= {group: sizes[group] + sizes.get(ahead, 0) for group, ahead in AHEAD.items()}
        self._timetable = any(ahead in self.features for ahead in AHEAD.values())
        self.actor, self.critic = Actor(sizes, config), Critic(sizes, config)

    @property
    def device(self) -> torch.device:
        return self.critic.head.weight.device

    def chunks(self, view: States, rows: np.ndarray) -> list[np.ndarray]:
        whole = self.execution.compiled_rows is not None
        return [np.arange(len(rows))] if whole else chunks(view.states, rows, self.device)

    def encode(self, view: States, rows: np.ndarray, threads: int = 1) -> Inputs:
        crop = len(rows) != self.execution.compiled_rows
        observation = observe_on(
            self.device, view.states, rows, crop=crop, threads=threads, timetable=self._timetable
        )
        return Inputs(self.graph(observation), observation["action_mask"])

    def graph(self, observation: Mapping[str, Tensor], *, plain: bool = False) -> AnyGraph:
        """Build the input. On a CPU it is packed for the fused kernels, unless it is to be `plain` torch."""
        if self.config.blind:
            blank = {group: torch.zeros_like(observation[group]) for group in self.features}
            observation = {**observation, **blank, "link_ends": torch.full_like(observation["link_ends"], -1)}
        on_line = observation["pairs"][..., FEATURES["pairs"].index("on_line")].contiguous()
        chosen = {group: observation[group][..., columns] for group, columns in self._columns.items()}
        read = {
            name: each for name, each in observation.items() if name in self.features or name not in FEATURES
        }
        if plain or self.execution.needs_torch or self.config.body != "graph" or on_line.device.type != "cpu":
            return make_graph(read | chosen, on_line)
        arrays = {name: tensor.numpy() for name, tensor in (read | chosen).items()}
        return PackedGraph(pack(arrays, on_line.numpy()), (on_line.shape[1], on_line.shape[2]))

    def _logits(self, part: nn.Module, graph: AnyGraph) -> Tensor:
        logits: Tensor = (
            part(graph) if isinstance(graph, PackedGraph) else self.execution.logits(part, graph, graph.game)
        )
        return logits

    def policy(self, graph: AnyGraph, mask: Tensor) -> MaskedDistribution:
        """Run the actor alone."""
        return MaskedDistribution(self._logits(self.actor, graph), mask, *graph.room)

    def value(self, graph: AnyGraph) -> Tensor:
        """Run the critic alone, and return the (B,) deliveries that it expects still to come."""
        return self.value_head.mean(self._logits(self.critic, graph))

    def forward(self, inputs: Sequence[Inputs], memories: Memories) -> Outputs:
        [(graph, mask)] = inputs
        return Outputs(self.policy(graph, mask), self._logits(self.critic, graph), memories.states[0])

    def expected_return(self, inputs: Inputs, memory: Tensor) -> Tensor:
        return self.value(inputs.graph)

    def description(self) -> dict[str, Any]:
        return {"features": self.features}
