"""A corpus, exported and then read by Minari itself."""

import sys
from pathlib import Path

import minari
import numpy as np
import pytest
from cli_scenes import refusal_of, result_of

from headway.corpus import CollectConfig, collect
from headway.corpus.metro.to_minari import _whole_games, export_minari
from headway.teacher import load_teacher

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _minari_home(workplace, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(workplace / "home"))


def test_minari_loads_the_corpus_with_our_returns_and_legal_actions(capsys, planner_corpus):
    result = result_of(capsys, "corpus export --format minari", planner_corpus.path)
    assert list(minari.list_local_datasets()) == [result["dataset_id"]]
    dataset, games = minari.load_dataset(result["dataset_id"]), planner_corpus.games
    assert (dataset.total_episodes, dataset.total_steps) == (result["episodes"], len(planner_corpus))
    assert [episode.rewards.sum() for episode in dataset] == games["score"].tolist()
    to_come = np.concatenate([np.cumsum(episode.rewards[::-1])[::-1] for episode in dataset])
    np.testing.assert_array_equal(to_come, planner_corpus.read_block(0)[1]["return"])
    for episode in dataset:
        assert episode.infos["action_mask"][np.arange(len(episode)), episode.actions].all()


@pytest.mark.parametrize("max_seconds", [None, 30])
def test_the_recovered_env_plays_an_episode_again_to_its_last_observation(max_seconds):
    game = {"city": "paris", "difficulty": 0.2, "max_seconds": max_seconds}
    corpus = collect(load_teacher("greedy"), CollectConfig(game=game, games=1), Path("data"))
    dataset = minari.MinariDataset(export_minari(corpus, Path("elsewhere")).path / "data")
    [episode], [metadata] = dataset, dataset.storage.get_episode_metadata([0])
    env = dataset.recover_environment()
    first, _ = env.reset(seed=metadata["seed"])
    observations, *outcomes, _ = zip(*map(env.step, episode.actions), strict=True)

    for name in first:
        np.testing.assert_array_equal(episode.observations[name], [o[name] for o in (first, *observations)])
    np.testing.assert_array_equal([episode.rewards, episode.terminations, episode.truncations], outcomes)
    assert episode.truncations[-1] == bool(max_seconds)


def test_a_game_that_spans_two_blocks_comes_out_whole(greedy_corpus):
    assert greedy_corpus.blocks > 1
    games = list(_whole_games(greedy_corpus))
    assert [len(actions) for _, actions in games] == greedy_corpus.games["rows"].tolist()
    assert all((states["decisions"] == np.arange(len(states))).all() for states, _ in games)


def test_an_existing_dataset_is_kept(capsys, planner_corpus):
    folder = Path("out", f"headway-{planner_corpus.id[:12]}-v0")
    folder.mkdir(parents=True)
    (folder / "notes").touch()
    assert "already exists" in refusal_of(capsys, "corpus export --out out", planner_corpus.path)


def test_another_format_or_a_missing_extra_gets_one_line(capsys, monkeypatch):
    assert "use --format minari" in refusal_of(capsys, "corpus export data --format rlds")
    monkeypatch.setitem(sys.modules, "minari", None)
    assert "pip install '.[minari]'" in refusal_of(capsys, "corpus export data")
