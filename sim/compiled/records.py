"""Records: one annotated class gives mypy its field types and NumPy its structured dtype.

The classes are never instantiated. Kernels read fields as attributes (`g.trains[t].line`) and Python reads
them by key (`states["trains"]["line"]`).
"""

import functools
import typing
from typing import Annotated, Any, Protocol, TypeVar

import numpy as np
from numba.extending import intrinsic

T = TypeVar("T")
REGISTER_BYTES = 32

Flag = Annotated[bool, np.bool_]
I8 = Annotated[int, np.int8]
U8 = Annotated[int, np.uint8]
"""Only for indices. Numba makes the sum of two a uint64, and that mixed with an int64 a float."""
I16 = Annotated[int, np.int16]
I32 = Annotated[int, np.int32]
I64 = Annotated[int, np.int64]
U64 = Annotated[int, np.uint64]
F32 = Annotated[float, np.float32]
F64 = Annotated[float, np.float64]
f32: typing.Callable[[float], float] = typing.cast(Any, np.float32)
"""Narrows a number. A sum of float32 values stays one, unless a plain literal widens it."""
unsigned: typing.Callable[[int], int] = typing.cast(Any, np.uint64)
"""Marks an index, which is then not checked for being negative."""


class Array(Protocol[T]):
    """An array in a kernel. As a field it is annotated with its length: `Annotated[Array[U8], 50]`."""

    def __getitem__(self, index: int, /) -> T: ...
    def __setitem__(self, index: Any, value: T, /) -> None: ...
    def __len__(self) -> int: ...


@functools.cache
def _alignment(hint: Any) -> int:
    """In bytes. An array's annotation may give it after the length."""
    if typing.get_origin(hint) is not Annotated:
        return max(map(_alignment, typing.get_type_hints(hint, include_extras=True).values()))
    kind, detail, *given = typing.get_args(hint)
    if typing.get_origin(kind) is not Array:
        return int(np.dtype(detail).alignment)
    return given[0] if given else _alignment(typing.get_args(kind)[0])


@functools.cache
def _record(hint: Any) -> np.dtype[Any]:
    hints = typing.get_type_hints(hint, include_extras=True)
    formats, offsets, end = [dtype_of(field) for field in hints.values()], [], 0
    for field, dtype in zip(hints.values(), formats, strict=True):
        offsets.append(end + -end % _alignment(field))
        end = offsets[-1] + dtype.itemsize
    size = end + -end % _alignment(hint)
    return np.dtype(
        {"names": list(hints), "formats": formats, "offsets": offsets, "itemsize": size}, align=True
    )


def dtype_of(hint: Any) -> np.dtype[Any]:
    """The aligned dtype of a record class or of one field's annotation."""
    if typing.get_origin(hint) is not Annotated:
        return _record(hint)
    kind, detail, *_ = typing.get_args(hint)
    if typing.get_origin(kind) is not Array:
        return typing.cast(np.dtype[Any], np.dtype(detail))
    item = dtype_of(typing.get_args(kind)[0])
    base = np.dtype(np.uint8) if item.base == np.bool_ else item.base  # Numba cannot nest arrays of booleans
    return np.dtype((base, (detail, *item.shape)))


def columns(records: np.ndarray, prefix: str = "") -> dict[str, np.ndarray]:
    """Views of every plain field, by dotted name. Hash and compare these: padding bytes are arbitrary."""
    found = {}
    for name in records.dtype.names or ():
        field = records[name]
        found.update(columns(field, f"{prefix}{name}.") if field.dtype.names else {prefix + name: field})
    return found


def _local(typing_context: Any, dtype: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        with builder.goto_entry_block():  # Numba's own `alloca_once` would zero every byte
            memory = builder.alloca(context.get_data_type(dtype.dtype))
        memory.align = REGISTER_BYTES
        return memory

    return dtype.dtype(dtype), build


local: typing.Callable[[np.dtype[Any]], Any] = intrinsic(_local)
"""An uninitialised record on the calling kernel's stack. It must not be returned."""
