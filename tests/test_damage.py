"""Harm to any one file of an artefact is caught, and the file is named."""

import shutil

import pytest
from stage_scenes import flip_a_byte, train_config

from headway.corpus import Corpus
from headway.policy.checkpoint import load_checkpoint
from headway.ppo import train
from headway.store import HeadwayError


def truncate(path):
    path.write_bytes(path.read_bytes()[:-1])


def files_not_named(folder, load):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert len(files) >= 3
    missed = []
    for path in files:
        whole = path.read_bytes()
        for harm in (flip_a_byte, truncate):
            harm(path)
            with pytest.raises(HeadwayError) as error:
                load(folder)
            missed += [] if str(error.value).startswith(f"{path} ") else [path]
            path.write_bytes(whole)
    load(folder)
    return missed


def test_every_file_of_a_corpus(planner_corpus, tmp_path):
    assert files_not_named(shutil.copytree(planner_corpus.path, tmp_path / "mes données"), Corpus) == []


def test_every_file_of_a_checkpoint(clone, tmp_path):
    trained = train(train_config(updates=1), tmp_path / "très bon", init=clone.policy)
    assert files_not_named(trained.policy, lambda path: load_checkpoint(path, whole=True)) == []
