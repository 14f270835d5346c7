"""What `planner` has lately worked out in one game, so that it need not route the same network again.

A `wait` often leaves the network as it was, and changes only how much each station's queue matters. The
strain after an edit can then be had from the last estimate, to within rounding. That is enough to pass over
an edit that is well behind the best few. The others are worked out afresh, so no ranking depends on the past.
"""

from typing import Annotated

from ...sim.compiled.jit import kernel
from ...sim.compiled.records import F32, F64, I16, I64, Array, dtype_of
from ...sim.metro.actions.space import ACTIONS
from ...sim.metro.engine.keys import hashed, map_key, track_key
from ...sim.metro.engine.names import MAX_STATIONS
from ...sim.metro.engine.state import Game, Line
from .strain import Outlook, strain_of_trouble

ROUNDING = 1e-4
"""Far more than a recalled strain can be wrong by."""
_ESTIMATES = 384  # more than are made for almost any decision


class _Estimate:
    key: I64
    other_costs: F64
    unweighted: Annotated[Array[F32], MAX_STATIONS]  # each station's trouble, over its weight


class Recall:
    """The latest estimates. Zeros are an empty one."""

    latest: I16
    places: Annotated[Array[I16], ACTIONS]  # of each action's last estimate, which its key must confirm
    estimates: Annotated[Array[_Estimate], _ESTIMATES]


RECALL = dtype_of(Recall)


@kernel
def line_key(key: int, line: Line) -> int:
    """Return a hash of `key` and all that the flow model reads of a line."""
    return track_key(key + (line.trains << 8) + (line.carriages << 16), line)


@kernel
def network_key(g: Game) -> int:
    """Return a hash of all that the flow model reads of a game."""
    key = hashed(map_key(g) + g.city.seats, int(g.demand * 2**40))
    for k in range(g.line_count):
        key = line_key(key, g.lines[k])
    return key


@kernel
def knows(recall: Recall, action: int, key: int) -> bool:
    """Return whether an action's last estimate was of the network with this key."""
    return recall.estimates[recall.places[action]].key == key


@kernel
def remember(g: Game, recall: Recall, action: int, key: int, outlook: Outlook) -> None:
    """Keep what `strain` has just found, in place of the oldest estimate."""
    recall.places[action] = recall.latest = (recall.latest + 1) % _ESTIMATES
    estimate = recall.estimates[recall.latest]
    estimate.key, estimate.other_costs = key, outlook.other_costs
    for s in range(g.station_count):
        estimate.unweighted[s] = outlook.trouble[s] / outlook.weight[s]


@kernel
def recalled_strain(g: Game, recall: Recall, action: int, outlook: Outlook) -> float:
    """Return the strain after an action that it `knows`, under the present weights."""
    estimate = recall.estimates[recall.places[action]]
    outlook.other_costs = estimate.other_costs
    for s in range(g.station_count):
        outlook.trouble[s] = estimate.unweighted[s] * outlook.weight[s]
    return strain_of_trouble(g, outlook)
