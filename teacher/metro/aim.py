"""Where on the pointer's grid to press for a station or a button."""

import itertools

from ...sim.metro.draw.camera import station_points
from ...sim.metro.pixels.hand import SCREEN, ActionKind, Desk, Gesture
from ...sim.metro.pointer.targets import LineButton, Station, target_at

NOWHERE = (0, 0)


def _place(desk: Desk, pixel: complex, wanted: Station | LineButton) -> tuple[int, int] | None:
    """The place on the grid, nearest to `pixel`, at which a press finds `wanted`."""
    x, y = round(pixel.real * desk.grid[0] / SCREEN[0]), round(pixel.imag * desk.grid[1] / SCREEN[1])
    around = itertools.product(range(x - 2, x + 3), range(y - 2, y + 3))
    for place in sorted(around, key=lambda place: abs(desk.pixel(*place) - pixel)):
        found = target_at(desk.match.state, desk.layout, desk.pixel(*place))
        if type(found) is type(wanted) and found == wanted:
            return place
    return None


def station_place(desk: Desk, station: int) -> tuple[int, int] | None:
    """Return where to point at a station, or None if another one covers it."""
    return _place(
        desk, desk.layout.map.to_screen(station_points(desk.match.state)[station]), Station(station)
    )


def button_place(desk: Desk, line: int) -> tuple[int, int]:
    """Return where to point at a line's button."""
    return _place(desk, desk.layout.controls.to_screen(desk.layout.lines[line]), LineButton(line)) or NOWHERE


def press(desk: Desk, place: tuple[int, int]) -> Gesture:
    """Return a press at `place`, or the release that must come first if a slip left the pointer down."""
    return (ActionKind.DOWN, *place) if desk.can_press else (ActionKind.UP, *NOWHERE)
