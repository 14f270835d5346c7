"""The HL-Gauss head."""

import pytest
import torch

from headway.policy.value import Histogram, Scalar
from headway.store import HeadwayError


def best_logits(histogram, targets):
    """The loss's gradient is softmax(logits) less the wanted histogram, which gives that histogram away."""
    logits = torch.zeros(len(targets), len(histogram.values), requires_grad=True)
    histogram.loss(logits, torch.tensor(targets)).sum().backward()
    wanted = logits.detach().softmax(-1) - logits.grad
    return torch.where(wanted > 1e-7, wanted, 1e-30).log()


def test_the_histogram_of_a_target_decodes_to_that_target():
    histogram, targets = Histogram(101, 10_000), [0.0, 1.0, 7.0, 150.0, 2345.0, 10_000.0]
    decoded = histogram.mean(best_logits(histogram, targets))
    assert decoded.tolist() == pytest.approx(targets, rel=2e-3, abs=0.02)


def test_the_mean_is_taken_in_raw_space():
    histogram = Histogram(101, 10_000)
    mixed = best_logits(histogram, [10.0, 1000.0]).logsumexp(0, keepdim=True)
    assert float(histogram.mean(mixed)) == pytest.approx(505, rel=2e-3)


def test_a_target_past_the_support_is_an_error_that_names_the_setting():
    with pytest.raises(HeadwayError, match=r"1001 .* network\.max_return"):
        Histogram(51, 1000).loss(torch.zeros(2, 51), torch.tensor([5.0, 1001.0]))


def test_a_negative_return_needs_a_support_that_reaches_it():
    with pytest.raises(HeadwayError, match=r"-30 .* network\.min_return"):
        Histogram(51, 1000).loss(torch.zeros(1, 51), torch.tensor([-30.0]))
    signed = Histogram(101, 1000, -100)
    assert signed.mean(best_logits(signed, [-30.0, 30.0])).tolist() == pytest.approx([-30, 30], rel=2e-3)


def test_a_scalar_head_has_no_loss_at_its_own_mean():
    head, outputs = Scalar(1000), torch.tensor([[2.0], [-1.0]])
    assert head.mean(outputs).tolist() == [100, -50]
    assert head.loss(outputs, torch.tensor([100.0, 50.0])).tolist() == [0, 4]


def test_extreme_logits_give_a_mean_that_is_a_valid_target_and_a_finite_loss():
    histogram, logits = Histogram(51, 1000), (1e6 * torch.eye(51)).requires_grad_()
    loss = histogram.loss(logits, histogram.mean(logits).detach().flip(0))
    loss.sum().backward()
    assert loss.isfinite().all()
    assert logits.grad.isfinite().all()
