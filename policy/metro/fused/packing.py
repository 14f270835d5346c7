"""An observation without its padding: tables of rows, and lists of edges between them."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from ....sim.compiled.jit import entry, kernel
from ....sim.compiled.products import Pointer, at
from ....sim.compiled.records import local
from ....sim.metro.actions.space import GAME_ACTIONS, LINE_ACTIONS, PAIR_ACTIONS, STATION_ACTIONS
from ....sim.metro.engine.names import MAX_LINES, MAX_STATIONS
from ....sim.metro.observe.features import AHEAD


class Table(IntEnum):
    """The kinds of row in a packed batch: a game, a station, a line, or a line paired with a station."""

    GAME = 0
    STATIONS = 1
    LINES = 2
    PAIRS = 3


class Edges(IntEnum):
    """The kinds of edge. Each carries rows of one table to another, and those to fewer rows take a mean."""

    GAME_TO_STATIONS = 0
    STATIONS_TO_GAME = 1
    GAME_TO_LINES = 2
    LINES_TO_GAME = 3
    LINES_TO_PAIRS = 4
    STATIONS_TO_PAIRS = 5
    LINES_TO_STATIONS = 6
    STATIONS_TO_LINES = 7
    STATIONS_TO_STATIONS = 8


TABLES, EDGE_KINDS = len(Table), len(Edges)
_PRESENT = np.dtype(
    [
        ("stations", np.int64, MAX_STATIONS),
        ("lines", np.int64, MAX_LINES),
        ("station_row", np.int64, MAX_STATIONS),
        ("stops", np.int64, (MAX_LINES, MAX_STATIONS)),
        ("stop_count", np.int64, MAX_LINES),
    ]
)


class Packed(NamedTuple):
    """The features and edges of B games, in flat arrays with no padding.

    The tables follow one another in `features` and in `columns`, and within each table the games do.
    """

    first_row: np.ndarray  # (TABLES, B + 1)
    feature_counts: np.ndarray  # (TABLES,)
    first_feature: np.ndarray  # (TABLES + 1,)
    features: np.ndarray
    first_column: np.ndarray  # (TABLES + 1,)
    columns: np.ndarray  # where each row's actions start in the cropped action list
    first_edge: np.ndarray  # (B * EDGE_KINDS + 1,): edges go game by game, then kind by kind
    to: np.ndarray  # a row, counted from the game's first
    source: np.ndarray
    weights: np.ndarray


@kernel
def _begin_row(
    packed: Packed, table: int, b: int, row: int, column: int, features: Any, ahead: Any
) -> Pointer:
    """Gives the place after these features."""
    row += packed.first_row[table, b]
    packed.columns[packed.first_column[table] + row] = column
    here = at(packed.features, packed.first_feature[table] + row * packed.feature_counts[table])
    for f in range(len(features)):
        here[f] = features[f]
    for f in range(len(ahead)):
        here[len(features) + f] = ahead[f]
    return at(here, len(features) + len(ahead))


@kernel
def _join(packed: Packed, e: int, to: int, source: int, weight: float) -> int:
    packed.to[e], packed.source[e], packed.weights[e] = to, source, weight
    return e + 1


@kernel
def _add_edges(packed: Packed, b: int, present: Any, stations: int, lines: int) -> int:
    """All kinds but the track, which comes last. Gives the place of the next edge."""
    e, first = packed.first_edge[b * EDGE_KINDS], packed.first_edge[b * EDGE_KINDS + 1 :]
    for kind, count in ((Edges.GAME_TO_STATIONS.value, stations), (Edges.GAME_TO_LINES.value, lines)):
        for i in range(count):
            _join(packed, e + i, i, 0, 1.0)
            _join(packed, e + count + i, 0, i, 1 / count)
        first[kind], first[kind + 1], e = e + count, e + 2 * count, e + 2 * count
    for k in range(lines):
        for s in range(stations):
            # In these orders, no edge has to wait for the one before to finish with a row.
            _join(packed, e + s * lines + k, k * stations + s, k, 1.0)
            _join(packed, e + (lines + k) * stations + s, k * stations + s, s, 1.0)
    first[Edges.LINES_TO_PAIRS.value] = e + lines * stations
    first[Edges.STATIONS_TO_PAIRS.value] = e = e + 2 * lines * stations
    for k in range(lines):
        for i in range(present.stop_count[k]):
            e = _join(packed, e, present.stops[k, i], k, 1.0)
    first[Edges.LINES_TO_STATIONS.value] = e
    for k in range(lines):
        for i in range(present.stop_count[k]):
            e = _join(packed, e, k, present.stops[k, i], 1 / present.stop_count[k])
    first[Edges.STATIONS_TO_LINES.value] = e
    return int(e)


@kernel
def _add_track(packed: Packed, b: int, e: int, present: Any, k: int, links: Any, ends: Any) -> int:
    """Of line `k`. Each end of a link also takes half of the link's features, after its own."""
    table, count = Table.STATIONS.value, links.shape[1]
    width = packed.feature_counts[table]
    sums = at(packed.features, packed.first_feature[table] + (packed.first_row[table, b] + 1) * width - count)
    for i in range(present.stop_count[k]):
        here = present.stops[k, i]
        s = present.stations[here]
        if ends[s] >= 0:
            there = present.station_row[ends[s]]
            e = _join(packed, _join(packed, e, here, there, 0.5), there, here, 0.5)
            for f in range(count):
                half = links[s, f] * np.float32(0.5)
                sums[here * width + f] += half
                sums[there * width + f] += half
    return e


@entry
def _pack(arrays: Any, ahead: Any, on_line: Any, packed: Packed) -> None:
    game, stations, lines, links, pairs, link_ends, station_present, line_present = arrays
    game_ahead, stations_ahead, lines_ahead, pairs_ahead = ahead
    present = local(_PRESENT)
    _, line_room, station_room, _ = pairs.shape
    first_line = GAME_ACTIONS + station_room * STATION_ACTIONS
    first_pair = first_line + line_room * LINE_ACTIONS
    for b in range(len(game)):
        _begin_row(packed, Table.GAME.value, b, 0, 0, game[b], game_ahead[b])
        count = drawn = 0
        for s in range(station_room):
            if station_present[b, s]:
                column = GAME_ACTIONS + s * STATION_ACTIONS
                row = _begin_row(
                    packed, Table.STATIONS.value, b, count, column, stations[b, s], stations_ahead[b, s]
                )
                for f in range(links.shape[-1]):
                    row[f] = 0
                present.stations[count], present.station_row[s] = s, count
                count += 1
        for k in range(line_room):
            if line_present[b, k]:
                _begin_row(
                    packed,
                    Table.LINES.value,
                    b,
                    drawn,
                    first_line + k * LINE_ACTIONS,
                    lines[b, k],
                    lines_ahead[b, k],
                )
                stops = 0
                for i in range(count):
                    s = present.stations[i]
                    column = first_pair + (k * station_room + s) * PAIR_ACTIONS
                    _begin_row(
                        packed,
                        Table.PAIRS.value,
                        b,
                        drawn * count + i,
                        column,
                        pairs[b, k, s],
                        pairs_ahead[b, k, s],
                    )
                    present.stops[drawn, stops] = i
                    stops += on_line[b, k, s] > 0
                present.lines[drawn], present.stop_count[drawn] = k, stops
                drawn += 1
        e = _add_edges(packed, b, present, count, drawn)
        for i in range(drawn):
            e = _add_track(
                packed, b, e, present, i, links[b, present.lines[i]], link_ends[b, present.lines[i]]
            )
        packed.first_edge[(b + 1) * EDGE_KINDS] = e


def _starts(counts: Any) -> np.ndarray:
    totals = np.cumsum(counts, -1)
    return np.concatenate([0 * totals[..., :1], totals], -1)


def pack(observation: Mapping[str, np.ndarray], on_line: np.ndarray) -> Packed:
    """Pack a padded batch for the kernels. `on_line` is (B, L, S), and above zero where a line calls."""
    names = ("game", "stations", "lines", "links", "pairs", "link_ends", "station_present", "line_present")
    kinds = [np.float32] * 5 + [np.int8, np.bool_, np.bool_]
    arrays: tuple[np.ndarray, ...] = tuple(
        np.ascontiguousarray(observation[name], kind) for name, kind in zip(names, kinds, strict=True)
    )
    ahead: tuple[np.ndarray, ...] = tuple(
        np.ascontiguousarray(observation.get(name, observation[group][..., :0]), np.float32)
        for group, name in AHEAD.items()
    )
    game, station, line, link, pair = (array.shape[-1] for array in arrays[:5])
    stations, lines = arrays[-2].sum(1), arrays[-1].sum(1)
    first_row = _starts([np.ones_like(lines), stations, lines, stations * lines])
    rows, feature_counts = first_row[:, -1], np.array([game, station + link, line, pair])
    feature_counts += [array.shape[-1] for array in ahead]
    # A stop has two edges with its line, and its onward link two more.
    edges = 2 * rows[Table.STATIONS :].sum() + 4 * np.count_nonzero(on_line)
    packed = Packed(
        first_row,
        feature_counts,
        _starts(rows * feature_counts),
        np.empty(rows @ feature_counts, np.float32),
        _starts(rows),
        np.empty(rows.sum(), np.int16),
        np.zeros(len(lines) * EDGE_KINDS + 1, np.int64),
        np.empty(edges, np.int16),
        np.empty(edges, np.int16),
        np.empty(edges, np.float32),
    )
    _pack(arrays, ahead, on_line, packed)
    return packed
