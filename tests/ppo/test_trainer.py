"""The training loop: the hand-over, resuming and settings."""

import json
import signal

import numpy as np
import pytest
import safetensors.numpy
import torch
from stage_scenes import (
    SMALL,
    another_value,
    contents,
    flip_a_byte,
    other_optimiser,
    outputs,
    some_states,
    stored_fields,
    train_config,
)

from headway.policy.checkpoint import checkpoints_of, load_checkpoint
from headway.ppo.config import CoachConfig, ReservoirConfig, TrainConfig
from headway.ppo.learner import Learner
from headway.ppo.rollout import Rollout
from headway.ppo.trainer import train
from headway.store import HeadwayError

EVERY_PART = {
    "updates": 4,
    "warmup_updates": 1,
    "lanes": 9,
    "steps": 48,
    "batch_size": 216,
    "reservoir": {"fresh": 1, "policy": 1, "teacher": 1, "capacity": 4, "intake": 1},
}
"""Long enough for games to end, and to start again from both reservoirs."""


@pytest.fixture(scope="module")
def inputs(clone, planner_corpus):
    return {"init": clone.policy, "corpus": planner_corpus}


@pytest.fixture(scope="module")
def baseline(inputs, tmp_path_factory):
    return train(train_config(**EVERY_PART), tmp_path_factory.mktemp("baseline"), **inputs)


def test_ppo_starts_with_the_clones_logits_and_values(clone):
    learner, states = Learner(train_config(), load_checkpoint(clone.policy)), some_states(20)
    learner.begin(None)
    expected = outputs(load_checkpoint(clone.policy).network, states)
    torch.testing.assert_close(outputs(learner.network, states), expected, rtol=0, atol=0)


@pytest.mark.parametrize(("updates", "same_policy"), [(2, True), (3, False)])
def test_warm_up_trains_the_critic_and_leaves_the_policy_until_it_is_over(
    clone, tmp_path, updates, same_policy
):
    result = train(train_config(updates=updates, warmup_updates=2), tmp_path, init=clone.policy)
    before, after = (
        outputs(load_checkpoint(each.policy).network, some_states(20)) for each in (clone, result)
    )
    assert torch.equal(before[0], after[0]) == same_policy
    assert not torch.equal(before[1], after[1])


@pytest.mark.parametrize("first", [1, 2])
def test_stopping_and_resuming_gives_the_same_run_bit_for_bit(baseline, inputs, tmp_path, first):
    train(train_config(**EVERY_PART | {"updates": first}), tmp_path, **inputs, resume=True)
    resumed = train(train_config(**EVERY_PART), tmp_path, **inputs, resume=True)
    assert (resumed.weights_sha256, resumed.decisions) == (baseline.weights_sha256, 4 * 9 * 48)
    np.testing.assert_equal(*(load_checkpoint(each.policy).training_state() for each in (resumed, baseline)))


def test_ctrl_c_saves_the_update_in_hand_and_the_run_resumes_to_the_same_weights(baseline, inputs, tmp_path):
    advance, before = Learner.advance, signal.signal(signal.SIGINT, signal.default_int_handler)

    def interrupted(learner):
        signal.raise_signal(signal.SIGINT)
        return advance(learner)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Learner, "advance", interrupted)
        with pytest.raises(KeyboardInterrupt):
            train(train_config(**EVERY_PART), tmp_path, **inputs)
    signal.signal(signal.SIGINT, before)
    assert [int(path.name) for path in checkpoints_of(tmp_path)] == [1]
    resumed = train(train_config(**EVERY_PART), tmp_path, **inputs, resume=True)
    assert resumed.weights_sha256 == baseline.weights_sha256


def test_a_damaged_last_checkpoint_falls_back_to_the_one_before_and_says_so(clone, tmp_path, capsys):
    config = train_config(updates=3, checkpoint_every=1)
    whole = train(config, tmp_path, init=clone.policy)
    flip_a_byte(whole.policy / "training.safetensors")
    assert train(config, tmp_path, resume=True).weights_sha256 == whole.weights_sha256
    assert "training.safetensors does not match its digest, so trying 00000002" in capsys.readouterr().err

    for path in checkpoints_of(tmp_path):
        flip_a_byte(path / "weights.safetensors")
    before = contents(tmp_path)
    with pytest.raises(HeadwayError, match=r"weights\.safetensors"):
        train(config, tmp_path, resume=True)
    assert contents(tmp_path) == before


def test_resuming_is_exact_with_every_option_on(tmp_path):
    options = {
        "network": SMALL | {"body": "transformer", "critic": "scalar"},
        "cities": ["paris", "tokyo"],
        "curriculum": {"every": 1, "games": 1, "promote": 0, "demote": 0},
        "reservoir": {"segment_seconds": 20, "surprise": 1},
        "reward": {"crowding": 1},
        "pull": 1,
        "self_imitation": 0.1,
        "steps": 24,
    }
    whole = train(train_config(**options, updates=3), tmp_path / "whole")
    for updates in (1, 3):
        resumed = train(train_config(**options, updates=updates), tmp_path / "cut", resume=True)
    assert resumed.weights_sha256 == whole.weights_sha256
    np.testing.assert_equal(*(load_checkpoint(each.policy).training_state() for each in (resumed, whole)))


def test_a_run_from_scratch_that_ran_out_of_time_resumes_to_the_same_weights(tmp_path):
    whole = train(train_config(network=SMALL), tmp_path / "whole")
    assert train(train_config(network=SMALL, minutes=1e-12), tmp_path / "cut").updates == 1
    assert (
        train(train_config(network=SMALL), tmp_path / "cut", resume=True).weights_sha256
        == whole.weights_sha256
    )


def test_the_weights_do_not_depend_on_the_thread_count(clone, tmp_path):
    sizes = {"lanes": 600, "steps": 2, "batch_size": 600, "updates": 1}
    one, two = (train(train_config(**sizes, threads=n), tmp_path / str(n), init=clone.policy) for n in (1, 2))
    assert one.weights_sha256 == two.weights_sha256


def changed(name):
    config = train_config(**EVERY_PART)
    chosen = {
        "game": {"difficulty": 0.3, "city": "paris"},
        "network": SMALL,
        "reservoir": EVERY_PART["reservoir"] | {"fresh": 5},
        "coach": {"weight": 0},
        "cities": ["paris", "tokyo"],
        "reward": {"week": 10},
        "curriculum": {"every": 2, "games": 1},
        "optimiser": other_optimiser(config),
        "clip": 1e-4,
        "updates": 3,
    }
    return train_config(**EVERY_PART | {name: another_value(config, name, chosen)})


@pytest.mark.parametrize(
    "name", [name for name in stored_fields(TrainConfig) if name not in ("game", "network")]
)
def test_each_setting_changes_the_weights(name, baseline, inputs, tmp_path):
    assert train(changed(name), tmp_path, **inputs).weights_sha256 != baseline.weights_sha256


def test_the_game_and_a_new_networks_settings_change_the_weights(tmp_path):
    changes = [
        {"network": SMALL},
        {"network": SMALL | {"width": 12}},
        {"network": SMALL, "game": {"city": "paris"}},
    ]
    results = [train(train_config(**each), tmp_path / str(i)) for i, each in enumerate(changes)]
    assert len({result.weights_sha256 for result in results}) == 3


@pytest.mark.parametrize("name", stored_fields(ReservoirConfig))
def test_each_setting_of_the_reservoir_changes_the_weights(name, baseline, inputs, tmp_path):
    chosen = {
        "fresh": 4,
        "policy": 4,
        "teacher": 4,
        "intake": 4,
        "before_loss": 0,
        "segment_seconds": 20,
        "surprise": 8,
    }
    mix = EVERY_PART["reservoir"] | {name: another_value(train_config(**EVERY_PART).reservoir, name, chosen)}
    result = train(train_config(**EVERY_PART | {"reservoir": mix}), tmp_path, **inputs)
    assert result.weights_sha256 != baseline.weights_sha256


@pytest.mark.parametrize("name", stored_fields(CoachConfig))
def test_each_setting_of_the_coach_changes_the_weights(name, baseline, inputs, tmp_path):
    config = train_config(**EVERY_PART, coach={name: another_value(CoachConfig(), name, {})})
    assert train(config, tmp_path, **inputs).weights_sha256 != baseline.weights_sha256


@pytest.mark.parametrize("name", stored_fields(TrainConfig))
def test_resuming_with_a_changed_setting_is_refused_by_name(name, baseline):
    out = baseline.policy.parents[1]
    before = contents(out)
    with pytest.raises(HeadwayError, match=rf"(: |--){name}\b"):
        train(changed(name), out, resume=True)
    assert contents(out) == before


def test_resuming_from_another_parent_is_refused(baseline, greedy_corpus):
    config, out = train_config(**EVERY_PART), baseline.policy.parents[1]
    with pytest.raises(HeadwayError, match="corpus was"):
        train(config, out, corpus=greedy_corpus, resume=True)
    with pytest.raises(HeadwayError, match="init was"):
        train(config, out, init=baseline.policy, resume=True)


def test_resuming_a_finished_run_changes_nothing(baseline):
    out = baseline.policy.parents[1]
    before = contents(out)
    assert train(train_config(**EVERY_PART), out, resume=True).policy == baseline.policy
    assert contents(out) == before


def test_a_folder_in_use_is_not_trained_over(baseline, clone):
    with pytest.raises(HeadwayError, match="add --resume"):
        train(train_config(), baseline.policy.parents[1])
    with pytest.raises(HeadwayError, match="holds a clone"):
        train(train_config(), clone.policy.parents[1], resume=True)


def test_inputs_that_do_not_fit_the_settings_are_refused(inputs, tmp_path):
    with pytest.raises(HeadwayError, match="cannot change a checkpoint's shape"):
        train(train_config(network=SMALL), tmp_path, **inputs)
    with pytest.raises(HeadwayError, match="another game"):
        train(train_config(game={"city": "paris"}), tmp_path, **inputs)
    assert list(tmp_path.iterdir()) == []


def test_checkpoints_come_at_their_interval_and_at_the_end(clone, tmp_path):
    train(train_config(updates=3, checkpoint_every=2), tmp_path, init=clone.policy)
    assert [int(path.name) for path in checkpoints_of(tmp_path)] == [2, 3]


def test_the_best_checkpoint_is_kept_with_the_last_three(clone, tmp_path, monkeypatch):
    collect, scores = Rollout.collect, iter([10, 90, 0, 0, 0, 0])

    def scripted(rollout, *arguments, **options):
        collect(rollout, *arguments, **options)
        rollout.scores = [next(scores)]

    monkeypatch.setattr(Rollout, "collect", scripted)
    result = train(train_config(updates=6, checkpoint_every=1), tmp_path, init=clone.policy)
    assert [int(path.name) for path in checkpoints_of(tmp_path)] == [2, 4, 5, 6]
    assert load_checkpoint(result.best).manifest.details["training_score"] == 50
    flip_a_byte(result.best / "weights.safetensors")
    assert train(train_config(updates=6), tmp_path, init=clone.policy, resume=True).best.name == "00000004"


def test_a_loss_that_is_not_finite_stops_the_run_and_spoils_no_checkpoint(clone, tmp_path, monkeypatch):
    good = train(train_config(updates=1), tmp_path, init=clone.policy)
    monkeypatch.setattr("headway.ppo.update.clipped_loss", lambda ratio, *_: ratio * torch.nan)
    with pytest.raises(HeadwayError, match="not finite"):
        train(train_config(), tmp_path, resume=True)
    assert load_checkpoint(tmp_path).manifest.id == good.weights_sha256


def test_checkpoints_are_safetensors_and_json_with_no_device(baseline, clone):
    for path in (*baseline.policy.iterdir(), *clone.policy.iterdir()):
        if path.suffix == ".json":
            assert "device" not in json.loads(path.read_bytes())["settings"]
        else:
            assert path.suffix == ".safetensors"
            assert safetensors.numpy.load_file(path)
