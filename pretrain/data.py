"""Minibatches from corpora of any size, in a fixed amount of memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..corpus.layout import BLOCK_ROWS
from ..corpus.reader import Corpus
from ..policy.optimiser import Losses
from ..sim.metro.actions.space import factors
from ..sim.metro.engine.state import GAME
from ..sim.threads import run_all, slices
from ..store import ranks

Columns = dict[str, np.ndarray]

_BLOCKS_AT_ONCE = 8
_COLUMNS = ("game", "label", "alternatives", "alternative_scores", "determined", "return", "truncated")


@dataclass(frozen=True)
class Pool:
    """Some blocks of the corpora, in memory. `usable` lists the rows on the wanted side of the split."""

    states: np.ndarray
    rows: Columns
    usable: np.ndarray

    def minibatches(self, size: int, stream: np.random.Generator) -> list[np.ndarray]:
        """This rank's part of each. `size` is over all ranks, which get equally many."""
        order, lengths = stream.permutation(self.usable), ranks.share(len(self.usable))
        return [order[part] for part in slices(len(order), min(round(sum(lengths) / size), *lengths))]


class Minibatch(NamedTuple):
    losses: Callable[[Any], Losses]
    """Of one chunk."""
    chunks: Sequence[Any]
    rows: int
    covered: int
    """The rows of the corpora that it stands for, over all ranks."""


class Part(NamedTuple):
    """Some rows of a corpus."""

    corpus: Corpus
    rows: range

    @property
    def blocks(self) -> range:
        return range(self.rows.start // BLOCK_ROWS, -(-self.rows.stop // BLOCK_ROWS) if self.rows else 0)


def split_by_game(corpus: Corpus, held_out: float) -> tuple[Part, Part]:
    """The training rows and the held-out rows. The last games are held out: all are drawn alike."""
    lengths = corpus.games["rows"]
    games = min(int(np.ceil(held_out * len(lengths))), len(lengths) - 1)
    boundary = int(lengths[: len(lengths) - games].sum())
    return Part(corpus, range(boundary)), Part(corpus, range(boundary, len(corpus)))


def _joined(blocks: Sequence[Columns]) -> Columns:
    """Corpora label in different ways. Here all rows get every column, with a plain label where none was."""
    places = max(block["alternatives"].shape[1] if "alternatives" in block else 1 for block in blocks)
    for block in blocks:
        actions = block.get("alternatives", block["label"][:, None])
        scores = block.get("alternative_scores", np.zeros(actions.shape, np.float32))
        spare = (0, 0), (0, places - actions.shape[1])
        block["alternatives"] = np.pad(actions, spare, constant_values=-1)
        block["alternative_scores"] = np.pad(scores, spare)
        block.setdefault("determined", np.ones((len(actions), factors().shape[1]), np.bool_))
    return {name: np.concatenate([block[name] for block in blocks]) for name in _COLUMNS}


def pools(parts: Sequence[Part], stream: np.random.Generator, threads: int, skip: int = 0) -> Iterator[Pool]:
    """This rank's share of the parts, a few random blocks at a time. Each pool overwrites the last.

    Every rank that has a row gets the same number of pools.
    """
    count = -(-sum(len(part.blocks) for part in parts) // (ranks.count() * _BLOCKS_AT_ONCE))
    own = [Part(corpus, ranks.own_share(rows)) for corpus, rows in parts]
    if not (blocks := [(part, block) for part in own for block in part.blocks]):
        return
    order = stream.permutation(len(blocks))
    states = np.zeros(-(-len(blocks) // count) * BLOCK_ROWS, GAME)

    def read(item: tuple[int, int]) -> tuple[Columns, np.ndarray]:
        first, ((corpus, wanted), block) = item[0] * BLOCK_ROWS, blocks[item[1]]
        found, rows = corpus.read_block(block, states[first:])
        rows["truncated"] = corpus.games["truncated"][rows["game"]]
        numbers = block * BLOCK_ROWS + np.arange(len(found))
        usable = first + np.flatnonzero((numbers >= wanted.start) & (numbers < wanted.stop))
        return {
            name: np.resize(column, (BLOCK_ROWS, *column.shape[1:])) for name, column in rows.items()
        }, usable

    for some in slices(len(blocks), count)[skip:]:
        rows, usable = zip(*run_all(read, list(enumerate(order[some].tolist())), threads), strict=True)
        yield Pool(states, _joined(rows), np.concatenate(usable))
