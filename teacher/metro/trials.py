"""Judging actions by playing on after each. All meet the same freshly drawn future, never the game's own.

Nobody edits during a trial, no station opens, and no timer ends it. Its weights were picked on validation
games.
"""

import math
from typing import Any

import numpy as np

from ...sim.compiled.jit import entry, kernel
from ...sim.compiled.records import Array, dtype_of, local
from ...sim.metro.actions.index import factors_of
from ...sim.metro.actions.moves import decide
from ...sim.metro.actions.space import Verb
from ...sim.metro.engine.clock import run_until
from ...sim.metro.engine.growth import redraw_future
from ...sim.metro.engine.names import NEVER, NONE
from ...sim.metro.engine.platforms import capacity, timer_ms
from ...sim.metro.engine.state import GAME, Game
from ...sim.threads import share_out
from .planner import FOR_A_NEW_LINE, FOR_BUYING_A_LINE, FOR_USING_STOCK, STEP_OF_LIKING
from .strain import Outlook, look_at, strain
from .upgrades import liking

_OUTLOOK = dtype_of(Outlook)
_GLANCE_MS = 3000
_ENDLESS_PATIENCE_MS = NEVER // 4
_RUNNING_TIMER, _EXPIRING_TIMER = 15.0, 100.0
_CALM, _CLASSIC_CALM = 10.0, 0.1  # differences in less distress than this hardly count
# What the trial and the flow model weigh. A `classic` redraw changes far more than a `city` edit does.
_TRIAL, _CLASSIC_TRIAL = 1.0, 0.1
_MODEL, _CLASSIC_MODEL = 0.5, 0.1
_FOR_A_DEAD_LINE = 0.1  # a penalty


@kernel
def _distress(g: Game, patience_ms: int) -> float:
    """Squared queues, and timers that weigh more as they run out. Under `classic`, sixth powers of waits."""
    total = 0.0
    for s in range(g.station_count):
        station = g.stations[s]
        if g.rules.classic.on:
            for place in range(station.waiting):
                total += ((g.time_ms - g.classic.platforms[s].since_ms[place]) / patience_ms) ** 6
        else:
            queue, timer = station.waiting / capacity(g, station), timer_ms(g, station) / patience_ms
            total += queue * queue + _RUNNING_TIMER * timer**2 + _EXPIRING_TIMER * timer**4
    return total


@kernel
def _play_on(g: Game, glances: int) -> float:
    """Gives the mean distress."""
    total, patience_ms = 0.0, g.rules.patience_ms
    g.rules.patience_ms, g.rules.classic.most_stations = _ENDLESS_PATIENCE_MS, 0
    g.collapse_ms = g.future.station_ms = NEVER
    for _ in range(glances):
        run_until(g, g.time_ms + _GLANCE_MS, 0)
        total += _distress(g, patience_ms)
    return total / glances


@kernel
def _promise(g: Game, verb: int, k: int, option: int, for_reviving: float) -> float:
    """What the planner allows for moves that pay only through later ones. Undoing one costs as much.

    A line counts while it has a train. One without carries nobody, and holds a slot and tunnels.
    """
    if verb == Verb.CHOOSE_UPGRADE:
        return 2 * STEP_OF_LIKING * liking(g, option, True)
    if verb == Verb.BUY_LINE:
        return FOR_BUYING_A_LINE
    if verb == Verb.OPEN_LINE:
        return FOR_A_NEW_LINE if g.stock.trains > 0 else -_FOR_A_DEAD_LINE
    if verb == Verb.REMOVE_LINE:
        return -FOR_A_NEW_LINE if g.lines[k].trains > 0 else _FOR_A_DEAD_LINE
    if verb == Verb.ADD_TRAIN:
        return FOR_USING_STOCK if g.lines[k].trains > 0 else for_reviving
    if verb == Verb.TAKE_TRAIN:
        return -FOR_USING_STOCK if g.lines[k].trains > 1 else -FOR_A_NEW_LINE - _FOR_A_DEAD_LINE
    return FOR_USING_STOCK * (int(verb == Verb.ADD_CARRIAGE) - int(verb == Verb.TAKE_CARRIAGE))


@kernel
def _merit(
    games: Array[Game],
    row: int,
    spare: Array[Game],
    action: int,
    seeds: Array[int],
    glances: int,
    weights: tuple[float, float],
) -> float:
    g, trial, classic = games[row], spare[0], games[row].rules.classic.on
    outlook: Outlook = local(_OUTLOOK)
    verb, k, _, option = factors_of(action)
    measure, for_reviving = weights
    modelled, distress = _promise(g, verb, k, option, for_reviving), 0.0
    if verb != Verb.CHOOSE_UPGRADE:  # an upgrade is in stock, and nobody would use it
        for future in range(len(seeds)):
            spare[0] = games[row]
            redraw_future(trial, seeds[future])
            decide(trial, action)
            if future == 0:
                look_at(trial, outlook)
                modelled -= strain(trial, outlook)
            distress += _play_on(trial, glances) / len(seeds)
    modelled *= measure
    if classic:
        return _CLASSIC_MODEL * modelled - _CLASSIC_TRIAL * math.log(distress + _CLASSIC_CALM)
    return _MODEL * modelled - _TRIAL * math.log(distress + _CALM)


@entry
def _judge(
    games: Array[Game],
    rows: Array[int],
    spare: Array[Game],
    actions: Any,
    seeds: Any,
    glances: int,
    weights: tuple[float, float],
    merits: Any,
) -> None:
    for i in range(len(rows)):
        for j in range(actions.shape[1]):
            if actions[i, j] != NONE and actions[i, 1] != NONE:  # a lone action has nothing to beat
                merits[i, j] = _merit(games, rows[i], spare, actions[i, j], seeds[i], glances, weights)


def judge(
    states: np.ndarray,
    rows: np.ndarray,
    actions: np.ndarray,
    seeds: np.ndarray,
    seconds: int,
    threads: int = 1,
    measure: float = 1,
    for_reviving: float = FOR_A_NEW_LINE + _FOR_A_DEAD_LINE,
) -> np.ndarray:
    """Return how much better each of the (rows, K) legal `actions` is than its row's first. -1 is padding.

    `seeds` is (rows, futures). A merit is the fall in log distress over `seconds`, plus some of the fall in
    the planner's `strain`, which speaks for the time after that. `measure` scales that part, with
    the planner's allowances. `for_reviving` is the one for a train on a line that has none.
    """
    merits, glances = np.zeros(actions.shape), math.ceil(1000 * seconds / _GLANCE_MS)
    actions, weights = np.ascontiguousarray(actions, np.int64), (float(measure), float(for_reviving))

    def fill(part: slice) -> None:
        _judge(
            states,
            rows[part],
            np.empty(1, GAME),
            actions[part],
            seeds[part],
            glances,
            weights,
            merits[part],
        )

    share_out(fill, len(rows), threads)
    return np.where(actions == NONE, 0, merits - merits[:, :1]).astype(np.float32)
