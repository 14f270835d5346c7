"""The two decorators that compile Headway's kernels, and their cache.

Kernels allocate nothing, release the GIL and never use fastmath, so they run on a thread pool and give
the same results on every processor. They compile on first use.
"""

import ast
import functools
import hashlib
import importlib.util
import inspect
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import caching, event
from numba.core.registry import CPUDispatcher

F = TypeVar("F", bound=Callable[..., Any])

_SIM = Path(__file__).parents[1]
_SHARED_SOURCES = (_SIM / "compiled", _SIM / "metro" / "engine", _SIM / "metro" / "actions")
_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class _Entry(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Compile once for all widths and literal values of a number, rather than once for each."""
        return super().get_call_template([_widened(arg) for arg in args], kws)


class _Kernel(_Entry):
    def __call__(self, *args: Any) -> None:
        raise TypeError(f"{self.__name__} has no Python wrapper: call it from a kernel or make it an @entry")


class _Notice(event.Listener):  # type: ignore[misc]
    """Explains the wait, once, when a kernel is not in the cache."""

    given = False

    def on_start(self, compilation: Any) -> None:
        if not self.given and isinstance(compilation.data["dispatcher"], _Entry):
            self.given = True
            logging.getLogger("headway").warning("Compiling the simulator. Later starts skip this wait.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Notice())


def _widened(kind: Any) -> Any:
    kind = numba.types.unliteral(kind)
    if isinstance(kind, numba.types.Integer | numba.types.IntEnumMember) and kind != numba.uint64:
        return numba.int64
    return numba.float64 if isinstance(kind, numba.types.Float) else kind


def _in_colony(file: Path) -> bool:
    return any("colony" in part for part in file.parts[-3:])


@functools.cache
def _colony_imports(module: str) -> dict[str, Path]:
    """The colony's modules that a loaded module imports at its top level, with their files."""
    loaded = sys.modules[module]
    names = []
    for node in ast.parse(Path(inspect.getfile(loaded)).read_bytes()).body:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), loaded.__package__)
            names += [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
    files = {name: Path(getattr(sys.modules.get(name), "__file__", None) or "") for name in names}
    return {name: file for name, file in files.items() if _in_colony(file)}


@functools.cache
def _sources(module: str, file: Path) -> tuple[Path, ...]:
    """Every source that the kernels in a file can call.

    For the colony, that is the file and all that it imports from the colony, directly or not. For any other
    kernel, it is its own folder and the metro's engine.
    """
    if not _in_colony(file):
        folders = {*_SHARED_SOURCES, file.parent}
        return tuple(sorted(path for folder in folders for path in folder.glob("*.py")))
    found, waiting = {module: file}, [module]
    while waiting:
        imported = _colony_imports(waiting.pop())
        waiting += imported.keys() - found.keys()
        found |= imported
    return (*sorted((_SIM / "compiled").glob("*.py")), *(found[name] for name in sorted(found)))


@functools.cache
def _cache_folder(sources: tuple[Path, ...]) -> Path | None:
    """Where kernels that can call these sources are cached, or None when nowhere is writable.

    Numba watches only a function's own file and would keep a caller whose callee has changed. So the
    folder's name is a hash of all the sources.
    """
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in sources:
        digest.update(source.read_bytes())
    root = numba.config.CACHE_DIR or platformdirs.user_cache_path("headway") / "kernels"
    cache = Path(root) / digest.hexdigest()[:16]
    try:
        cache.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return cache if os.access(cache, os.W_OK) else None


class _Locator(caching.UserProvidedCacheLocator):  # type: ignore[misc]
    """Places a kernel by its sources alone, so that every install of the same code shares one cache."""

    def __init__(self, function: Any, file: str) -> None:
        cache = _cache_folder(_sources(function.__module__, Path(file)))
        self._py_file, self._lineno = file, function.__code__.co_firstlineno
        self._cache_path = str(cast(Path, cache) / Path(file).parent.name)

    @classmethod
    def from_function(cls, function: Any, file: str) -> "_Locator":
        return cls(function, file)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    class _impl_class(caching.CompileResultCacheImpl):  # type: ignore[misc]
        _locator_classes = (_Locator,)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """A power cut can leave a file empty or cut short. Its kernel is then compiled again."""
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            self.flush()
            return None


def _compiled(function: F, kind: type[_Entry], **options: bool) -> F:
    dispatcher = kind(function, targetoptions=_OPTIONS | options)
    if _cache_folder(_sources(function.__module__, Path(inspect.getfile(function)))):
        dispatcher._cache = _Cache(function)
    return cast(F, dispatcher)


def kernel(function: F) -> F:
    """Compile a function that only other kernels call. Going without a wrapper compiles faster."""
    return _compiled(function, _Kernel, no_cpython_wrapper=True)


def entry(function: F) -> F:
    """Compile a function that Python calls too."""
    return _compiled(function, _Entry)
