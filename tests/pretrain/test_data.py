"""Splitting a corpus and reading it in pools."""

import numpy as np
import pytest

from headway.pretrain import data
from headway.pretrain.data import Part, Pool, pools, split_by_game


def rows_read(part, seed=0):
    """(game, decision) of each row that the minibatches hold, in their order."""
    rng = np.random.default_rng(seed)
    return [
        pair
        for pool in pools([part], rng, threads=2)
        for [rows] in pool.minibatches(100, 1, rng)
        for pair in zip(pool.rows["game"][rows] % (1 << 40), pool.view.states["decisions"][rows], strict=True)
    ]


@pytest.mark.parametrize("blocks_at_once", [1, 8])
def test_the_split_is_by_game_and_every_row_comes_once(greedy_corpus, blocks_at_once, monkeypatch):
    monkeypatch.setattr(data, "_BLOCKS_AT_ONCE", blocks_at_once)
    training, held_out = (rows_read(side) for side in split_by_game(greedy_corpus, 0.25))
    lengths = greedy_corpus.games["rows"]
    assert sorted(training + held_out) == [
        (game, i) for game, rows in enumerate(lengths) for i in range(rows)
    ]
    held_games = {game for game, _ in held_out}
    assert len(held_games) == len(lengths) / 4
    assert not held_games & {game for game, _ in training}


def test_holding_out_nothing_trains_on_every_row(planner_corpus):
    training, held_out = split_by_game(planner_corpus, 0)
    assert len(training.rows) == len(planner_corpus)
    assert rows_read(held_out) == []


def test_rows_come_shuffled(planner_corpus):
    part = Part(planner_corpus, range(len(planner_corpus)))
    assert rows_read(part, seed=0) != rows_read(part, seed=1)


def test_corpora_that_label_differently_share_a_pool_and_each_row_keeps_its_label(
    greedy_corpus, planner_corpus
):
    parts = [Part(greedy_corpus, range(300)), Part(planner_corpus, range(200))]
    [pool] = pools(parts, np.random.default_rng(0), threads=1)
    found = sorted(map(tuple, pool.rows["alternatives"][pool.usable].tolist()))
    plain = [(label, *[-1] * 5) for label in greedy_corpus.read_block(0)[1]["label"][:300].tolist()]
    ranked = map(tuple, planner_corpus.read_block(0)[1]["alternatives"][:200].tolist())
    assert found == sorted([*plain, *ranked])


def test_sequences_are_lanes_that_each_minibatch_carries_on():
    pool = Pool(None, {}, np.arange(100, 124))
    minibatches = pool.minibatches(8, 4, np.random.default_rng(0))
    assert [each.shape for each in minibatches] == [(4, 2)] * 3
    assert np.concatenate(minibatches).T.tolist() == [list(range(100, 112)), list(range(112, 124))]


def test_a_row_is_learnt_from_as_often_as_the_task_says():
    pool = Pool(None, {"keep": np.tile([1, 0.25], 2000)}, np.arange(4000))
    kept = np.concatenate(pool.minibatches(100, 1, np.random.default_rng(0)), axis=1)
    assert np.bincount(kept[0] % 2).tolist() == [2000, pytest.approx(500, abs=60)]
