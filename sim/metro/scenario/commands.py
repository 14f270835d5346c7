"""From the actions of `MiniMetroEnv` and `classic` scenarios, which may be any object, to moves made."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..actions.moves import make_move
from ..engine.classic_lines import redraw_lines
from ..engine.names import Ending, Refusal
from ..engine.track import set_line
from .format import Move

_LARGEST = 1 << 31
_PLAYING = Ending.PLAYING.value
_SLICE_MS = 60_000


class Order(NamedTuple):
    """A well-formed action, reduced to plain values."""

    type: str
    stations: tuple[int, ...] = ()
    loop: bool = False
    path_index: int | None = None
    path_id: str | None = None


def whole_number(value: object) -> int:
    """Return a Python or NumPy integer of up to 32 bits as an int. Anything else raises `ValueError`."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or abs(int(value)) >= _LARGEST:
        raise ValueError("expected a whole number")
    return int(value)


def _route(listed: list[int], loop: bool) -> tuple[tuple[int, ...], bool]:
    """Return the stops of a list of stations, and whether they form a loop, as python_mini_metro does.

    It treats the list as a drag. A station named twice in a row counts once. Coming back to the first closes
    a loop, and going on to another opens it again, unless the drag ends on that one.
    """
    stops, closed = listed[:1], False
    onward = listed[1:] + listed[:1] * loop
    for count, station in enumerate(onward, 1):
        if station == stops[0]:
            closed = closed or len(stops) > 1
        elif station != stops[-1]:
            stops.append(station)
            closed = closed and count == len(onward)
    return tuple(stops), closed


def _read(action: Mapping[str, Any]) -> Order | None:
    kind = str.__str__(action["type"])  # refuses all but text
    if kind in ("noop", "pause", "resume"):
        return Order(kind)
    if kind == "create_path":
        listed, loop = action["stations"], action.get("loop", False)
        if not isinstance(listed, list | tuple | np.ndarray) or not isinstance(loop, bool | np.bool_):
            return None
        return Order(kind, *_route([whole_number(station) for station in listed], bool(loop)))
    if kind == "remove_path" and "path_id" in action:
        return Order(kind, path_id=str.__str__(action["path_id"]))
    if kind == "buy_line" and action.get("path_index") is None:
        return Order(kind)
    if kind in ("remove_path", "buy_line"):
        return Order(kind, path_index=whole_number(action["path_index"]))
    return None


def read_order(action: object) -> Order | None:
    """Return the order that an action gives, or None if the action is malformed."""
    try:
        return Order("noop") if action is None else _read(action) if isinstance(action, Mapping) else None
    except Exception:  # a caller's own types may raise anything
        return None


def paths_of(state: np.void) -> dict[str, int]:
    """Return the slot of each running line by its id, oldest first, which is the order of `path_index`."""
    services = state["classic"]["services"]
    lines = zip(services["number"].tolist(), services["length"].tolist(), range(len(services)), strict=True)
    return {f"Path-{number}": k for number, length, k in sorted(lines) if length}


def _drawing(line: int, stops: tuple[int, ...] = (), loop: bool = False) -> Move:
    """Unchecked, because the rules refuse what a `Move` would."""
    return Move.model_construct(type="set_line", line=line, stops=stops, loop=loop)


def as_move(state: np.void, order: Order | None) -> Move | Refusal:
    """Return the move that carries out an order, or the verdict on an order that needs no move.

    Pausing is left to whoever runs the clock.
    """
    if state["ending"] != _PLAYING:
        return Refusal.THE_GAME_IS_OVER
    if order is None:
        return Refusal.NOT_A_WELL_FORMED_ACTION
    if order.type == "create_path":
        if not all(0 <= station < state["station_count"] for station in order.stations):
            return Refusal.NO_SUCH_STATION
        free = state["lines"]["length"].tolist().index(0)
        return _drawing(free, order.stations, order.loop) if order.stations else Refusal.TOO_FEW_STOPS
    if order.type == "remove_path":
        paths = paths_of(state)
        name = dict(enumerate(paths)).get(order.path_index) if order.path_index is not None else order.path_id
        return _drawing(paths[name]) if name in paths else Refusal.NO_SUCH_LINE
    if order.type == "buy_line":
        in_order = order.path_index in (None, int(state["line_count"]))
        return Move(type="buy_line") if in_order else Refusal.LINES_ARE_BOUGHT_IN_ORDER
    return Refusal.ALLOWED


def make(state: Any, move: Move) -> Refusal:
    """Make a move, and return the rules' verdict. No time passes, and a refusal changes nothing."""
    if move.type != "set_line":
        verb, line, station, option = move.to_action()
        return Refusal(make_move(state, verb.value, line, station, option))
    stops = np.array(move.stops, np.int64)
    verdict = Refusal(set_line(state, move.line, stops, len(stops), move.loop))
    if verdict == Refusal.ALLOWED and state["rules"]["classic"]["on"]:
        redraw_lines(state)
    return verdict


def time_slices(start_ms: int, until_ms: int) -> Iterator[int]:
    """Yield the times at which to return from the engine on the way to `until_ms`, ending with that one.

    Python handles Ctrl-C and SIGTERM only between calls of compiled code, so no call may cover much time.
    """
    yield from range(start_ms + _SLICE_MS, until_ms, _SLICE_MS)
    yield until_ms
