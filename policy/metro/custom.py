"""The metro's actor-critic, made of a user's own module."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import Tensor, nn

from ...sim.envs.spaces import observation_space
from ...sim.metro.actions.space import ACTIONS
from ...sim.metro.engine.names import MAX_LINES, MAX_STATIONS
from ...sim.metro.observe.features import FEATURES
from ...sim.protocol import View
from ...store.errors import HeadwayError
from ..config import NetworkConfig
from ..custom import Custom
from ..devices import to_device
from ..protocol import Memories, Model, Outputs
from .distribution import MaskedDistribution

_CRITIC_FEATURES = 64


class CustomActorCritic(Model):
    """One instance of the module scores every action, and another gives the critic's features."""

    def __init__(self, config: NetworkConfig, features: Any = FEATURES) -> None:
        super().__init__(config)
        assert config.module
        if {group: tuple(names) for group, names in features.items()} != FEATURES:
            raise HeadwayError(
                "the network was made for other features than this Headway observes; train it again"
            )
        self.actor = Custom(config.module, observation_space(), ACTIONS)
        body = Custom(config.module, observation_space(), _CRITIC_FEATURES)
        self.critic = nn.Sequential(
            OrderedDict(body=body, relu=nn.ReLU(), head=nn.Linear(_CRITIC_FEATURES, self.value_head.outputs))
        )

    def encode(self, view: View, rows: np.ndarray, threads: int = 1) -> dict[str, Tensor]:
        return {name: to_device(array, self.device) for name, array in view.observe(rows).items()}

    def forward(self, inputs: Sequence[dict[str, Tensor]], memories: Memories) -> Outputs:
        [observation] = inputs
        policy = MaskedDistribution(
            self.actor(observation), observation["action_mask"], MAX_LINES, MAX_STATIONS
        )
        return Outputs(policy, self.critic(observation), memories.states[0])

    def value(self, observation: dict[str, Tensor]) -> Tensor:
        """Run the critic alone, and return the (B,) deliveries that it expects still to come."""
        return self.value_head.mean(self.critic(observation))

    def description(self) -> dict[str, Any]:
        return {"features": FEATURES}
