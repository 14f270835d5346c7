"""The `classic` game behind the interface of python_mini_metro's `MiniMetroEnv`."""

import math
import numbers
import secrets
import warnings
from typing import Any

import numpy as np

from ..metro.engine.classic_waits import check_waits
from ..metro.engine.clock import run_until
from ..metro.engine.names import NEVER, Refusal
from ..metro.games import Games
from ..metro.scenario.commands import as_move, make, read_order, time_slices
from ..metro.settings import GameSettings
from ..seeds import GAMES_PER_SPLIT, game_seeds
from .mini_metro_view import View

REWARD_MODES = ("deliveries", "line_credits_delta")
_LAST_MS = NEVER - 3_600_000
"""The clock has 32 bits, and events are set some way ahead of it."""
_LARGEST_COUNTER = 1_000_000_000
"""Counters have 32 bits too, and the game goes on adding to them."""


def _number(value: object) -> float | None:
    """Return a finite number of any type as an int if it is whole, or else as a float. Others give None."""
    if type(value) is int:  # the usual case, and much quicker than asking `numbers`
        return value
    try:
        number = float(value) if isinstance(value, numbers.Real) else math.nan
    except Exception:  # a caller's own types may raise anything
        return None
    return int(number) if number.is_integer() else number if math.isfinite(number) else None


def _duration(dt_ms: object) -> float | None:
    """Return the milliseconds that a step takes, or None if `dt_ms` is not a valid duration."""
    number = 0 if dt_ms is None else _number(dt_ms)
    return number if number is not None and 0 <= number <= _LAST_MS else None


def _counter(name: str, value: object) -> int:
    number = _number(value)
    if not isinstance(number, int) or abs(number) > _LARGEST_COUNTER:
        raise ValueError(
            f"expected {name} to be a whole number within {_LARGEST_COUNTER:,} of 0, got {value!r}"
        )
    return number


class Mediator:
    """The counters of one game, which a program may read and set by either of python_mini_metro's names."""

    __slots__ = ("_states",)

    def __init__(self, states: np.ndarray) -> None:
        self._states = states

    @property
    def _state(self) -> Any:
        return self._states[0]

    @property
    def deliveries(self) -> int:
        """The passengers delivered so far. If it is raised, the stations due open at the next delivery."""
        return int(self._state["delivered"])

    @deliveries.setter
    def deliveries(self, count: int) -> None:
        self._state["delivered"] = _counter("deliveries", count)

    @property
    def line_credits(self) -> int:
        """The credits that are left to buy lines with."""
        return int(self._state["classic"]["credits"])

    @line_credits.setter
    def line_credits(self, count: int) -> None:
        self._state["classic"]["credits"] = _counter("line_credits", count)

    @property
    def overdue_passenger_threshold(self) -> int:
        """How many passengers, overdue at once, end this game."""
        return int(self._state["rules"]["classic"]["overdue_passengers"])

    @overdue_passenger_threshold.setter
    def overdue_passenger_threshold(self, count: int) -> None:
        endless = isinstance(count, float | int | np.number) and count >= NEVER
        whole = NEVER if endless else _number(count)
        if not isinstance(whole, int) or whole < 1:
            raise ValueError(f"expected a threshold of 1 passenger or more, got {count!r}")
        self._state["rules"]["classic"]["overdue_passengers"] = whole
        check_waits(self._state)

    total_travels_handled = deliveries
    score = line_credits
    max_waiting_passengers = overdue_passenger_threshold


class MiniMetroEnv:
    """Draw lines between stations, and deliver passengers until two of them have waited 40 s.

    ## Actions
    `None`, or a dict whose `type` is `noop`, `pause`, `resume`, `create_path` (`stations`, `loop`),
    `remove_path` (`path_index` or `path_id`) or `buy_line`. Anything else is rejected: it changes nothing,
    no time passes, and `info["action_ok"]` is false. So is a line that revisits a station, with a warning.

    ## Observations
    `structured` has lists of dicts, and `arrays` has unpadded NumPy arrays. `docs/classic.md` lists the keys.

    ## Rewards
    The step's deliveries, or with `reward_mode="line_credits_delta"` its change in credits.

    ## Start
    Three stations and no line. `reset(seed=n)` plays test game n.

    ## End
    When passengers are overdue. There is no time limit.

    ## Arguments
    `dt_ms` is the time that a step takes unless it gives its own. With neither, time stands still.
    It may be fractional, such as `1000 / 60`.
    """

    def __init__(self, dt_ms: float | None = None, *, reward_mode: str = "deliveries") -> None:
        if _duration(dt_ms) is None:
            raise ValueError(
                f"expected dt_ms to be None or from 0 to {_LAST_MS:,} milliseconds, got {dt_ms!r}"
            )
        self.dt_ms_default, self.reward_mode = dt_ms, reward_mode
        self._settings = GameSettings(rules="classic")
        self._warned_of_revisits = False
        self.reset()

    @property
    def reward_mode(self) -> str:
        """The counter whose change is a step's reward. It may be set in the middle of a game."""
        return self._reward_mode

    @reward_mode.setter
    def reward_mode(self, mode: str) -> None:
        if mode not in REWARD_MODES:
            raise ValueError(f"expected a reward_mode of {' or '.join(REWARD_MODES)}, got {mode!r}")
        self._reward_mode = mode

    def reset(self, seed: int | None = None) -> dict[str, Any]:
        """Start a new game, and return its first observation. Without a seed, the game is a random one."""
        if seed is None:
            seed = game_seeds("ppo", secrets.randbelow(GAMES_PER_SPLIT), 1, secrets.randbits(32))[0]
        self._states = Games(self._settings, [int(seed) % (1 << 63)]).states
        self._states["rules"]["limit_ms"] = NEVER
        self.mediator, self._view = Mediator(self._states), View()
        self._steps = self._deliveries = self._credits = 0
        self._time_ms: float = 0  # the engine's clock is this one, rounded down
        self._paused = False
        return self.observe()

    def observe(self) -> dict[str, Any]:
        """Return a fresh observation, which shares nothing with the env or with earlier ones."""
        observation = self._view.observation(self._states[0], self._steps, self._paused)
        if not observation["structured"]["is_game_over"]:
            observation["structured"]["time_ms"] = self._time_ms
        return observation

    def step(
        self, action: object = None, dt_ms: float | None = None
    ) -> tuple[dict[str, Any], int, bool, dict[str, Any]]:
        """Take an action and, if it is accepted, let time pass.

        Return the observation, the reward, whether the game is over, and `{"action_ok": bool}`.
        """
        asked = self.dt_ms_default if dt_ms is None else dt_ms
        dt_ms = _duration(asked)
        order = read_order(action) if dt_ms is not None and self._time_ms + dt_ms <= _LAST_MS else None
        state = self._states[0]
        move = as_move(state, order)
        verdict = move if isinstance(move, Refusal) else make(state, move)
        allowed = verdict == Refusal.ALLOWED
        if allowed and order:
            self._paused = order.type == "pause" or (self._paused and order.type != "resume")
            if asked is not None and not self._paused:
                self._advance(state, dt_ms or 0)
        elif verdict == Refusal.ALREADY_ON_THE_LINE:
            self._warn_of_revisits()

        observation = self.observe()
        seen = observation["structured"]
        deliveries, credits = seen["deliveries"] - self._deliveries, seen["line_credits"] - self._credits
        self._deliveries, self._credits = seen["deliveries"], seen["line_credits"]
        reward = deliveries if self._reward_mode == "deliveries" else credits
        return observation, reward, seen["is_game_over"], {"action_ok": allowed}

    def _advance(self, state: Any, dt_ms: float) -> None:
        start_ms = int(self._time_ms)
        self._time_ms += dt_ms
        self._steps += 1
        for end_ms in time_slices(start_ms, int(self._time_ms)):
            run_until(state, end_ms, 0)

    def _warn_of_revisits(self) -> None:
        if not self._warned_of_revisits:
            self._warned_of_revisits = True
            warnings.warn(
                "create_path was rejected because the line revisits a station. python_mini_metro allows "
                "that, but Headway's engine keeps one place on a line for each station; name each once",
                stacklevel=3,
            )
