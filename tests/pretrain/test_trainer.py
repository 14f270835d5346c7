"""Cloning from end to end."""

import signal
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from stage_scenes import BUSY, block_of, contents, encode, played, pretrain_config, small_network

from headway.corpus.collector import collect
from headway.corpus.config import CollectConfig
from headway.eval.config import EvalConfig
from headway.eval.play import evaluate
from headway.policy.checkpoint import load_checkpoint
from headway.policy.config import NetworkConfig
from headway.policy.metro.player import NetworkPlayer
from headway.policy.networks import new_network
from headway.policy.optimiser import Optimiser
from headway.policy.protocol import Memories
from headway.pretrain import trainer
from headway.pretrain.config import PretrainConfig
from headway.pretrain.trainer import pretrain
from headway.store import HeadwayError
from headway.teacher import load_teacher

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def baseline(planner_corpus, tmp_path_factory):
    return pretrain(planner_corpus, pretrain_config(), tmp_path_factory.mktemp("baseline"))


@torch.no_grad()
def test_cloning_lowers_both_losses_on_games_it_never_saw(clone):
    (states, rows), network = played("greedy", BUSY, range(6)), load_checkpoint(clone.policy).network

    def losses(network):
        policy, critic, *_ = network([encode(network, states)], Memories.of_one_step(network.blank_memory(1)))
        labels, returns = (torch.from_numpy(rows[name]).long() for name in ("label", "return"))
        return torch.stack([-policy.log_prob(labels), network.value_head.loss(critic, returns.float())]).mean(
            1
        )

    assert (losses(network) < 0.8 * losses(new_network(network.config, 0))).all()


def test_the_clone_beats_random(clone):
    players = {
        "random": load_teacher("random"),
        "clone": NetworkPlayer(load_checkpoint(clone.policy).network),
    }
    (gap,) = evaluate(players, EvalConfig(game=BUSY, games=24, threads=1)).differences()
    assert gap["ci95"][0] > 0


def test_the_checkpoint_names_its_corpus(clone, greedy_corpus):
    manifest = load_checkpoint(clone.policy).manifest
    assert (manifest.id, manifest.parents) == (clone.weights_sha256, {"corpus": greedy_corpus.id})


def test_several_corpora_all_count_and_are_all_parents(baseline, planner_corpus, tmp_path):
    config = CollectConfig(game=BUSY, games=2, threads=1)
    other = collect(load_teacher("greedy"), config, tmp_path / "other")
    manifest = load_checkpoint(
        pretrain([planner_corpus, other], pretrain_config(), tmp_path / "both").policy
    ).manifest
    assert manifest.parents == {"corpus": planner_corpus.id, "corpus_2": other.id}
    assert manifest.id != baseline.weights_sha256

    config = CollectConfig(game={"rules": "classic", "max_seconds": 60}, games=1, threads=1)
    classic = collect(load_teacher("greedy"), config, tmp_path / "classic")
    for corpora, words in (([other, classic], "one rule set"), ([other, other], "twice")):
        with pytest.raises(HeadwayError, match=words):
            pretrain(corpora, pretrain_config(), tmp_path / "refused")


def test_validation_games_pick_the_epoch(planner_corpus, tmp_path, monkeypatch):
    scores, weights, splits = iter([1.0, 3.0, 2.0]), [], set()

    def play(name, player, config):
        splits.add((config.split, config.games))
        weights.append({key: value.clone() for key, value in player.network.state_dict().items()})
        return SimpleNamespace(scores=[next(scores)])

    monkeypatch.setattr("headway.eval.play.play", play)
    result = pretrain(planner_corpus, pretrain_config(epochs=3, validation_games=5), tmp_path)
    assert (result.epoch, result.validation_score, splits) == (2, 3, {("validation", 5)})
    torch.testing.assert_close(load_checkpoint(tmp_path).network.state_dict(), weights[1], rtol=0, atol=0)


def test_the_weights_do_not_depend_on_the_thread_count(greedy_corpus, tmp_path):
    one, two = (
        pretrain(greedy_corpus, pretrain_config(threads=n, batch_size=1024, held_out=0.5), tmp_path / str(n))
        for n in (1, 2)
    )
    assert one.weights_sha256 == two.weights_sha256


@pytest.fixture
def steps(monkeypatch):
    """The learning rate and the rows of each gradient step."""
    step, found = Optimiser.find_gradients, []

    def noting(optimiser, losses, chunks, rows):
        found.append((optimiser._rates[0], rows))
        return step(optimiser, losses, chunks, rows)

    monkeypatch.setattr(Optimiser, "find_gradients", noting)
    return found


def test_the_steps_follow_the_epochs_the_batch_size_the_split_and_the_rate(planner_corpus, tmp_path, steps):
    pretrain(
        planner_corpus, pretrain_config(epochs=3, batch_size=20, held_out=0.5, learning_rate=0.02), tmp_path
    )
    rates, rows = np.transpose(steps)
    assert rows.sum() == 3 * planner_corpus.games["rows"][:2].sum()
    assert rows == pytest.approx(20, abs=2)
    assert (rates.max(), rates[-1]) == pytest.approx((0.02, 0), abs=0.002)
    assert rates.argmax() / len(rates) == pytest.approx(1 / 20, abs=0.03)


def test_a_small_corpus_is_passed_over_until_it_has_had_enough_steps(
    greedy_corpus, tmp_path, steps, monkeypatch
):
    monkeypatch.setattr("headway.policy.protocol.Model.cloning_steps", 40)
    config = pretrain_config(batch_size=len(greedy_corpus) // 10, held_out=0)
    result = pretrain(greedy_corpus, config.model_copy(update={"epochs": None}), tmp_path)
    assert (result.epoch, len(steps)) == (4, 40)


def test_a_clone_far_below_its_teacher_is_remarked_on(planner_corpus, tmp_path, capsys):
    pretrain(planner_corpus, pretrain_config(learning_rate=1e-9), tmp_path)
    assert "collect more games" in capsys.readouterr().err


@pytest.mark.parametrize("softer", [{"smoothing": 0.9}, {"temperature": 10}])
def test_a_softer_label_gives_a_less_decided_clone(softer, planner_corpus, tmp_path):
    def entropy(name, **changes):
        config = pretrain_config(**{"epochs": 6, "learning_rate": 0.03, "temperature": 1e-6} | changes)
        network = load_checkpoint(pretrain(planner_corpus, config, tmp_path / name).policy).network
        states, rows = block_of(planner_corpus)
        return network.policy(*encode(network, states, np.flatnonzero(rows["label"]))).entropy().mean()

    assert entropy("soft", **softer) > entropy("hard")


def test_the_seed_the_network_and_the_optimiser_are_the_ones_asked_for(planner_corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("headway.policy.muon.Muon.step", None)
    config = pretrain_config(seed=3, optimiser="adamw", learning_rate=1e-12, network={"width": 12})
    network = load_checkpoint(pretrain(planner_corpus, config, tmp_path).policy).network
    torch.testing.assert_close(network.state_dict(), small_network(3, width=12).state_dict())


def test_settings_that_skipped_validation_are_refused(planner_corpus, tmp_path):
    with pytest.raises(ValueError, match="batch_size"):
        pretrain(planner_corpus, pretrain_config().model_copy(update={"batch_size": -1}), tmp_path)


def test_the_support_reaches_ten_times_the_best_score_unless_it_is_set(planner_corpus, tmp_path):
    config = pretrain_config()
    config = config.model_copy(update={"network": config.network.model_copy(update={"max_return": None})})
    network = load_checkpoint(pretrain(planner_corpus, config, tmp_path).policy).network
    assert network.value_head.max_return == 10 * planner_corpus.games["score"].max()


def test_games_that_were_cut_short_teach_the_critic_nothing_and_it_says_so(tmp_path, capsys):
    config = CollectConfig(game={"max_seconds": 60}, teacher="greedy", games=2, threads=1)
    corpus = collect(load_teacher("greedy"), config, tmp_path / "corpus")
    network = load_checkpoint(pretrain(corpus, pretrain_config(seed=0), tmp_path / "clone").policy).network
    untrained = new_network(network.config, 0)
    torch.testing.assert_close(network.critic.state_dict(), untrained.critic.state_dict(), rtol=0, atol=0)
    assert "cut short" in capsys.readouterr().err


@pytest.mark.parametrize("stop_in", [1, 2])
def test_ctrl_c_saves_and_the_rerun_carries_on_to_the_same_clone(
    greedy_corpus, tmp_path, monkeypatch, stop_in
):
    monkeypatch.setattr("headway.pretrain.data._BLOCKS_AT_ONCE", 1)
    config, learn, pools_learnt = pretrain_config(epochs=2, batch_size=2048), trainer._learn_pool, []
    whole = pretrain(greedy_corpus, config, tmp_path / "whole")

    def interrupted(work, *arguments):
        pools_learnt.append((work.position.epoch, work.position.pool))
        if pools_learnt[-1] == (stop_in, 0):
            signal.raise_signal(signal.SIGINT)
        learn(work, *arguments)

    monkeypatch.setattr(trainer, "_learn_pool", interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        pretrain(greedy_corpus, config, tmp_path / "cut")
    signal.signal(signal.SIGINT, before)
    for _ in range(2):
        assert pretrain(greedy_corpus, config, tmp_path / "cut").weights_sha256 == whole.weights_sha256
    assert len(pools_learnt) == len(set(pools_learnt)) > 2
    assert sorted(path.name for path in (tmp_path / "cut").iterdir()) == ["checkpoints", "tensorboard"]


def test_an_earlier_clone_is_not_overwritten(baseline, planner_corpus):
    out = baseline.policy.parents[1]
    before = contents(out)
    with pytest.raises(HeadwayError, match="already exists"):
        pretrain(planner_corpus, pretrain_config(seed=1), out)
    assert contents(out) == before


def test_a_setting_that_undoes_a_tasks_own_default_is_a_change(greedy_corpus, tmp_path):
    config = PretrainConfig(epochs=1, validation_games=1, threads=1)
    made = load_checkpoint(pretrain(greedy_corpus, config, tmp_path).policy)
    assert (made.network.config.rounds, made.manifest.settings["network"]["rounds"]) == (1, 1)
    with pytest.raises(HeadwayError, match="rounds"):
        pretrain(greedy_corpus, config.model_copy(update={"network": NetworkConfig(rounds=2)}), tmp_path)
