"""Which actions the coach tries, and what its loss teaches."""

import numpy as np
import pytest
import torch
from stage_scenes import small_network, some_states

from headway.policy.metro.batches import look
from headway.policy.metro.distribution import MaskedDistribution
from headway.ppo.extras.coach import candidates, coaching_loss
from headway.sim.metro.actions.space import WAIT, action_count
from headway.sim.metro.observe.observation import observe

COLUMNS = action_count(1, 2)


def policy_of(logits):
    """Over the first few columns, which are the only legal ones."""
    mask = (torch.arange(COLUMNS) < logits.shape[1]).expand(len(logits), -1)
    return MaskedDistribution(torch.nn.functional.pad(logits, (0, COLUMNS - logits.shape[1])), mask, 1, 2)


@torch.no_grad()
def test_candidates_are_legal_and_distinct_and_wait_leads():
    network, states, rows = small_network(), some_states(200), np.arange(200)
    found = candidates(network.policy(*look(network, states, rows)), 8, np.random.default_rng(0))
    masks = observe(states, rows)["action_mask"]
    assert not masks[:, WAIT].all()
    for actions, mask in zip(found, masks, strict=True):
        count = min(8, mask.sum())
        assert len(set(actions[:count])) == count
        assert mask[actions[:count]].all()
        assert (actions[count:] == -1).all()
        assert (actions[0] == WAIT) == mask[WAIT]


def test_likelier_actions_are_tried_more_often_and_hopeless_ones_fill_spare_places():
    policy, stream = policy_of(torch.tensor([[0.0, 2, 0, -1e4]] * 2000)), np.random.default_rng(0)
    seconds = candidates(policy, 2, stream)[:, 1]
    assert (seconds == int(policy.actions[1])).mean() == pytest.approx(1 / (1 + np.exp(-1.4)), abs=0.03)
    assert ((candidates(policy, 64, stream) >= 0).sum(1) == 4).all()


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
