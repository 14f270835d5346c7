"""Reading a corpus back, and finding damage."""

import re
import shutil

import numpy as np
import pytest
import zarr
from stage_scenes import block_of, flip_a_byte

from headway.corpus.layout import DATA, ContentHash
from headway.corpus.reader import Corpus
from headway.sim import Games
from headway.sim.metro.observe.observation import observe
from headway.sim.metro.snapshots import join, take, visible_columns
from headway.sim.seeds import game_seeds
from headway.store import HeadwayError
from headway.store.manifest import MANIFEST, write_manifest


@pytest.fixture
def copied(planner_corpus, tmp_path):
    return shutil.copytree(planner_corpus.path, tmp_path / planner_corpus.id)


@pytest.mark.parametrize("fixture", ["greedy_corpus", "planner_corpus"])
def test_replaying_the_seeds_and_actions_reproduces_every_row_and_score(fixture, request):
    corpus = request.getfixturevalue(fixture)
    blocks = [block_of(corpus, block) for block in range(corpus.blocks)]
    states = join([found for found, _ in blocks])
    rows = {name: np.concatenate([each[name] for _, each in blocks]) for name in blocks[0][1]}
    games = Games(corpus.config.game, corpus.games["seed"])
    at = np.cumsum(corpus.games["rows"]) - corpus.games["rows"]
    replayed = take(states)
    replayed["time_ms"] = -1
    while len(live := np.flatnonzero(~games.finished)):
        replayed[at[live]] = games.snapshot(live)
        np.testing.assert_array_equal(rows["game"][at[live]], live)
        games.step(rows["action"][at[live]], live)
        at[live] += 1
    np.testing.assert_equal(visible_columns(states), visible_columns(replayed))
    np.testing.assert_array_equal(games.scores, corpus.games["score"])
    np.testing.assert_array_equal(rows["return"], games.scores[rows["game"]] - replayed["delivered"])
    some = np.arange(0, len(states), 37)
    np.testing.assert_equal(observe(states, some), observe(replayed, some))


def test_a_corpus_of_several_blocks_verifies_and_holds_training_games(greedy_corpus):
    greedy_corpus.verify()
    assert greedy_corpus.blocks > 1
    assert greedy_corpus.games["seed"].tolist() == list(game_seeds("corpus", 0, greedy_corpus.config.games))


def test_the_label_leads_a_ranking_teachers_alternatives(planner_corpus):
    _, rows = planner_corpus.read_block(0)
    np.testing.assert_array_equal(rows["alternatives"][:, 0], rows["label"])


@pytest.mark.parametrize(
    ("name", "harm"),
    [
        (f"{DATA}/rows/action/c/0", flip_a_byte),
        (f"{DATA}/rows/return/c/0", lambda path: path.unlink()),
        (f"{DATA}/games/seed/zarr.json", flip_a_byte),
        (MANIFEST, flip_a_byte),
    ],
)
def test_damage_is_refused_by_the_files_name(copied, name, harm):
    harm(copied / name)
    with pytest.raises(HeadwayError, match=re.escape(str(copied / name))):
        Corpus(copied)


def test_changed_rows_under_a_fresh_manifest_do_not_give_the_id(copied, planner_corpus):
    zarr.open_array(copied / DATA / "rows/return", mode="r+")[3] = -1
    (copied / MANIFEST).unlink()
    write_manifest(copied, planner_corpus.manifest)
    with pytest.raises(HeadwayError, match="does not hash to the corpus's id"):
        Corpus(copied).verify()


def test_a_folder_stands_for_its_corpus_only_while_it_holds_one(copied):
    assert Corpus(copied.parent).path == copied
    shutil.copytree(copied, copied.with_name("0" * 64))
    with pytest.raises(HeadwayError, match="holds 2 corpora"):
        Corpus(copied.parent)


def test_the_id_covers_values_types_and_settings_but_not_where_pieces_are_cut():
    def corpus_id(*pieces, rules="city", **settings):
        content = ContentHash()
        for piece in pieces:
            content.update("column", piece)
        return content.corpus_id(rules, settings)

    values = np.arange(6, dtype=np.int32)
    assert corpus_id(values[:1], values[1:]) == corpus_id(values) == corpus_id(values.astype(">i4"))
    others = [corpus_id(each) for each in (values, values[::-1], values.view("u4"), values.reshape(3, 2))]
    assert len({*others, corpus_id(values, rules="classic"), corpus_id(values, seed=1)}) == 6
