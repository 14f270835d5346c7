"""Eight float32 values in one register, a lane for each shape.

Routing does the same sums for every wanted shape. Numba does not vectorise loops this short, so these
few operations say it outright. Each is exact IEEE arithmetic in a fixed order on any processor.
"""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from .records import F32, REGISTER_BYTES, Array

WIDTH = 8
Row = Annotated[Array[F32], WIDTH, REGISTER_BYTES]
"""Lanes in memory. They are aligned, since a row that lies across two cache lines is slow."""

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INDEX = ir.IntType(32)


class Lanes:
    """Lanes in a register."""

    if TYPE_CHECKING:

        def __add__(self, other: "Lanes") -> "Lanes": ...
        def __sub__(self, other: "Lanes") -> "Lanes": ...
        def __mul__(self, other: "Lanes") -> "Lanes": ...
        def __truediv__(self, other: "Lanes") -> "Lanes": ...


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


register_model(_LanesType)(_LanesModel)
_LANES = _LanesType()


def _address(context: Any, builder: Any, kind: Any, row: Any) -> Any:
    return builder.bitcast(context.make_array(kind)(context, builder, row).data, _VECTOR.as_pointer())


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, WIDTH), order))


def _load(_: Any, row: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, row, args[0]), align=4)

    return _LANES(row), build


def _store(_: Any, row: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[1], _address(context, builder, row, args[0]), align=4)
        return context.get_dummy_value()

    return types.none(row, _LANES), build


def _every(_: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), args[0], _INDEX(0))
        return _shuffled(builder, first, [0] * WIDTH)

    return _LANES(types.float32), build


def _least(_: Any, a: Any, b: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        # Without the fence, a least that is stored over its own operand becomes a masked store,
        # which takes ten times as long on AMD's processors.
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        fence = cgutils.get_or_insert_function(builder.module, kind, f"llvm.arithmetic.fence.v{WIDTH}f32")
        return builder.call(fence, [builder.select(builder.fcmp_ordered("<", *args), *args)])

    return _LANES(_LANES, _LANES), build


def _if_at_most(_: Any, a: Any, b: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<=", *args[:2]), args[2], ir.Constant(_VECTOR, None))

    return _LANES(_LANES, _LANES, _LANES), build


def _bits_below(_: Any, a: Any, b: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", *args), ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(_LANES, _LANES), build


def _total(_: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = args[0]
        for stride in (4, 2, 1):
            sums = builder.fadd(sums, _shuffled(builder, sums, [i ^ stride for i in range(WIDTH)]))
        return builder.extract_element(sums, _INDEX(0))

    return types.float32(_LANES), build


def _define(operation: Any, instruction: str) -> None:
    def typed(_: Any, a: Any, b: Any) -> Any:
        return _LANES(a, b), lambda context, builder, signature, args: getattr(builder, instruction)(*args)

    apply = intrinsic(typed)
    overload(operation, jit_options={"_nrt": False})(
        lambda a, b: (lambda a, b: apply(a, b)) if a == b == _LANES else None
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

load: Callable[[Row], Lanes] = intrinsic(_load)
store: Callable[[Row, Lanes], None] = intrinsic(_store)
every: Callable[[float], Lanes] = intrinsic(_every)
"""The same value in every lane."""
least: Callable[[Lanes, Lanes], Lanes] = intrinsic(_least)
if_at_most: Callable[[Lanes, Lanes, Lanes], Lanes] = intrinsic(_if_at_most)
"""The third argument where the first is at most the second, and zero elsewhere."""
bits_below: Callable[[Lanes, Lanes], int] = intrinsic(_bits_below)
"""A bit for each lane in which the first argument is below the second."""
total: Callable[[Lanes], float] = intrinsic(_total)
