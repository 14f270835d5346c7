"""The `classic` game behind the interface of python_mini_metro's `MiniMetroEnv`."""

import secrets
from typing import Any

import numpy as np

from ..metro.engine.classic_waits import check_waits
from ..metro.engine.clock import run_until
from ..metro.engine.names import NEVER, Refusal
from ..metro.games import Games
from ..metro.scenario.commands import as_move, make, read_order, whole_number
from ..metro.settings import GameSettings
from ..seeds import GAMES_PER_SPLIT, game_seeds
from .mini_metro_view import View

REWARD_MODES = ("deliveries", "line_credits_delta")
_LAST_MS = NEVER - 3_600_000
"""The clock has 32 bits, and events are set some way ahead of it."""


def _count(value: object) -> int | None:
    """None unless it is a whole number, 0 or more."""
    try:
        whole = whole_number(int(value) if isinstance(value, float) and value.is_integer() else value)
    except Exception:  # a caller's own types may raise anything
        return None
    return whole if whole >= 0 else None


class Mediator:
    """The counters of one game, under both of python_mini_metro's names for each."""

    __slots__ = ("_states",)

    def __init__(self, states: np.ndarray) -> None:
        self._states = states

    @property
    def _state(self) -> Any:
        return self._states[0]

    @property
    def deliveries(self) -> int:
        return int(self._state["delivered"])

    @property
    def line_credits(self) -> int:
        return int(self._state["classic"]["credits"])

    @property
    def overdue_passenger_threshold(self) -> int:
        """How many passengers, overdue at once, end this game."""
        return int(self._state["rules"]["classic"]["overdue_passengers"])

    @overdue_passenger_threshold.setter
    def overdue_passenger_threshold(self, count: int) -> None:
        endless = isinstance(count, float | int | np.number) and count >= NEVER
        if not (whole := NEVER if endless else _count(count)):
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
    no time passes, and `info["action_ok"]` is false.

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
    """

    def __init__(self, dt_ms: int | None = None, *, reward_mode: str = "deliveries") -> None:
        if reward_mode not in REWARD_MODES:
            raise ValueError(f"expected a reward_mode of {' or '.join(REWARD_MODES)}, got {reward_mode!r}")
        if dt_ms is not None and _count(dt_ms) is None:
            raise ValueError(f"expected dt_ms to be None or whole milliseconds, 0 or more, got {dt_ms!r}")
        self.dt_ms_default, self.reward_mode = dt_ms, reward_mode
        self._settings = GameSettings(rules="classic")
        self.reset()

    def reset(self, seed: int | None = None) -> dict[str, Any]:
        if seed is None:
            seed = game_seeds("ppo", secrets.randbelow(GAMES_PER_SPLIT), 1, secrets.randbits(32))[0]
        self._states = Games(self._settings, [int(seed) % (1 << 63)]).states
        self._states["rules"]["limit_ms"] = NEVER
        self.mediator, self._view = Mediator(self._states), View()
        self._steps = self._time_ms = self._earned = 0
        self._paused = False
        return self.observe()

    def observe(self) -> dict[str, Any]:
        """A fresh observation, which shares nothing with the env or with earlier ones."""
        return self._view.observation(self._states[0], self._steps, self._paused)

    def step(
        self, action: object = None, dt_ms: int | None = None
    ) -> tuple[dict[str, Any], int, bool, dict[str, Any]]:
        """Gives the observation, the reward, whether the game is over, and `{"action_ok": bool}`."""
        asked = self.dt_ms_default if dt_ms is None else dt_ms
        dt_ms = 0 if asked is None else _count(asked)
        order = read_order(action) if dt_ms is not None and self._time_ms + dt_ms <= _LAST_MS else None
        state = self._states[0]
        move = as_move(state, order)
        allowed = (move if isinstance(move, Refusal) else make(state, move)) == Refusal.ALLOWED
        if allowed and order:
            self._paused = order.type == "pause" or (self._paused and order.type != "resume")
            if dt_ms and not self._paused:
                run_until(state, self._time_ms + dt_ms, 0)
                self._steps += 1
        observation, before = self.observe(), self._earned
        seen = observation["structured"]
        self._time_ms = seen["time_ms"]
        self._earned = seen["deliveries" if self.reward_mode == "deliveries" else "line_credits"]
        return observation, self._earned - before, seen["is_game_over"], {"action_ok": allowed}
