"""From the actions of `MiniMetroEnv` and `classic` scenarios, which may be any object, to moves made."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..actions.moves import make_move
from ..engine.classic_lines import redraw_lines
from ..engine.names import CLASSIC_STATIONS, Ending, Refusal
from ..engine.track import set_line
from .format import Move

_LARGEST = 1 << 31
_PLAYING = Ending.PLAYING.value


class Order(NamedTuple):
    """An action that is well formed, in plain values."""

    type: str
    stations: tuple[int, ...] = ()
    loop: bool = False
    path_index: int | None = None
    path_id: str | None = None


def whole_number(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or abs(int(value)) >= _LARGEST:
        raise ValueError("expected a whole number")
    return int(value)


def _read(action: Mapping[str, Any]) -> Order | None:
    kind = str.__str__(action["type"])  # refuses all but text
    if kind in ("noop", "pause", "resume"):
        return Order(kind)
    if kind == "create_path":
        listed, loop = action["stations"], action.get("loop", False)
        if not isinstance(listed, list | tuple | np.ndarray) or not isinstance(loop, bool | np.bool_):
            return None
        stations = tuple(map(whole_number, listed[: CLASSIC_STATIONS + 2]))  # any longer has a repeat too
        returns = len(stations) > 1 and stations[0] == stations[-1]
        return Order(kind, stations[:-1] if returns else stations, returns or bool(loop))
    if kind == "remove_path" and action.get("path_id") is not None:
        return Order(kind, path_id=str.__str__(action["path_id"]))
    if kind == "buy_line" and action.get("path_index") is None:
        return Order(kind)
    if kind in ("remove_path", "buy_line"):
        return Order(kind, path_index=whole_number(action["path_index"]))
    return None


def read_order(action: object) -> Order | None:
    """None if the action is malformed."""
    try:
        return Order("noop") if action is None else _read(action) if isinstance(action, Mapping) else None
    except Exception:  # a caller's own types may raise anything
        return None


def paths_of(state: np.void) -> dict[str, int]:
    """The slot of each line that is running, by id, oldest first. That is the order of `path_index`."""
    services = state["classic"]["services"]
    lines = zip(services["number"].tolist(), services["length"].tolist(), range(len(services)), strict=True)
    return {f"Path-{number}": k for number, length, k in sorted(lines) if length}


def _drawing(line: int, stops: tuple[int, ...] = (), loop: bool = False) -> Move:
    """Unchecked, because the rules refuse what a `Move` would."""
    return Move.model_construct(type="set_line", line=line, stops=stops, loop=loop)


def as_move(state: np.void, order: Order | None) -> Move | Refusal:
    """The move that carries out an order, or the verdict on one that takes none.

    Pausing is left to whoever runs the clock.
    """
    if state["ending"] != _PLAYING:
        return Refusal.THE_GAME_IS_OVER
    if order is None:
        return Refusal.NOT_A_WELL_FORMED_ACTION
    if order.type == "create_path":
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
    """No time passes, and a refusal changes nothing. Under `classic` only the verbs work on a draft."""
    if move.type != "set_line":
        verb, line, station, option = move.to_action()
        return Refusal(make_move(state, verb.value, line, station, option))
    stops = np.array(move.stops, np.int64)
    verdict = Refusal(set_line(state, move.line, stops, len(stops), move.loop))
    if verdict == Refusal.ALLOWED and state["rules"]["classic"]["on"]:
        redraw_lines(state)
    return verdict
