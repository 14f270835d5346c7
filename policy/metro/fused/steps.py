"""The kernels that run a list of steps over a packed batch, and run it backwards for the gradient.

A step reads and writes slabs. A slab has a row for each row of one table.
"""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from ....sim.compiled.jit import entry, kernel
from ....sim.compiled.products import Pointer, add_product, add_rows, at
from ....sim.compiled.records import I64, Array, dtype_of
from .packing import EDGE_KINDS, TABLES, Packed

GAMES_AT_ONCE = 4


class Do(IntEnum):
    """The operations that a step can perform."""

    START = 0  # each row of out = the bias at `weights` if `other`, else 0
    LINEAR = 1  # out += source @ the matrix at `weights`
    CARRY = 2  # out += source, along the edges of kind `other`
    LARGEST = 3  # out = max(out, source), along the edges of kind `other`
    RELU = 4  # out = relu(out)
    ADD_RELU = 5  # out = the slab `other` + relu(source)
    EMIT = 6  # the result takes out's rows


class Slab:
    """A matrix of activations for one table. The first `TABLES` slabs are the packed features."""

    table: I64
    width: I64
    padded: I64


class Step:
    """One operation of a program, with the slabs and the weights that it uses."""

    do: I64
    out: I64
    source: I64
    other: I64
    weights: I64
    transposed: I64  # where the backward pass finds its copy of the weights


SLAB, STEP = dtype_of(Slab), dtype_of(Step)


class Work(NamedTuple):
    """A program with the buffers that one forward or backward pass needs."""

    slabs: Array[Slab]
    steps: Array[Step]
    offsets: np.ndarray  # of each slab, for the games in hand
    memory: np.ndarray
    weights: np.ndarray
    one: np.ndarray = np.ones(1, np.float32)  # a bias is a product with it


@kernel
def _lay_out(work: Work, packed: Packed, first: int, last: int) -> int:
    """Place the slabs of games `first` up to `last`, and give their size."""
    size = 0
    for i in range(TABLES, len(work.slabs)):
        slab = work.slabs[i]
        work.offsets[i] = size
        size += slab.padded * (packed.first_row[slab.table, last] - packed.first_row[slab.table, first])
    return size


@kernel
def _find(work: Work, packed: Packed, memory: Pointer, slab: int, first: int) -> Pointer:
    if slab >= TABLES:
        return at(memory, work.offsets[slab])
    return at(
        packed.features, packed.first_feature[slab] + packed.first_row[slab, first] * work.slabs[slab].width
    )


@kernel
def _before(packed: Packed, slab: Slab, first: int, game: int) -> int:
    """The slab's numbers that come before `game`."""
    return int(slab.padded * (packed.first_row[slab.table, game] - packed.first_row[slab.table, first]))


@kernel
def _forward_step(
    work: Work, packed: Packed, memory: Pointer, step: Step, first: int, last: int, result: Any
) -> None:
    out, source = work.slabs[step.out], work.slabs[step.source]
    y, x = at(memory, work.offsets[step.out]), _find(work, packed, memory, step.source, first)
    width, size, weights = out.padded, _before(packed, out, first, last), at(work.weights, step.weights)
    if step.do == Do.START:
        for i in range(size):
            y[i] = 0
        if step.other:
            add_product(y, at(work.one, 0), weights, size // width, width, 1, 0, 0)
    elif step.do == Do.LINEAR:
        add_product(y, x, weights, size // width, width, source.width, source.padded, 1)
    elif step.do == Do.RELU:
        for i in range(size):
            y[i] *= np.float32(y[i] > 0)
    elif step.do == Do.ADD_RELU:
        other = at(memory, work.offsets[step.other])
        for i in range(size):
            y[i] = other[i] + (x[i] if x[i] > 0 else np.float32(0))
    else:
        for b in range(first, last):
            to, sent = at(y, _before(packed, out, first, b)), at(x, _before(packed, source, first, b))
            begin, end = (
                packed.first_edge[b * EDGE_KINDS + step.other],
                packed.first_edge[b * EDGE_KINDS + step.other + 1],
            )
            if step.do == Do.CARRY:
                add_rows(to, sent, width, packed.to, packed.source, packed.weights, begin, end)
            elif step.do == Do.LARGEST:
                for e in range(begin, end):
                    best, row = at(to, packed.to[e] * width), at(sent, packed.source[e] * width)
                    for j in range(width):
                        best[j] = row[j] if row[j] > best[j] else best[j]
            else:
                _exchange(packed, out, b, to, result[b], True)


@kernel
def _exchange(packed: Packed, slab: Slab, b: int, rows: Pointer, result: Any, outward: bool) -> None:
    """Copy game `b`'s rows to their columns of its result, or back."""
    first = packed.first_column[slab.table] + packed.first_row[slab.table, b]
    for i in range(packed.first_row[slab.table, b + 1] - packed.first_row[slab.table, b]):
        row, columns = at(rows, i * slab.padded), at(result, packed.columns[first + i])
        to, source = (columns, row) if outward else (row, columns)
        for j in range(slab.width):
            to[j] = source[j]


@entry
def forward(work: Work, packed: Packed, keep: bool, result: Any) -> None:
    """Run a program's steps on a packed batch, and write the rows that it emits into the result.

    With `keep`, every game's slabs stay in memory for `backward`. Without it, they share one place.
    """
    memory = at(work.memory, 0)
    for first in range(0, len(result), GAMES_AT_ONCE):
        last = min(len(result), first + GAMES_AT_ONCE)
        size = _lay_out(work, packed, first, last)
        for i in range(len(work.steps)):
            _forward_step(work, packed, memory, work.steps[i], first, last, result)
        memory = at(memory, size * keep)


@kernel
def _backward_step(
    work: Work, packed: Packed, memory: Pointer, d: Work, step: Step, first: int, last: int, d_result: Any
) -> None:
    out, source = work.slabs[step.out], work.slabs[step.source]
    y, x = at(memory, work.offsets[step.out]), _find(work, packed, memory, step.source, first)
    dy, dx = at(d.memory, work.offsets[step.out]), at(d.memory, work.offsets[step.source])
    width, size, d_weights = out.padded, _before(packed, out, first, last), at(d.weights, step.weights)
    rows = size // width
    if step.do == Do.START:
        if step.other:
            add_product(d_weights, at(work.one, 0), dy, 1, width, rows, 0, 0)
    elif step.do == Do.LINEAR:
        add_product(d_weights, x, dy, source.width, width, rows, 1, source.padded)
        if step.source >= TABLES:
            add_product(dx, dy, at(work.weights, step.transposed), rows, source.padded, out.width, width, 1)
    elif step.do == Do.RELU:
        for i in range(size):
            dy[i] = dy[i] * np.float32(y[i] > 0)
    elif step.do == Do.ADD_RELU:
        d_other = at(d.memory, work.offsets[step.other])
        for i in range(size):
            dx[i] += dy[i] * np.float32(x[i] > 0)
        for i in range(size):
            d_other[i] += dy[i]
    else:
        for b in range(first, last):
            to, sent = _before(packed, out, first, b), _before(packed, source, first, b)
            begin, end = (
                packed.first_edge[b * EDGE_KINDS + step.other],
                packed.first_edge[b * EDGE_KINDS + step.other + 1],
            )
            if step.do == Do.CARRY:
                add_rows(
                    at(dx, sent), at(dy, to), width, packed.source, packed.to, packed.weights, begin, end
                )
            elif step.do == Do.LARGEST:
                for e in range(begin, end):
                    best, row = to + packed.to[e] * width, sent + packed.source[e] * width
                    for j in range(width):
                        share = dy[best + j] * np.float32(x[row + j] >= y[best + j])
                        dx[row + j] += share
                        dy[best + j] -= share  # a tie goes to the first
            else:
                _exchange(packed, out, b, at(dy, to), d_result[b], False)


@entry
def backward(work: Work, packed: Packed, d: Work, d_result: Any) -> None:
    """Backpropagate through the steps, and add the gradient to `d.weights`. `d.memory` is scratch."""
    memory, scratch = at(work.memory, 0), at(d.memory, 0)
    for first in range(0, len(d_result), GAMES_AT_ONCE):
        last = min(len(d_result), first + GAMES_AT_ONCE)
        size = _lay_out(work, packed, first, last)
        for i in range(size):
            scratch[i] = 0
        for i in range(len(work.steps) - 1, -1, -1):
            _backward_step(work, packed, memory, d, work.steps[i], first, last, d_result)
        memory = at(memory, size)
