"""A teacher for pixels, whose every gesture can be read from the frame.

`planner` draws routes that it has in mind, and a frame does not show those. This one buys every line that it
can, and keeps each as a loop through all stations. Line k starts from the k-th side of the map, so that the
trains spread out, and goes on to the nearest station that it lacks.
"""

from collections.abc import Callable

import numpy as np

from ...sim.metro.draw.camera import station_points
from ...sim.metro.pixels.game import PixelGame, PixelPlayer
from ...sim.metro.pixels.hand import ActionKind as Kind
from ...sim.metro.pixels.hand import Desk, Gesture
from ...sim.metro.pointer.pace import HUMAN_SPEEDS
from ...sim.metro.pointer.targets import LineButton
from .aim import NOWHERE, button_place, press, station_place

_SIDES = (-1, 1, -1j, 1j)


class _Loops:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._state, self._opened = desk, desk.match.state, 0
        self._places: dict[int, tuple[int, int]] = {}

    def __call__(self) -> Gesture:
        """It hurries while there is nothing to do."""
        hand = self._desk.hand
        if self._opened != self._state["station_count"]:
            self._opened = int(self._state["station_count"])
            places = {station: station_place(self._desk, station) for station in range(self._opened)}
            self._places = {station: place for station, place in places.items() if place}
        if (work := self._work()) is None:
            if hand["paused"] and self._desk.controls > 1:  # there a speed key does not end a pause
                return (Kind.SPACE, *NOWHERE)
            hurrying = hand["speed"] == HUMAN_SPEEDS[-1] and not hand["paused"]
            return (Kind.NOOP if hurrying else Kind.KEY_3, *NOWHERE)
        return work if hand["paused"] else (Kind.SPACE, *NOWHERE)

    def _work(self) -> Gesture | None:
        desk, state, owned = self._desk, self._state, int(self._state["line_count"])
        if draft := desk.pointer.draft:
            return self._drag(draft.route.stops)
        lines = [set(line["stops"][: line["length"]].tolist()) for line in state["lines"][:owned]]
        buttons = [
            k
            for k, stops in enumerate(lines)
            if stops and not (stops >= self._places.keys() and (state["lines"][k]["loop"] or len(stops) < 3))
        ]
        prices = state["rules"]["classic"]["prices"]
        buttons += [owned] if owned < len(_SIDES) and state["classic"]["credits"] >= prices[owned] else []
        if isinstance(held := desk.pointer.held, LineButton):
            return (Kind.UP, *(button_place(desk, held.line) if held.line in buttons else NOWHERE))
        if set() in lines:
            reach = (station_points(state) / _SIDES[lines.index(set())]).real
            return press(desk, self._places[max(self._places, key=lambda station: reach[station])])
        return press(desk, button_place(desk, buttons[0])) if buttons else None

    def _drag(self, drawn: tuple[int, ...]) -> Gesture:
        if lacking := [station for station in self._places if station not in drawn]:
            points = station_points(self._state)
            return (Kind.MOTION, *self._places[lacking[np.abs(points[lacking] - points[drawn[-1]]).argmin()]])
        return (Kind.UP, *self._places.get(drawn[0 if len(drawn) > 2 else -1], NOWHERE))


class Loops(PixelPlayer):
    """The teacher that keeps every line as a loop through all stations."""

    origin = "loops"

    def sit_at(self, game: PixelGame) -> Callable[[], Gesture]:
        """Return a function that chooses this game's next gesture."""
        return _Loops(game.desk)
