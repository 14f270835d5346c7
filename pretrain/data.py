"""Minibatches from a corpus of any size, in a fixed amount of memory."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..corpus.layout import BLOCK_ROWS
from ..corpus.reader import Corpus
from ..sim.engine.state import GAME
from ..sim.threads import run_all, slices
from ..store import ranks

_BLOCKS_AT_ONCE = 8


@dataclass(frozen=True)
class Pool:
    """Some blocks of the corpus, in memory. `usable` lists the rows on the wanted side of the split."""

    states: np.ndarray
    rows: dict[str, np.ndarray]
    usable: np.ndarray

    def minibatches(self, size: int, stream: np.random.Generator) -> list[np.ndarray]:
        """This rank's part of each. `size` is over all ranks, which get equally many."""
        order, lengths = stream.permutation(self.usable), ranks.share(len(self.usable))
        return [order[part] for part in slices(len(order), min(round(sum(lengths) / size), *lengths))]


def split_by_game(corpus: Corpus, held_out: float) -> tuple[range, range]:
    """The training rows and the held-out rows. The last games are held out: all are drawn alike."""
    lengths = corpus.games["rows"]
    games = min(int(np.ceil(held_out * len(lengths))), len(lengths) - 1)
    boundary = int(lengths[: len(lengths) - games].sum())
    return range(boundary), range(boundary, len(corpus))


def _blocks_of(rows: range) -> np.ndarray:
    return np.arange(rows.start // BLOCK_ROWS, -(-rows.stop // BLOCK_ROWS))


def pools(corpus: Corpus, wanted: range, stream: np.random.Generator, threads: int) -> Iterator[Pool]:
    """This rank's share of `wanted`, a few random blocks at a time. Each pool overwrites the last.

    Every rank that has a row gets the same number of pools.
    """
    count = -(-len(_blocks_of(wanted)) // (ranks.count() * _BLOCKS_AT_ONCE))
    if not (wanted := ranks.own_share(wanted)):
        return
    blocks = stream.permutation(_blocks_of(wanted))
    states = np.zeros(-(-len(blocks) // count) * BLOCK_ROWS, GAME)

    def read(item: tuple[int, int]) -> tuple[dict[str, np.ndarray], np.ndarray]:
        place, block = item
        first = place * BLOCK_ROWS
        found, rows = corpus.read_block(block, states[first:])
        numbers = block * BLOCK_ROWS + np.arange(len(found))
        usable = first + np.flatnonzero((numbers >= wanted.start) & (numbers < wanted.stop))
        return {
            name: np.resize(column, (BLOCK_ROWS, *column.shape[1:])) for name, column in rows.items()
        }, usable

    for part in slices(len(blocks), count):
        rows, usable = zip(*run_all(read, list(enumerate(blocks[part].tolist())), threads), strict=True)
        joined = {name: np.concatenate([block[name] for block in rows]) for name in rows[0]}
        yield Pool(states, joined, np.concatenate(usable))
