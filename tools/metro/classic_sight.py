"""A `classic` state, rebuilt from the observations of any engine with `MiniMetroEnv`'s interface."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...sim.envs.mini_metro_view import SHAPES_BY_CODE
from ...sim.metro.engine.classic_growth import add_classic_station
from ...sim.metro.engine.classic_lines import redraw_lines
from ...sim.metro.engine.classic_waits import check_waits
from ...sim.metro.engine.clock import begin
from ...sim.metro.engine.names import BACKWARD, CLASSIC_STATIONS, FORWARD, NEVER, NONE, Phase, Signal
from ...sim.metro.engine.track import set_line
from ...sim.metro.games import Games
from ...sim.metro.rules import VALUES
from ...sim.metro.settings import GameSettings
from ...sim.metro.snapshots import blank_states, raw
from ...store.errors import HeadwayError

Seen = Mapping[str, Any]
"""An observation's `structured` half, or one of its stations, paths or metros."""

_RULES = VALUES["classic"]
_SPENT = list(itertools.accumulate(_RULES["classic.prices"]))
_AT_A_PLATFORM = 60.0
"""Pixels. An engine may run a train beside its line's stations, to keep it clear of other lines."""


def _shape(shape_type: Any) -> int:
    return SHAPES_BY_CODE[str(getattr(shape_type, "value", shape_type))].value


def _misfit(start: complex, end: complex, place: complex, heading: complex) -> float:
    """How badly a link explains a train's place and heading, in pixels."""
    way = (end - start) / (abs(end - start) or 1) or 1
    along = min(max(((place - start) / way).real, 0), abs(end - start))
    return abs(start + along * way - place) + _AT_A_PLATFORM * (1 - (heading / way).real)


class Sight:
    """What one game has shown so far: since when each passenger has waited, and which way each train goes."""

    def __init__(self) -> None:
        self.time_ms = 0
        self._credits = self._spent = 0
        self._lines_owned = 1
        self._queues: dict[Any, list[Any]] = {}
        self._since: dict[Any, dict[Any, int]] = {}
        self._spawned_ms: dict[Any, int] = {}
        self._known: set[Any] = set()
        self._trains: dict[Any, tuple[complex, complex]] = {}

    def _count_lines(self, seen: Seen) -> int:
        """No observation says how many lines are owned, but credits go on nothing else.

        A program may also set the counters, so only a change of exactly the next prices counts as a purchase.
        """
        spent = seen["deliveries"] - seen["line_credits"] - self._spent
        total = _SPENT[self._lines_owned - 1] + spent
        bought = _SPENT.index(total) + 1 if total in _SPENT else 1
        return min(len(_SPENT), max(self._lines_owned, bought, len(seen["paths"])))

    def has_bought(self, seen: Seen) -> bool:
        """Return whether a line has been bought in the game watched, up to this next observation of it."""
        return self._count_lines(seen) > 1 and seen["line_credits"] <= self._credits

    def watch(self, seen: Seen) -> int:
        """Take in the next observation, and return the signals other than the tick that it implies."""
        signals, now_ms = 0, int(seen["time_ms"])
        warning_ms = _RULES["patience_ms"] - _RULES["classic.blink_ms"]
        for station in seen["stations"]:
            name, queue = station["id"], station["passenger_ids"]
            if name not in self._queues:
                signals |= Signal.STATION.value
            if queue != self._queues.get(name):
                before = self._since.get(name, {})
                self._queues[name] = list(queue)
                self._since[name] = {passenger: before.get(passenger, now_ms) for passenger in queue}
                if not self._known.issuperset(queue):
                    self._known.update(queue)
                    self._spawned_ms[name] = now_ms
            if queue and self.time_ms < self._since[name][queue[0]] + warning_ms <= now_ms:
                signals |= Signal.CROWDING.value
        owned = self._lines_owned = self._count_lines(seen)
        self._spent = seen["deliveries"] - seen["line_credits"]
        if seen["line_credits"] > self._credits and owned < len(_SPENT):
            affords = self._credits < _RULES["classic.prices"][owned] <= seen["line_credits"]
            signals |= Signal.STOCK.value * affords

        trains = {}
        for metro in seen["metros"]:
            if metro["position"] is not None:
                place = complex(*metro["position"])
                last, heading = self._trains.get(metro["id"], (place, 0j))
                trains[metro["id"]] = place, (place - last) / abs(place - last) if place != last else heading
        self.time_ms, self._credits, self._trains = now_ms, seen["line_credits"], trains
        return signals

    def rebuild(self, seen: Seen, games: Games) -> None:
        """Make the one game in `games` the latest that was watched. Its lines take the order of `paths`."""
        if len(seen["stations"]) > CLASSIC_STATIONS or len(seen["paths"]) > len(_SPENT):
            raise HeadwayError(
                f"the classic rules have up to {CLASSIC_STATIONS} stations and {len(_SPENT)} lines, "
                "and this game has more; play it with its engine's default settings"
            )
        raw(games.states)[:] = raw(blank_states(GameSettings(rules="classic")))
        state = games.states[0]
        state["rules"]["start_lines"], state["rules"]["limit_ms"] = self._lines_owned, NEVER
        begin(state, self.time_ms, False)
        state["rules"]["classic"]["most_stations"] = CLASSIC_STATIONS
        state["time_ms"], state["delivered"] = self.time_ms, seen["deliveries"]
        state["classic"]["credits"] = seen["line_credits"]

        wants = {each["id"]: _shape(each["destination_shape_type"]) for each in seen["passengers"]}
        for s, station in enumerate(seen["stations"]):
            x, y = station["position"]
            add_classic_station(state, round(float(x)), round(float(y)), _shape(station["shape_type"]))
            platform, waits = state["classic"]["platforms"][s], self._since[station["id"]]
            queue = sorted(waits, key=waits.__getitem__)[: len(platform["since_ms"])]
            state["stations"][s]["waiting"] = len(queue)
            state["stations"][s]["queue"][: len(queue)] = [wants[passenger] for passenger in queue]
            platform["since_ms"][: len(queue)] = [waits[passenger] for passenger in queue]
            platform["spawned_ms"] = self._spawned_ms.get(station["id"], NONE)
        check_waits(state)

        numbers = {station["id"]: s for s, station in enumerate(seen["stations"])}
        metros = {metro["path_id"]: metro for metro in seen["metros"]}
        for k, path in enumerate(seen["paths"]):
            stops = [numbers[name] for name in dict.fromkeys(path["station_ids"])]
            loop = bool(path["is_looped"]) and len(stops) > 2
            set_line(state, k, np.array(stops, np.int64), len(stops), loop)
            redraw_lines(state)
            if len(stops) > 1 and (metro := metros.get(path["id"])):
                self._place_train(state, k, metro, numbers.get(metro["current_station_id"], NONE))
                _seat_riders(state, k, [wants[passenger] for passenger in metro["passenger_ids"]])

    def _place_train(self, state: Any, k: int, metro: Seen, standing_at: int) -> None:
        """On the link that best fits its place and heading. One that has not moved yet is where it began."""
        place, heading = self._trains.get(metro["id"], (0j, 0j))
        if metro["position"] is None:
            return
        line, train, service = state["lines"][k], state["trains"][k], state["classic"]["services"][k]
        stops = line["stops"][: line["length"]].tolist()
        points = (state["stations"]["x"] + 1j * state["stations"]["y"].astype(float)).tolist()
        links = [(a, b, FORWARD) for a, b in itertools.pairwise(stops + stops[: int(line["loop"])])]
        links += [] if line["loop"] else [(b, a, BACKWARD) for a, b, _ in links]
        standing = standing_at in stops and abs(points[standing_at] - place) < _AT_A_PLATFORM
        train["origin"], train["stop"], train["direction"] = min(
            (link for link in links if not standing or link[1] == standing_at),
            key=lambda link: round(_misfit(points[link[0]], points[link[1]], place, heading), 3),
        )
        train["phase"] = Phase.STANDING.value if standing else Phase.RUNNING.value
        service["left"] = abs(points[train["stop"]] - place) / _RULES["classic.scale"]
        train["due_ms"] = self.time_ms + _RULES["boarding_ms" if standing else "classic.frame_ms"]


def _seat_riders(state: Any, k: int, wanted: list[int]) -> None:
    """Their plans do not show. Those whose shape the line lacks are taken to get off at its next stop."""
    line, train, service = state["lines"][k], state["trains"][k], state["classic"]["services"][k]
    served = state["stations"]["shape"][line["stops"][: line["length"]]]
    for seat, shape in enumerate(wanted[: len(service["wanted"])]):
        service["wanted"][seat], service["leg_end"][seat] = shape, NONE if shape in served else train["stop"]
        train["riders"][shape] += 1
        train["load"] += 1
