"""The masked, factored distribution."""

from collections import Counter

import numpy as np
import pytest
import torch

from headway.policy.metro.distribution import MaskedDistribution
from headway.sim.metro.actions.space import Action, cropped_actions

LINES, STATIONS = 2, 4
LISTED = cropped_actions(LINES, STATIONS)


def drawn(rows, scale=1.0):
    stream = np.random.default_rng(0)
    logits = torch.tensor(scale * stream.normal(size=(rows, len(LISTED))), dtype=torch.float32)
    mask = torch.from_numpy(stream.random(logits.shape) < 0.4)
    return logits.requires_grad_(), mask


def conditionals(probabilities, prefix):
    """The next factor's distribution, from {action: probability}."""
    mass = Counter()
    for action, probability in probabilities.items():
        if action[: len(prefix)] == prefix:
            mass[action[len(prefix)]] += probability
    return {choice: share / mass.total() for choice, share in mass.items()}


def plain_softmax(logits, mask):
    weights = logits.detach().double()[mask].softmax(0).tolist()
    return dict(zip(map(Action.from_index, LISTED[mask.numpy()]), weights, strict=True))


def test_an_actions_probability_is_the_product_of_its_factors_and_they_sum_to_one():
    logits, mask = drawn(1)
    policy, plain = MaskedDistribution(logits, mask, LINES, STATIONS), plain_softmax(logits[0], mask[0])
    found = policy.log_prob(torch.tensor([[action.to_index() for action in plain]]))[0].exp().tolist()
    products = [np.prod([conditionals(plain, each[:i])[each[i]] for i in range(4)]) for each in plain]
    assert found == pytest.approx(products, rel=1e-5)
    assert sum(found) == pytest.approx(1)


def test_the_argmax_goes_factor_by_factor():
    logits, mask = drawn(50)
    policy, expected = MaskedDistribution(logits, mask, LINES, STATIONS), []
    for row in range(50):
        plain, prefix = plain_softmax(logits[row], mask[row]), ()
        for _ in Action._fields:
            choices = conditionals(plain, prefix)
            prefix += (max(choices, key=choices.get),)
        expected.append(Action(*prefix).to_index())
    assert policy.mode().tolist() == expected
    assert expected != LISTED[policy.log_probs.argmax(-1).numpy()].tolist()


def test_samples_follow_the_probabilities():
    logits, mask = drawn(1)
    policy = MaskedDistribution(logits.detach().expand(5000, -1), mask.expand(5000, -1), LINES, STATIONS)
    counts = Counter(policy.sample((torch.arange(5000, dtype=torch.float64) + 0.5) / 5000).tolist())
    shares = {Action.from_index(index): count / 5000 for index, count in counts.items()}
    assert shares == pytest.approx(plain_softmax(logits[0], mask[0]), abs=3e-4)


@pytest.mark.parametrize("uniform", [0.0, 1 - 2**-53])
@pytest.mark.parametrize("scale", [1, 1e6])
def test_the_extremes_of_the_uniform_sample_legal_actions(uniform, scale):
    logits, mask = drawn(50, scale)
    policy = MaskedDistribution(logits.detach(), mask, LINES, STATIONS)
    chosen = policy.sample(torch.full((50,), uniform, dtype=torch.float64))
    assert mask[np.arange(50), np.searchsorted(LISTED, chosen.numpy())].all()


def test_equal_logits_have_the_entropy_of_the_legal_count():
    logits, mask = drawn(5, scale=0)
    policy = MaskedDistribution(logits, mask, LINES, STATIONS)
    torch.testing.assert_close(policy.entropy(), mask.sum(-1).log())
    torch.testing.assert_close(policy.mean_log_prob(), -mask.sum(-1).log())


@pytest.mark.parametrize("scale", [1, 1e4, 1e20])
@pytest.mark.parametrize("one_legal", [False, True])
def test_losses_and_gradients_are_finite_and_ignore_illegal_logits(scale, one_legal):
    logits, mask = drawn(20, scale)
    if one_legal:
        mask &= mask.cumsum(-1) == 3
    policy = MaskedDistribution(logits, mask, LINES, STATIONS)
    legal = torch.from_numpy(LISTED)[mask.int().argmax(-1)]
    loss = (policy.log_prob(legal) + policy.entropy() + policy.mean_log_prob()).sum()
    loss.backward()
    assert loss.isfinite()
    assert logits.grad.isfinite().all()
    assert not logits.grad[~mask].any()
    if one_legal:
        assert loss == 0
        assert policy.mode().tolist() == legal.tolist()
