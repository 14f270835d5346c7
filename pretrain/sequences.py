"""Cloning from pixels: lanes of replayed games, cut into sequences across which the memory carries on."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from ..corpus.metro.gestures import replayed
from ..corpus.reader import Corpus
from ..policy.optimiser import Losses
from ..policy.pixels.network import Memories, PixelNetwork
from ..sim.metro.pixels.hand import ActionKind
from ..sim.metro.pixels.history import FrameHistory
from ..sim.threads import slices
from ..store import ranks
from .config import PretrainConfig
from .data import Minibatch, Part

_STEPS, _LANES_A_CHUNK = 4, 8
_IDLE_SHARE = 0.15
"""Of the steps on which the teacher does nothing, this many are learnt from."""


class _Row(NamedTuple):
    frames: np.ndarray
    label: np.ndarray
    cursor: tuple[int, int]
    to_come: int
    truncated: bool
    first: bool


class _Game:
    """One game of a corpus, and the steps of it that are kept."""

    def __init__(self, corpus: Corpus, number: int, stream: np.random.Generator) -> None:
        self.corpus, self.number, self.rows = corpus, number, corpus.read_gestures(number)
        busy = self.rows["label"][:, 0] != ActionKind.NOOP
        # The LSTM tells what is new from the step before, so that one stays too.
        self.kept = np.flatnonzero(busy | np.roll(busy, -1) | (stream.random(len(busy)) < _IDLE_SHARE))

    def drawn(self, steps: Sequence[int], network: PixelNetwork) -> Iterator[_Row]:
        history = FrameHistory(1, (3, *network.grid[::-1]), network.cnn.history)
        shown, wanted = set(np.subtract.outer(steps, history.offsets).flat), set(steps)
        frame, cut = np.zeros((3, *network.grid[::-1]), np.uint8), self.corpus.games["truncated"][self.number]
        for t, game in zip(range(steps[-1] + 1), replayed(self.corpus, self.number, self.rows), strict=False):
            frame = game.frame() if t in shown else frame
            history.push(frame[None])
            if t in wanted:
                cursor, rows = (int(game.desk.hand["x"]), int(game.desk.hand["y"])), self.rows
                yield _Row(
                    history.stack()[0], rows["label"][t], cursor, rows["return"][t], cut, t == steps[0]
                )


def _lane(steps: Sequence[tuple[_Game, int]], network: PixelNetwork) -> Iterator[_Row]:
    for game, own in itertools.groupby(steps, key=lambda step: step[0]):
        yield from game.drawn([t for _, t in own], network)


class _Chunk:
    """A few lanes. Each call of `losses` moves them on by one sequence."""

    def __init__(self, lanes: list[Iterator[_Row]], network: PixelNetwork, smoothing: float) -> None:
        self._lanes, self._network, self._smoothing = lanes, network, smoothing
        self._memory = network.blank_memory(len(lanes))

    def losses(self) -> Losses:
        network, shape = self._network, (_STEPS, len(self._lanes))
        rows = [next(lane) for _ in range(_STEPS) for lane in self._lanes]
        frames, label, cursor, to_come, truncated, first = (
            torch.from_numpy(np.array(column)).to(network.device) for column in zip(*rows, strict=True)
        )
        states, first = self._memory.new_zeros((*shape, network.memory_size)), first.view(shape)
        states[0] = self._memory * ~first[0, :, None]
        seen = network(torch.unflatten(frames, 0, shape), Memories(states, first))
        self._memory = seen.memory.detach()

        labelled, finding = seen.policy.log_prob_of_target(label.long()), network.cursor_loss(seen, cursor)
        actor = -(1 - self._smoothing) * labelled - self._smoothing * seen.policy.kinds.mean(-1)
        critic = network.value_head.loss(seen.critic, to_come.float()) * ~truncated
        figures = {"policy_loss": actor, "value_loss": critic, "label_probability": labelled.exp()}
        return actor + critic + 0.3 * finding, figures | {"cursor_loss": finding}


def _games_of(part: Part) -> range:
    ends = np.cumsum(part.corpus.games["rows"])
    return range(*np.searchsorted(ends, [part.rows.start, part.rows.stop], side="right"))


def _minibatches(
    games: Sequence[_Game], network: PixelNetwork, config: PretrainConfig
) -> Iterator[Minibatch]:
    """The games go end to end and are cut into equal lanes, so most lanes start in the middle of one."""
    steps = [(game, int(t)) for game in games for t in game.kept]
    steps *= -(-_STEPS // len(steps))
    count = max(1, min(config.batch_size, len(steps)) // _STEPS)
    lanes = [_lane(steps[part], network) for part in slices(len(steps), count)]
    parts = slices(count, -(-count // _LANES_A_CHUNK))
    chunks = [_Chunk(lanes[part], network, config.smoothing) for part in parts]
    for part in slices(sum(len(game.rows["label"]) for game in games), len(steps) // count // _STEPS):
        yield Minibatch(_Chunk.losses, chunks, count * _STEPS, part.stop - part.start)


def sequence_pools(
    network: PixelNetwork,
    config: PretrainConfig,
    parts: Sequence[Part],
    stream: np.random.Generator,
    skip: int,
) -> Iterator[Iterator[Minibatch]]:
    """A pool is a game for every two lanes."""
    ranks.require_one("cloning from pixels")
    games = [(part.corpus, number) for part in parts for number in _games_of(part)]
    order, size = stream.permutation(len(games)), max(1, config.batch_size // _STEPS // 2)
    pools = slices(len(games), len(games) // size) if games else []
    for some, own in list(zip(pools, stream.spawn(len(pools)), strict=True))[skip:]:
        yield _minibatches([_Game(*games[int(i)], own) for i in order[some]], network, config)
