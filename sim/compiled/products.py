"""Products of small matrices, in registers. A BLAS call costs more than the sums at these sizes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .jit import kernel

NARROW, _HALF, _WIDE = 8, 16, 32
"""Every row of a result is padded to a multiple of NARROW."""
_NARROW_ROWS, _WIDE_ROWS = 8, 4  # eight running sums keep the processor busy and fit its registers
_CACHE_LINE = 64

Pointer = Any
_POINTER = types.CPointer(types.float32)


def aligned(size: int) -> np.ndarray:
    """Return room for float32 numbers that begins on a cache line."""
    memory = np.empty(size + _CACHE_LINE // 4, np.float32)
    return memory[-memory.__array_interface__["data"][0] % _CACHE_LINE // 4 :][:size]


def _at(_: Any, numbers: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = (
            args[0] if numbers == _POINTER else context.make_array(numbers)(context, builder, args[0]).data
        )
        return builder.gep(first, [args[1]])

    return _POINTER(numbers, types.int64), build


at: Callable[[Any, int], Pointer] = intrinsic(_at)
"""A pointer to some way into a float32 array, or past another pointer."""


def _tile(rows: int, columns: int) -> Callable[..., None]:
    """`add_product` for a block of `c` of this size."""
    vector, index = ir.VectorType(ir.FloatType(), columns), ir.IntType(32)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        c, a, b, width, a_down, a_across, depth = args
        kind = ir.FunctionType(vector, [vector] * 3)
        multiply_add = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{columns}f32")

        def row(matrix: Any, number: Any) -> Any:
            return builder.bitcast(builder.gep(matrix, [builder.mul(number, width)]), vector.as_pointer())

        numbers = [width.type(i) for i in range(rows)]
        sums = [cgutils.alloca_once_value(builder, builder.load(row(c, i), align=4)) for i in numbers]
        with cgutils.for_range(builder, depth) as loop:
            right = builder.load(row(b, loop.index), align=4)
            column = builder.gep(a, [builder.mul(loop.index, a_across)])
            for i, total in zip(numbers, sums, strict=True):
                left = builder.load(builder.gep(column, [builder.mul(i, a_down)]))
                left = builder.insert_element(vector(None), left, index(0))
                left = builder.shuffle_vector(left, left, ir.VectorType(index, columns)(None))
                builder.store(builder.call(multiply_add, [left, right, builder.load(total)]), total)
        for i, total in zip(numbers, sums, strict=True):
            builder.store(builder.load(total), row(c, i), align=4)
        return context.get_dummy_value()

    def typed(_: Any, c: Any, a: Any, b: Any, width: Any, a_down: Any, a_across: Any, depth: Any) -> Any:
        return types.none(*[_POINTER] * 3, *[types.int64] * 4), build

    tile: Callable[..., None] = intrinsic(typed)
    return tile


_half_block, _wide_row = _tile(_WIDE_ROWS, _HALF), _tile(1, _WIDE)
_narrow_block, _narrow_row = _tile(_NARROW_ROWS, NARROW), _tile(1, NARROW)


@kernel
def add_product(
    c: Pointer, a: Pointer, b: Pointer, rows: int, width: int, depth: int, a_down: int, a_across: int
) -> None:
    """c (rows, width) += a (rows, depth) @ b (depth, width). The strides of `a` let it be a transpose."""
    j = 0
    while j < width:
        i, wide = 0, j + _WIDE <= width
        while i < rows:
            here, left, right = at(c, i * width + j), at(a, i * a_down), at(b, j)
            if wide and i + _WIDE_ROWS <= rows:
                _half_block(here, left, right, width, a_down, a_across, depth)
                _half_block(at(here, _HALF), left, at(right, _HALF), width, a_down, a_across, depth)
                i += _WIDE_ROWS - 1
            elif wide:
                _wide_row(here, left, right, width, a_down, a_across, depth)
            elif i + _NARROW_ROWS <= rows:
                _narrow_block(here, left, right, width, a_down, a_across, depth)
                i += _NARROW_ROWS - 1
            else:
                _narrow_row(here, left, right, width, a_down, a_across, depth)
            i += 1
        j += _WIDE if wide else NARROW


@kernel
def add_rows(
    c: Pointer, b: Pointer, width: int, to: Any, source: Any, weights: Any, first: int, last: int
) -> None:
    """c[to[e]] += weights[e] * b[source[e]], for each e from `first` up to `last`."""
    j = 0
    while j < width:
        wide = j + _WIDE <= width
        for e in range(first, last):
            unsigned = types.uint64(e)  # spares the check for a negative index
            here, right = at(c, to[unsigned] * width + j), at(b, source[unsigned] * width + j)
            if wide:
                _wide_row(here, at(weights, e), right, 0, 0, 0, 1)
            else:
                _narrow_row(here, at(weights, e), right, 0, 0, 0, 1)
        j += _WIDE if wide else NARROW
