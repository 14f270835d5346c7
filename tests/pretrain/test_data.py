"""Splitting a corpus and reading it in pools."""

import numpy as np
import pytest

from headway.pretrain import data
from headway.pretrain.data import pools, split_by_game


def rows_read(corpus, wanted, seed=0):
    """(game, decision) of each row that the minibatches hold, in their order."""
    stream = np.random.default_rng(seed)
    return [
        pair
        for pool in pools(corpus, wanted, stream, threads=2)
        for rows in pool.minibatches(100, stream)
        for pair in zip(pool.rows["game"][rows], pool.states["decisions"][rows], strict=True)
    ]


@pytest.mark.parametrize("blocks_at_once", [1, 8])
def test_the_split_is_by_game_and_every_row_comes_once(greedy_corpus, blocks_at_once, monkeypatch):
    monkeypatch.setattr(data, "_BLOCKS_AT_ONCE", blocks_at_once)
    training, held_out = (rows_read(greedy_corpus, side) for side in split_by_game(greedy_corpus, 0.25))
    lengths = greedy_corpus.games["rows"]
    assert sorted(training + held_out) == [
        (game, i) for game, rows in enumerate(lengths) for i in range(rows)
    ]
    held_games = {game for game, _ in held_out}
    assert len(held_games) == len(lengths) / 4
    assert not held_games & {game for game, _ in training}


def test_holding_out_nothing_trains_on_every_row(planner_corpus):
    training, held_out = split_by_game(planner_corpus, 0)
    assert len(training) == len(planner_corpus)
    assert rows_read(planner_corpus, held_out) == []


def test_rows_come_shuffled(planner_corpus):
    rows = range(len(planner_corpus))
    assert rows_read(planner_corpus, rows, seed=0) != rows_read(planner_corpus, rows, seed=1)
