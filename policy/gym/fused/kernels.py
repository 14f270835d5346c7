"""An MLP with SiLU: forwards, backwards, and a step of Adam.

All weights lie in one flat array. Each layer has its (inputs, outputs) matrix and then its bias. The input is
either (rows, D) `numbers`, or (rows, E) `choices` that pick rows of the first matrix. The other is empty.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ....sim.compiled.jit import entry, kernel
from ....sim.compiled.lanes import every, load, total
from ....sim.compiled.products import Pointer, add_product, at
from ....sim.compiled.records import I64, Array, dtype_of, f32

BLOCK = 64
"""Rows go through all the layers in blocks, which stay in the processor's cache."""
_LOG2_E, _LARGEST_POWER = math.log2(math.e), 100
_ROUNDER = 3 << 22  # adding it to a float32 leaves the nearest whole number in the lowest bits
_C1, _C2, _C3, _C4, _C5, _C6 = (math.log(2) ** n / math.factorial(n) for n in range(1, 7))


class Layer:
    """Its `outputs` are padded with zeros, and so are the `inputs` of all but the first."""

    inputs: I64
    outputs: I64
    first: I64  # in the flat weights


LAYER = dtype_of(Layer)


class Pass(NamedTuple):
    """A batch on its way through the layers."""

    layers: Array[Layer]
    numbers: np.ndarray
    choices: np.ndarray
    hidden: np.ndarray  # (hidden layers, rows, width)
    slopes: np.ndarray  # of SiLU, in the same shape


@kernel
def _silu(values: Pointer, slopes: Pointer, count: int) -> None:
    """In place. The exponential is a series, good to about seven digits, so that the loop vectorises."""
    for i in range(count):
        power = values[i] * f32(-_LOG2_E)
        power = power if power < f32(_LARGEST_POWER) else f32(_LARGEST_POWER)
        power = power if power > f32(-_LARGEST_POWER) else f32(-_LARGEST_POWER)
        rounded = np.float32(power + f32(_ROUNDER))
        whole = np.int32((rounded.view(np.int32) + 127) << 23).view(np.float32)
        x = power - (rounded - f32(_ROUNDER))
        series = f32(_C3) + x * (f32(_C4) + x * (f32(_C5) + x * f32(_C6)))
        sigmoid = f32(1) / (f32(1) + whole * (f32(1) + x * (f32(_C1) + x * (f32(_C2) + x * series))))
        values[i] = silu = values[i] * sigmoid
        slopes[i] = sigmoid + silu * (f32(1) - sigmoid)


@kernel
def _add(to: Pointer, values: Pointer, count: int) -> None:
    for i in range(count):
        to[i] += values[i]


@kernel
def _rows_of(hidden: Any, layer: int, first: int) -> Pointer:
    return at(hidden, (layer * hidden.shape[1] + first) * hidden.shape[2])


@kernel
def _input_of(batch: Pass, i: int, first: int) -> Pointer:
    return _rows_of(batch.hidden, i - 1, first) if i else at(batch.numbers, first * batch.numbers.shape[1])


@entry
def forward(batch: Pass, weights: Any, outputs: Any) -> None:
    """Fill the batch's `hidden` and `slopes`, and the last layer's `outputs`."""
    last, picks = len(batch.layers) - 1, batch.choices.shape[1]
    for first in range(0, len(outputs), BLOCK):
        rows = min(BLOCK, len(outputs) - first)
        for i in range(last + 1):
            depth, width, matrix = (
                batch.layers[i].inputs,
                batch.layers[i].outputs,
                at(weights, batch.layers[i].first),
            )
            y = at(outputs, first * width) if i == last else _rows_of(batch.hidden, i, first)
            for row in range(rows):
                for j in range(width):
                    y[row * width + j] = matrix[depth * width + j]
                for pick in range(0 if i else picks):
                    _add(at(y, row * width), at(matrix, batch.choices[first + row, pick] * width), width)
            if i or not picks:
                add_product(y, _input_of(batch, i, first), matrix, rows, width, depth, depth, 1)
            if i < last:
                _silu(y, _rows_of(batch.slopes, i, first), rows * width)


@entry
def backward(batch: Pass, weights: Any, d_outputs: Any, gradient: Any, transposed: Any, scratch: Any) -> None:
    """Add to the weights' `gradient`. `transposed` is room for them, and `scratch` for (2, BLOCK, width)."""
    last, picks = len(batch.layers) - 1, batch.choices.shape[1]
    for i in range(1, last + 1):
        layer = batch.layers[i]
        matrix, turned = at(weights, layer.first), at(transposed, layer.first)
        for j in range(layer.outputs):
            for k in range(layer.inputs):
                turned[j * layer.inputs + k] = matrix[k * layer.outputs + j]
    for first in range(0, len(d_outputs), BLOCK):
        rows, dy = min(BLOCK, len(d_outputs) - first), at(d_outputs, first * d_outputs.shape[1])
        for i in range(last, -1, -1):
            depth, width, d_matrix = (
                batch.layers[i].inputs,
                batch.layers[i].outputs,
                at(gradient, batch.layers[i].first),
            )
            for row in range(rows):
                for pick in range(picks if picks and not i else 1):
                    to = batch.choices[first + row, pick] if picks and not i else depth
                    _add(at(d_matrix, to * width), at(dy, row * width), width)
            if i or not picks:
                add_product(d_matrix, _input_of(batch, i, first), dy, depth, width, rows, 1, depth)
            if i:
                dx, slopes = _rows_of(scratch, i % 2, 0), _rows_of(batch.slopes, i - 1, first)
                for j in range(rows * depth):
                    dx[j] = 0
                add_product(dx, dy, at(transposed, batch.layers[i].first), rows, depth, width, width, 1)
                for j in range(rows * depth):
                    dx[j] *= slopes[j]
                dy = dx


@entry
def norm_of(gradient: Any) -> float:
    """Return the length of a gradient that is shaped as rows of eight."""
    squares = every(0)
    for i in range(len(gradient)):
        squares = squares + load(gradient[i]) * load(gradient[i])
    return math.sqrt(total(squares))


@entry
def adam(
    state: Any, rates: Any, gradient: Any, scale: float, step: float, settings: tuple[float, ...]
) -> None:
    """Take step number `step` down `scale` times the gradient. `state` is the weights and two moments."""
    beta1, beta2, epsilon = settings
    size, per_spread = f32(1 / (1 - beta1**step)), f32(1 / math.sqrt(1 - beta2**step))
    weights, means, squares = state[0], state[1], state[2]
    for i in range(len(weights)):
        change = gradient[i] * f32(scale)
        means[i] = mean = means[i] + f32(1 - beta1) * (change - means[i])
        squares[i] = square = f32(beta2) * squares[i] + f32(1 - beta2) * change * change
        weights[i] -= rates[i] * size * mean / (math.sqrt(square) * per_spread + f32(epsilon))
