"""The stages learn, on a game that they know only through the protocols."""

import numpy as np
import pytest
import torch
from toy import Oracle, Toy, plug_in

from headway.corpus import CollectConfig, collect
from headway.eval import EvalConfig, evaluate
from headway.policy.checkpoint import load_checkpoint
from headway.policy.protocol import Memories
from headway.ppo import TrainConfig, train
from headway.ppo.inheritance import settled
from headway.ppo.learner import Learner
from headway.pretrain import PretrainConfig, pretrain
from headway.store.settings import merged

pytestmark = pytest.mark.usefixtures("workplace")
NETWORK = {"max_return": 20, "value_bins": 16}


def corpus_of(teacher, games=64):
    return collect(teacher, CollectConfig(games=games, threads=1), "corpus")


def clone_of(teacher, out="clone", **changes):
    values = {"network": NETWORK, "batch_size": 32, "epochs": 12, "learning_rate": 0.03, "threads": 1}
    return pretrain(corpus_of(teacher), PretrainConfig(**merged(values, changes)), out).policy


def plain(**changes):
    """Plain PPO with its own defaults, on a small batch."""
    sizes = {"lanes": 32, "steps": 4, "batch_size": 64, "updates": 50, "learning_rate": 0.03, "threads": 1}
    options = {"coach": {"weight": 0}, "reservoir": {"policy": 0, "teacher": 0}, "target_kl": 0.05}
    return TrainConfig(**merged(sizes | options, changes))


def score(player):
    [result] = evaluate(player, EvalConfig(games=200, threads=1)).players
    assert result.illegal_actions == 0
    return result.mean


@pytest.mark.parametrize("toy", [Toy(), Toy(units=3)], ids=["one unit", "a team"])
def test_cloning_matches_the_teacher_flaws_and_all(toy, monkeypatch):
    plug_in(monkeypatch, toy)
    teacher = Oracle(flaw=0)
    results = evaluate([teacher, clone_of(teacher)], EvalConfig(games=200, threads=1)).players
    assert results[0].scores == results[1].scores
    assert results[0].mean < 0.75 * score(Oracle())


def test_ppo_takes_a_clone_past_its_teacher(monkeypatch):
    plug_in(monkeypatch, Toy())
    clone = clone_of(Oracle(flaw=0), smoothing=0.2)
    result = train(plain(actor_lambda=0, updates=80), "ppo", init=clone)
    assert (score(clone) < 3, score(result.policy)) == (True, 4)
    assert result.validation["0"] < result.validation["80"] == 4


def test_ppo_raises_the_return_from_scratch(monkeypatch):
    plug_in(monkeypatch, Toy())
    result = train(plain(network=NETWORK), "ppo")
    assert (result.validation["0"] < 2, score("ppo")) == (True, 4)


@pytest.mark.parametrize("stage", ["pretrain", "train"])
def test_a_memory_is_learned_and_nothing_else_would_do(stage, monkeypatch):
    scores = []
    for out in ("feed_forward", "recurrent"):
        plug_in(monkeypatch, Toy(length=3, hidden=True), recurrent=out == "recurrent")
        config = plain(network=NETWORK, steps=6, updates=60)
        scores.append(score(clone_of(Oracle(), out) if stage == "pretrain" else train(config, out).policy))
    assert scores == [pytest.approx(1 / 3, abs=0.1), 1]


def test_each_unit_is_credited_from_the_teams_reward(monkeypatch):
    """A unit that only guessed would cost the team 1.3 of its 10 points or more."""
    plug_in(monkeypatch, Toy(units=3))
    assert score(train(plain(network=NETWORK, updates=80), "ppo").policy) > 9.7


def test_a_unit_that_is_not_active_learns_nothing(monkeypatch):
    plug_in(monkeypatch, Toy(units=2))
    learner = Learner(plain(network=NETWORK, steps=1, warmup_updates=0, entropy=0.1), None)
    learner.begin(None)
    found = []
    for _ in range(2):  # the second unit acts in the first step, and rests in the next
        learner.advance()
        found.append(learner.network.actor.head.bias.grad.view(2, -1).any(1).tolist())
    assert found == [[True, True], [True, False]]


def test_the_reservoir_reaches_a_reward_that_fresh_starts_do_not(monkeypatch):
    """Fourteen right answers in a row come by chance once in five million games."""
    plug_in(monkeypatch, Toy(length=14, lock=True))
    corpus = corpus_of(Oracle(), 8)
    sizes = {"network": NETWORK, "steps": 5, "lanes": 48}
    fresh = train(plain(**sizes), "fresh", corpus=corpus)
    mixed = train(
        plain(**sizes, reservoir={"teacher": 20, "capacity": 9999, "before_loss": 0}), "mixed", corpus=corpus
    )
    assert score(fresh.policy) < 0.05 < 0.95 < score(mixed.policy)


def test_a_recurrent_team_resumes_exactly_and_its_ratio_starts_at_one(monkeypatch):
    plug_in(monkeypatch, Toy(length=3, units=2), recurrent=True)
    options = {"network": NETWORK, "steps": 5, "pull": 0.1, "warmup_updates": 1, "reservoir": {"policy": 4}}
    whole = train(plain(**options, updates=6), "whole")
    for updates in (3, 6):
        resumed = train(plain(**options, updates=updates), "cut", resume=True)
    assert resumed.weights_sha256 == whole.weights_sha256

    learner = Learner(
        plain(**options | {"batch_size": 9999, "warmup_updates": 0}), load_checkpoint(whole.policy).network
    )
    learner.begin(None)
    metrics = [learner.advance() for _ in range(12)][-1]
    assert metrics["lanes/policy"] > 0
    assert metrics["losses/approx_kl"] < 1e-8 < metrics["losses/update_kl"]


def run_for(count, **changes):
    learner = Learner(settled(plain(network=NETWORK, **changes)), None)
    learner.begin(None)
    return learner, [learner.advance() for _ in range(count)]


@pytest.mark.parametrize("target", [1e-4, 1e-2])
def test_the_step_size_steers_itself_to_the_target_from_a_rate_that_is_far_too_high(target, monkeypatch):
    plug_in(monkeypatch, Toy(units=3))
    _, logged = run_for(
        30, learning_rate=1, target_kl=target, decay_updates=10**6, warmup_updates=0, entropy=1
    )
    assert target / 3 < np.median([each["losses/update_kl"] for each in logged[15:]]) < target * 3


@pytest.mark.parametrize(("rate", "longer"), [(1e-9, True), (0.05, False)])
def test_the_warm_up_lasts_until_the_critic_predicts_or_for_a_quarter_of_the_run(rate, longer, monkeypatch):
    plug_in(monkeypatch, Toy(length=12))
    _, logged = run_for(
        22, updates=80, warmup_updates=1, critic_learning_rate=rate, critic_lambda=0, epochs=4
    )
    warm_up = [each["charts/learning_rate"] for each in logged].count(0)
    assert warm_up == 20 if longer else 1 < warm_up < 20


def test_the_entropy_bonus_keeps_the_policy_undecided(monkeypatch):
    plug_in(monkeypatch, Toy())
    without, with_it = (run_for(30, entropy=bonus)[1][-1]["losses/entropy"] for bonus in (0, 3))
    assert without < 0.8 < 1 < with_it


@pytest.mark.parametrize("gamma", [0.5, 1])
def test_the_critic_learns_the_discounted_return(gamma, monkeypatch):
    plug_in(monkeypatch, toy := Toy())
    learner, _ = run_for(60, warmup_updates=60, gamma=gamma, critic_learning_rate=0.03)
    with torch.no_grad():
        network, memory = learner.network, learner.network.blank_memory(99)
        outputs = network([network.encode(toy.envs(range(99)), np.arange(99))], Memories.of_one_step(memory))
    expected = sum(gamma**t for t in range(4)) / 3
    assert network.value_head.mean(outputs.critic).mean().item() == pytest.approx(expected, rel=0.2)
