"""Learning from one rollout."""

import numpy as np
import pytest
import torch
from stage_scenes import train_config

from headway.policy.checkpoint import load_checkpoint
from headway.policy.metro.batches import look
from headway.ppo.learner import Learner
from headway.ppo.update import actor_lambda, best_lanes, clipped_loss, update


@pytest.fixture
def learner(clone):
    config = train_config(lanes=32, steps=12, batch_size=384, edit_cost=0)
    learner = Learner(config, load_checkpoint(clone.policy))
    learner.begin(None)
    learner.practice.rollout.collect(learner.network, learner.practice.lanes, np.random.default_rng(0))
    return learner


def learn(learner, rate):
    learner.optimiser.set_rates(rate, rate)
    parts = learner.network, learner.optimiser, learner.practice.rollout, learner.config
    return update(*parts, np.random.default_rng(0), critic_only=False)


@torch.no_grad()
def log_ratios(learner):
    rollout, network = learner.practice.rollout, learner.network
    policy = network.policy(*look(network, rollout.states.ravel(), np.arange(rollout.states.size)))
    return policy.log_prob(torch.from_numpy(rollout.actions.ravel())).numpy() - rollout.log_probs.ravel()


def test_the_clip_takes_the_gloomier_side():
    ratio, advantage = torch.tensor([1.5, 0.5, 1.5, 0.5, 1.1]), torch.tensor([2.0, 2, -2, -2, 2])
    assert clipped_loss(ratio, advantage, 0.2).tolist() == pytest.approx([-2.4, -1, 3, 1.6, -2.2])


def test_the_ratio_is_one_before_the_first_update(learner):
    np.testing.assert_allclose(log_ratios(learner), 0, atol=1e-4)
    figures = learn(learner, 1e-3)
    assert (figures["approx_kl"], figures["clipfrac"]) == pytest.approx((0, 0), abs=1e-6)


@pytest.mark.parametrize("sign", [1, -1])
def test_an_update_makes_advantaged_actions_likelier_and_the_others_less_likely(learner, sign):
    rollout = learner.practice.rollout
    advantaged = rollout.waited == (sign > 0)
    rollout.values[:], rollout.next_values[:], rollout.ended[:], rollout.rewards[:] = 0, 0, True, advantaged
    learn(learner, 1e-3)
    changes = log_ratios(learner)
    assert changes[advantaged.ravel()].mean() > 0 > changes[~advantaged.ravel()].mean()


def test_an_adaptive_lambda_grows_with_a_lanes_waits():
    waited = np.arange(20)[:, None] < np.array([0, 4, 20])
    assert actor_lambda(train_config(adaptive_lambda=0.5), waited).tolist() == [0, 0.5, 0.9]


def test_self_imitation_makes_the_best_fifth_of_the_lanes_likelier(learner):
    rollout, learner.config = (
        learner.practice.rollout,
        learner.config.model_copy(update={"self_imitation": 1e3}),
    )
    rollout.rewards[0] += 1e3 * (best := np.arange(32) < 6)
    assert best_lanes(rollout.critic_errors(1.0)[0]).tolist() == best.tolist()
    learn(learner, 1e-3)
    changes = log_ratios(learner).reshape(rollout.actions.shape)
    assert changes[:, best].mean() > max(0, changes[:, ~best].mean())


def test_a_pull_keeps_the_policy_nearer_its_start(clone):
    def distance(pull):
        learner = Learner(train_config(pull=pull, learning_rate=0.01), load_checkpoint(clone.policy))
        learner.begin(None)
        return [learner.advance() for _ in range(8)][-1]["losses/kl_from_start"]

    assert 0 < distance(1e3) < distance(1e-6) / 2


def test_a_cost_on_edits_makes_them_less_likely(learner):
    rollout, learner.config = learner.practice.rollout, learner.config.model_copy(update={"edit_cost": 1.0})
    rollout.values[:], rollout.next_values[:], rollout.ended[:], rollout.rewards[:] = 0, 0, True, 0
    learn(learner, 1e-3)
    changes = log_ratios(learner)
    assert changes[rollout.waited.ravel()].mean() > 0 > changes[~rollout.waited.ravel()].mean()
