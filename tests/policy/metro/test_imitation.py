"""The metro's cloning loss, on hand-worked numbers."""

from math import log

import pytest
import torch

from headway.policy.metro.distribution import MaskedDistribution
from headway.policy.metro.imitation import soft_label
from headway.sim.metro.actions.space import WAIT, Action, Verb, action_count


def policy_over(*probabilities):
    """The first actions are legal, with these probabilities."""
    logits = torch.zeros(1, action_count(1, 1))
    logits[0, : len(probabilities)] = torch.tensor(probabilities).log()
    return MaskedDistribution(logits, torch.arange(logits.shape[1])[None] < len(probabilities), 1, 1)


def loss_of(policy, actions, scores, smoothing, temperature=1, determined=(True,) * 4):
    labels = {
        "label": actions[0],
        "alternatives": actions,
        "alternative_scores": scores,
        "determined": determined,
    }
    labels = {name: torch.tensor([values]) for name, values in labels.items()}
    return policy.imitation_loss(labels, smoothing, temperature).item()


def test_a_soft_label_is_a_softmax_over_the_used_places():
    weights = soft_label(torch.tensor([[4, 2, -1]]), torch.tensor([[0.1 * log(3), 0, 9]]), temperature=0.1)
    assert weights[0].tolist() == pytest.approx([0.75, 0.25, 0])


def test_whether_to_wait_is_a_hard_choice():
    weights = soft_label(torch.tensor([[WAIT, 4, 5, 6], [4, 5, WAIT, 6]]), torch.zeros(2, 4), temperature=1)
    assert weights.tolist() == [[1, 0, 0, 0], [0.5, 0.5, 0, 0]]


def test_the_loss_mixes_the_label_with_the_legal_actions():
    loss = loss_of(
        policy_over(0.1, 0.2, 0.7), [2, 1, -1], [0.5 * log(3), 0, 0], smoothing=0.3, temperature=0.5
    )
    label = [0.1, 0.7 * 0.25 + 0.1, 0.7 * 0.75 + 0.1]
    assert loss == pytest.approx(-label[0] * log(0.1) - label[1] * log(0.2) - label[2] * log(0.7))


@pytest.mark.parametrize(("offer_known", "probability"), [(True, 0.2), (False, 0.2 + 0.1)])
def test_a_factor_that_is_not_determined_is_summed_over(offer_known, probability):
    label, determined = Action(Verb.CHOOSE_UPGRADE, option=0).to_index(), [True, True, True, offer_known]
    loss = loss_of(policy_over(0.4, 0.3, 0.2, 0.1), [label], [0.0], smoothing=0, determined=determined)
    assert loss == pytest.approx(-log(probability))


def test_one_legal_action_costs_nothing():
    assert loss_of(policy_over(1.0), [0, -1], [-1e6, 0], smoothing=0.1, temperature=1e-3) == 0
