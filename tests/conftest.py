"""Artefacts that are made once and only read. Imports wait, so that other tests do without torch."""

import sys

import pytest


def _collect(factory, teacher, games):
    from stage_scenes import BUSY

    from headway.corpus.collector import collect
    from headway.corpus.config import CollectConfig
    from headway.teacher import load_teacher

    config = CollectConfig(game=BUSY, teacher=teacher, games=games, seed=0, threads=1)
    return collect(load_teacher(teacher), config, factory.mktemp(teacher))


@pytest.fixture(scope="session")
def greedy_corpus(tmp_path_factory):
    """More than one block of rows."""
    return _collect(tmp_path_factory, "greedy", 80)


@pytest.fixture(scope="session")
def planner_corpus(tmp_path_factory):
    return _collect(tmp_path_factory, "planner", 4)


@pytest.fixture(scope="session")
def clone(tmp_path_factory, greedy_corpus):
    """The result of cloning `greedy`."""
    from stage_scenes import pretrain_config

    from headway.pretrain.trainer import pretrain

    config = pretrain_config(epochs=2, validation_games=4, learning_rate=0.01, network={"width": 16})
    return pretrain(greedy_corpus, config, tmp_path_factory.mktemp("clone"))


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    """An empty working folder. Scripts that are imported from it are forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    for script in tmp_path.rglob("*.py"):
        if str(vars(sys.modules.get(script.stem, sys)).get("__file__")) == str(script):
            del sys.modules[script.stem]


@pytest.fixture
def home(tmp_path_factory, monkeypatch):
    """An empty folder, which `~` stands for."""
    import headway.sim.metro.games  # noqa: F401 (the kernel cache is found first, in the real one)

    folder = tmp_path_factory.mktemp("home")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    return folder
