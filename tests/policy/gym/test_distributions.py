"""Sampling, scoring and the formulas agree, with each other and with torch's."""

import numpy as np
import pytest
import torch
from gymnasium import spaces
from torch import distributions, nn

from headway.policy.gym.distributions import Categorical, Gaussian
from headway.policy.value import PopArt
from headway.sim.gym.spaces import Layout

ACTION = Layout.of(spaces.Discrete(2), spaces.MultiDiscrete([3, 2], start=[5, 0]), True).action


def uniforms(*shape):
    return torch.from_numpy(np.random.default_rng(0).random(shape))


def test_discrete_samples_come_as_often_as_they_are_scored_and_never_when_masked():
    logits, mask = torch.tensor([[0.5, 9, -1, 0, 1]]).repeat(20_000, 1), torch.tensor([1, 0, 1, 1, 1]).bool()
    actions, counts = (
        Categorical(logits, mask, ACTION).sample(uniforms(20_000, 2)).unique(dim=0, return_counts=True)
    )
    assert actions.tolist() == [[5, 0], [5, 1], [7, 0], [7, 1]]
    chances = Categorical(logits[:4], mask, ACTION).log_prob(actions).exp()
    assert (chances.sum(), counts / 20_000) == (pytest.approx(1), pytest.approx(chances, abs=0.01))


def test_one_legal_action_and_extreme_logits_give_finite_losses_and_gradients():
    logits = torch.tensor([[-1e4, 1e4, 0, 1e4, -1e4]], requires_grad=True)
    policy = Categorical(logits, torch.tensor([[1, 0, 0, 1, 1]]).bool(), ACTION)
    loss = policy.entropy() + policy.kl(policy) + policy.imitation_loss({"label": policy.mode()}, 0.1, 1)
    loss.backward()
    assert (policy.mode().tolist(), bool(loss.isfinite()), bool(logits.grad.isfinite().all())) == (
        [[5, 0]],
        True,
        True,
    )


def test_the_gaussian_is_torchs():
    means, log_stds = torch.tensor([[1.0, -2], [0.5, 0]]), torch.tensor([[0.3, -1], [0.0, 0.2]])
    ours = [Gaussian(means[i : i + 1], log_stds[i], torch.ones(2), (2,)) for i in range(2)]
    theirs = [distributions.Normal(means[i], log_stds[i].exp()) for i in range(2)]
    action = ours[0].sample(torch.tensor([[0.975, 0.5]], dtype=torch.float64))
    assert action[0].tolist() == pytest.approx([1 + 1.96 * np.exp(0.3), -2], abs=1e-3)
    assert ours[0].log_prob(action).item() == pytest.approx(theirs[0].log_prob(action).sum().item())
    assert ours[0].entropy().item() == pytest.approx(theirs[0].entropy().sum().item())
    assert ours[0].kl(ours[1]).item() == pytest.approx(distributions.kl_divergence(*theirs).sum().item())


def test_smoothing_sets_the_deviation_of_an_exact_teachers_clone():
    def loss(std):
        policy = Gaussian(torch.zeros(1, 1), torch.tensor([std]).log(), torch.tensor([3.0]), (1,))
        return policy.imitation_loss({"label": torch.zeros(1, 1)}, 0.04, 1).item()

    assert min([0.3, 0.5, 0.6, 0.7, 1.0], key=loss) == 0.6


def test_following_the_returns_changes_no_value():
    head, layer, features = PopArt(), nn.Linear(3, 1), torch.randn(5, 3)
    before = head.mean(layer(features)).tolist()
    for _ in range(40):
        head.track(torch.tensor([-90.0, -110]), layer)
    assert head.mean(layer(features)).tolist() == pytest.approx(before, abs=1e-3)
    assert (head.shift.item(), head.scale.item()) == (
        pytest.approx(-100, abs=0.1),
        pytest.approx(10, abs=0.2),
    )
