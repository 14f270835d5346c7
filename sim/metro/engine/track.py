"""`set_line`, the one way in which track changes."""

from ...compiled.jit import entry, kernel
from ...compiled.records import Array
from .geometry import link_tunnels
from .growth import offer_pending
from .names import BACKWARD, FORWARD, MAX_STATIONS, NONE, Ending, Phase, Refusal
from .state import Game, Line
from .stock import add_train, add_train_refusal, alternate_directions, take_train
from .trains import release_tunnels, serves


@kernel
def fewest_stops(loop: bool) -> int:
    """Return the fewest stops that a macro action may leave on a line."""
    return 3 if loop else 2


@kernel
def tunnels_for(g: Game, stops: Array[int], length: int, loop: bool) -> int:
    """Return how many tunnels a line with these stops needs."""
    needed = link_tunnels(g, stops[length - 1], stops[0]) if loop else 0
    for i in range(length - 1):
        needed += link_tunnels(g, stops[i], stops[i + 1])
    return needed


@kernel
def spare_tunnels(g: Game, line: Line) -> int:
    """Return how many more tunnels an edit may make the line need."""
    return g.stock.tunnels + line.tunnels_held - line.tunnels_needed


@kernel
def free_line(g: Game) -> int:
    """Return the first slot in which a new line can be drawn, or NONE."""
    for k in range(g.line_count):
        if g.lines[k].length == 0 and not g.lines[k].closing:
            return k
    return NONE


@kernel
def turn_refusal(g: Game) -> Refusal:
    """Return the reason that forbids every edit now, or `ALLOWED`."""
    if g.ending != Ending.PLAYING:
        return Refusal.THE_GAME_IS_OVER
    return Refusal.CHOOSE_AN_UPGRADE_FIRST if offer_pending(g) else Refusal.ALLOWED


@entry
def set_line_refusal(g: Game, k: int, stops: Array[int], length: int, loop: bool) -> Refusal:
    """Return why line `k` cannot have these stops, or `ALLOWED`."""
    if turn_refusal(g) != Refusal.ALLOWED:
        return turn_refusal(g)
    if k < 0 or k >= g.line_count:
        return Refusal.NO_LINE_LEFT
    line = g.lines[k]
    if line.closing:
        return Refusal.ITS_TRAINS_ARE_NOT_BACK_YET
    if length == 0:
        return Refusal.NO_SUCH_LINE if line.length == 0 else Refusal.ALLOWED
    if length < fewest_stops(loop and not g.rules.classic.on):  # `classic` lets two stops be a loop
        return Refusal.TOO_FEW_STOPS
    seen = 0
    for i in range(length):
        if stops[i] < 0 or stops[i] >= g.station_count:
            return Refusal.NO_SUCH_STATION
        if (seen >> stops[i]) & 1:
            return Refusal.ALREADY_ON_THE_LINE
        seen |= 1 << stops[i]
    if tunnels_for(g, stops, length, loop) > line.tunnels_needed + spare_tunnels(g, line):
        return Refusal.NO_TUNNEL_LEFT
    return Refusal.ALLOWED


@kernel
def _keep_headings(g: Game, k: int) -> None:
    """The stops may be listed in another order now; a train goes on the way it was going."""
    line = g.lines[k]
    for t in range(g.train_slots):
        train = g.trains[t]
        came, goes = line.place[train.origin], line.place[train.stop]
        if serves(train, k) and min(came, goes) != NONE and came != goes:
            # On a loop it took the shorter way round. Where both ways are as long, its direction stands.
            lead = line.length - 2 * ((goes - came) % line.length) if line.loop else goes - came
            if lead != 0:
                train.direction = FORWARD if lead > 0 else BACKWARD
    alternate_directions(g, k)


@entry
def set_line(g: Game, k: int, stops: Array[int], length: int, loop: bool) -> Refusal:
    """Draw, change or (with no stops) remove line `k`. A refusal changes nothing."""
    refusal = set_line_refusal(g, k, stops, length, loop)
    if refusal != Refusal.ALLOWED:
        return refusal
    line = g.lines[k]
    is_new = line.length == 0
    line.length, line.loop = length, loop and length > 0
    line.place[:] = NONE
    for i in range(MAX_STATIONS):
        line.stops[i] = stops[i] if i < length else 0
    for i in range(length):
        line.place[stops[i]] = i
    g.signs_fresh = False
    if g.rules.classic.on:  # only a draft so far: see `classic_lines.py`
        g.stock.trains += line.trains - (length > 0)
        line.trains = length > 0
        return Refusal.ALLOWED

    line.tunnels_needed = tunnels_for(g, stops, length, line.loop)
    if line.tunnels_needed > line.tunnels_held:
        g.stock.tunnels -= line.tunnels_needed - line.tunnels_held
        line.tunnels_held = line.tunnels_needed
    release_tunnels(g, k)

    if length == 0:
        while line.trains > 0:
            take_train(g, k)
        for t in range(g.train_slots):
            line.closing |= g.trains[t].line == k and g.trains[t].phase != Phase.UNUSED
    elif not is_new:
        _keep_headings(g, k)
    elif add_train_refusal(g, k) == Refusal.ALLOWED:
        add_train(g, k)
    return Refusal.ALLOWED
