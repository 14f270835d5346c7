"""What must hold in every state of a game that began from a seed. Compiled code does not check itself."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..compiled.records import columns
from .bounds import out_of_bounds
from .engine.names import BACKWARD, MAX_LINES, MAX_STATIONS, NONE, Phase

_Laws = Iterator[tuple[str, Any]]
"""Each law's words, and where it holds."""


def _passengers(states: np.ndarray) -> _Laws:
    trains = states["trains"]
    present = states["stations"]["waiting"].sum(1) + trains["load"].sum(1)
    gone = states["delivered"] + states["classic"]["lost_riders"]
    idle = np.isin(trains["phase"], (Phase.UNUSED, Phase.RETURNING))
    seats = states["city"]["seats"][:, None] * (1 + trains["carriages"])
    yield "passengers are conserved", states["spawned"] == present + gone
    yield "a train's load is its riders", trains["load"] == trains["riders"].sum(2)
    yield "a train out of service is empty", trains["load"][idle] == 0
    yield "a running train has a seat for each", (trains["load"] <= seats)[trains["phase"] == Phase.RUNNING]


def _track(states: np.ndarray) -> _Laws:
    lines, order = states["lines"], np.arange(MAX_STATIONS)
    length, loop = lines["length"][..., None], lines["loop"][..., None]
    used = order < length
    stops = np.where(used, lines["stops"], 0).astype(np.intp)
    following = np.take_along_axis(stops, (order + 1) % np.maximum(1, length), 2)
    crossings = np.take_along_axis(states["stations"]["crossings"][:, None], stops, 2)
    wet = (crossings >> following & 1) * (order < length - 1 + loop)
    in_a_city = states["rules"]["classic"]["on"][:, None, None] == 0
    yield "a line has two stops, and a city's loop three", (length == 0) | (length >= 2 + loop * in_a_city)
    yield "a stop knows its place", (np.take_along_axis(lines["place"], stops, 2) == order)[used]
    yield "only stops have a place", (lines["place"] != NONE).sum(2) == lines["length"]
    yield "a line needs a tunnel for each wet link", lines["tunnels_needed"] == wet.sum(2)
    yield "a line holds its tunnels", lines["tunnels_held"] >= lines["tunnels_needed"]
    yield "the city limits the lines", states["line_count"] <= states["city"]["max_lines"]
    unowned = np.arange(MAX_LINES) >= states["line_count"][:, None]
    yield "only owned lines are drawn", lines["length"][unowned] == 0


def _stock(states: np.ndarray) -> _Laws:
    stock, owned, trains, rules = (states[name] for name in ("stock", "owned", "trains", "rules"))
    in_use = {
        "trains": trains["phase"] != Phase.UNUSED,
        "carriages": trains["carriages"] + trains["joining"],
        "tunnels": states["lines"]["tunnels_held"],
        "interchanges": states["stations"]["interchange"],
    }
    for name, counts in in_use.items():
        yield f"{name} are conserved", (stock[name] >= 0) & (owned[name] == stock[name] + counts.sum(1))
    weeks = states["week"] - 1
    tunnel_offers = (owned["tunnels"] - states["city"]["tunnels"]) / rules["tunnels_per_upgrade"]
    chosen = states["line_count"] - rules["start_lines"] + owned["carriages"] + owned["interchanges"]
    yield "each week brings a train", owned["trains"] == rules["start_trains"] + weeks
    yield "each week brings one upgrade", chosen + tunnel_offers + (states["offers"][:, 0] > 0) == weeks


def _fleet(states: np.ndarray) -> _Laws:
    lines, trains, rules = states["lines"], states["trains"], states["rules"]
    on_line = (trains["phase"] != Phase.UNUSED)[:, None] & (
        trains["line"][:, None] == np.arange(MAX_LINES)[:, None]
    )
    serving = on_line & ~trains["withdrawn"][:, None]
    planned = trains["carriages"] + trains["joining"] - trains["leaving"]
    backward = (serving & (trains["direction"] == BACKWARD)[:, None]).sum(2)
    yield (
        "a line closes until its trains are back",
        lines["closing"] == (lines["length"] == 0) & on_line.any(2),
    )
    yield "a line counts its trains", lines["trains"] == serving.sum(2)
    yield "a line counts its carriages", lines["carriages"] == (serving * planned[:, None]).sum(2)
    yield "half of a loop's trains run backwards", (backward == lines["trains"] // 2)[lines["loop"]]
    yield "a line's trains are limited", lines["trains"] <= rules["trains_per_line"][:, None]
    yield (
        "a train's carriages are limited",
        (planned >= 0) & (planned <= rules["carriages_per_train"][:, None]),
    )


def _classic(states: np.ndarray) -> _Laws:
    spent = np.cumsum(states["rules"]["classic"]["prices"][0])[states["line_count"] - 1]
    drawn = (states["lines"]["length"] > 0).sum(1)
    yield "credits are conserved", states["classic"]["credits"] == states["delivered"] - spent
    yield "each line has one train", states["stock"]["trains"] + drawn == states["line_count"]


def broken(states: np.ndarray) -> list[str]:
    """Return the laws that any of these states breaks. The states must all be of one rule set."""
    classic = bool(states["rules"]["classic"]["on"].all())
    if name := out_of_bounds(columns(states), classic=classic):
        return [f"{name} is in its range"]
    laws = [*_passengers(states), *_track(states)]
    if classic:
        laws += _classic(states)
    else:
        laws += [*_stock(states), *_fleet(states), ("nobody is lost", states["classic"]["lost_riders"] == 0)]
    laws.append(("the edits of a pause are limited", states["edits"] <= states["rules"]["edits_per_pause"]))
    return [words for words, holds in laws if not holds.all()]
