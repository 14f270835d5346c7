"""The actor-critic for a Gymnasium env. The two share nothing but the standardised observation."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from ...sim.gym.spaces import MASK, Layout
from ...sim.protocol import Arrays
from ...store.errors import HeadwayError
from ..config import MlpConfig, NetworkConfig
from ..custom import Custom
from ..devices import to_device
from ..protocol import Memories, Model, Outputs
from ..value import PopArt
from .bodies import Body, Standardiser
from .distributions import Categorical, Gaussian

Inputs = Mapping[str, Tensor]
_SEQUENCE_LENGTH = 16
_FIRST_STD = 0.5
_VALUES_TO_CALIBRATE = 1 << 24


class _Tower(nn.Module):
    """A body, perhaps an LSTM, and a linear `head`. An actor of the user's with no LSTM needs no head."""

    def __init__(self, config: NetworkConfig, layout: Layout, outputs: int, *, actor: bool) -> None:
        super().__init__()
        sizes, self._layout = config.mlp or MlpConfig(), layout
        self._alone = bool(config.module) and actor and not config.lstm
        self.body: nn.Module
        if config.module:
            space = layout.nested(
                {leaf.name: leaf.space() for leaf in layout.observations}, spaces.Dict, spaces.Tuple
            )
            self.body = Custom(config.module, space, outputs if self._alone else sizes.width)
        else:
            self.body = Body(layout, sizes.width, sizes.depth)
        self.lstm = nn.LSTMCell(sizes.width, config.lstm) if config.lstm else None
        self.head = nn.Identity() if self._alone else nn.Linear(sizes.width + config.lstm, outputs)
        if isinstance(self.head, nn.Linear):  # the first policy is near uniform, and the first values near 0
            self.head.weight.data *= 0.1
            self.head.bias.data.zero_()

    def forward(self, raw: Inputs, standard: Inputs, states: Tensor, given: Tensor) -> tuple[Tensor, Tensor]:
        """Return the (T x B, outputs) outputs and the last memory, from this tower's part of `Memories`."""
        if isinstance(self.body, Custom):
            images = {leaf.name: raw[leaf.name] for leaf in self._layout.observations if leaf.kind == "image"}
            features = self.body(self._layout.nested({**standard, **images}))
        else:
            features = self.body(raw, standard)
        memory = states[0]
        if self.lstm is not None:
            hidden = []
            for t, step in enumerate(features.chunk(states.shape[0]) if states.shape[0] > 1 else [features]):
                memory = torch.where(given[t, :, None], states[t], memory) if t else memory
                output, cell = self.lstm(step, memory.chunk(2, -1))
                memory = torch.cat([output, cell], -1)
                hidden.append(output)
            features = torch.cat([features, torch.cat(hidden)], -1)
        return self.head(features), memory


class EnvNetwork(Model):
    """Everything that normalises is a buffer, so a checkpoint holds it, and playing never changes it."""

    actor: _Tower
    critic: _Tower
    value_head: PopArt
    action_centre: Tensor
    action_unit: Tensor
    cloning_steps, most_epochs = 1200, 200

    def __init__(self, config: NetworkConfig, layout: Layout) -> None:
        super().__init__(config)
        self.layout, self._checked, action = layout, layout, layout.action
        self.memory_size, self.sequence_length = 4 * config.lstm, _SEQUENCE_LENGTH if config.lstm else 1
        self.joins_steps = not config.lstm
        self.noise_shape, self.value_head = (action.size,), PopArt()
        self.chunk_rows = 256 if layout.has_images else 1024
        self.standardisers = nn.ModuleList(
            nn.Identity() if leaf.kind == "choices" else Standardiser(leaf) for leaf in layout.observations
        )
        self.actor = _Tower(config, layout, sum(action.counts) or action.size, actor=True)
        self.critic = _Tower(config, layout, 1, actor=False)
        if action.kind == "numbers":
            low, high = (side.ravel() for side in action.bounds())
            self._bounded = np.isfinite(low) & np.isfinite(high) & (high > low)
            low, high = np.where(self._bounded, low, -1), np.where(self._bounded, high, 1)
            self.actor.log_std = nn.Parameter(torch.full((action.size,), math.log(_FIRST_STD)))
            self.register_buffer("action_centre", torch.tensor((low + high) / 2).float())
            self.register_buffer("action_unit", torch.tensor((high - low) / 2).float())

    @torch.no_grad()
    def calibrate(self, blocks: Iterable[tuple[np.ndarray, Arrays]]) -> None:
        """Fix the scales of the observations, of the returns and of any unbounded action."""
        found, values = [], 0
        for snapshots, rows in blocks:
            found.append({leaf.name: snapshots[leaf.name] for leaf in self.layout.observations} | rows)
            values += len(snapshots) * sum(leaf.size for leaf in self.layout.observations)
            if values >= _VALUES_TO_CALIBRATE:
                break

        def column(name: str) -> Tensor:
            return to_device(np.concatenate([block[name] for block in found]), self.device)

        for leaf, standardiser in zip(self.layout.observations, self.standardisers, strict=True):
            if isinstance(standardiser, Standardiser):
                standardiser.fit(column(leaf.name)[:: max(1, values // _VALUES_TO_CALIBRATE)])
        self.value_head.fit(column("return"))
        if self.layout.action.kind == "numbers":
            std, mean = torch.std_mean(column("label").reshape(-1, self.layout.action.size), 0, correction=0)
            free = to_device(~self._bounded, self.device)
            self.action_centre[free], self.action_unit[free] = (
                mean[free],
                torch.where(std > 0, 2 * std, 1)[free],
            )

    def expect_no_reward(self) -> None:
        """Leave the critic as it is: `calibrate` has centred it on the returns of the first policy."""

    def track_returns(self, returns: np.ndarray) -> None:
        assert isinstance(self.critic.head, nn.Linear)
        self.value_head.track(to_device(returns, self.device), self.critic.head)

    def encode(self, view: Any, rows: np.ndarray, threads: int = 1) -> tuple[Inputs, Inputs]:
        if (layout := getattr(view, "layout", None)) is not self._checked:
            if not isinstance(layout, Layout):
                raise HeadwayError("the network is for a Gymnasium env; name that with --env")
            layout.check_is(self.layout, "the network")
            self._checked = layout
        return self.prepared(
            {name: to_device(array, self.device) for name, array in view.arrays(rows).items()}
        )

    def prepared(self, raw: Inputs) -> tuple[Inputs, Inputs]:
        """Return a batch of the env's columns as they are, and standardised."""
        pairs = zip(self.layout.observations, self.standardisers, strict=True)
        return raw, {leaf.name: standardiser(raw[leaf.name]) for leaf, standardiser in pairs}

    def forward(self, inputs: Sequence[tuple[Inputs, Inputs]], memories: Memories) -> Outputs:
        raw, standard = inputs[0]
        if len(inputs) > 1:
            raw, standard = (
                {name: torch.cat([step[i][name] for step in inputs]) for name in inputs[0][i]} for i in (0, 1)
            )
        half = self.memory_size // 2
        outputs, first = self.actor(raw, standard, memories.states[..., :half], memories.given)
        value, second = self.critic(raw, standard, memories.states[..., half:], memories.given)
        return Outputs(self._policy(outputs, raw.get(MASK)), value, torch.cat([first, second], -1))

    def _policy(self, outputs: Tensor, mask: Tensor | None) -> Categorical | Gaussian:
        if (action := self.layout.action).kind == "choices":
            return Categorical(outputs, mask, action)
        log_std, unit = self.actor.get_parameter("log_std"), self.action_unit
        return Gaussian(self.action_centre + unit * outputs, log_std + unit.log(), unit, action.shape)

    def description(self) -> dict[str, Any]:
        return {"spaces": self.layout.model_dump(mode="json")}
