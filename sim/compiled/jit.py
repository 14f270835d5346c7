"""The two decorators that compile Headway's kernels.

Kernels allocate nothing, release the GIL and never use fastmath, so they run on a thread pool and give
the same results on every processor. They compile on first use.
"""

import contextlib
import gc
import logging
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.typing.templates import make_concrete_template

from .cache import EntryCache, NoCache, PartCache, folder_for
from .parts import Part, ProgramCompiler, compile_part

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    """To a kernel that calls it, it is a `Part` for each signature."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, targetoptions=_OPTIONS, pipeline_class=ProgramCompiler)
        self._parts: dict[tuple[Any, ...], Part] = {}
        self._is_cached = bool(folder_for(function))  # hashes the sources now, while they are those that ran

    def __call__(self, *args: Any) -> None:
        raise TypeError(f"{self.__name__} has no Python wrapper: call it from a kernel or make it an @entry")

    def _part(self, arguments: tuple[Any, ...]) -> Part:
        if arguments not in self._parts:
            cache = PartCache(self.py_func) if self._is_cached else NoCache()
            with cache.turn():
                if (part := cache.load_overload(arguments, self.targetctx)) is None:
                    cache.save_overload(arguments, part := compile_part(self, arguments))
            self.targetctx.insert_user_function(part, part.descriptor, [part])
            self._parts[arguments] = part
        return self._parts[arguments]

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Compile once for all widths and literal values of a number, rather than once for each."""
        parameters, args = self._compiler.fold_argument_types([_widened(arg) for arg in args], kws)
        signature, name = self._part(tuple(args)).signature, self.__name__
        return make_concrete_template(name, key=name, signatures=[signature]), parameters, args, {}

    def get_overload(self, arguments: Any) -> Part:
        """Return the key under which Numba finds the code for a call."""
        return self._parts[tuple(arguments)]


class _Entry(_Kernel):
    __call__ = CPUDispatcher.__call__

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache = EntryCache(function) if self._is_cached else NoCache()

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock, self._cache.turn(), collecting_seldom():
            return super().compile(signature)


class _Notice(event.Listener):  # type: ignore[misc]
    """Explains the wait, once, when a kernel is not in the cache."""

    given = False

    def on_start(self, compilation: Any) -> None:
        if not self.given and isinstance(compilation.data["dispatcher"], _Entry):
            self.given = True
            logging.getLogger("headway").warning("Compiling for this machine. Later starts skip this wait.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Notice())


@contextlib.contextmanager
def collecting_seldom() -> Iterator[None]:
    """Hold back the garbage collector. Compiling, and importing torch, make millions of objects."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and _OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _widened(kind: Any) -> Any:
    kind = numba.types.unliteral(kind)
    if isinstance(kind, numba.types.Integer | numba.types.IntEnumMember) and kind != numba.uint64:
        return numba.int64
    return numba.float64 if isinstance(kind, numba.types.Float) else kind


def kernel(function: F) -> F:
    """Compile a function that only other kernels call."""
    return cast(F, _Kernel(function))


def entry(function: F) -> F:
    """Compile a function that Python calls too."""
    return cast(F, _Entry(function))
