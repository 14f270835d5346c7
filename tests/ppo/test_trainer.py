"""The training loop: the hand-over, resuming and settings."""

import contextlib
import json
import shutil
import signal

import numpy as np
import pytest
import safetensors.numpy
import torch
from stage_scenes import (
    BUSY,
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

from headway.eval import EvalConfig, evaluate
from headway.policy.checkpoint import checkpoints_of, load_checkpoint
from headway.ppo.config import TrainConfig
from headway.ppo.learner import Learner
from headway.ppo.trainer import train
from headway.ppo.validation import Validation
from headway.store import HeadwayError
from headway.teacher import load_teacher
from headway.tools.report.page import write_report
from headway.tools.report.scalars import read_scalars
from headway.tools.verify import verify

pytestmark = pytest.mark.slow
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
    learner, states = Learner(train_config(), load_checkpoint(clone.policy).network), some_states(20)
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
    assert steps_in(tmp_path) == [0, 1]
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
        "decay_updates": 5,
        "updates": 3,
    }
    return train_config(**EVERY_PART | {name: another_value(config, name, chosen)})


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


def steps_in(out):
    return [int(path.name) for path in checkpoints_of(out)]


@pytest.fixture
def scripted(monkeypatch):
    """A list of the scores that the next validations get."""
    scores = []
    monkeypatch.setattr("headway.ppo.validation.validation_mean", lambda *_: scores.pop(0))
    return scores


def test_checkpoints_come_at_their_interval_and_at_the_end(clone, tmp_path, scripted):
    scripted += [1, 2]
    train(train_config(updates=3, checkpoint_every=2, validate_every=9), tmp_path, init=clone.policy)
    assert steps_in(tmp_path) == [2, 3]


def test_the_best_on_validation_is_kept_and_the_folder_stands_for_it(clone, tmp_path, scripted, capsys):
    scripted += [10, 20, 90, 0, 0, 0, 50, 90]
    result = train(train_config(updates=6, validate_every=1), tmp_path, init=clone.policy)
    assert (steps_in(tmp_path), result.best.name, result.policy.name) == (
        [2, 4, 5, 6],
        "00000002",
        "00000006",
    )
    assert load_checkpoint(tmp_path).path == result.best
    assert result.weights_sha256 == load_checkpoint(result.policy).manifest.id
    logged = read_scalars(tmp_path / "tensorboard")["charts/validation_score"].values
    assert list(logged) == list(result.validation.values()) == [10, 20, 90, 0, 0, 0, 50]
    assert "after 2 updates, 90 on 1 validation games" in capsys.readouterr().err
    assert train(train_config(updates=7), tmp_path, resume=True).best.name == "00000007"


def test_if_nothing_beats_the_start_the_folder_stands_for_that_and_says_so(clone, tmp_path, scripted, capsys):
    scripted += [10, 9, 8, 11]
    result = train(train_config(updates=4), tmp_path, init=clone.policy)
    assert load_checkpoint(tmp_path).manifest.id == clone.weights_sha256 != result.weights_sha256
    assert "no update beat the starting network" in capsys.readouterr().err
    assert verify(tmp_path)["ok"]
    train(train_config(updates=5), tmp_path, resume=True)
    assert steps_in(tmp_path) == [2, 4, 5]


def test_a_run_that_was_killed_with_only_its_start_saved_begins_again(clone, tmp_path, scripted):
    scripted += [10, 9, 10, 9]
    whole = train(train_config(), tmp_path, init=clone.policy)
    shutil.rmtree(whole.policy)
    assert (
        train(train_config(), tmp_path, init=clone.policy, resume=True).weights_sha256 == whole.weights_sha256
    )


def test_validation_plays_the_games_own_difficulty_whatever_the_curriculums_level(clone, tmp_path):
    config = train_config(curriculum={"every": 9}, validation_games=3)
    result = train(config, tmp_path, init=clone.policy)
    games = EvalConfig(game=config.game, games=3, split="validation")
    expected = [each.mean for each in evaluate([clone.policy, result.policy], games).players]
    assert list(result.validation.values()) == expected


def test_validation_takes_under_a_fifth_of_the_decisions_of_training():
    config = TrainConfig()
    validation = Validation(config)
    rounds = 1 + sum(map(validation.is_due, range(1, config.updates + 1)))
    share = (
        rounds
        * validation.games
        * config.task().typical_steps
        / (config.updates * config.lanes * config.steps)
    )
    assert (rounds, 0.15 < share < 0.2) == (4, True)


def test_the_weights_and_the_manifest_are_enough_to_play_and_to_start_from(baseline, tmp_path):
    light = shutil.copytree(baseline.policy, tmp_path / "light", ignore=shutil.ignore_patterns("training.*"))
    assert evaluate(light, EvalConfig(games=1)).players[0].scores
    assert train(train_config(updates=1), tmp_path / "more", init=light).updates == 1
    with pytest.raises(HeadwayError, match=r"training\.safetensors is missing"):
        verify(light)


@pytest.mark.parametrize("change", [{"lanes": -1}, {"game": BUSY.model_copy(update={"difficulty": 0})}])
def test_settings_that_skipped_validation_are_refused(change, tmp_path):
    with pytest.raises(ValueError, match="greater than"):
        train(train_config().model_copy(update=change), tmp_path)


def test_a_loss_that_is_not_finite_stops_the_run_and_spoils_no_checkpoint(clone, tmp_path, monkeypatch):
    good = train(train_config(updates=1), tmp_path, init=clone.policy)
    monkeypatch.setattr("headway.ppo.losses.clipped_loss", lambda ratio, *_: ratio * torch.nan)
    with pytest.raises(HeadwayError, match="not finite"):
        train(train_config(), tmp_path, resume=True)
    assert load_checkpoint(checkpoints_of(tmp_path)[-1]).manifest.id == good.weights_sha256


def test_checkpoints_are_safetensors_and_json_with_no_device(baseline, clone):
    for path in (*baseline.policy.iterdir(), *clone.policy.iterdir()):
        if path.suffix == ".json":
            assert "device" not in json.loads(path.read_bytes())["settings"]
        else:
            assert path.suffix == ".safetensors"
            assert safetensors.numpy.load_file(path)


@pytest.mark.parametrize("after_ppo", [False, True])
def test_a_policy_from_ppo_makes_its_own_start_states(baseline, clone, tmp_path, monkeypatch, after_ppo):
    players, init = [], (baseline if after_ppo else clone)
    monkeypatch.setattr(
        "headway.ppo.learner.played_games", lambda task, player, *_: players.append(player) or []
    )
    train(train_config(updates=1, reservoir={"teacher": 1}), tmp_path, init=init.policy)
    [player] = players
    assert (player is load_teacher("planner"), hasattr(player, "network")) == (not after_ppo, after_ppo)


def test_a_run_stopped_before_it_could_compare_stands_for_what_it_has_learnt(clone, tmp_path, monkeypatch):
    monkeypatch.setattr("headway.ppo.trainer.stop_deferred", lambda: contextlib.nullcontext([signal.SIGINT]))
    result = train(train_config(updates=900), tmp_path, init=clone.policy)
    assert (list(result.validation), result.best) == (["0"], result.policy)


def test_with_other_validation_games_the_best_so_far_plays_again_and_is_not_lost(clone, tmp_path, scripted):
    scripted += [1, 9, 2, 2, 2, 7, 3, 4]
    train(train_config(updates=4, validate_every=1), tmp_path, init=clone.policy)
    result = train(train_config(updates=5, validation_games=2), tmp_path, resume=True)
    assert (result.validation, result.best.name) == ({"1": 7, "4": 3, "5": 4}, "00000001")
    assert "update 1, which validated best" in write_report(tmp_path).read_text("utf-8")
