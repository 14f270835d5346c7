"""Muon for hidden matrices: momentum, orthogonalised, so that every direction learns at one pace.

Muon is Jordan et al.'s (2024). The orthogonalisation is Polar Express (Amsel et al., 2025), and the scaling
of rows is NorMuon's (Li et al., 2025), which also sizes the step so that AdamW's learning rate carries over.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

_POLYNOMIALS = (
    (8.287212, -23.595887, 17.300387),
    (4.107059, -2.947850, 0.544843),
    (3.948691, -2.908902, 0.551819),
    (3.318420, -2.488488, 0.510049),
    (2.300652, -1.668904, 0.418807),
)
_SAFETY = 1.01
_MOMENTUM, _ROW_MOMENTUM = 0.9, 0.95
_ADAMW_STEP = 0.2  # the typical root mean square of AdamW's update


def orthogonalise(matrices: Tensor) -> Tensor:
    """Return (n, rows, columns) matrices with each singular value moved to near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    x: Tensor = matrices / (matrices.norm(dim=(1, 2), keepdim=True) * _SAFETY + 1e-12)
    for a, b, c in _POLYNOMIALS:
        gram = x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b / _SAFETY**3, alpha=c / _SAFETY**5)
        x = torch.baddbmm(x, polynomial, x, beta=a / _SAFETY)
    return x


class Muon:
    """The Muon optimiser, for weight matrices of one shape, which it updates as one batch.

    A convolution counts as a matrix with a row for each filter. With gradient G and momentum M, a step is:

        M = 0.9 M + 0.1 G
        U = orthogonalise(0.9 M + 0.1 G), with each row divided by its running root mean square
        W = W - rate * 0.2 * U / rms(U)
    """

    def __init__(self, matrices: Sequence[Tensor]) -> None:
        self.matrices = list(matrices)
        self.momentum = matrices[0].new_zeros((len(matrices), *matrices[0].flatten(1).shape))
        self.row_power = self.momentum.new_zeros((*self.momentum.shape[:2], 1))

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Apply the matrices' gradients. One that has none counts as zero, unless none has any."""
        if all(matrix.grad is None for matrix in self.matrices):
            return
        found = [torch.zeros_like(matrix) if matrix.grad is None else matrix.grad for matrix in self.matrices]
        gradients = torch.stack(found).flatten(2)
        self.momentum.lerp_(gradients, 1 - _MOMENTUM)
        update = orthogonalise(gradients.lerp_(self.momentum, _MOMENTUM))
        self.row_power.lerp_(update.square().mean(2, keepdim=True), 1 - _ROW_MOMENTUM)
        update = update / (self.row_power.sqrt() + 1e-10)
        update *= _ADAMW_STEP / (update.square().mean((1, 2), keepdim=True).sqrt() + 1e-10)
        for matrix, change in zip(self.matrices, update, strict=True):
            matrix.sub_(change.reshape(matrix.shape), alpha=rate)
