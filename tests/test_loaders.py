"""Whatever is put anywhere in a file, its loader either takes it or refuses it in words."""

import contextlib
import copy
import json
import shutil
import tomllib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from headway.corpus import Corpus
from headway.eval.results import load_evaluation
from headway.policy.checkpoint import load_checkpoint
from headway.sim import Games, GameSettings
from headway.sim.metro.city import load_city
from headway.sim.metro.scenario.format import read_scenario
from headway.store import HeadwayError
from headway.store.hashing import hash_json
from headway.tools.metro.transcript import playtest, read_transcript
from headway.tools.run_config import run_config
from headway.tools.run_folder import read_run_settings

ODD = [
    0,
    -1,
    2**31,
    2**63,
    -(10**30),
    0.5,
    1e308,
    float("nan"),
    float("inf"),
    True,
    "",
    "1",
    "classic",
    "a\0.toml",
]
VALUES = st.recursive(
    st.sampled_from(ODD) | st.integers(-5, 2000) | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["name", "x", "?"]), inner, max_size=2)
    ),
    max_leaves=4,
)


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return str(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def text_of(document, path):
    if path.suffix == ".toml":
        return "\n".join(f"{key} = {toml(value)}" for key, value in document.items())
    if path.name == "manifest.json":  # signed again, as anyone can
        document.pop("digest", None)
        document["digest"] = hash_json(document)
    return json.dumps(document)


def change_one_place(data, document):
    node = document = copy.deepcopy(document)
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key] and data.draw(st.integers(0, 4))):
            break
        node = node[key]
    if data.draw(st.integers(0, 9)):
        node[key] = data.draw(VALUES)
    else:
        del node[key]
    return document


def read_corpus(path):
    corpus = Corpus(path.parent)
    return corpus.info(), corpus.read_block(0)


LOADERS = {
    "town.toml": (200, lambda path: Games(GameSettings(city=load_city(str(path))), [0])),
    "settings.toml": (200, lambda path: run_config("quick", path, {})),
    "game.json": (200, lambda path: playtest(read_scenario(path), with_steps=False)),
    "transcript.json": (100, read_transcript),
    "run/settings.json": (50, lambda path: read_run_settings(path.parent)),
    "run/corpus/*/manifest.json": (30, read_corpus),
    "run/clone/checkpoints/*/manifest.json": (150, lambda path: load_checkpoint(path.parent)),
    "run/eval/manifest.json": (50, lambda path: load_evaluation(path.parent)),
}


@pytest.mark.parametrize("name", LOADERS)
def test_any_one_change_is_taken_or_refused(name, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("samples") / "formats-1.zip", tmp_path)
    (path,), (examples, load) = tmp_path.glob(name), LOADERS[name]
    document = (tomllib if path.suffix == ".toml" else json).loads(path.read_text("utf-8"))
    path.write_text(text_of(document, path), "utf-8")
    load(path)

    @settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.data())
    def check(data):
        path.write_text(text_of(change_one_place(data, document), path), "utf-8")
        with contextlib.suppress(HeadwayError):
            load(path)

    check()
