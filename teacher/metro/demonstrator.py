"""Any player's edits, as presses, drags and releases."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from ...sim.envs.pixels import PlayerPixelEnv
from ...sim.metro.actions.moves import decide
from ...sim.metro.draw.network import Route, routes_of
from ...sim.metro.engine.names import Signal
from ...sim.metro.pixels.game import PixelGame, PixelPlayer
from ...sim.metro.pixels.hand import ActionKind, Gesture
from ...sim.metro.player import Player
from ...sim.metro.pointer.targets import LineButton
from ...sim.metro.scenario.drivers import as_if_paused
from ...store.errors import HeadwayError
from .aim import NOWHERE, button_place, press, station_place


class Demonstrator:
    """Plays a `PlayerPixelEnv` as `player` would. It reads the game's state, so it is only a teacher.

    Each gesture follows from where the game and the pointer now are, so it also puts right another's slips.
    It pauses the game while it works.
    """

    def __init__(self, player: Player, env: gymnasium.Env[Any, Any] | PixelGame) -> None:
        inner = env if isinstance(env, PixelGame) else env.unwrapped
        if not isinstance(inner, PlayerPixelEnv | PixelGame):
            raise HeadwayError(f"a demonstrator cannot play a {type(inner).__name__}; give a PlayerPixelEnv")
        self._player, self._env = player, inner
        self._begin()

    def _begin(self) -> None:
        self._desk = self._env.desk
        self._wanted: list[Route] = []
        self._lines_wanted = self._stations_seen = self._signals = 0
        self._pause_seen_ms = -1

    def act(self) -> np.ndarray:
        """Return the next action for the env's `step`."""
        if self._desk is not self._env.desk:
            self._begin()
        state, hand = self._desk.match.state, self._desk.hand
        if state["pause_ms"] != self._pause_seen_ms:
            self._pause_seen_ms, self._signals = (
                int(state["pause_ms"]),
                self._signals | int(state["pause_signals"]),
            )
        if state["station_count"] != self._stations_seen:
            self._stations_seen, self._signals = (
                int(state["station_count"]),
                self._signals | Signal.STATION.value,
            )
        if (gesture := self._work()) is None and self._signals:
            self._think()
            gesture = self._work()
        if bool(hand["paused"]) != (gesture is not None):
            gesture = (ActionKind.SPACE, *NOWHERE)
        elif gesture is None:
            gesture = (ActionKind.NOOP if hand["speed"] == 1 else ActionKind.KEY_1, *NOWHERE)
        return np.array(gesture, np.int64)

    def _think(self) -> None:
        """Let the player edit a copy of the game until it waits."""
        games = as_if_paused(self._desk.match.games)
        twin, row = games.states[0], np.zeros(1, np.intp)
        twin["pause_signals"], twin["edits"] = self._signals, 0
        self._signals = 0
        while not decide(twin, int(self._player.act(games, row)[0])):
            pass
        self._lines_wanted = int(twin["line_count"])
        running, self._wanted = routes_of(self._desk.match.state), []
        for route in routes_of(twin):
            if route not in running:  # a station that another covers cannot be pointed at
                stops = tuple(stop for stop in route.stops if station_place(self._desk, stop))
                route = Route(stops, route.loop and len(stops) > 2)
            self._wanted += [route] if len(route.stops) > 1 else []

    def _at_station(self, kind: ActionKind, station: int) -> Gesture:
        return (kind, *(station_place(self._desk, station) or NOWHERE))

    def _work(self) -> Gesture | None:
        """The next step from the network that runs to the one that is wanted."""
        desk, missing, buttons = self._desk, list(self._wanted), []
        for k, route in enumerate(routes_of(self._desk.match.state)):
            if route in missing:
                missing.remove(route)
            elif route.stops:
                buttons.append(k)
        owned = int(self._desk.match.state["line_count"])
        buttons += [owned] if owned < self._lines_wanted else []
        if draft := desk.pointer.draft:
            return self._drag(draft.route.stops, missing)
        if isinstance(held := desk.pointer.held, LineButton):
            place = button_place(desk, held.line) if held.line in buttons else NOWHERE
            return (ActionKind.UP, *place)
        free = any(not route.stops for route in routes_of(self._desk.match.state)[:owned])
        if missing and free:
            return press(desk, station_place(desk, missing[0].stops[0]) or NOWHERE)
        if buttons:
            return press(desk, button_place(desk, buttons[0]))
        return None

    def _drag(self, drawn: tuple[int, ...], missing: list[Route]) -> Gesture:
        """Carry on along a route that starts so, or take back a wrong stop, or give the drag up."""
        for stops, loop in missing:
            if stops[: len(drawn)] == drawn:
                rest = (*stops, stops[0])[len(drawn) :] if loop else stops[len(drawn) :] or stops[-1:]
                return self._at_station(ActionKind.UP if len(rest) == 1 else ActionKind.MOTION, rest[0])
        can_take_back = self._desk.controls == 1 and len(drawn) > 1
        if can_take_back and any(route.stops[: len(drawn) - 1] == drawn[:-1] for route in missing):
            return self._at_station(ActionKind.MOTION, drawn[-2])
        return (ActionKind.UP, *NOWHERE)


class Demonstrated(PixelPlayer):
    """Any player of macro actions, as a player of pixels that goes through a `Demonstrator`."""

    def __init__(self, player: Player) -> None:
        self._player = player

    def sit_at(self, game: PixelGame) -> Callable[[], Gesture]:
        """Return a function that chooses this game's next gesture."""
        demonstrator = Demonstrator(self._player, game)

        def choose() -> Gesture:
            kind, x, y = demonstrator.act().tolist()
            return kind, x, y

        return choose
