"""`headway verify`."""

import shutil
from pathlib import Path

import pytest
from cli_scenes import refusal_of, result_of
from stage_scenes import BUSY, flip_a_byte, small_network

from headway.eval import EvalConfig, evaluate
from headway.eval.results import save_evaluation
from headway.policy.checkpoint import save_checkpoint
from headway.teacher import load_teacher
from headway.tools.cli import main

POLICY = "run/ppo/checkpoints/00000001"


@pytest.fixture(autouse=True)
def ids(workplace, planner_corpus):
    """Of a run's corpus, clone and policy, each made from the one before. It has an evaluation too."""
    shutil.copytree(planner_corpus.path, Path("run/corpus", planner_corpus.id))
    Path("run/settings.json").write_text("{}")
    found = [planner_corpus.id]
    for seed, (stage, role) in enumerate([("clone", "corpus"), ("ppo", "init")]):
        about = {"rules": "city-v1", "settings": {}, "details": {}, "parents": {role: found[-1]}}
        found.append(save_checkpoint(Path("run", stage), 1, small_network(seed), **about).manifest.id)
    scores = evaluate({"ppo": load_teacher("greedy")}, EvalConfig(game=BUSY, games=1, threads=1))
    save_evaluation(scores, Path("run/eval"), {"ppo": found[-1]})
    return found


def test_a_moved_runs_chain_is_followed_from_any_part_and_each_is_checked_once(capsys, ids):
    Path("run").rename("mon été")
    for part in ("eval", "."):
        result = result_of(capsys, "verify", Path("mon été", part))
        assert sorted(each["id"] for each in result["checked"] if each["kind"] != "evaluation") == sorted(ids)
        assert (len(result["checked"]), result["unchecked"]) == (4, [])


def test_a_missing_parent_is_unchecked_until_its_folder_is_given(capsys, ids):
    Path("run/corpus").rename("elsewhere")
    assert [(each["role"], each["id"]) for each in result_of(capsys, "verify", POLICY)["unchecked"]] == [
        ("corpus", ids[0])
    ]
    assert main(["verify", POLICY]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["ok", "ok", "unchecked"]
    result = result_of(capsys, "verify --parents elsewhere", POLICY)
    assert ([each["id"] for each in result["checked"]], result["unchecked"]) == (ids[::-1], [])


@pytest.mark.parametrize(
    "pattern",
    ["corpus/*/*/rows/label/c/0", "clone/*/*/manifest.json", "ppo/*/*/weights.*", "eval/results.json"],
)
def test_damage_anywhere_in_the_chain_is_named(capsys, pattern):
    [path] = Path("run").glob(pattern)
    flip_a_byte(path)
    assert str(path) in refusal_of(capsys, "verify run/eval")


def test_a_checkpoint_that_lost_its_manifest_is_not_passed_over(capsys):
    Path(POLICY, "manifest.json").unlink()
    assert f"{POLICY} is not an artefact: it has no manifest.json" in refusal_of(capsys, "verify run")


def test_a_wrong_path_gets_one_line(capsys):
    Path("empty").mkdir()
    assert "holds no corpus, checkpoint or evaluation" in refusal_of(capsys, "verify empty")
    assert "gone does not exist" in refusal_of(capsys, "verify run --parents gone")
    assert "is not a folder" in refusal_of(capsys, "verify run/settings.json")


def test_an_evaluation_that_has_lost_its_manifest_is_caught(capsys):
    Path("run/eval/manifest.json").unlink()
    assert "eval" in refusal_of(capsys, "verify", "run")
