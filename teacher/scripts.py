"""A user's own player: a Python function of the observation, named as `module:name`."""

import contextlib
import importlib
import importlib.util
import inspect
import re
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

import numpy as np

from ..sim.metro.actions.space import ACTIONS, Action
from ..sim.metro.deciders import Decider, Decisions
from ..sim.metro.observe.observation import Observation
from ..store.errors import HeadwayError
from ..store.hashing import hash_file, hash_json
from ..store.paths import user_path
from ..store.settings import unknown
from .sources import hash_sources, local_sources

SCRIPT_NAME = re.compile(r"(?P<module>[\w.]+|.+\.py):(?P<name>[^\W\d]\w*)")

Script = Callable[[Observation], Action | int]
_ONE_AT_A_TIME = threading.RLock()
_LOADED: dict[str, tuple[Path, str]] = {}
"""The file of each module that a script has brought into this process, and its hash at that time."""


def _in_one_line(error: BaseException) -> str:
    """The error, and the line of the user's code that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if frame.filename != __file__ and "importlib" not in frame.filename]
    last = [frame for frame in theirs if frame.filename == theirs[0].filename][-1:]
    where = "".join(f" ({Path(frame.filename).name}, line {frame.lineno})" for frame in last)
    return f"{type(error).__name__}: {error}{where}"


class ScriptPlayer(Decider):
    """Plays `script`, which takes one game's observation and gives an `Action` or its index.

    The script is called for one game at a time, but games take turns, so it should keep no state.
    What it prints goes to stderr, so that it cannot spoil a command's JSON.
    """

    digest: str | None = None
    """For a script that was loaded by name, the hash of its sources as they were loaded."""

    def __init__(self, script: Script, origin: str | None = None) -> None:
        self.script, self.origin = script, origin or str(getattr(script, "__name__", "the script"))

    def decide(self, observation: Observation) -> Decisions:
        """Ask the script about each game of a batch in turn."""
        count = len(observation["action_mask"])
        with _ONE_AT_A_TIME, contextlib.redirect_stdout(sys.stderr):
            actions = [self._ask({key: array[i] for key, array in observation.items()}) for i in range(count)]
        return Decisions(np.array(actions, np.int64))

    def _ask(self, observation: Observation) -> int:
        try:
            choice: object = self.script(observation)
        except (Exception, SystemExit) as error:
            raise HeadwayError(f"{self.origin} raised {_in_one_line(error)}; correct it") from error
        if isinstance(choice, Action):
            try:
                return choice.to_index()
            except (HeadwayError, TypeError):
                raise HeadwayError(
                    f"{self.origin} gave {choice!r}; give just the factors that the verb uses, each in range"
                ) from None
        if isinstance(choice, int | np.integer) and not isinstance(choice, bool) and 0 <= choice < ACTIONS:
            return int(choice)
        raise HeadwayError(
            f"{self.origin} gave {choice!r:.60}; return an Action, or an index from 0 to {ACTIONS - 1}"
        )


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
        raise HeadwayError(f"importing {source} raised {_in_one_line(error)}; correct it") from error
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


def _import_as_written(source: str) -> tuple[ModuleType, dict[str, Path]]:
    """The module and its local sources. It runs the code that they hold now, not an earlier import's."""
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


def load_script(source: str, name: str) -> ScriptPlayer:
    """Load the function `name` from `source`, which is a module's name or a path that ends in `.py`."""
    module, sources = _import_as_written(source)
    if not hasattr(module, name):
        functions = [key for key, value in vars(module).items() if inspect.isfunction(value)]
        fix = unknown("function", name, functions) if functions else f"it has no {name!r}; define it"
        raise HeadwayError(f"{source}: {fix}")
    script = getattr(module, name)
    if inspect.isclass(script) or not callable(script):
        raise HeadwayError(
            f"{source}:{name} is not a function; name one, or a callable object, that takes an observation"
        )
    player = ScriptPlayer(script, f"{module.__name__}:{name}")
    if module.__name__ in sources:  # a notebook's `__main__` has no file
        player.digest = hash_json([player.origin, hash_sources(sources)])
    return player
