"""Where compiled kernels are kept, and how processes take turns at compiling them."""

import ast
import contextlib
import functools
import hashlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import filelock
import numba
import platformdirs
from numba.core import caching

from .parts import Part

_SIM = Path(__file__).parents[1]
_SHARED_SOURCES = (_SIM / "compiled", _SIM / "metro" / "engine", _SIM / "metro" / "actions")
_SECONDS_TO_WAIT = 120
"""After this long, the process that is compiling a kernel is taken to be suspended."""

_folders_in_use: set[Path] = set()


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


def folder_for(function: Any) -> Path | None:
    """Return the folder that caches a kernel, or None when nowhere is writable."""
    if folder := _cache_folder(_sources(function.__module__, Path(inspect.getfile(function)))):
        _folders_in_use.add(folder)
    return folder


def is_writable() -> bool:
    """Return whether the kernels that have been imported have a cache."""
    return bool(_folders_in_use)


def is_empty() -> bool:
    """Return whether none of the kernels that have been imported has ever been compiled."""
    return not any(any(folder.glob("*/*.nbi")) for folder in _folders_in_use)


class _Locator(caching.UserProvidedCacheLocator):  # type: ignore[misc]
    """Places a kernel by its sources alone, so that every install of the same code shares one cache."""

    def __init__(self, function: Any, file: str) -> None:
        self._py_file, self._lineno = file, function.__code__.co_firstlineno
        self._cache_path = str(cast(Path, folder_for(function)) / Path(file).parent.name)

    @classmethod
    def from_function(cls, function: Any, file: str) -> "_Locator":
        return cls(function, file)


class EntryCache(caching.FunctionCache):  # type: ignore[misc]
    """The machine code of one function that Python calls, for each of its signatures."""

    class _impl_class(caching.CompileResultCacheImpl):  # type: ignore[misc]
        _locator_classes = (_Locator,)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """A power cut can leave a file empty or cut short. Its kernel is then compiled again."""
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            self.flush()
            return None

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        """Wait for any other process that is compiling this function, and keep others waiting meanwhile.

        Turns are taken from caller to callee, so no two processes can wait for each other.
        """
        lock = filelock.FileLock(Path(self.cache_path) / f"{self._impl.filename_base}.lock", _SECONDS_TO_WAIT)
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError, NotImplementedError):  # without a turn, work is only repeated
                stack.enter_context(lock)
            yield


class PartCache(EntryCache):
    """The `Part`s of one function that kernels call."""

    class _impl_class(caching.CacheImpl):  # type: ignore[misc]
        _locator_classes = (_Locator,)

        def get_filename_base(self, name: str, flags: str) -> str:
            return f"{super().get_filename_base(name, flags)}.part"

        def check_cachable(self, part: Part) -> bool:
            return not part.has_dynamic_globals

        def reduce(self, part: Part) -> Any:
            return part.stored()

        def rebuild(self, context: Any, stored: Any) -> Part:
            return Part.restored(context.codegen(), *stored)


class NoCache(caching.NullCache):  # type: ignore[misc]
    """Stands in for either when nowhere is writable."""

    def turn(self) -> contextlib.nullcontext[None]:
        """Wait for no one."""
        return contextlib.nullcontext()
