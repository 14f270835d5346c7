"""`classic` lines, which are bought with credits and cannot be edited.

`Game.lines` is a draft. Before time moves on, each line that differs from the service that its train runs is
removed and redrawn.
"""

from ...compiled.jit import entry, kernel
from .classic_trains import set_off
from .names import FORWARD, NEVER, Ending, Phase, Refusal
from .state import Game


@kernel
def is_draft(g: Game, k: int) -> bool:
    """Return whether line `k` has been edited since its train set off."""
    line, service = g.lines[k], g.classic.services[k]
    changed = line.length != service.length or line.loop != service.loop
    for i in range(line.length):
        changed |= line.stops[i] != service.stops[i]
    return changed


@entry
def redraw_lines(g: Game) -> None:
    """Replace the service of each edited line. Its riders are lost, and a new train sets off."""
    for k in range(g.line_count):
        if not is_draft(g, k):
            continue
        line, service, train = g.lines[k], g.classic.services[k], g.trains[k]
        g.classic.changes += 1
        g.classic.lost_riders += train.load
        train.riders[:] = 0
        train.line, train.load, train.phase, train.due_ms = k, 0, Phase.UNUSED, NEVER
        service.length, service.loop = line.length, line.loop
        for i in range(len(service.stops)):
            service.stops[i] = line.stops[i]
        if line.length > 0:
            service.number = g.classic.lines_drawn
            g.classic.lines_drawn += 1
            g.train_slots = max(g.train_slots, k + 1)
            train.stop, train.direction = line.stops[0], FORWARD
            set_off(g, k, g.time_ms, g.rules.speed)


@kernel
def buy_line_refusal(g: Game) -> Refusal:
    """Return why the next line cannot be bought now, or `ALLOWED`."""
    if g.ending != Ending.PLAYING:
        return Refusal.THE_GAME_IS_OVER
    if not g.rules.classic.on:
        return Refusal.LINES_ARE_NOT_FOR_SALE
    if g.line_count == g.city.max_lines:
        return Refusal.NO_LINE_LEFT
    affordable = g.classic.credits >= g.rules.classic.prices[g.line_count]
    return Refusal.ALLOWED if affordable else Refusal.TOO_FEW_CREDITS


@entry
def buy_line(g: Game) -> Refusal:
    """Unlock the next slot, which comes with its train. A refusal changes nothing."""
    refusal = buy_line_refusal(g)
    if refusal == Refusal.ALLOWED:
        g.classic.credits -= g.rules.classic.prices[g.line_count]
        g.line_count += 1
        g.stock.trains += 1
        g.owned.trains += 1
    return refusal
