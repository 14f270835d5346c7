"""Importing code that the user names as `module:name`, and telling of its errors in one line."""

import contextlib
import importlib
import importlib.util
import inspect
import re
import sys
import threading
import traceback
from collections.abc import Iterator, Mapping
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from .errors import HeadwayError
from .hashing import hash_file
from .paths import user_path
from .settings import unknown
from .sources import is_headways, is_local, local_sources

CODE_NAME = re.compile(r"(?P<module>[\w.]+|.+\.py):(?P<name>[^\W\d]\w*)")

USERS_CODE = threading.RLock()
"""Envs and scripts may share state and be unsafe for threads, so they run under this lock."""
_LOADED: dict[str, tuple[Path, str]] = {}
"""The file of each module that a user's code has brought into this process, and its hash at that time."""


def in_one_line(error: BaseException) -> str:
    """Return the error, and the last line of the user's code that led to it, or else of a library's."""
    places = [
        (frame.f_globals.get("__name__", ""), frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    places = [place for place in places if not is_headways(place[0]) and "importlib" not in place[0]]
    last = ([place for place in places if is_local(place[0])] or places)[-1:]
    where = "".join(f" ({Path(frame.f_code.co_filename).name}, line {line})" for _, frame, line in last)
    return f"{type(error).__name__}: {error}{where}"


@contextlib.contextmanager
def explaining(who: str) -> Iterator[None]:
    """Turn an error in the user's code, which is called `who`, into one line."""
    try:
        yield
    except (HeadwayError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        if type(error).__name__ == "DependencyNotInstalled":  # Gymnasium's, which says what to install
            raise HeadwayError(f"{who} cannot run: {error}") from error
        fix = "install that" if isinstance(error, ModuleNotFoundError) else "correct it"
        raise HeadwayError(f"{who} raised {in_one_line(error)}; {fix}") from error


@contextlib.contextmanager
def calling(who: str) -> Iterator[None]:
    """Run a user's env or script, one at a time and `explaining` its errors. It prints to stderr."""
    with USERS_CODE, contextlib.redirect_stdout(sys.stderr), explaining(who):
        yield


def _import(source: str) -> ModuleType:
    """A module is looked for in the working folder first, as `python -m` does, and a file in its own."""
    file = user_path(source).resolve() if source.endswith(".py") else None
    if file and not file.is_file():
        raise HeadwayError(f"{source} does not exist; check the path")
    folder, name = (file.parent, file.stem) if file else (Path.cwd(), source)
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        with contextlib.redirect_stdout(sys.stderr):
            module = importlib.import_module(name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise HeadwayError(
                f"there is no module {name!r} in {folder} or on Python's path; check its name"
            ) from None
        raise HeadwayError(f"importing {source} raised {in_one_line(error)}; correct it") from error
    if file and Path(getattr(module, "__file__", None) or "").resolve() != file:
        raise HeadwayError(f"another module is already called {name!r}; rename {source}")
    return module


def _forget(sources: Mapping[str, Path]) -> None:
    """Make the next import of these modules run their files again."""
    for name, file in sources.items():
        if name != "__main__" and getattr(sys.modules.get(name), "__file__", None) == str(file):
            del sys.modules[name]


def _has_stale_bytecode(name: str, file: Path) -> bool:
    """Python trusts a `.pyc` file if the source has the same size, and the same time to the second."""
    if file.suffix != ".py" or not Path(importlib.util.cache_from_source(str(file))).exists():
        return False
    loader = SourceFileLoader(name, str(file))
    try:
        return loader.get_code(name) != loader.source_to_code(file.read_bytes(), str(file))
    except SyntaxError:
        return True


def import_as_written(source: str) -> tuple[ModuleType, dict[str, Path]]:
    """Return a module and its local sources. It runs the code that they hold now, not an earlier import's."""
    if any(not file.is_file() or hash_file(file) != digest for file, digest in _LOADED.values()):
        _forget({name: file for name, (file, _) in _LOADED.items()})
        _LOADED.clear()

    def attempt() -> tuple[ModuleType, dict[str, Path]]:
        module = _import(source)
        return module, local_sources([module.__name__], module.__name__.partition(".")[0])

    module, sources = attempt()
    if stale := [file for name, file in sources.items() if _has_stale_bytecode(name, file)]:
        for file in stale:
            Path(importlib.util.cache_from_source(str(file))).unlink(missing_ok=True)
        _forget(sources)
        module, sources = attempt()
    _LOADED.update({name: (file, hash_file(file)) for name, file in sources.items()})
    return module, sources


def member_of(module: ModuleType, name: str, kind: str) -> Any:
    """Return what a module calls `name`. If it has no such thing, the error calls that a `kind`."""
    if not hasattr(module, name):
        own = [
            key for key, value in vars(module).items() if inspect.isfunction(value) or inspect.isclass(value)
        ]
        fix = unknown(kind, name, own) if own else f"it has no {name!r}; define it"
        raise HeadwayError(f"{module.__name__}: {fix}")
    return getattr(module, name)
