"""A `classic` state as `MiniMetroEnv` shows it."""

from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from ..compiled.jit import entry
from ..metro.draw.theme import LINES
from ..metro.engine.classic_trains import distance_left
from ..metro.engine.names import NONE, Ending, Phase, Shape
from ..metro.engine.state import Game
from ..metro.scenario.commands import paths_of


class ShapeType(Enum):
    """A shape, with python_mini_metro's name and code for it."""

    RECT = "1"
    CIRCLE = "2"
    TRIANGLE = "3"
    CROSS = "4"
    DIAMOND = "5"
    PENTAGON = "6"
    STAR = "7"


SHAPES_BY_CODE = {kind.value: Shape[kind.name.replace("RECT", "SQUARE")] for kind in ShapeType}
_TYPES = {shape.value: ShapeType(code) for code, shape in SHAPES_BY_CODE.items()}


class _Metro(NamedTuple):
    slot: int
    id: str
    path_id: str
    at: str | None
    riders: list[str]
    stop: complex
    back: complex
    """One map unit from its stop towards the station that it left."""


class _Scene(NamedTuple):
    """All that stays the same from one event to the next. Observations get copies."""

    stations: list[dict[str, Any]]
    paths: list[dict[str, Any]]
    metros: list[_Metro]
    passengers: list[dict[str, Any]]
    indices: dict[str, dict[str, int]]
    arrays: dict[str, np.ndarray]
    path_stations: list[np.ndarray]


def _scene_of(state: np.void) -> _Scene:
    sites, classic = state["stations"][: state["station_count"]], state["classic"]
    stations, paths, passengers = (list[dict[str, Any]]() for _ in range(3))
    metros, places, routes = [], [], []

    def seat(numbers: np.ndarray, shapes: np.ndarray, count: int, holder: tuple[str, str]) -> list[str]:
        ids = [f"Passenger-{number}" for number in numbers[:count].tolist()]
        passengers.extend(
            {
                "id": id_,
                "destination_shape_type": _TYPES[shape],
                "is_at_destination": False,
                "location": holder,
            }
            for id_, shape in zip(ids, shapes[:count].tolist(), strict=True)
        )
        return ids

    numbers, queues = classic["platforms"]["passengers"], sites["queue"]
    for s, (x, y, shape, waiting) in enumerate(sites[["x", "y", "shape", "waiting"]].tolist()):
        id_ = f"Station-{s}"
        station = {"id": id_, "position": (x, y), "shape_type": _TYPES[shape]}
        ids = seat(numbers[s], queues[s], waiting, ("station", id_))
        stations.append(station | {"passenger_ids": ids, "passenger_count": waiting})
        places += [(s, NONE)] * waiting

    for m, (path_id, k) in enumerate(paths_of(state).items()):
        service, train = classic["services"][k], state["trains"][k]
        routes.append(service["stops"][: service["length"]].astype(np.int64))
        stops = [stations[s]["id"] for s in routes[-1].tolist()]
        paths.append(
            {"id": path_id, "station_ids": stops, "is_looped": bool(service["loop"]), "color": LINES[k]}
        )
        id_, load = f"Metro-{service['number']}", int(train["load"])
        origin, stop = (complex(*stations[train[end]]["position"]) for end in ("origin", "stop"))
        back = (origin - stop) / (abs(origin - stop) or 1) * int(state["rules"]["classic"]["scale"])
        at = stations[train["stop"]]["id"] if train["phase"] == Phase.STANDING.value else None
        riders = seat(service["passengers"], service["wanted"], load, ("metro", id_))
        metros.append(_Metro(k, id_, path_id, at, riders, stop, back))
        places += [(NONE, m)] * load

    listed = {
        "station": stations,
        "path": paths,
        "metro": [{"id": m.id} for m in metros],
        "passenger": passengers,
    }
    index = {f"{kind}_id_to_index": {item["id"]: i for i, item in enumerate(listed[kind])} for kind in listed}
    whole = {
        "station_shape_types": [int(station["shape_type"].value) for station in stations],
        "station_passenger_counts": sites["waiting"],
        "path_is_looped": [path["is_looped"] for path in paths],
        "metro_path_indices": range(len(metros)),
        "passenger_destination_types": [int(each["destination_shape_type"].value) for each in passengers],
        "passenger_station_indices": [s for s, _ in places],
        "passenger_metro_indices": [m for _, m in places],
    }
    arrays = {"station_positions": np.array([station["position"] for station in stations], np.float32)}
    arrays |= {name: np.array(values, np.int64) for name, values in whole.items()}
    return _Scene(stations, paths, metros, passengers, index, arrays, routes)


@entry
def _glance(g: Game) -> tuple[int, tuple[int, int, int, bool], tuple[float, ...]]:
    """All that each step needs, in one call, which is much quicker than reading the fields from Python."""
    counters = g.delivered, g.classic.credits, g.time_ms, g.ending != Ending.PLAYING
    distances = distance_left(g, 0), distance_left(g, 1), distance_left(g, 2), distance_left(g, 3)
    return g.classic.changes, counters, distances


class View:
    """Builds a game's observations. Most steps move only the trains and the clock, so it keeps the rest."""

    def __init__(self) -> None:
        self._stamp: object = None

    def observation(self, state: Any, steps: int, paused: bool) -> dict[str, Any]:
        """Return the `structured` and `arrays` halves for a state, as copies that the caller may change."""
        stamp, (delivered, credits, time_ms, over), distances = _glance(state)
        if stamp != self._stamp:
            self._stamp, self._scene = stamp, _scene_of(state)
        scene = self._scene
        points = [metro.stop + metro.back * distances[metro.slot] for metro in scene.metros]
        structured = {
            "stations": [{**each, "passenger_ids": each["passenger_ids"][:]} for each in scene.stations],
            "paths": [{**each, "station_ids": each["station_ids"][:]} for each in scene.paths],
            "metros": [
                {
                    "id": metro.id,
                    "path_id": metro.path_id,
                    "position": (point.real, point.imag),
                    "current_station_id": metro.at,
                    "passenger_ids": metro.riders[:],
                }
                for metro, point in zip(scene.metros, points, strict=True)
            ],
            "passengers": [each.copy() for each in scene.passengers],
            "deliveries": delivered,
            "line_credits": credits,
            "score": credits,
            "time_ms": time_ms,
            "steps": steps,
            "is_paused": paused,
            "is_game_over": over,
            "index": {name: table.copy() for name, table in scene.indices.items()},
        }
        arrays: dict[str, Any] = {name: array.copy() for name, array in scene.arrays.items()}
        arrays["metro_positions"] = np.array(points, np.complex64).view(np.float32).reshape(-1, 2)
        arrays["path_station_indices"] = [route.copy() for route in scene.path_stations]
        return {"structured": structured, "arrays": arrays}
