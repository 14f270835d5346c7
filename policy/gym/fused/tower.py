"""A copy of the actor or the critic, laid out for the kernels."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from ....sim.compiled.products import NARROW, aligned
from ...optimiser import ADAM, MAX_GRADIENT_NORM, MOMENTS, Optimiser, not_finite
from ..bodies import Body
from ..network import EnvNetwork
from .kernels import BLOCK, LAYER, Pass, adam, backward, forward, norm_of

_MOST_WEIGHTS = 250_000
"""In one layer. Past that, torch multiplies faster."""


def can_fuse(network: EnvNetwork) -> bool:
    """Return whether a network is a small float32 MLP on a CPU, with a single array as its input."""
    leaves, config = network.layout.observations, network.config
    plain = len(leaves) == 1 and leaves[0].kind != "image" and not config.module and not config.lstm
    usual = all(each.requires_grad and each.dtype == torch.float32 for each in network.parameters())
    small = all(
        each.weight.numel() <= _MOST_WEIGHTS for each in network.modules() if isinstance(each, nn.Linear)
    )
    return plain and usual and small and network.device.type == "cpu"


def _padded(size: int) -> int:
    return size + -size % NARROW


class Tower:
    """It holds the weights, and Adam's moments, from `read` until `write`."""

    def __init__(self, module: nn.Module, optimiser: Optimiser) -> None:
        body, head = module.body, module.head
        assert isinstance(body, Body)
        assert isinstance(head, nn.Linear)
        self._optimiser, self.outputs, self._step = optimiser, head.out_features, 0.0
        self._places: list[tuple[Tensor, np.ndarray]] = []
        """Each parameter, with the flat place of each of its numbers."""
        layers, size = list[tuple[int, int, int]](), 0
        for layer in (*body.plain, *body.layers, head):
            named = dict(layer.named_parameters())
            matrix = named["table"] if "table" in named else named["weight"].T
            inputs, outputs = _padded(len(matrix)) if layers else len(matrix), _padded(matrix.shape[1])
            places = size + np.arange((inputs + 1) * outputs).reshape(-1, outputs)[:, : matrix.shape[1]]
            own = {"table": places[: len(matrix)], "weight": places[: len(matrix)].T, "bias": places[-1]}
            self._places += [(parameter, own[name]) for name, parameter in named.items()]
            layers.append((inputs, outputs, size))
            size += (inputs + 1) * outputs
        self._places += [(each, size + np.arange(len(each))) for each in module.parameters(recurse=False)]
        self._layers, self._log_std = np.array(layers, LAYER), slice(size, size + self.outputs)
        size += _padded(self.outputs)
        self._state = aligned(3 * size).reshape(3, size)
        self._rates, self._gradient, self._transposed = aligned(3 * size).reshape(3, size)
        self._state[:] = self._rates[:] = 0
        self._scratch = aligned(2 * BLOCK * layers[0][1]).reshape(2, BLOCK, -1)

    @property
    def log_std(self) -> np.ndarray:
        """The parameter of that name, which only the actor of a continuous action has."""
        return self._state[0, self._log_std]

    def read(self) -> None:
        """Copy the module's weights."""
        for parameter, places in self._places:
            self._state[0, places] = parameter.numpy(force=True)

    def _moments(self) -> Iterator[tuple[np.ndarray, np.ndarray, Tensor]]:
        for parameter, places in self._places:
            for flat, name in zip(self._state[1:], MOMENTS, strict=False):
                yield flat, places, self._optimiser.moments_of(parameter)[name]

    def read_optimiser(self) -> None:
        """Copy the optimiser's moments and rates."""
        for flat, places, moment in self._moments():
            flat[places] = moment.numpy()
        for parameter, places in self._places:
            self._rates[places] = self._optimiser.rate_of(parameter)
        self._step = float(self._optimiser.moments_of(self._places[0][0])["step"])

    @torch.no_grad()
    def write(self) -> None:
        """Give the weights back to the module, and the moments to the optimiser."""
        for flat, places, moment in self._moments():
            moment.numpy()[...] = flat[places]
        for parameter, places in self._places:
            parameter.copy_(torch.from_numpy(self._state[0, places]))
            self._optimiser.moments_of(parameter)["step"].fill_(self._step)

    def forward(self, inputs: np.ndarray) -> tuple[np.ndarray, Pass]:
        """Return the (outputs, rows) outputs, and what `descend` needs.

        `inputs` has a row for each state: float32 numbers, or else rows of the first layer's table.
        """
        rows, layers = len(inputs), self._layers
        numbers, choices = np.empty((rows, 0), np.float32), np.empty((rows, 0), np.int64)
        numbers, choices = (numbers, inputs) if inputs.dtype.kind == "i" else (inputs, choices)
        shape = 2, len(layers) - 1, rows, self._scratch.shape[-1]
        batch = Pass(layers, numbers, choices, *aligned(math.prod(shape)).reshape(shape))
        outputs = np.empty((rows, _padded(self.outputs)), np.float32)
        forward(batch, self._state[0], outputs)
        return outputs.T[: self.outputs].copy(), batch

    def descend(self, batch: Pass, d_outputs: np.ndarray, d_log_std: np.ndarray | float = 0) -> None:
        """Take one clipped step of Adam, given the gradient of the (outputs, rows) outputs."""
        padded = np.zeros((d_outputs.shape[1], _padded(self.outputs)), np.float32)
        padded[:, : self.outputs] = d_outputs.T
        self._gradient[:] = 0
        self._gradient[self._log_std] = d_log_std
        backward(batch, self._state[0], padded, self._gradient, self._transposed, self._scratch)
        if not math.isfinite(norm := norm_of(self._gradient.reshape(-1, NARROW))):
            raise not_finite()
        self._step += 1
        scale, settings = (
            min(1.0, MAX_GRADIENT_NORM / (norm + 1e-6)),
            (ADAM["beta1"], ADAM["beta2"], ADAM["eps"]),
        )
        adam(self._state, self._rates, self._gradient, scale, self._step, settings)
