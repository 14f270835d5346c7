"""Every stage, on a user's Gymnasium env."""

import numpy as np
import pytest
from gym_scenes import (
    ANSWERS,
    SIGHTS,
    Uncopyable,
    Unseeded,
    clone_of,
    corpus_of,
    cue,
    flawed,
    oracle,
    scores,
    small_ppo,
)
from torch import nn

from headway.corpus import CollectConfig, collect
from headway.eval import EvalConfig, evaluate
from headway.policy.checkpoint import load_checkpoint
from headway.policy.gym.onnx_writer import write_onnx
from headway.ppo import train
from headway.ppo.inheritance import settled
from headway.ppo.learner import Learner
from headway.store import HeadwayError
from headway.tools import load_player

pytestmark = pytest.mark.usefixtures("workplace")
TINY = {"mlp": {"width": 32}}


@pytest.mark.parametrize(
    "kwargs",
    [*({"sight": each} for each in SIGHTS), *({"answer": each} for each in ANSWERS if each != "discrete")],
    ids=str,
)
def test_a_clone_matches_its_teacher_flaws_and_all_in_every_kind_of_space(kwargs):
    expected = scores(flawed, game=cue(**kwargs))
    assert scores(clone_of(flawed, cue(**kwargs))) == expected
    assert np.mean(expected) < 3.2


@pytest.mark.parametrize(
    "kwargs",
    [
        {"scale": 1e-4},
        {"scale": 1e5, "shift": -1e5, "mask": "info"},
        {"answer": "multi_discrete", "mask": "method"},
        {"answer": "box"},
    ],
    ids=str,
)
def test_ppo_takes_a_clone_past_its_teacher_whatever_the_rewards_scale(kwargs):
    clone = clone_of(flawed, cue(**kwargs), smoothing=0.15)
    # With several entries, only a try that changes them all at once is paid.
    more = {"exploration": 0.5} if kwargs.get("answer") == "multi_discrete" else {}
    config = small_ppo(updates=40, actor_lambda=0, target_kl=0.1, learning_rate=0.03, **more)
    assert scores(train(config, "ppo", init=clone).policy) == scores(oracle, game=cue(**kwargs))


def test_exploration_keeps_a_useless_choice_in_play_and_never_a_masked_one():
    def entropy(share):
        config = small_ppo(game=cue(mask="info"), network=TINY, exploration=share, target_kl=0, updates=999)
        learner = Learner(settled(config.model_copy(update={"learning_rate": 0.02}), from_scratch=True), None)
        learner.begin(None)
        return [learner.advance() for _ in range(25)][-1]["losses/entropy"]

    assert entropy(0) < 0.1 < 0.2 < entropy(0.5) < np.log(3)


@pytest.mark.parametrize(
    "env", [cue(), {"env": Unseeded}, {"env": Uncopyable}], ids=["replay", "copy", "none"]
)
def test_ppo_learns_from_scratch_however_the_env_restores(env):
    config = small_ppo(game=env, network=TINY, updates=30, actor_lambda=0, target_kl=0.05, learning_rate=0.02)
    assert set(scores(train(config, "ppo").policy)) == {4}


@pytest.mark.parametrize("kwargs", [{"answer": "box"}, {"mask": "info"}], ids=str)
def test_the_ratio_starts_at_one_with_clipped_actions_masks_and_a_memory(kwargs):
    config = small_ppo(game=cue(**kwargs), network=TINY | {"lstm": 8}, epochs=1, batch_size=999)
    learner = Learner(settled(config, from_scratch=True), None)
    learner.begin(None)
    metrics = [learner.advance() for _ in range(3)][-1]
    assert metrics["losses/approx_kl"] < 1e-8 < metrics["losses/update_kl"]
    actions = np.concatenate([segment["actions"] for window in learner.rollout.windows for segment in window])
    assert actions.max() > 16 if "answer" in kwargs else actions.max() == 3


def test_only_an_lstm_clones_a_memory_and_its_exported_file_remembers_too():
    game = cue(hidden=True, mask="info")
    assert np.mean(scores(clone_of(oracle, game, "plain"))) < 3
    clone = clone_of(oracle, game, network={"lstm": 16}, epochs=12)
    write_onnx(load_checkpoint(clone), "policy.onnx")
    assert set(scores(clone)) == set(scores("policy.onnx")) == {4}


def test_an_exported_file_normalises_and_plays_as_its_checkpoint_does():
    clone = clone_of(flawed, cue(sight="nested", answer="box"))
    write_onnx(load_checkpoint(clone), "policy.onnx")
    assert scores("policy.onnx") == scores(clone)
    with pytest.raises(HeadwayError, match="for other spaces"):
        scores("policy.onnx", game=cue())


@pytest.mark.parametrize(
    "game", [cue(mask="info"), {"env": "Pendulum-v1", "max_steps": 20}], ids=["chance", "box"]
)
def test_training_resumes_to_the_same_weights_with_restored_games(game):
    corpus = corpus_of("random", game, 8)
    options = {
        "game": game,
        "network": TINY | {"lstm": 4},
        "steps": 7,
        "reservoir": {"policy": 9, "teacher": 9},
    }
    whole = train(small_ppo(**options, updates=6), "whole", corpus=corpus)
    for updates in (3, 6):
        resumed = train(small_ppo(**options, updates=updates), "cut", corpus=corpus, resume=True)
    assert resumed.weights_sha256 == whole.weights_sha256
    assert load_checkpoint(whole.policy).training_state()["lanes/starts"].any()


def test_sampled_scores_and_a_corpus_do_not_depend_on_the_threads():
    player = load_player(clone_of("random", cue()), sample=True)
    results = [
        evaluate(player, EvalConfig(games=60, threads=threads)).players[0].scores for threads in (1, 3)
    ]
    corpora = [collect(player, CollectConfig(game=cue(), games=70, threads=n), f"data{n}").id for n in (1, 3)]
    assert (results[0] == results[1], corpora[0] == corpora[1], len(set(results[0])) > 2) == (
        True,
        True,
        True,
    )


def test_the_default_corpus_is_sized_in_decisions(monkeypatch):
    monkeypatch.setattr("headway.teacher.tasks._ENV_ROWS", 400)
    assert collect(oracle, CollectConfig(game=cue()), "corpus").info()["games"] == 100


def test_a_game_that_never_scores_is_alive():
    assert corpus_of("random", cue(scale=0), 4).info()["games"] == 4


class Counter:
    """It plays 1, 2, 3, 1 in every episode, if each has an instance of its own."""

    def reset(self, env):
        self.env, self.steps = env, 0

    def act(self, observation, last_action):
        assert (self.steps, last_action is None) == (self.env.unwrapped.t, self.steps == 0)
        self.steps += 1
        return 1 + (self.steps - 1) % 3


class Batched:
    def act(self, games, rows):
        assert games.action_masks(rows).shape == (len(rows), 4)
        return (games.observe(rows)[:, 0] - 5e4) // 1e3 + 1


@pytest.mark.parametrize("teacher", [Counter, Counter()], ids=["class", "object"])
def test_a_teacher_with_a_memory_labels_a_students_games_one_episode_at_a_time(teacher):
    _, rows = corpus_of(teacher, cue(), 5, student=oracle).read_block(0)
    assert (rows["label"].tolist(), set(rows["reward"])) == ([1, 2, 3, 1] * 5, {1})


@pytest.mark.parametrize("teacher", [Batched, Batched()], ids=["class", "object"])
def test_a_batched_teacher_gets_the_envs_own_observations(teacher):
    assert set(scores(teacher, game=cue())) == {4}


def test_a_masked_action_never_becomes_a_label_unless_masks_are_off():
    with pytest.raises(HeadwayError, match=r"played '4' when it was illegal.*masks = false"):
        corpus_of(lambda observation: 4, cue(mask="info"))
    assert len(corpus_of(lambda observation: 4, cue(mask="info").model_copy(update={"masks": False}), 2)) == 8


class Linear(nn.Module):
    def __init__(self, observation_space, outputs):
        super().__init__()
        self.frozen = nn.Linear(1, 1).requires_grad_(False)
        self.layers = nn.Sequential(nn.Dropout(0.9), nn.Linear(observation_space.shape[0], outputs))

    def forward(self, observation):
        return self.layers(observation)


def test_your_own_network_is_cloned_and_your_own_loss_outweighs_the_reward():
    game = cue(sight="multi_binary")
    clone = clone_of(oracle, game, network={"module": Linear}, learning_rate=0.1)
    assert set(scores(clone)) == {4}

    def always_first(batch):
        assert batch.observations["observation"].shape == (len(batch.actions), 3)
        return -99 * batch.policy.log_prob(batch.actions * 0 + 1)

    config = small_ppo(updates=25, loss=always_first, target_kl=1, learning_rate=0.3)
    assert scores(train(config, "ppo", init=clone).policy) == scores(lambda observation: 1, game=game)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"network": {"width": 64}}, "network.width has no effect on a Gymnasium env"),
        ({"coach": {"weight": 1}}, "no coach for a Gymnasium env"),
        ({"cities": ["paris"]}, "cities has no effect on a Gymnasium env"),
        ({"network": {"module": lambda space, outputs: nn.Identity()}}, r"returned \(16, 2\)"),
        ({"game": cue(answer="box"), "exploration": 1}, "use entropy instead"),
        ({"loss": lambda batch: 1.0}, "returned float"),
    ],
)
def test_settings_that_do_not_fit_an_env_are_refused(changes, words):
    with pytest.raises(ValueError, match=words):
        train(small_ppo(**{"game": cue(), "updates": 1} | changes), "ppo")
