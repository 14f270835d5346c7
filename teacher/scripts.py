"""A user's own player: a function, a class with a memory or a batched object, named as `module:name`."""

import copy
import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from ..sim.metro.deciders import Decider, Decisions
from ..sim.metro.observe.observation import Observation
from ..sim.metro.seats import as_actions, seats_of
from ..sim.seats import Seat, Seats
from ..store.errors import HeadwayError
from ..store.hashing import hash_json
from ..store.imports import calling, import_as_written, member_of
from ..store.sources import hash_sources

Script = Callable[..., Any]
_EXTRAS = ("env", "info", "last_action")


def _parameters(function: Any) -> dict[str, inspect.Parameter]:
    try:
        found = inspect.signature(function).parameters
    except (TypeError, ValueError):  # some built-in functions have no signature
        return {}
    return {name: each for name, each in found.items() if name != "self"}


def is_batched(player: object) -> bool:
    """Return whether an object or a class has `act(games, rows)`, as against `act(observation)`."""
    names = [
        name for name, each in _parameters(getattr(player, "act", None)).items() if each.default is each.empty
    ]
    return hasattr(player, "act") and len(names) != 1 and not set(names) & set(_EXTRAS)


def _bound(function: Script) -> Callable[[Seat], Any]:
    """Return a call that gives the function the observation, and the extras that its parameters name."""
    parameters = _parameters(function)
    wanted = [name for name in parameters if name in _EXTRAS]
    if not wanted:
        return lambda seat: function(seat.observation)
    observation = [
        name for name, each in parameters.items() if name not in wanted and each.default is each.empty
    ][:1]

    def call(seat: Seat) -> Any:
        extras = {name: seat.extras[name] for name in wanted if name in seat.extras}
        return function(**extras, **dict.fromkeys(observation, seat.observation))

    return call


class ScriptPlayer(Decider):
    """Plays a script, which gives one game's action for that game's observation.

    A function serves every game, so it should keep no state. A class is made anew for each episode, and an
    object is copied: its `reset(env)` is called if it has one, and then its `act(observation)` at each step.
    Either kind is also given `env`, `info` or `last_action` if it has a parameter of that name.
    What a script prints goes to stderr, so that it cannot spoil a command's JSON.
    """

    digest: str | None = None
    """For a script that was loaded by name, the hash of its sources as they were loaded."""

    def __init__(self, script: Any, origin: str | None = None) -> None:
        self.script = script
        self.origin = origin or str(getattr(script, "__name__", "the script"))

    @property
    def has_memory(self) -> bool:
        """Whether each episode gets a script of its own."""
        return inspect.isclass(self.script) or hasattr(self.script, "act")

    @functools.cached_property
    def _function(self) -> Callable[[Seat], Any]:
        return _bound(self.script)

    def _begin(self, seat: Seat) -> Callable[[Seat], Any]:
        """Make the script of one episode."""
        env, script = seat.extras["env"], self.script
        if inspect.isclass(self.script):
            own = script(env=env) if "env" in _parameters(script) else script()
        else:
            own = copy.deepcopy(self.script)
        if hasattr(own, "reset"):
            own.reset(env) if _parameters(own.reset) else own.reset()
        return _bound(getattr(own, "act", own))

    def _ask(self, seat: Seat, has_memory: bool) -> Any:
        if has_memory and self not in seat.notes:
            seat.notes[self] = self._begin(seat)
        choice = (seat.notes[self] if has_memory else self._function)(seat)
        return choice.copy() if isinstance(choice, np.ndarray) else choice  # the script may reuse its array

    def act(self, games: Any, rows: np.ndarray) -> np.ndarray:
        """Ask the script about each of the games at `rows` in turn."""
        general, has_memory = isinstance(games, Seats), self.has_memory
        seats = games.seats(rows) if general else seats_of(games, rows)
        with calling(self.origin):
            choices = [self._ask(seat, has_memory) for seat in seats]
        actions: np.ndarray = (games.as_actions if general else as_actions)(choices, self.origin)
        return actions

    def decide(self, observation: Observation) -> Decisions:
        """Ask a function about each game of a batch of the metro's observations."""
        if self.has_memory:
            raise HeadwayError(f"{self.origin} has a memory, and a request holds no game; give a function")
        rows = range(len(observation["action_mask"]))
        seats = [Seat({key: array[row] for key, array in observation.items()}, {}, {}) for row in rows]
        with calling(self.origin):
            choices = [self._ask(seat, False) for seat in seats]
        return Decisions(as_actions(choices, self.origin))


class BatchedScript:
    """A user's object with `act(games, rows)`, under the name by which it was loaded."""

    digest: str | None = None

    def __init__(self, script: Any, origin: str) -> None:
        self.origin = origin
        with calling(origin):
            self.script: Any = script() if inspect.isclass(script) else script

    def act(self, games: Any, rows: np.ndarray) -> Any:
        """Return the script's actions for the games at `rows`."""
        with calling(self.origin):
            return self.script.act(games, rows)


def as_script(script: Any, origin: str | None = None) -> ScriptPlayer | BatchedScript | None:
    """Return the player of a function, a class or an object, or None if it is none of those that play."""
    if is_batched(script):
        return BatchedScript(script, origin or getattr(script, "__name__", type(script).__name__))
    called = (
        any("__call__" in vars(each) for each in script.__mro__)
        if inspect.isclass(script)
        else callable(script)
    )
    return ScriptPlayer(script, origin) if called or hasattr(script, "act") else None


def load_script(source: str, name: str) -> ScriptPlayer | BatchedScript:
    """Load the script `name` from `source`, which is a module's name or a path that ends in `.py`."""
    module, sources = import_as_written(source)
    if not (player := as_script(member_of(module, name, "function"), f"{module.__name__}:{name}")):
        raise HeadwayError(
            f"{source}:{name} is not a function; name one that takes an observation, or a class with `act`"
        )
    if module.__name__ in sources:  # a notebook's `__main__` has no file
        player.digest = hash_json([player.origin, hash_sources(sources)])
    return player
