"""Putting trains, carriages and interchanges to work, and taking them back.

Each move has a function that gives its `Refusal`, and one that makes it, which assumes that it is allowed.
"""

from ...compiled.jit import kernel
from .names import BACKWARD, FORWARD, MAX_TRAINS, NONE, Phase, Refusal
from .platforms import check_crowding
from .state import Game, Train
from .trains import enter_line, serves


@kernel
def _planned_carriages(train: Train) -> int:
    return train.carriages + train.joining - train.leaving


@kernel
def _free_slot(g: Game) -> int:
    for t in range(MAX_TRAINS):
        if g.trains[t].phase == Phase.UNUSED:
            return t
    return NONE


@kernel
def alternate_directions(g: Game, k: int) -> None:
    """Turn as few of a loop's trains as leaves half of them, rounded down, running backward."""
    if not g.lines[k].loop:
        return
    surplus = -(g.lines[k].trains // 2)
    for t in range(g.train_slots):
        surplus += serves(g.trains[t], k) and g.trains[t].direction == BACKWARD
    for t in range(g.train_slots - 1, -1, -1):
        train = g.trains[t]
        if serves(train, k) and surplus > 0 and train.direction == BACKWARD:
            train.direction, surplus = FORWARD, surplus - 1
        elif serves(train, k) and surplus < 0 and train.direction == FORWARD:
            train.direction, surplus = BACKWARD, surplus + 1


@kernel
def add_train_refusal(g: Game, k: int) -> Refusal:
    """Return why line `k` cannot take another train, or `ALLOWED`."""
    if g.stock.trains == 0 or _free_slot(g) == NONE:
        return Refusal.NO_TRAIN_LEFT
    return Refusal.THE_LINE_IS_FULL if g.lines[k].trains >= g.rules.trains_per_line else Refusal.ALLOWED


@kernel
def add_train(g: Game, k: int) -> None:
    """Put a train from the stock on line `k`."""
    t = _free_slot(g)
    train, line = g.trains[t], g.lines[k]
    g.train_slots = max(g.train_slots, t + 1)
    g.stock.trains -= 1
    train.line, train.withdrawn, train.direction = k, False, line.trains % 2
    line.trains += 1
    g.signs_fresh = False
    enter_line(g, t)


@kernel
def take_train_refusal(g: Game, k: int) -> Refusal:
    """Return why no train can be taken off line `k`, or `ALLOWED`."""
    if g.rules.classic.on:
        return Refusal.A_LINE_KEEPS_ITS_TRAIN
    return Refusal.THE_LINE_HAS_NO_TRAIN if g.lines[k].trains == 0 else Refusal.ALLOWED


@kernel
def emptiest_train(g: Game, k: int) -> int:
    """Return the train on line `k` that has the fewest riders."""
    best = NONE
    for t in range(g.train_slots):
        if serves(g.trains[t], k) and (best == NONE or g.trains[t].load < g.trains[best].load):
            best = t
    return best


@kernel
def take_train(g: Game, k: int) -> None:
    """Withdraw the emptiest train of line `k`. It unloads at its next stop and returns to the stock."""
    train, line = g.trains[emptiest_train(g, k)], g.lines[k]
    train.withdrawn = True
    line.trains -= 1
    line.carriages -= _planned_carriages(train)
    g.signs_fresh = False
    alternate_directions(g, k)


@kernel
def _longest_train(g: Game, k: int, sign: int) -> int:
    """The line's longest train, or with a sign of -1 its shortest."""
    best, most = NONE, 0
    for t in range(g.train_slots):
        length = sign * _planned_carriages(g.trains[t])
        if serves(g.trains[t], k) and (best == NONE or length > most):
            best, most = t, length
    return best


@kernel
def add_carriage_refusal(g: Game, k: int) -> Refusal:
    """Return why line `k` cannot take another carriage, or `ALLOWED`."""
    line = g.lines[k]
    if g.stock.carriages == 0:
        return Refusal.NO_CARRIAGE_LEFT
    if line.trains == 0:
        return Refusal.THE_LINE_HAS_NO_TRAIN
    full = line.carriages >= line.trains * g.rules.carriages_per_train
    return Refusal.THE_LINE_IS_FULL if full else Refusal.ALLOWED


@kernel
def add_carriage(g: Game, k: int) -> None:
    """Give the shortest train of line `k` a carriage, which joins it at its next stop."""
    g.trains[_longest_train(g, k, -1)].joining += 1
    g.lines[k].carriages += 1
    g.stock.carriages -= 1


@kernel
def take_carriage_refusal(g: Game, k: int) -> Refusal:
    """Return why no carriage can be taken off line `k`, or `ALLOWED`."""
    return Refusal.THE_LINE_HAS_NO_CARRIAGE if g.lines[k].carriages == 0 else Refusal.ALLOWED


@kernel
def take_carriage(g: Game, k: int) -> None:
    """Take a carriage from the longest train of line `k`, at its next stop."""
    g.trains[_longest_train(g, k, 1)].leaving += 1
    g.lines[k].carriages -= 1


@kernel
def interchange_refusal(g: Game, s: int) -> Refusal:
    """Return why station `s` cannot become an interchange, or `ALLOWED`."""
    if g.stock.interchanges == 0:
        return Refusal.NO_INTERCHANGE_LEFT
    return Refusal.ALREADY_AN_INTERCHANGE if g.stations[s].interchange else Refusal.ALLOWED


@kernel
def build_interchange(g: Game, s: int) -> None:
    """Make station `s` an interchange, using one from the stock."""
    g.stock.interchanges -= 1
    g.stations[s].interchange = True
    check_crowding(g, g.stations[s])
