"""The fused pair head against its plain twin."""

import pytest
import torch

from headway.policy.pairs import score_pairs, score_pairs_plainly
from headway.sim.actions.space import PAIR_ACTIONS
from headway.sim.observe.features import FEATURES


@pytest.mark.parametrize(("games", "lines", "stations", "hidden"), [(1, 1, 1, 8), (3, 4, 9, 24)])
def test_the_fused_kernels_give_the_plain_values_and_gradients(games, lines, stations, hidden):
    stream, features = torch.Generator().manual_seed(0), len(FEATURES["pairs"])
    shapes = [
        (games, lines, hidden),
        (games, stations, hidden),
        (features, hidden),
        (hidden, PAIR_ACTIONS),
        (games, lines, PAIR_ACTIONS),
    ]
    inputs = [torch.randn(shape, generator=stream, requires_grad=True) for shape in shapes]
    pairs = torch.randn(games, lines, stations, features, generator=stream)
    real = torch.rand(games, lines, stations, generator=stream) < 0.7
    real[0, 0, 0] = True
    fused, plain = score_pairs(real, pairs, *inputs)[real], score_pairs_plainly(pairs, *inputs)[real]
    torch.testing.assert_close(fused, plain, atol=1e-4, rtol=1e-4)
    weights = torch.randn(plain.shape, generator=stream)
    gradients = [torch.autograd.grad(logits, inputs, weights) for logits in (fused, plain)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)
