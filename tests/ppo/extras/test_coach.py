"""Which actions the coach tries, and what its loss teaches."""

import copy

import numpy as np
import pytest
import torch
from stage_scenes import encode, learner_from, small_network, some_games, some_states

from headway.policy.metro.distribution import MaskedDistribution
from headway.ppo.extras.coach import Coach, candidates, coaching_loss
from headway.ppo.extras.config import CoachConfig
from headway.sim import Games, GameSettings
from headway.sim.metro.actions.space import WAIT, action_count, factors
from headway.sim.metro.engine.names import Upgrade
from headway.sim.metro.envs import MetroEnvs
from headway.sim.metro.observe.observation import observe
from headway.teacher import load_teacher

COLUMNS = action_count(1, 2)


def policy_of(logits):
    """Over the first few columns, which are the only legal ones."""
    mask = (torch.arange(COLUMNS) < logits.shape[1]).expand(len(logits), -1)
    return MaskedDistribution(torch.nn.functional.pad(logits, (0, COLUMNS - logits.shape[1])), mask, 1, 2)


@torch.no_grad()
def test_candidates_are_legal_and_distinct_and_wait_leads():
    network, states, rows = small_network(), some_states(200), np.arange(200)
    found = candidates(network.policy(*encode(network, states, rows)), 8, np.random.default_rng(0))
    masks = observe(states, rows)["action_mask"]
    assert not masks[:, WAIT].all()
    for actions, mask in zip(found, masks, strict=True):
        count = min(8, mask.sum())
        assert len(set(actions[:count])) == count
        assert mask[actions[:count]].all()
        assert (actions[count:] == -1).all()
        assert (actions[0] == WAIT) == mask[WAIT]


def test_likelier_actions_are_tried_more_often_and_hopeless_ones_fill_spare_places():
    policy, rng = policy_of(torch.tensor([[0.0, 2, 0, -1e4]] * 2000)), np.random.default_rng(0)
    seconds = candidates(policy, 2, rng)[:, 1]
    assert (seconds == int(policy.actions[1])).mean() == pytest.approx(1 / (1 + np.exp(-1.4)), abs=0.03)
    assert ((candidates(policy, 64, rng) >= 0).sum(1) == 4).all()


def test_the_policy_settles_on_the_softmax_of_the_mean_merits_however_noisy_one_of_them_is():
    means, noise = torch.tensor([0.0, 0.01, -0.01]), torch.tensor([[0.0, 0, 0.04], [0.0, 0, -0.04]])
    logits = torch.zeros(3, requires_grad=True)
    for _ in range(200):
        policy = policy_of(logits.expand(2, -1))
        actions = torch.cat([policy.actions[:3], torch.tensor([-1])]).expand(2, -1)
        merits = torch.nn.functional.pad(means + noise, (0, 1), value=9)
        [gradient] = torch.autograd.grad(coaching_loss(policy, actions, merits, 0.01)[0].sum(), logits)
        logits.data -= 50 * gradient
    torch.testing.assert_close(logits.detach().softmax(0), (means / 0.01).softmax(0), rtol=0, atol=1e-3)


@torch.no_grad()
def trials(**settings):
    network, envs = small_network(), MetroEnvs(some_games(12))
    policy = network.policy(*encode(network, envs.states))
    return Coach(CoachConfig(**settings), network).targets(envs, np.arange(12), policy, 0)


def test_the_coach_tries_as_many_actions_as_it_is_told_and_patience_goes_to_wait():
    plain, patient = trials(actions=3, patience=0), trials(actions=3, patience=0.5)
    assert plain["tried"].shape == (12, 3)
    np.testing.assert_allclose(patient["merits"] - plain["merits"], 0.5 * (plain["tried"] == WAIT), atol=1e-6)


def test_a_trial_lasts_as_long_as_it_is_told(monkeypatch):
    monkeypatch.setattr(
        "headway.ppo.extras.coach.judge", lambda *given: np.full(given[2].shape, given[4], float)
    )
    monkeypatch.setattr("headway.ppo.extras.coach.upgrade_merits", lambda *_: 0)
    assert (trials(seconds=7, patience=0)["merits"] == 7).all()


def test_the_weight_and_the_temperature_reach_the_loss(clone):
    learner = learner_from(clone, coach={"weight": 3, "temperature": 0.5})
    [coach] = learner.options.losses(0)
    learner.rollout.collect(np.random.default_rng(0), [coach])
    [segment] = learner.rollout.windows[0]
    policy = learner.network.policy(*segment.inputs[0])
    expected = 3 * coaching_loss(policy, segment["tried"], segment["merits"], 0.5)[0]
    torch.testing.assert_close(coach.loss(learner.rollout, segment, policy)[0], expected)
    assert learner_from(clone, coach={"weight": 0}).options.losses(0) == []


@torch.no_grad()
def test_an_upgrade_gains_merit_as_the_critic_expects_more_after_it(monkeypatch):
    games = Games(GameSettings(), range(8))
    while len(rows := np.flatnonzero(games.states["offers"][:, 0] == 0)):
        games.step(load_teacher("greedy").act(games, rows), rows)
    network = small_network()
    policy = network.policy(*encode(network, games.states))

    def merits(for_a_tunnel):
        monkeypatch.setattr(
            "headway.ppo.extras.coach.values_of", lambda _, after: for_a_tunnel * after["owned"]["tunnels"]
        )
        return Coach(CoachConfig(), network).targets(MetroEnvs(games), np.arange(8), policy, 0)

    indifferent, keen = merits(0), merits(10)
    offers = np.take_along_axis(games.states["offers"], factors()[keen["tried"][:, :2], 3], 1)
    tunnels = offers == Upgrade.TUNNELS
    assert tunnels.any()
    gained = (keen["merits"] - indifferent["merits"])[:, :2]
    np.testing.assert_allclose(np.diff(gained), 0.01 * np.diff(tunnels.astype(int)), atol=1e-6)


def test_with_no_policy_gradient_and_no_coach_the_actor_stands_still(clone):
    learner = learner_from(clone, policy_gradient=0, coach={"weight": 0}, warmup_updates=0)
    before = copy.deepcopy(learner.network)
    learner.advance()
    torch.testing.assert_close(learner.network.actor.state_dict(), before.actor.state_dict(), rtol=0, atol=0)
    assert not torch.equal(learner.network.critic.head.weight, before.critic.head.weight)
