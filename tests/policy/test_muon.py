"""Muon against an SVD."""

import pytest
import torch

from headway.policy.muon import Muon, orthogonalise


@pytest.mark.parametrize("shape", [(16, 48), (48, 16), (1, 8)])
@pytest.mark.parametrize("scale", [1e-6, 1e3])
def test_orthogonalising_keeps_the_singular_vectors_and_brings_the_values_near_one(shape, scale):
    matrices = scale * torch.randn(3, *shape, generator=torch.Generator().manual_seed(0))
    u, _, vh = torch.linalg.svd(matrices, full_matrices=False)
    core = u.mT @ orthogonalise(matrices) @ vh.mT
    values = core.diagonal(dim1=1, dim2=2)
    torch.testing.assert_close(core, values.diag_embed(), atol=1e-3, rtol=0)
    torch.testing.assert_close(values, torch.ones_like(values), atol=0.2, rtol=0)


def test_a_zero_gradient_moves_nothing():
    matrix = torch.ones(4, 6)
    matrix.grad = torch.zeros(4, 6)
    Muon([matrix]).step(0.1)
    assert (matrix == 1).all()


def test_steps_descend_a_quadratic():
    matrix = torch.randn(4, 6, generator=torch.Generator().manual_seed(0))
    muon, start = Muon([matrix]), matrix.norm()
    for _ in range(100):
        matrix.grad = matrix.clone()
        muon.step(0.1)
    assert matrix.norm() < start / 5
