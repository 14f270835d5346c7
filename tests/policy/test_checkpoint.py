"""Checkpoint files."""

import pytest
import safetensors.numpy
import torch
from stage_scenes import BUSY, SMALL, flip_a_byte, outputs, small_network, some_states

from headway.eval.config import EvalConfig
from headway.eval.play import play
from headway.policy import NetworkConfig
from headway.policy.checkpoint import load_checkpoint, save_checkpoint
from headway.policy.metro.network import ActorCritic
from headway.policy.metro.player import NetworkPlayer
from headway.sim.metro.observe.features import FEATURES
from headway.sim.metro.observe.observation import observe
from headway.store import HeadwayError
from headway.store.hashing import hash_arrays
from headway.store.manifest import write_manifest


def save(run, network, step=1):
    return save_checkpoint(run, step, network, rules="city", settings={}, parents={}, details={})


def test_a_loaded_network_gives_the_same_outputs(tmp_path):
    network, states = small_network(max_return=777), some_states(8)
    loaded = load_checkpoint(save(tmp_path, network).path).network
    torch.testing.assert_close(outputs(loaded, states), outputs(network, states), rtol=0, atol=0)


def test_the_id_follows_the_weights_alone(tmp_path):
    ids = [save(tmp_path, small_network(seed), step).manifest.id for step, seed in enumerate([0, 0, 1])]
    assert ids[0] == ids[1] != ids[2]


def test_a_run_folder_stands_for_its_last_checkpoint_and_ppo_comes_before_the_clone(tmp_path):
    cloned = save(tmp_path / "clone", small_network(), 50)
    assert load_checkpoint(tmp_path).path == cloned.path
    last, _ = (save(tmp_path / "ppo", small_network(), step) for step in (10, 9))
    assert load_checkpoint(tmp_path).path == last.path


def test_a_checkpoint_with_fewer_features_plays_and_reads_only_those(tmp_path):
    features = {group: names[1:] for group, names in FEATURES.items()}
    network = load_checkpoint(save(tmp_path, ActorCritic(NetworkConfig(**SMALL), features)).path).network
    result = play("old", NetworkPlayer(network), EvalConfig(game=BUSY, games=2, threads=1))
    assert (result.illegal_actions, result.truncated) == (0, 0)
    arrays = observe(some_states(4), torch.arange(4).numpy())
    observation = {name: torch.from_numpy(array) for name, array in arrays.items()}
    before = network.value(network.graph(observation))
    observation["stations"][..., 0] += 1
    assert torch.equal(network.value(network.graph(observation)), before)


def test_a_feature_from_a_later_version_is_refused_by_name():
    with pytest.raises(HeadwayError, match=r"game\.weather; upgrade"):
        ActorCritic(NetworkConfig(**SMALL), {**FEATURES, "game": [*FEATURES["game"], "weather"]})


@pytest.mark.parametrize("name", ["weights.safetensors", "manifest.json"])
@pytest.mark.parametrize("harm", [flip_a_byte, lambda path: path.unlink()])
def test_damage_is_refused_by_the_files_name(tmp_path, name, harm):
    harm(save(tmp_path, small_network()).path / name)
    with pytest.raises(HeadwayError, match=name):
        load_checkpoint(tmp_path)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"details": {}}, "manifest.json does not describe a network"),
        ({"details": {"network": {}, "features": {}}}, "manifest.json does not describe a network"),
        ({"details": {"network": {"width": 1 << 20}}}, "width"),
        ({"id": "another"}, "does not hash to the checkpoint's id"),
    ],
)
def test_a_manifest_with_the_right_digest_and_the_wrong_content_is_refused(tmp_path, changes, words):
    saved = save(tmp_path, small_network())
    (saved.path / "manifest.json").unlink()
    write_manifest(saved.path, saved.manifest.model_copy(update=changes))
    with pytest.raises(HeadwayError, match=words):
        load_checkpoint(tmp_path)


def test_a_pickle_in_place_of_the_weights_is_not_loaded(tmp_path):
    saved = save(tmp_path, small_network())
    torch.save(saved.network.state_dict(), saved.path / "weights.safetensors")
    (saved.path / "manifest.json").unlink()
    write_manifest(saved.path, saved.manifest)
    with pytest.raises(HeadwayError, match="is not a readable safetensors file"):
        load_checkpoint(tmp_path)


def test_a_weight_that_is_not_finite_is_neither_saved_nor_loaded(tmp_path):
    saved = save(tmp_path, small_network())
    next(saved.network.parameters()).data.fill_(torch.nan)
    with pytest.raises(HeadwayError, match="no longer finite"):
        save(tmp_path, saved.network, step=2)
    assert list(saved.path.parent.iterdir()) == [saved.path]

    weights = {name: tensor.numpy() for name, tensor in saved.network.state_dict().items()}
    safetensors.numpy.save_file(weights, saved.path / "weights.safetensors")
    (saved.path / "manifest.json").unlink()
    write_manifest(saved.path, saved.manifest.model_copy(update={"id": hash_arrays(weights)}))
    with pytest.raises(HeadwayError, match="holds a weight that is not finite"):
        load_checkpoint(saved.path)
