"""Exported policies, run by onnxruntime."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from cli_scenes import refusal_of, result_of
from stage_scenes import some_games

from headway.policy.checkpoint import load_checkpoint
from headway.policy.metro.onnx_player import OnnxPlayer
from headway.policy.metro.onnx_writer import write_onnx
from headway.sim import FEATURES
from headway.sim.metro.contract import contract, fingerprint
from headway.tools import load_player
from headway.tools.cli import main

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("workplace")]


def set_home(monkeypatch, folder):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(folder))


@pytest.fixture(scope="module")
def exported(clone, tmp_path_factory):
    path = tmp_path_factory.mktemp("onnx") / "policy.onnx"
    assert main(["export", str(clone.policy), "--out", str(path)]) == 0
    return path


def metadata_of(model):
    return {entry.key: entry.value for entry in model.metadata_props}


def rewritten(exported, change):
    """A copy of the file with another contract."""
    model = onnx.load(exported)
    terms = json.loads(metadata_of(model)["headway.contract"])
    change(terms)
    onnx.helper.set_model_props(model, metadata_of(model) | {"headway.contract": json.dumps(terms)})
    onnx.save(model, "other.onnx")
    return "other.onnx"


def test_it_is_one_valid_file_that_describes_its_inputs_and_holds_no_path(exported, clone):
    assert list(exported.parent.iterdir()) == [exported]
    model = onnx.load(exported)
    onnx.checker.check_model(model, full_check=True)
    metadata = metadata_of(model)
    assert (metadata["headway.checkpoint"], metadata["headway.fingerprint"]) == (
        clone.weights_sha256,
        fingerprint(),
    )
    arrays = json.loads(metadata["headway.contract"])["arrays"]
    assert tuple(arrays["pairs"]["features"]) == FEATURES["pairs"]
    inputs = {each.name: each.shape for each in onnxruntime.InferenceSession(exported).get_inputs()}
    assert inputs == {name: ["batch", *array["shape"]] for name, array in arrays.items()}
    assert b".py" not in exported.read_bytes()


def test_it_picks_torchs_actions_at_any_batch_size_and_explains_them_alike(exported, clone):
    games, rows = some_games(300), np.arange(300)
    ours, theirs = load_player(str(clone.policy)), load_player(str(exported))
    actions = np.concatenate([theirs.act(games, part) for part in np.split(rows, [1, 3, 40])])
    assert len(set(actions)) > 10
    assert (actions != ours.act(games, rows)).sum() <= 1
    for left, right in zip(theirs.explain(games, 50), ours.explain(games, 50), strict=True):
        np.testing.assert_allclose(left, right, rtol=1e-3, atol=1e-5)


def test_the_mask_is_inside_and_the_choice_goes_factor_by_factor(exported, clone):
    from headway.tools.players import load_decider

    observation = some_games(200).observe()
    mask = observation["action_mask"] = (
        np.random.default_rng(0).random(observation["action_mask"].shape) < 0.05
    )
    actions, probabilities, _ = load_player(str(exported)).decide(observation)
    assert mask[np.arange(200), actions].all()
    assert not probabilities[~mask].any()
    assert (actions != probabilities.argmax(1)).sum() > 10
    assert (actions != load_decider(str(clone.policy), "city").decide(observation).actions).sum() <= 2


def test_the_file_is_a_player(exported, clone, capsys):
    theirs, ours = result_of(capsys, "eval --games 2", exported, clone.policy)["players"]
    assert (theirs["scores"], theirs["illegal_actions"]) == (ours["scores"], 0)


def test_a_path_may_be_text_that_starts_with_a_tilde(exported, clone, monkeypatch, tmp_path_factory, capsys):
    checkpoint, home = load_checkpoint(clone.policy), tmp_path_factory.mktemp("home")
    set_home(monkeypatch, home)
    write_onnx(checkpoint, "~/policy.onnx")
    assert [path.name for path in home.glob("*.onnx")] == ["policy.onnx"]
    assert OnnxPlayer("~/policy.onnx").origin == OnnxPlayer(exported).origin
    assert "already exists" in refusal_of(capsys, "export --out=~/policy.onnx", clone.policy)


def test_a_file_plays_on_after_a_feature_is_added(exported, monkeypatch):
    observation = some_games(20).observe()
    before = load_player(str(exported)).decide(observation)
    monkeypatch.setitem(contract()["arrays"]["lines"], "features", ("new", *FEATURES["lines"]))
    observation["lines"] = np.insert(observation["lines"], 0, 5, axis=-1)
    np.testing.assert_equal(load_player(str(exported)).decide(observation), before)


def test_a_file_that_cannot_be_played_gets_one_line(exported, capfd):
    for change in (lambda t: t["arrays"]["game"]["features"].append("new"), lambda t: t["actions"].reverse()):
        assert "other features or actions" in refusal_of(capfd, f"eval {rewritten(exported, change)}")
    Path("torn.onnx").write_bytes(exported.read_bytes()[:5000])
    assert "is damaged" in refusal_of(capfd, "eval torn.onnx")
    assert "gone.onnx does not exist" in refusal_of(capfd, "eval gone.onnx")


def test_it_does_no_sums_in_int8_for_which_older_runtimes_have_no_kernels(exported):
    graph = onnx.shape_inference.infer_shapes(onnx.load(exported)).graph
    kinds = {each.name: each.type.tensor_type.elem_type for each in (*graph.input, *graph.value_info)}
    narrow = {name for name, kind in kinds.items() if kind == onnx.TensorProto.INT8}
    assert {node.op_type for node in graph.node if narrow.intersection(node.input)} == {"Cast"}


@pytest.mark.parametrize("newer", ["format", "opset", "operator"])
def test_a_whole_file_that_the_runtime_cannot_load_is_not_called_damaged(exported, capfd, newer):
    model = onnx.load(exported)
    if newer == "format":
        model.ir_version = 99
    elif newer == "opset":
        model.opset_import[0].version = 99
    else:
        model.opset_import.add(domain="later", version=1)
        model.graph.node.append(onnx.helper.make_node("Guess", ["game"], ["guess"], domain="later"))
    onnx.save(model, "newer.onnx")
    message = refusal_of(capfd, "eval newer.onnx")
    assert f"onnxruntime {onnxruntime.__version__} cannot load newer.onnx" in message
    assert "damaged" not in message


def test_a_file_that_is_no_policy_says_so(exported, capfd):
    for data in (b"", b"<html>Not found</html>"):
        Path("other.onnx").write_bytes(data)
        assert "is damaged, or is not an ONNX file" in refusal_of(capfd, "eval other.onnx")
    model = onnx.load(exported)
    for games in ("[{", "7", '[{"rules": "city", "city": 7}]', "[{}]"):
        onnx.helper.set_model_props(model, metadata_of(model) | {"headway.games": games})
        onnx.save(model, "other.onnx")
        assert "other.onnx" in refusal_of(capfd, "eval other.onnx")
    del model.metadata_props[:]
    onnx.save(model, "other.onnx")
    assert "is not a Headway policy" in refusal_of(capfd, "eval other.onnx")


def test_a_bad_export_gets_one_line(exported, clone, capsys, monkeypatch):
    assert "is not a network" in refusal_of(capsys, "export planner --out p.onnx")
    assert "end --out in .onnx" in refusal_of(capsys, "export --out p.pt", clone.policy)
    assert "--overwrite" in refusal_of(capsys, "export --out", exported, clone.policy)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "pip install '.[onnx]'" in refusal_of(capsys, "export --out p.onnx", clone.policy)
    assert "pip install '.[onnx]'" in refusal_of(capsys, "eval", exported)
