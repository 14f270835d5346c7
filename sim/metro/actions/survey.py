"""What each track edit would cost. Masks, moves, features and teachers all read the same survey.

A slot is a gap in a line's list of stops: slot i is just before stop i. On a line of n stops, slot 0 is
the head and slot n the tail, which on a loop is the closing link.
"""

from typing import Annotated

import numpy as np

from ...compiled.jit import kernel
from ...compiled.lanes import WIDTH, Lanes, Row, every, if_at_most, least, load, store
from ...compiled.records import I32, Array, dtype_of, local
from ..engine.geometry import DIAGONAL_EXTRA, UNIT, link_length, link_tunnels
from ..engine.names import MAX_STATIONS, NONE
from ..engine.state import Game, Line
from ..engine.track import spare_tunnels

BARRED = 1 << 24
"""The detour of an edit for which there are too few tunnels."""
_BITS = (np.arange(1 << WIDTH)[:, None] >> np.arange(WIDTH) & 1).astype(np.float32)
_TOO_MANY_TUNNELS = 1 << 20

PerStation = Annotated[Array[I32], MAX_STATIONS]


class Survey:
    """What each edit of one line would cost, by station. Lengths are in `geometry.UNIT`s."""

    detour: PerStation  # at the cheapest slot that the stock allows; for a stop, the cheapest other slot
    slot: PerStation
    head: PerStation  # the detour at the head
    tail: PerStation
    saving: PerStation  # by dropping a stop
    allowance: PerStation  # tunnels to spare once the station is off the line; below 0 if it cannot go
    spare: I32  # tunnels
    untangling: I32  # what the first step of `untangle` saves


class _Gap:
    after: I32  # the station, or NONE
    length: I32
    tunnels: I32


class _Gaps:
    slots: Annotated[Array[_Gap], MAX_STATIONS + 1]
    reach: Annotated[Array[I32], MAX_STATIONS + 1]  # from one stop to the station after each slot


class _Block:
    """Eight stations, one in each lane. Lengths are whole numbers up to `BARRED`, so float32 is exact."""

    x: Row
    y: Row
    allowance: Row
    detour: Row
    slot: Row
    head: Row
    tail: Row


SURVEY, _GAPS, _BLOCK = dtype_of(Survey), dtype_of(_Gaps), dtype_of(_Block)


@kernel
def stop_before(line: Line, slot: int) -> int:
    """Return the station before a slot, or NONE at the head of an open line."""
    if slot > 0:
        return line.stops[slot - 1]
    return line.stops[line.length - 1] if line.loop else NONE


@kernel
def stop_after(line: Line, slot: int) -> int:
    """Return the station after a slot, or NONE at the tail of an open line."""
    if slot < line.length:
        return line.stops[slot]
    return line.stops[0] if line.loop else NONE


@kernel
def span(g: Game, a: int, b: int) -> int:
    """Return the length of a link, or 0 past a line's end."""
    return 0 if min(a, b) == NONE else link_length(g, a, b)


@kernel
def span_tunnels(g: Game, a: int, b: int) -> int:
    """Return the tunnels that a link needs, or 0 past a line's end."""
    return 0 if min(a, b) == NONE else link_tunnels(g, a, b)


@kernel
def added_tunnels(g: Game, a: int, s: int, b: int) -> int:
    """Return the tunnels that a call at `s` between `a` and `b` adds."""
    return span_tunnels(g, a, s) + span_tunnels(g, s, b) - span_tunnels(g, a, b)


@kernel
def _measure_gaps(g: Game, line: Line, gaps: _Gaps) -> None:
    for slot in range(line.length + 1):
        a, b, gap = stop_before(line, slot), stop_after(line, slot), gaps.slots[slot]
        gap.after, gap.length, gap.tunnels = b, span(g, a, b), span_tunnels(g, a, b)


@kernel
def _best_reversal(g: Game, line: Line, gaps: _Gaps, spare: int) -> tuple[int, int, int, int]:
    """Reversing from b to c joins a to c and b to d. The second length is the next round's first."""
    best, slots, start = (0, 0, 0, 0), gaps.slots, 1 if line.loop else 0
    for slot in range(start + 1, line.length):
        gaps.reach[slot] = span(g, stop_before(line, start), slots[slot].after)
    for first in range(start, line.length - 1):
        a, b, joined = stop_before(line, first), slots[first].after, gaps.reach[first + 1]
        for last in range(first + 1, line.length):
            c, d = slots[last].after, slots[last + 1].after
            onward = span(g, b, d)
            saving = slots[first].length + slots[last + 1].length - joined - onward
            joined, gaps.reach[last + 1] = gaps.reach[last + 1], onward
            if saving > best[0]:
                tunnels = span_tunnels(g, a, c) + span_tunnels(g, b, d)
                tunnels -= slots[first].tunnels + slots[last + 1].tunnels
                if tunnels <= spare:
                    best = (saving, first, last, tunnels)
    return best


@kernel
def best_reversal(g: Game, line: Line, spare: int) -> tuple[int, int, int, int]:
    """Find the 2-opt reversal that saves most. Return its saving, first and last stop, and added tunnels."""
    gaps: _Gaps = local(_GAPS)
    _measure_gaps(g, line, gaps)
    return _best_reversal(g, line, gaps, spare)


@kernel
def _links_to(g: Game, block: _Block, first: int, s: int) -> tuple[Lanes, Lanes]:
    """The lengths and the tunnels of links from `s` to a block. Its link to itself can never be afforded."""
    if s == NONE:
        return every(0), every(0)
    station, mask = g.stations[s], (1 << WIDTH) - 1
    tunnels = load(_BITS[(station.crossings >> first) & mask])
    tunnels = tunnels + load(_BITS[((1 << s) >> first) & mask]) * every(_TOO_MANY_TUNNELS)
    if g.rules.classic.scale:
        for lane in range(WIDTH):
            block.detour[lane] = link_length(g, s, min(first + lane, g.station_count - 1))
        return load(block.detour), tunnels
    dx, dy, zero = load(block.x) - every(station.x), load(block.y) - every(station.y), every(0)
    dx, dy = zero - least(dx, zero - dx), zero - least(dy, zero - dy)
    return (dx + dy - least(dx, dy)) * every(UNIT) + least(dx, dy) * every(DIAGONAL_EXTRA), tunnels


@kernel
def _survey_block(g: Game, line: Line, gaps: _Gaps, block: _Block, first: int) -> None:
    """Try the stations from `first` on in every slot. Ties go to the first slot."""
    start, allowance, one = 1 if line.loop else 0, load(block.allowance), every(1)
    best, place = every(BARRED), every(0)
    head = detour = best
    reach, wet = _links_to(g, block, first, stop_before(line, start))
    for slot in range(start, line.length + 1):
        gap = gaps.slots[slot]
        onward, wet_onward = _links_to(g, block, first, gap.after)
        tunnels = wet + wet_onward - every(gap.tunnels)
        detour = if_at_most(tunnels, allowance, reach + onward - every(gap.length))
        detour = detour + if_at_most(allowance + one, tunnels, every(BARRED))
        place = if_at_most(best, detour, place) + if_at_most(detour, best - one, every(slot))
        best, head, reach, wet = least(best, detour), detour if slot == 0 else head, onward, wet_onward
    store(block.detour, best)
    store(block.slot, place)
    store(block.head, head)
    store(block.tail, detour)


@kernel
def survey_line(g: Game, line: Line, survey: Survey) -> None:
    """Fill `survey` for a line that is drawn."""
    gaps: _Gaps = local(_GAPS)
    block: _Block = local(_BLOCK)
    _measure_gaps(g, line, gaps)
    survey.spare = spare_tunnels(g, line)
    survey.untangling = _best_reversal(g, line, gaps, survey.spare)[0]
    for s in range(g.station_count):
        survey.allowance[s], survey.saving[s] = survey.spare, 0
    for i in range(line.length):
        a, s, before, after = stop_before(line, i), line.stops[i], gaps.slots[i], gaps.slots[i + 1]
        survey.saving[s] = before.length + after.length - span(g, a, after.after)
        survey.allowance[s] += before.tunnels + after.tunnels - span_tunnels(g, a, after.after)
    for first in range(0, g.station_count, WIDTH):
        for lane in range(WIDTH):
            s = min(first + lane, g.station_count - 1)
            block.x[lane], block.y[lane] = g.stations[s].x, g.stations[s].y
            block.allowance[lane] = survey.allowance[s]
        _survey_block(g, line, gaps, block, first)
        for lane in range(min(WIDTH, g.station_count - first)):
            s = first + lane
            survey.detour[s], survey.slot[s] = int(block.detour[lane]), int(block.slot[lane])
            survey.head[s], survey.tail[s] = int(block.head[lane]), int(block.tail[lane])


@kernel
def partner(g: Game, s: int) -> int:
    """Return the nearest station that `open_line` can reach from `s`, of another shape if there is one."""
    best, least = NONE, 2 * BARRED
    for other in range(g.station_count):
        if other != s and link_tunnels(g, s, other) <= g.stock.tunnels:
            cost = link_length(g, s, other) + BARRED * (g.stations[other].shape == g.stations[s].shape)
            if cost < least:
                best, least = other, cost
    return best
