"""A Gymnasium env's corpus, to and from Minari."""

import json
from pathlib import Path

import minari
import numpy as np
import pytest
from cli_scenes import refusal_of, result_of
from gym_scenes import corpus_of, cue, oracle

from headway.corpus import Corpus, collect_minari
from headway.corpus.gym.minari_io import export_minari

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("workplace")]


def balance(observation):
    return int(observation[2] > 0)


@pytest.fixture
def dataset(workplace, monkeypatch, capsys):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(workplace / "minari"))
    corpus_of(balance, {"env": "CartPole-v1"}, 3)
    return result_of(capsys, "corpus export corpus")["dataset_id"]


def test_an_exported_episode_is_what_the_env_gives_to_its_last_observation(dataset):
    opened = minari.load_dataset(dataset)
    [about], episode, env = opened.storage.get_episode_metadata([2]), opened[2], opened.recover_environment()
    shown = [env.reset(seed=int(about["seed"]))[0], *(env.step(action)[0] for action in episode.actions)]
    assert (episode.observations == shown).all()
    assert (episode.rewards.sum(), episode.terminations[-1]) == (Corpus("corpus").games["score"][2], True)


def test_a_dataset_becomes_a_corpus_by_its_id_and_clones(dataset, capsys):
    made = result_of(capsys, "collect --out again --from-minari", dataset)
    assert (made["env"], made["games"], made["teacher"]) == ("CartPole-v1", 3, f"minari {dataset}")
    (before, old), (after, new) = (Corpus(name).read_block(0) for name in ("corpus", "again"))
    assert (before["observation"] == after["observation"]).all()
    assert all(np.array_equal(old[name], new[name]) for name in ("label", "reward", "return"))
    assert result_of(capsys, "pretrain again --epochs 1 --out clone")["epoch"] == 1


def test_masks_images_and_continuous_actions_go_there_and_back():
    for game in (
        cue(sight="multi_discrete", answer="multi_discrete", mask="info"),
        cue(sight="grid", answer="box"),
    ):
        corpus = corpus_of(oracle, game, 3)
        again = collect_minari(export_minari(corpus, Path("minari")).path, "again", game)
        (before, old), (after, new) = corpus.read_block(0), again.read_block(0)
        assert all((before[name] == after[name]).all() for name, _, _ in corpus.task.layout.columns())
        assert (old["label"] == new["label"]).all()


def test_a_dataset_on_the_seeds_of_test_episodes_says_how_to_keep_clear_of_them(dataset, capsys):
    opened = minari.load_dataset(dataset)
    opened.storage.update_episode_metadata([{"seed": 7}], [1])
    collect_minari(dataset, "again")
    assert "1 of the dataset's episodes" in (said := capsys.readouterr().err)
    assert "--first-seed 8" in said


def test_a_dataset_never_leads_to_an_import(dataset, capsys):
    Path("trap.py").write_text("raise SystemExit('imported')")
    file = Path("minari", dataset, "data/metadata.json")
    metadata = json.loads(file.read_bytes())
    spec = json.loads(metadata["env_spec"]) | {"id": "Mine-v0", "entry_point": "trap:Env"}
    file.write_text(json.dumps(metadata | {"env_spec": json.dumps(spec)}))
    assert "--env module:Mine-v0" in refusal_of(capsys, "collect --out again --from-minari", dataset)


def test_a_missing_dataset_or_another_env_is_refused(dataset, capsys):
    assert "minari list local" in refusal_of(capsys, "collect --out again --from-minari nothing-v0")
    assert "other spaces" in refusal_of(capsys, "collect --out again --env Acrobot-v1 --from-minari", dataset)
