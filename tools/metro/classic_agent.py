"""A player for any engine with `MiniMetroEnv`'s interface."""

from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ...sim.metro.actions.moves import decide
from ...sim.metro.engine.names import Signal
from ...sim.metro.games import Games
from ...sim.metro.player import Player
from ...sim.metro.settings import GameSettings
from ..players import load_player
from .classic_sight import Seen, Sight


def _routes(state: np.void) -> list[tuple[list[int], bool]]:
    return [(line["stops"][: line["length"]].tolist(), bool(line["loop"])) for line in state["lines"]]


class ClassicAgent:
    """Plays the `classic` game from observations alone. Show it every observation, in order.

    `player` is a `Player`, a path, or a name as the commands take it. It is asked at the moments at which
    `headway eval` asks it, and its edits are then handed out, one action a call.
    """

    def __init__(self, player: str | Path | Player = "headway:best") -> None:
        self.player = load_player(player, rules="classic") if isinstance(player, str | Path) else player
        self._games = Games(GameSettings(rules="classic"), [0])
        self._tick_ms = int(self._games.states["rules"]["tick_ms"][0])
        self._begin(None)

    def _begin(self, first_station: object) -> None:
        self._first_station, self._sight = first_station, Sight()
        self._actions: deque[dict[str, Any]] = deque()
        self._signals = self._pause_ms = 0

    def reset(self, observation: Mapping[str, Any] | None = None) -> None:
        """Forget the game so far. python_mini_metro's runners call this with a game's first observation."""
        self._begin(None)

    def act(self, observation: Mapping[str, Any]) -> dict[str, Any]:
        """Take in an observation, and return the next action for `MiniMetroEnv.step`."""
        seen = observation["structured"]
        if seen["is_game_over"] or not seen["stations"]:
            self._begin(None)
            return {"type": "noop"}
        first_station = seen["stations"][0]["id"], tuple(seen["stations"][0]["position"])
        untouched = seen["time_ms"] == 0 and not seen["paths"] and not self._sight.has_bought(seen)
        if untouched or first_station != self._first_station or seen["time_ms"] < self._sight.time_ms:
            self._begin(first_station)

        self._signals |= self._sight.watch(seen)
        if seen["time_ms"] >= self._pause_ms + self._tick_ms:
            self._signals |= Signal.TICK.value
        if self._signals and not self._actions:
            self._think(seen)
        return self._actions.popleft() if self._actions else {"type": "noop"}

    def _think(self, seen: Seen) -> None:
        """Let the player edit a copy of the game until it waits, and queue the same changes."""
        self._sight.rebuild(seen, self._games)
        state, row = self._games.states[0], np.zeros(1, np.intp)
        state["pause_ms"], state["pause_signals"] = seen["time_ms"], self._signals
        self._pause_ms, self._signals = seen["time_ms"], 0
        owned, before = int(state["line_count"]), _routes(state)
        while not decide(state, int(self.player.act(self._games, row)[0])):
            pass

        self._actions.extend({"type": "buy_line"} for _ in range(owned, state["line_count"]))
        for k, (old, (stops, loop)) in enumerate(zip(before, _routes(state), strict=True)):
            if old != (stops, loop) and k < len(seen["paths"]):
                self._actions.append({"type": "remove_path", "path_id": seen["paths"][k]["id"]})
            if old != (stops, loop) and stops:
                self._actions.append({"type": "create_path", "stations": stops, "loop": loop})
