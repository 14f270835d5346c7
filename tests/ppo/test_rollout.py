"""What a rollout records."""

import numpy as np
import pytest
from stage_scenes import actions_of, learner_from, outputs, watched

from headway.sim import Games
from headway.sim.metro.actions.space import WAIT
from headway.sim.metro.snapshots import raw
from headway.sim.seeds import game_seeds


def rolled(clone, corpus=None, **changes):
    """A learner after one rollout, and a batch of games that made each of its steps again."""
    learner = learner_from(clone, corpus, **changes)
    rollout, learner.states = learner.rollout, watched(learner)
    rollout.collect(np.random.default_rng(0))
    after = Games(learner.config.game, range(learner.states.size))
    raw(after.states)[:] = raw(learner.states).ravel()
    np.testing.assert_array_equal(after.step(actions_of(rollout).ravel()), rollout.rewards.ravel())
    return learner, after


@pytest.fixture(scope="module")
def with_losses(clone, greedy_corpus):
    return rolled(clone, greedy_corpus, lanes=8, steps=120, reservoir={"policy": 0, "teacher": 1})


def test_no_action_is_illegal(with_losses):
    assert not with_losses[1].states["illegal_actions"].any()


def test_a_step_is_followed_by_the_value_of_where_it_led_or_by_nothing_after_a_loss(with_losses):
    learner, after = with_losses
    assert after.lost.any()
    np.testing.assert_array_equal(learner.rollout.ended.ravel(), after.lost)
    expected = np.where(after.lost, 0, outputs(learner.network, after.states)[1])
    np.testing.assert_allclose(learner.rollout.next_values.ravel(), expected, rtol=1e-4)


def test_a_time_limit_bootstraps_from_the_final_observation(clone):
    learner, after = rolled(clone, game={"max_seconds": 20}, steps=30)
    assert learner.rollout.ended.any()
    assert not after.lost.any()
    expected = outputs(learner.network, after.states)[1]
    np.testing.assert_allclose(learner.rollout.next_values.ravel(), expected, rtol=1e-4)


def map_and_future(state):
    """A restored game has one seed's map and another's future."""
    return *state["stations"]["x"], *state["future"]["passenger_stream"]


def test_only_fresh_games_are_scored(with_losses):
    learner, after = with_losses
    states, ended = learner.states, learner.rollout.ended
    new = Games(learner.config.game, game_seeds("ppo", 0, ended.sum() + ended.shape[1])).states
    beginnings = set(map(map_and_future, new))
    fresh = np.array([[map_and_future(state) in beginnings for state in step] for step in states])
    for t in range(1, len(states)):
        fresh[t] |= fresh[t - 1] & ~ended[t - 1]
    fresh = fresh.ravel()
    assert (after.finished & fresh).any()
    assert (after.finished & ~fresh).any()
    assert learner.rollout.scores == after.scores[after.finished & fresh].tolist()


def test_time_passes_only_in_a_wait(with_losses):
    rollout = with_losses[0].rollout
    np.testing.assert_array_equal(rollout.elapsed, actions_of(rollout) == WAIT)


@pytest.mark.parametrize("intake", [1, 3])
def test_a_rollout_adds_no_more_than_its_intake_to_a_stratum(clone, intake):
    learner, _ = rolled(clone, steps=60, reservoir={"intake": intake, "capacity": 9})
    assert learner.lanes.own.added.max() == intake


def test_with_surprise_the_states_that_the_critic_got_most_wrong_are_kept(clone):
    def error_of_the_kept(power):
        learner, _ = rolled(clone, lanes=16, steps=60, reservoir={"intake": 4, "surprise": power})
        kept = np.isin(raw(learner.states), learner.lanes.own.starts["snapshot"][0])
        return np.abs(learner.rollout.advantages(learner.config.critic_lambda))[kept].mean()

    assert error_of_the_kept(10) > 1.2 * error_of_the_kept(0)
