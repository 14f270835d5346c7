"""What each track edit would cost. Masks, moves, features and teachers all read the same survey.

A slot is a gap in a line's list of stops: slot i is just before stop i. On a line of n stops, slot 0 is
the head and slot n the tail, which on a loop is the closing link.
"""

from typing import Annotated

import numpy as np

from ...compiled.jit import kernel
from ...compiled.records import I32, Array, dtype_of
from ..engine.geometry import link_length, link_tunnels, track_length
from ..engine.names import MAX_STATIONS, NONE
from ..engine.state import Game, Line
from ..engine.track import spare_tunnels

BARRED = 1 << 24
"""The detour of an edit for which there are too few tunnels."""
_SLOT_BITS = 6

PerStation = Annotated[Array[I32], MAX_STATIONS]


class Survey:
    """What each edit of one line would cost, by station. Lengths are in `geometry.UNIT`s."""

    detour: PerStation  # at the cheapest slot that the stock allows; for a stop, the cheapest other slot
    slot: PerStation
    head: PerStation  # the detour at the head
    tail: PerStation
    saving: PerStation  # by dropping a stop
    allowance: PerStation  # tunnels to spare once the station is off the line; below 0 if it cannot go
    x: PerStation
    y: PerStation
    reach: PerStation  # the length of a link from the stop before the slot in hand
    spare: I32  # tunnels
    untangling: I32  # what the first step of `untangle` saves


SURVEY = dtype_of(Survey)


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
def best_reversal(g: Game, line: Line, spare: int) -> tuple[int, int, int, int]:
    """Find the 2-opt reversal that saves most. Return its saving, first and last stop, and added tunnels."""
    best = (0, 0, 0, 0)
    for first in range(1 if line.loop else 0, line.length - 1):
        a, b = stop_before(line, first), line.stops[first]
        cut = span(g, a, b)
        for last in range(first + 1, line.length):
            c, d = line.stops[last], stop_after(line, last + 1)
            saving = cut + span(g, c, d) - span(g, a, c) - span(g, b, d)
            if saving > best[0]:
                tunnels = span_tunnels(g, a, c) + span_tunnels(g, b, d)
                tunnels -= span_tunnels(g, a, b) + span_tunnels(g, c, d)
                if tunnels <= spare:
                    best = (saving, first, last, tunnels)
    return best


@kernel
def _survey_slot(g: Game, survey: Survey, slot: int, a: int, b: int) -> None:
    """Try every station between `a` and `b`. The loop has no branch, so that it vectorises."""
    # With the slot in its low bits, the least detour also tells where it is, and ties go to the first.
    wet_a = g.stations[a].crossings if a != NONE else 0
    wet_b = g.stations[b].crossings if b != NONE else 0
    x, y = survey.x[max(b, 0)], survey.y[max(b, 0)]
    cut, cut_tunnels, scale = span(g, a, b), span_tunnels(g, a, b), g.rules.classic.scale
    for s in range(g.station_count):
        reach = np.int32(track_length(survey.x[s] - x, survey.y[s] - y, scale) * (b != NONE))
        tunnels = ((wet_a >> s) & 1) + ((wet_b >> s) & 1) - cut_tunnels
        allowed = (tunnels <= survey.allowance[s]) & (s != a) & (s != b)
        detour = survey.reach[s] + int(reach) - cut if allowed else BARRED
        survey.detour[s] = min(survey.detour[s], (detour << _SLOT_BITS) + slot)
        survey.tail[s] = detour
        survey.reach[s] = int(reach)


@kernel
def survey_line(g: Game, line: Line, survey: Survey) -> None:
    """Fill `survey` for a line that is drawn."""
    survey.spare = spare_tunnels(g, line)
    survey.untangling = best_reversal(g, line, survey.spare)[0]
    start = line.stops[0]
    for s in range(g.station_count):
        survey.x[s], survey.y[s] = g.stations[s].x, g.stations[s].y
        survey.allowance[s], survey.saving[s], survey.detour[s] = survey.spare, 0, BARRED << _SLOT_BITS
        survey.reach[s] = link_length(g, start, s) if line.loop else 0
        survey.head[s] = BARRED
    for i in range(line.length):
        a, s, b = stop_before(line, i), line.stops[i], stop_after(line, i + 1)
        survey.saving[s] = span(g, a, s) + span(g, s, b) - span(g, a, b)
        survey.allowance[s] += added_tunnels(g, a, s, b)

    for slot in range(1 if line.loop else 0, line.length + 1):
        _survey_slot(g, survey, slot, stop_before(line, slot), stop_after(line, slot))
        if slot == 0:
            for s in range(g.station_count):
                survey.head[s] = survey.tail[s]
    for s in range(g.station_count):
        survey.slot[s] = survey.detour[s] & ((1 << _SLOT_BITS) - 1)
        survey.detour[s] >>= _SLOT_BITS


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
