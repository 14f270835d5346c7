"""A user's own player: a Python function of the observation, named as `module:name`."""

import contextlib
import importlib
import inspect
import re
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import numpy as np

from ..sim.metro.actions.space import ACTIONS, Action
from ..sim.metro.deciders import Decider, Decisions
from ..sim.metro.observe.observation import Observation
from ..store.errors import HeadwayError
from ..store.settings import unknown

SCRIPT_NAME = re.compile(r"(?P<module>[\w.]+|.+\.py):(?P<name>[^\W\d]\w*)")

Script = Callable[[Observation], Action | int]
_ONE_AT_A_TIME = threading.RLock()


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

    def __init__(self, script: Script, origin: str | None = None) -> None:
        self._script, self.origin = script, origin or str(getattr(script, "__name__", "the script"))

    def decide(self, observation: Observation) -> Decisions:
        count = len(observation["action_mask"])
        with _ONE_AT_A_TIME, contextlib.redirect_stdout(sys.stderr):
            actions = [self._ask({key: array[i] for key, array in observation.items()}) for i in range(count)]
        return Decisions(np.array(actions, np.int64))

    def _ask(self, observation: Observation) -> int:
        try:
            choice: object = self._script(observation)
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
    file = Path(source).resolve() if source.endswith(".py") else None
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


def load_script(source: str, name: str) -> ScriptPlayer:
    """`source` is a module's name, or a path that ends in `.py`."""
    module = _import(source)
    if not hasattr(module, name):
        functions = [key for key, value in vars(module).items() if inspect.isfunction(value)]
        fix = unknown("function", name, functions) if functions else f"it has no {name!r}; define it"
        raise HeadwayError(f"{source}: {fix}")
    script = getattr(module, name)
    if inspect.isclass(script) or not callable(script):
        raise HeadwayError(
            f"{source}:{name} is not a function; name one, or a callable object, that takes an observation"
        )
    return ScriptPlayer(script, f"{module.__name__}:{name}")
