"""Playing the lanes for some steps with the present policy."""

import functools
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from ..policy.devices import to_device
from ..policy.optimiser import Losses
from ..policy.protocol import Distribution, Memories, Model
from ..sim.protocol import Arrays, Envs
from ..sim.threads import run_all, slices
from .advantages import generalised_advantages
from .config import TrainConfig
from .lanes import Lanes, Start


class Segment:
    """A chunk of lanes over a few consecutive steps. It is what one thread acts on, and later learns from."""

    def __init__(self, steps: np.ndarray, lanes: np.ndarray, device: torch.device) -> None:
        self.steps, self.lanes, self._device = steps, lanes, device
        self.size = len(steps) * len(lanes)
        self.inputs: list[Any] = []
        """The network's input at each step, which learning uses again."""
        self.columns = defaultdict[str, list[Tensor]](list)

    def __getitem__(self, name: str) -> Tensor:
        """Return its `actions`, its `log_probs` or one of an extra loss's targets, step by step."""
        return torch.cat(self.columns[name])

    def cut(self, array: np.ndarray) -> Tensor:
        """Return its part of a (steps, lanes, ...) array."""
        return to_device(array[self.steps[:, None], self.lanes], self._device)

    @staticmethod
    def joined(segments: Sequence["Segment"]) -> "Segment":
        """Return segments of the same lanes as one. Only a network with no memory may learn from it."""
        first = segments[0]
        whole = Segment(np.concatenate([each.steps for each in segments]), first.lanes, first._device)
        for each in segments:
            whole.inputs += each.inputs
            for name, column in each.columns.items():
                whole.columns[name] += column
        return whole


class ExtraLoss(Protocol):
    """A loss that is added to PPO's own, such as the coach's."""

    def targets(self, envs: Envs, rows: np.ndarray, policy: Distribution, seed: int) -> Arrays:
        """Return what the loss must know of these live games, before they take their actions."""
        ...

    def loss(self, rollout: "Rollout", segment: Segment, policy: Distribution) -> Losses:
        """Return the weighted loss for each row of a segment, which holds the targets, and its metrics."""
        ...


class Decision(NamedTuple):
    """What the policy made of one step of some lanes."""

    inputs: Any
    """As `Model.encode` gives them."""
    actions: Tensor
    log_probs: Tensor
    values: np.ndarray


class Shortcut(Protocol):
    """A faster way to do one update's sums, for a network that has no memory."""

    def takes_on(self, extras: Sequence[ExtraLoss]) -> bool:
        """Return whether it can do the next update, with these extra losses. If so, it reads the weights."""
        ...

    def decide(self, envs: Envs, t: int, rows: np.ndarray, noise: np.ndarray) -> Decision:
        """Draw the actions of step `t` in some lanes."""
        ...

    def values(self, envs: Envs, rows: np.ndarray) -> np.ndarray:
        """Return the critic's values of some lanes as they now stand."""
        ...

    def learn(
        self,
        minibatches: Sequence[Sequence[Segment]],
        returns: np.ndarray,
        advantages: np.ndarray | None,
        extras: Sequence[ExtraLoss],
    ) -> list[dict[str, float]]:
        """Take a step on each minibatch, and return its metrics. With no `advantages`, the actor rests."""
        ...


class Rollout:
    """Buffers of (steps, lanes), which are made once and which each `collect` overwrites."""

    def __init__(self, config: TrainConfig, network: Model, lanes: Lanes) -> None:
        self._config, self._network, self._lanes = config, network, lanes
        shape = (config.steps, len(lanes.rows))
        self.values, self.next_values, self.rewards, self.elapsed = np.zeros((4, *shape), np.float32)
        self.terminated, self.ended = np.zeros((2, *shape), np.bool_)
        self._memories = np.zeros((*shape, network.memory_size), np.float32)
        self.windows: list[list[Segment]] = []
        """For each run of `sequence_length` steps, the segments that cover all lanes."""
        self.scores: list[float] = []
        """The scores of the fresh games that ended. Restored games never count."""
        self.diagnostics: list[Arrays] = []
        """What `Envs.diagnose` gave for those games."""
        self.shortcut: Shortcut | None = None
        """What played the last rollout in place of the network, if anything."""
        self._timings: list[tuple[float, ...]] = []

    def advantages(self, lam: float | np.ndarray, rewards: np.ndarray | None = None) -> np.ndarray:
        """Return each step's lambda-return less its value, by default with the rewards that it earned."""
        steps = (self.rewards if rewards is None else rewards, self.values, self.next_values)
        return generalised_advantages(*steps, self.ended, self.elapsed, self._config.gamma, lam)

    def memories(self, segment: Segment) -> Memories:
        """Return the memory with which a segment began, and with which each new game in it did."""
        return Memories(segment.cut(self._memories), segment.cut(np.roll(self.ended, 1, 0)))

    def chunks(self, segments: list[Segment]) -> list[Segment]:
        """Return some segments as the network takes them: where it `joins_steps`, as a few large ones."""
        if not self._network.joins_steps or len(self.windows[0]) > 1:
            return segments
        count = -(-sum(each.size for each in segments) // self._network.chunk_rows)
        return [Segment.joined(segments[part]) for part in slices(len(segments), count)]

    def cpu_seconds(self) -> dict[str, float]:
        """Return where the last rollout's time went."""
        parts = ("features", "inference", "trials", "simulator")
        return dict(zip(parts, np.diff(self._timings).sum(0).tolist(), strict=True))

    @torch.no_grad()
    def _decide(
        self, t: int, rows: np.ndarray, inputs: Any, noise: np.ndarray
    ) -> tuple[Decision, Distribution]:
        network, lanes = self._network, self._lanes
        self._memories[t, rows] = memory = lanes.memory[rows]
        outputs = network.forward([inputs], Memories.of_one_step(to_device(memory, network.device)))
        actions = outputs.policy.sample(to_device(noise, network.device))
        values = network.value_head.mean(outputs.critic).cpu().numpy()
        lanes.memory[rows] = outputs.memory.cpu().numpy()
        return Decision(inputs, actions, outputs.policy.log_prob(actions), values), outputs.policy

    @torch.no_grad()
    def _act(self, t: int, noise: np.ndarray, extras: Sequence[ExtraLoss], segment: Segment) -> None:
        """Take step `t` in a segment's lanes."""
        network, lanes, rows, columns = self._network, self._lanes, segment.lanes, dict[str, Tensor]()
        started = observed = time.thread_time()
        if self.shortcut:
            decision = self.shortcut.decide(lanes.envs, t, rows, noise[rows])
            decided = time.thread_time()
        else:
            inputs = network.encode(lanes.envs, rows, self._config.threads)
            observed = time.thread_time()
            decision, policy = self._decide(t, rows, inputs, noise[rows])
            decided = time.thread_time()
            for extra in extras:
                targets = extra.targets(lanes.envs, rows, policy, int(noise[rows[:1]].flat[0] * 2**53))
                columns |= {name: to_device(array, network.device) for name, array in targets.items()}
        inputs, actions, columns["log_probs"], self.values[t, rows] = decision
        columns["actions"] = actions
        segment.inputs.append(inputs)
        for name, column in columns.items():
            segment.columns[name].append(column)
        tried = time.thread_time()
        step = lanes.envs.step(rows, actions.cpu().numpy())
        self.rewards[t, rows], self.elapsed[t, rows] = step.rewards, step.elapsed
        self.terminated[t, rows], self.ended[t, rows] = step.terminated, step.terminated | step.truncated
        self._timings.append((started, observed, decided, tried, time.thread_time()))

    def _values(self, rows: np.ndarray) -> np.ndarray:
        """Return the critic's values of some lanes as they now stand."""
        if self.shortcut:
            return self.shortcut.values(self._lanes.envs, rows)
        network, lanes, values = self._network, self._lanes, np.empty(len(rows), np.float32)

        @torch.no_grad()
        def fill(chunk: np.ndarray) -> None:
            inputs = network.encode(lanes.envs, rows[chunk], self._config.threads)
            memory = to_device(lanes.memory[rows[chunk]], network.device)
            values[chunk] = network.expected_return(inputs, memory).cpu().numpy()

        run_all(fill, network.chunks(lanes.envs, rows), self._config.threads)
        return values

    def collect(
        self, rng: np.random.Generator, extras: Sequence[ExtraLoss] = (), shortcut: Shortcut | None = None
    ) -> None:
        """Play every lane for the config's `steps`, restarting games as they end, and feed the reservoir."""
        self.shortcut = shortcut if shortcut and shortcut.takes_on(extras) else None
        config, network, lanes, envs = self._config, self._network, self._lanes, self._lanes.envs
        self.scores, self.windows, self._timings, self.next_values[:] = [], [], [], 0
        self.diagnostics = []
        lanes.own.ages += 1
        room, offered = config.reservoir.intake, []
        for t in range(config.steps):
            fresh, events = lanes.starts == Start.FRESH.value, envs.events(lanes.rows)
            rows = np.flatnonzero(fresh & events.any(1))
            offered.append((lanes.capture(rows), events[rows], t * len(fresh) + rows))

            if t % network.sequence_length == 0:
                steps = np.arange(t, min(t + network.sequence_length, config.steps))
                chunks = network.chunks(envs, lanes.rows)
                self.windows.append([Segment(steps, chunk, network.device) for chunk in chunks])
            noise = rng.random((len(lanes.rows), *network.noise_shape))
            run_all(functools.partial(self._act, t, noise, extras), self.windows[-1], config.threads)

            if len(finished := np.flatnonzero(self.ended[t] & fresh)):
                self.scores += envs.summary(finished)["score"].tolist()
                self.diagnostics.append(envs.diagnose(finished))
            if len(truncated := np.flatnonzero(self.ended[t] & ~self.terminated[t])):
                self.next_values[t, truncated] = self._values(truncated)
            room -= lanes.remember(self.terminated[t], room, rng)
            lanes.restart(np.flatnonzero(self.ended[t]), rng)

        following = np.concatenate([self.values[1:], self._values(lanes.rows)[None]])
        np.copyto(self.next_values, following, where=~self.ended)
        starts, flags, cells = map(np.concatenate, zip(*offered, strict=True))
        errors = np.abs(self.advantages(config.critic_lambda).astype(float).ravel()[cells])
        power = config.reservoir.surprise
        lanes.own.add(starts, flags, config.reservoir.intake, rng, errors**power if power else None)
