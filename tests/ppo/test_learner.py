"""Learning from one rollout, and what each setting does to it."""

import numpy as np
import pytest
import torch
from stage_scenes import learner_from, train_config

from headway.policy.optimiser import Optimiser
from headway.ppo.advantages import generalised_advantages
from headway.ppo.extras.losses import SelfImitation, best_lanes
from headway.ppo.losses import clipped_loss
from headway.ppo.schedule import Schedule


def after_a_rollout(clone, **changes):
    learner = learner_from(clone, **{"lanes": 32, "steps": 12, "batch_size": 384, "edit_cost": 0} | changes)
    learner.rollout.collect(np.random.default_rng(0))
    return learner


def learn(learner, *extras, rate=1e-3):
    learner.optimiser.set_rates(rate, rate)
    return learner.learn(np.random.default_rng(0), extras)


@torch.no_grad()
def log_ratios(learner):
    found = np.zeros(learner.rollout.values.shape)
    for segment in (segment for window in learner.rollout.windows for segment in window):
        policy = learner.network.policy(*segment.inputs[0])
        found[segment.steps[:, None], segment.lanes] = (
            policy.log_prob(segment["actions"]) - segment["log_probs"]
        )
    return found


def pay(rollout, rewards):
    """Make each step a game of its own, with this reward."""
    rollout.values[:], rollout.next_values[:], rollout.ended[:], rollout.rewards[:] = 0, 0, True, rewards


def test_the_clip_takes_the_gloomier_side():
    ratio, advantage = torch.tensor([1.5, 0.5, 1.5, 0.5, 1.1]), torch.tensor([2.0, 2, -2, -2, 2])
    assert clipped_loss(ratio, advantage, 0.2).tolist() == pytest.approx([-2.4, -1, 3, 1.6, -2.2])


def test_the_ratio_is_one_before_the_first_update(clone):
    np.testing.assert_allclose(log_ratios(learner := after_a_rollout(clone)), 0, atol=1e-4)
    metrics = learn(learner)
    assert (metrics["approx_kl"], metrics["clipfrac"]) == pytest.approx((0, 0), abs=1e-6)


@pytest.mark.parametrize("sign", [1, -1])
def test_an_update_makes_advantaged_actions_likelier_and_the_others_less_likely(clone, sign):
    learner = after_a_rollout(clone)
    pay(learner.rollout, advantaged := (learner.rollout.elapsed > 0) == (sign > 0))
    learn(learner)
    assert log_ratios(learner)[advantaged].mean() > 0 > log_ratios(learner)[~advantaged].mean()


def test_a_cost_on_steps_that_take_no_time_makes_them_less_likely(clone):
    learner = after_a_rollout(clone, edit_cost=1)
    pay(learner.rollout, 0)
    learn(learner)
    waited = learner.rollout.elapsed > 0
    assert log_ratios(learner)[waited].mean() > 0 > log_ratios(learner)[~waited].mean()


def test_a_narrower_clip_clips_more(clone):
    narrow, wide = (learn(after_a_rollout(clone, clip=clip, epochs=3))["clipfrac"] for clip in (1e-5, 5))
    assert narrow > 0.3 > wide == 0


@pytest.mark.parametrize(("epochs", "batch_size", "expected"), [(1, 384, [384]), (2, 128, [128] * 6)])
def test_each_epoch_covers_the_rollout_in_minibatches(clone, monkeypatch, epochs, batch_size, expected):
    found = []
    monkeypatch.setattr(Optimiser, "step", lambda self, losses, chunks, rows: found.append(rows) or {})
    learn(after_a_rollout(clone, epochs=epochs, batch_size=batch_size))
    assert found == expected


def test_the_actor_and_the_critic_each_take_their_own_lambda(clone, monkeypatch):
    learner = after_a_rollout(clone, gamma=0.9, actor_lambda=0.3, critic_lambda=0.7)
    rollout, loss, targets = learner.rollout, learner.network.value_head.loss, []
    steps = rollout.rewards, rollout.values, rollout.next_values, rollout.ended, rollout.elapsed
    np.testing.assert_allclose(
        learner.options.actor_advantages(rollout), generalised_advantages(*steps, 0.9, 0.3), atol=1e-3
    )
    monkeypatch.setattr(
        learner.network.value_head, "loss", lambda *both: targets.append(both[1]) or loss(*both)
    )
    learn(learner)
    expected = rollout.values + generalised_advantages(*steps, 0.9, 0.7)
    np.testing.assert_allclose(np.sort(torch.cat(targets)), np.sort(expected.ravel()))


def test_an_adaptive_lambda_grows_with_a_lanes_waits(clone):
    rollout = (learner := after_a_rollout(clone, lanes=3, steps=20, adaptive_lambda=0.5)).rollout
    rollout.elapsed[:] = np.arange(20)[:, None] < np.array([1, 4, 20])
    np.testing.assert_allclose(
        learner.options.actor_advantages(rollout), rollout.advantages(np.array([0, 0.5, 0.9])), atol=1e-3
    )


def test_self_imitation_makes_the_best_fifth_of_the_lanes_likelier(clone):
    learner = after_a_rollout(clone, self_imitation=1e3, coach={"weight": 0})
    learner.rollout.rewards[0] += 1e3 * (best := np.arange(32) < 6)
    assert best_lanes(learner.rollout.advantages(1.0)[0]).tolist() == best.tolist()
    assert learner.options.losses(0) == [SelfImitation(1e3)]
    learn(learner, *learner.options.losses(0))
    assert log_ratios(learner)[:, best].mean() > max(0, log_ratios(learner)[:, ~best].mean())


def test_a_pull_keeps_the_policy_nearer_its_start(clone):
    def distance(pull):
        learner = learner_from(clone, pull=pull, learning_rate=0.01, decay_updates=100)
        return [learner.advance() for _ in range(8)][-1]["losses/kl_from_start"]

    assert 0 < distance(1e3) < distance(1e-6) / 2


@pytest.mark.parametrize("still", ["actor", "critic"])
def test_each_rate_moves_its_own_part(clone, still):
    learner = learner_from(clone, **{"learning_rate" if still == "actor" else "critic_learning_rate": 1e-12})
    before = {name: each.clone() for name, each in learner.network.named_parameters()}
    learner.advance()
    moved = {
        name for name, each in learner.network.named_parameters() if (each - before[name]).abs().max() > 1e-9
    }
    assert {name.partition(".")[0] for name in moved} == {"actor", "critic"} - {still}


@pytest.mark.parametrize(
    ("settings", "done", "share"),
    [
        ({"updates": 400}, 200, 0.55),
        ({"updates": 40}, 20, 0.55),
        ({"updates": 400, "decay_updates": 10}, 5, 0.55),
        ({"updates": 400, "decay_updates": 10}, 99, 0.1),
    ],
)
def test_the_rates_fall_over_the_runs_length_unless_told_otherwise(settings, done, share):
    schedule = Schedule(train_config(learning_rate=1, critic_learning_rate=0.5, **settings))
    assert schedule.rates(done) == pytest.approx((share, share / 2))


def test_a_steered_rate_starts_low_and_never_passes_its_ceiling():
    schedule, rates = Schedule(train_config(learning_rate=1, target_kl=0.01)), []
    for kl in [0] * 20 + [1]:
        rates.append(schedule.rates(0)[0])
        schedule.steer(0, kl)
    assert (rates[0], rates[1], rates[-1], schedule.rates(0)[0]) == pytest.approx((0.1, 0.12, 1, 0.5))


def test_the_seed_picks_the_games_and_the_draws(clone):
    first, again, other = (learner_from(clone, seed=seed) for seed in (0, 0, 1))
    values = [each.advance()["losses/value_loss"] for each in (first, again, other)]
    assert values[0] == values[1] != values[2]
    assert not set(first.lanes.envs.states["dice"]) & set(other.lanes.envs.states["dice"])
