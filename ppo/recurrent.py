"""Recurrent PPO from pixels. A coach, if it has a weight, is `loops`, which labels every step (DAgger)."""

import functools

import numpy as np
import torch
from torch import Tensor

from ..corpus.reader import Corpus
from ..policy.optimiser import Losses, Optimiser
from ..policy.pixels.network import Memories, PixelNetwork
from ..sim.metro.pixels.hand import ActionKind
from ..sim.threads import run_all, slices
from ..store import ranks
from ..store.ranks import Arrays
from .advantages import advantages
from .config import TrainConfig
from .pixel_lanes import PixelLanes, Sitting
from .update import clipped_loss

_SEQUENCE, _SEQUENCES_A_CHUNK, _LANES_A_CHUNK = 8, 4, 16


class PixelPractice:
    """The lanes, and their latest rollout, whose arrays are (steps, lanes)."""

    def __init__(self, config: TrainConfig, network: PixelNetwork) -> None:
        ranks.require_one("PPO from pixels")
        self.config, self.network, self.lanes = config, network, PixelLanes(config, network)
        shape = config.steps, config.lanes
        self.actions, self.labels = np.zeros((2, *shape, 3), np.int64)
        self.cursors = np.zeros((*shape, 2), np.int64)
        self.log_probs, self.values, self.next_values, self.rewards = np.zeros((4, *shape), np.float32)
        self.ended = np.zeros(shape, np.bool_)
        self.memories = np.zeros((*shape, network.memory_size), np.float32)
        """Before each step."""
        self.moments = np.empty(shape, object)
        """A sitting and a step of it. Only the sitting holds frames."""
        self.scores: list[int] = []

    def start_weights(self) -> dict[str, Tensor]:
        """There is no `pull` from pixels."""
        return {}

    def begin(self, corpus: Corpus | None, stream: np.random.Generator) -> None:
        self.lanes.begin(corpus, stream)

    def state(self) -> Arrays:
        return self.lanes.state()

    def load(self, arrays: Arrays, same_game: bool) -> bool:
        self.lanes.games_begun = int(arrays["games_begun"][0])
        if fits := same_game and len(arrays["memory"]) == self.config.lanes:
            self.lanes.load(arrays)
        return fits

    @torch.no_grad()
    def _value(self, sittings: list[Sitting]) -> np.ndarray:
        frames = torch.stack([sitting.frames(sitting.now) for sitting in sittings])
        seen = self.network.step(frames, torch.stack([sitting.memory for sitting in sittings]))
        return self.network.value_head.mean(seen.critic).cpu().numpy()

    @torch.no_grad()
    def _step(self, t: int, uniforms: np.ndarray, part: slice) -> None:
        network, sittings = self.network, self.lanes.sittings[part]
        memory = torch.stack([sitting.memory for sitting in sittings])
        seen = network.step(torch.stack([sitting.frames(sitting.now) for sitting in sittings]), memory)
        actions = seen.policy.sample(torch.from_numpy(uniforms[part]).to(network.device))
        self.memories[t, part], self.actions[t, part] = memory.cpu().numpy(), actions.cpu().numpy()
        self.log_probs[t, part] = seen.policy.log_prob(actions).cpu().numpy()
        self.values[t, part] = network.value_head.mean(seen.critic).cpu().numpy()
        for lane, (sitting, after) in enumerate(zip(sittings, seen.memory, strict=True), part.start):
            hand, (kind, x, y) = sitting.game.desk.hand, self.actions[t, lane].tolist()
            self.moments[t, lane], self.cursors[t, lane] = (sitting, sitting.now), (hand["x"], hand["y"])
            self.labels[t, lane], sitting.memory = sitting.coach(), after
            self.rewards[t, lane], self.ended[t, lane] = sitting.step((kind, x, y)), sitting.game.over

    def collect(self, stream: np.random.Generator) -> None:
        config, self.scores = self.config, []
        parts, finals = slices(config.lanes, -(-config.lanes // _LANES_A_CHUNK)), np.zeros_like(self.values)
        for t in range(config.steps):
            run_all(functools.partial(self._step, t, stream.random((config.lanes, 2))), parts, config.threads)
            for lane in np.flatnonzero(self.ended[t]).tolist():
                match = (sitting := self.lanes.sittings[lane]).game.match
                finals[t, lane] = 0 if match.lost else self._value([sitting])[0]
                self.scores += [match.score] if self.lanes.kinds[lane] == 0 else []
                self.lanes.restart(lane, stream)
        last = run_all(lambda part: self._value(self.lanes.sittings[part]), parts, config.threads)
        self.next_values[:] = np.where(self.ended, finals, np.vstack([self.values[1:], np.concatenate(last)]))

    def _losses(self, gains: np.ndarray, returns: np.ndarray, cells: np.ndarray) -> Losses:
        """`cells` is (2, steps, sequences): the step and the lane of each row."""
        network, config, at = self.network, self.config, tuple(cells)

        def column(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array[at]).to(network.device)

        frames = torch.stack([sitting.frames(step) for sitting, step in self.moments[at].flat])
        restarted = column(np.roll(self.ended, 1, 0))
        seen = network(
            torch.unflatten(frames, 0, restarted.shape), Memories(column(self.memories), restarted)
        )
        value_loss = network.value_head.loss(seen.critic, column(returns).flatten())
        log_ratio = (
            seen.policy.log_prob(column(self.actions).flatten(0, 1)) - column(self.log_probs).flatten()
        )
        ratio, entropy = log_ratio.exp(), seen.policy.entropy()
        policy_loss = clipped_loss(ratio, column(gains).flatten(), config.clip)
        coaching = -seen.policy.log_prob_of_target(column(self.labels).flatten(0, 1))
        finding = network.cursor_loss(seen, column(self.cursors).flatten(0, 1))
        loss = policy_loss - config.entropy * entropy + value_loss + finding + config.coach.weight * coaching
        return loss, {
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            "approx_kl": ratio - 1 - log_ratio,
            "clipfrac": (ratio - 1).abs() > config.clip,
            "coach_error": coaching,
        }

    def advance(self, optimiser: Optimiser, stream: np.random.Generator, done: int) -> dict[str, float]:
        """One rollout and one update. Gives the figures to log."""
        config = self.config
        self.collect(stream)
        # As with edits, a gesture does not shorten the horizon. Only waiting does.
        steps = (
            self.rewards,
            self.values,
            self.next_values,
            self.ended,
            self.actions[..., 0] == ActionKind.NOOP,
        )
        returns = self.values + advantages(*steps, config.gamma, config.critic_lambda)
        gains = advantages(*steps, config.gamma, config.actor_lambda)
        losses = functools.partial(self._losses, (gains - gains.mean()) / (gains.std() + 1e-8), returns)

        length = max(n for n in range(1, _SEQUENCE + 1) if config.steps % n == 0)
        cells = (
            np.indices(gains.shape).reshape(2, -1, length, config.lanes).swapaxes(1, 2).reshape(2, length, -1)
        )
        figures = []
        for _ in range(config.epochs):
            order = stream.permutation(cells.shape[2])
            for part in slices(len(order), round(gains.size / config.batch_size)):
                own = order[part]
                chunks = [cells[..., own[c]] for c in slices(len(own), -(-len(own) // _SEQUENCES_A_CHUNK))]
                figures.append(optimiser.step(losses, chunks, length * len(own)))
        means = {f"losses/{name}": float(np.mean([each[name] for each in figures])) for name in figures[0]}
        return means | {f"reservoir/{name}": len(starts) for name, starts in self.lanes.strata.items()}
