"""Cloning from end to end."""

import signal
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from stage_scenes import BUSY, another_value, contents, other_optimiser, pretrain_config, stored_fields

from headway.corpus.collector import collect
from headway.corpus.config import CollectConfig
from headway.corpus.metro.episodes import play_episodes
from headway.eval.config import EvalConfig
from headway.eval.play import evaluate
from headway.policy.checkpoint import load_checkpoint
from headway.policy.metro.batches import look
from headway.policy.metro.player import NetworkPlayer
from headway.policy.networks import new_network
from headway.pretrain import trainer
from headway.pretrain.config import PretrainConfig
from headway.pretrain.trainer import pretrain
from headway.store import HeadwayError
from headway.teacher import load_teacher


@pytest.fixture(scope="module")
def baseline(planner_corpus, tmp_path_factory):
    return pretrain(planner_corpus, pretrain_config(), tmp_path_factory.mktemp("baseline"))


@torch.no_grad()
def test_cloning_lowers_both_losses_on_games_it_never_saw(clone):
    unseen, network = (
        play_episodes(load_teacher("greedy"), BUSY, range(6)),
        load_checkpoint(clone.policy).network,
    )

    def losses(network):
        graph, mask = look(network, unseen.states, np.arange(len(unseen.states)))
        labels, returns = (torch.from_numpy(unseen.rows[name]).long() for name in ("label", "return"))
        actor = -network.policy(graph, mask).log_prob(labels)
        return torch.stack([actor, network.value_loss(graph, returns.float())]).mean(1)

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


@pytest.mark.parametrize(
    "name", [name for name in stored_fields(PretrainConfig) if name != "validation_games"]
)
def test_each_setting_changes_the_clone(name, baseline, planner_corpus, tmp_path):
    config = pretrain_config()
    chosen = {"network": {"width": 12}, "optimiser": other_optimiser(config), "held_out": 0.5}
    result = pretrain(
        planner_corpus, pretrain_config(**{name: another_value(config, name, chosen)}), tmp_path
    )
    assert result.weights_sha256 != baseline.weights_sha256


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
