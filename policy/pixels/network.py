"""The network for pixels: a small CNN, an LSTM each for the actor and the critic, and one heat map."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...sim.metro.pixels.envs import Screens
from ...sim.metro.pixels.hand import PROFILES, ActionKind
from ...sim.metro.pixels.history import offsets_of
from ...sim.metro.pixels.paint import GROUND, PALETTE
from ...sim.metro.pixels.task import PixelTask
from ..config import CnnConfig, NetworkConfig
from ..devices import to_device
from ..protocol import Memories, Model, Outputs
from .distribution import CELL, GestureDistribution

_STRIDE = 4
_SUMMARY, _REMEMBERED = 96, 32
_GEOMETRY = 3  # x, y and the distance from the cursor
_SLOPE = 20.0
"""Lets the heat map fall steeply with position, as "the nearest" and "the leftmost" need."""
_CRITIC_SHARE = 0.1
"""The share of the critic's gradient that reaches the CNN."""
_CURSOR_WEIGHT = 0.3


class Frames(NamedTuple):
    """The network's input for one step of B games."""

    histories: list[list[np.ndarray]]
    """Each game's frames, oldest first. Steps share them, so a rollout holds each frame once."""
    cursors: np.ndarray
    """(B, 2): the pointer's true place, which is only ever a training target."""


class Seen(NamedTuple):
    """The network's outputs, with a row for each of T x B, except `memory`, which follows the last step."""

    policy: GestureDistribution
    critic: Tensor
    cursor: Tensor
    """Log-probabilities of the patch that holds the cursor."""
    memory: Tensor


class _Memory(nn.Module):
    """An LSTM whose output is concatenated to its input. With a `width` of 0, it returns just the input."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        if width:
            self.narrow, self.cell = nn.Linear(_SUMMARY, _REMEMBERED), nn.LSTMCell(_REMEMBERED, width)

    def forward(self, summary: Tensor, states: Tensor, given: Tensor) -> tuple[Tensor, Tensor]:
        if not self.width:
            return summary, states[-1]
        state, outputs = states[0], []
        for t, inputs in enumerate(self.narrow(summary).unflatten(0, given.shape)):
            hidden, cell = self.cell(inputs, torch.where(given[t, :, None], states[t], state).chunk(2, -1))
            state = torch.cat([hidden, cell], -1)
            outputs.append(hidden)
        return torch.cat([summary, torch.cat(outputs)], -1), state


def _convolutions(inputs: int, outputs: int, size: int, stride: int) -> nn.ModuleList:
    first = nn.Conv2d(inputs, outputs, size, stride, (size - stride + 1) // 2)
    layers = nn.ModuleList([first, nn.Conv2d(outputs, outputs, 3, padding=1)])
    nn.init.kaiming_normal_(first.weight)
    return layers


class _Actor(nn.Module):
    def __init__(self, config: CnnConfig) -> None:
        super().__init__()
        fine, coarse, colours = config.channels, 2 * config.channels, 3 * len(offsets_of(config.history))
        self.near = _convolutions(colours, fine, 2 * _STRIDE, _STRIDE)
        self.far = _convolutions(fine, coarse, 3, 3)
        self.back, self.cursor_head = nn.Linear(coarse, fine), nn.Linear(fine, 1)
        self.clues = nn.Linear(fine, coarse)
        self.summary, self.memory = nn.Linear(fine + 2 * coarse, _SUMMARY), _Memory(config.memory)
        self.kind_head = nn.Linear(_SUMMARY + config.memory, len(ActionKind))
        self.steer_head = nn.Linear(_SUMMARY + config.memory, 2 * fine + _GEOMETRY)
        self.mix, self.place_head = nn.Linear(fine, fine), nn.Linear(fine, (_STRIDE // CELL) ** 2)
        nn.init.zeros_(self.steer_head.weight)
        nn.init.zeros_(self.steer_head.bias)

    def features(self, frames: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return (rows, y, x, channels) patch features, the cursor's log-probabilities, and a summary."""
        near = self.near[0](frames).relu()
        near = near + self.near[1](near).relu()
        far = self.far[0](near).relu()
        far = (far + self.far[1](far).relu()).permute(0, 2, 3, 1)
        around = functional.interpolate(self.back(far).permute(0, 3, 1, 2), near.shape[2:])
        patches = (near + around).permute(0, 2, 3, 1)
        flat = patches.flatten(1, 2)
        cursor = self.cursor_head(flat)[..., 0].log_softmax(-1)
        under_cursor = (cursor.exp().detach()[:, None] @ flat)[:, 0]
        pooled = torch.cat(
            [under_cursor, self.clues(flat).max(1).values, far.flatten(1, 2).max(1).values], -1
        )
        return patches, cursor, self.summary(functional.layer_norm(pooled, pooled.shape[1:])).relu()

    def heat(self, patches: Tensor, cursor: Tensor, context: Tensor) -> Tensor:
        """Return (rows, y, x) logits, one for each cell of the frame that the pointer may go to."""
        width, channels = patches.shape[2:]
        gain, shift, slopes = self.steer_head(context)[:, None, None].split(
            [channels, channels, _GEOMETRY], -1
        )
        hidden = self.mix(torch.addcmul(shift, patches, 1 + gain).relu()).relu()
        logits = functional.pixel_shuffle(self.place_head(hidden).permute(0, 3, 1, 2), _STRIDE // CELL)[:, 0]

        xs, ys = (
            (torch.arange(n, device=logits.device) + 0.5) / logits.shape[2] for n in logits.shape[:0:-1]
        )
        at = cursor.argmax(-1)[:, None, None]
        dx, dy = xs - (at % width + 0.5) / width, ys[:, None] - (at // width + 0.5) / width
        along_x, along_y, away = (_SLOPE * slopes).unbind(-1)
        heat: Tensor = logits + along_x * dx + along_y * dy + away * (dx * dx + dy * dy).sqrt()
        return heat


class _Critic(nn.Module):
    def __init__(self, memory: int, outputs: int) -> None:
        super().__init__()
        self.memory, self.head = _Memory(memory), nn.Linear(_SUMMARY + memory, outputs)


class PixelNetwork(Model):
    """A recurrent actor-critic whose only input is frames.

    The CNN belongs to the actor, and the critic reads the CNN's summary.
    """

    actor: _Actor
    critic: _Critic
    noise_shape = (2,)

    def __init__(self, config: NetworkConfig, task: PixelTask) -> None:
        cnn = config.cnn or CnnConfig()
        super().__init__(config.model_copy(update={"cnn": cnn}))
        self.cnn, self.task, self.grid = cnn, task, PROFILES[task.render_profile]
        self.memory_size, self.sequence_length = 4 * cnn.memory, 4 if cnn.memory else 1
        self.chunk_rows = 32 // self.sequence_length
        self.actor, self.critic = _Actor(cnn), _Critic(cnn.memory, self.value_head.outputs)

    def see(self, frames: Tensor, memories: Memories) -> Seen:
        """Run the network on (T, B, history, 3, height, width) bytes."""
        ground = torch.tensor(PALETTE[GROUND], device=frames.device).float().repeat(frames.shape[2])
        frames = frames.flatten(0, 1).flatten(1, 2).contiguous(memory_format=torch.channels_last)
        patches, cursor, summary = self.actor.features(
            frames.float().sub_(ground[:, None, None]).mul_(1 / 128)
        )
        own, critics = memories.states.tensor_split(2, -1)
        context, own = self.actor.memory(summary, own, memories.given)
        shared = summary.detach().lerp(summary, _CRITIC_SHARE)
        outlook, critics = self.critic.memory(shared, critics, memories.given)
        policy = GestureDistribution(self.actor.kind_head(context), self.actor.heat(patches, cursor, context))
        return Seen(policy, self.critic.head(outlook), cursor, torch.cat([own, critics], -1))

    def step(self, frames: Tensor, memory: Tensor) -> Seen:
        """Run the network for one step, on (B, history, 3, height, width) bytes."""
        return self.see(frames[None], Memories.of_one_step(memory))

    def encode(self, view: Screens, rows: np.ndarray, threads: int = 1) -> Frames:
        """Collect the frame history and the cursor's place for each of the games at `rows`."""
        offsets = offsets_of(self.cnn.history)
        return Frames([view.frames(row, offsets) for row in rows], np.array(list(map(view.cursor, rows))))

    def forward(self, inputs: Sequence[Frames], memories: Memories) -> Outputs:
        """Run the network on T steps of B games, and return outputs with T x B rows.

        The auxiliary loss is the cross-entropy of finding the patch that holds the cursor.
        """
        seen = self.see(to_device(np.array([step.histories for step in inputs]), self.device), memories)
        x, y = np.concatenate([step.cursors for step in inputs]).T // _STRIDE
        patches = to_device(y * (self.grid[0] // _STRIDE) + x, self.device)
        finding = -seen.cursor.gather(1, patches[:, None])[:, 0]
        return Outputs(seen.policy, seen.critic, seen.memory, {"cursor_loss": _CURSOR_WEIGHT * finding})

    def description(self) -> dict[str, Any]:
        """Return the pixel task, which a checkpoint records so that it plays as it was trained."""
        return {"pixels": self.task.model_dump()}
