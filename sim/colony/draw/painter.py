"""Painting the map, from the terrain up. The canvas looks through the map's camera."""

import numpy as np

from ...metro.draw.canvas import Canvas
from ...metro.draw.shapes import arc
from ...metro.draw.theme import GROUND, INK, SOFT_INK, mixed
from ..actions.space import Verb
from ..engine.names import MAX_ACTORS, NONE, SIDE, Kind
from ..engine.rules import LEVEL_COST, MAX_RESERVATION, SPAWN_TICKS_PER_PART, TOUCH_RANGE, WORK_RANGE
from ..engine.world import Record
from . import glyphs, palette
from .atlas import Atlas
from .exposure import Creeps, Sight, goals_of

_LONGEST_STEP = 3
"""In tiles. A step into the next room skips the edge that it leaves by."""
_TRAIL_USES = np.array([1.2, 2.5, 5, 10, 20])
_TRAIL_WIDTHS = (0.08, 0.14, 0.2, 0.27, 0.34)
_FULL_STORAGE = 100_000
"""A storage holds ten times this, which no colony gathers in a game. It is drawn as full from here on."""
_BEAMS = {
    Verb.HARVEST: (palette.ENERGY, TOUCH_RANGE),
    Verb.UPGRADE: (palette.PROGRESS, WORK_RANGE),
    Verb.BUILD: (palette.SITE, WORK_RANGE),
    Verb.REPAIR: (palette.RAMPART, WORK_RANGE),
    Verb.DISMANTLE: (palette.WORK, TOUCH_RANGE),
    Verb.CLAIM: (palette.CLAIM, TOUCH_RANGE),
    Verb.RESERVE: (palette.CLAIM, TOUCH_RANGE),
}


def paint_terrain(canvas: Canvas, atlas: Atlas) -> None:
    """Paint all that never changes: plains, swamps, walls, and the rooms' borders and names."""
    canvas.surface.fill(GROUND)
    canvas.fill(atlas.floor, palette.PLAIN, palette.WALL, 0.08)
    canvas.fill(atlas.swamps, palette.SWAMP)
    canvas.fill(atlas.walls, palette.WALL, palette.WALL_EDGE, 0.08)
    dashes = np.arange(SIDE)[:, None] + np.array([0.3, 0.7])
    corners = [box.corner for box in atlas.rooms]
    for room, corner in enumerate(corners):
        for way in (1, 1j):
            if corner - SIDE * way in corners:
                canvas.stroke(corner + dashes * (1j / way), SOFT_INK, 0.08, 0.6)
        canvas.text(atlas.names[room], atlas.name_place(room), 1.7, SOFT_INK, "centre")


def controller_share(w: Record, room: int) -> float:
    """Return the share of the way to a room's next level, or of the longest reservation that is left."""
    level, progress, until = w["rooms"][["level", "progress", "reserved_until"]][room].item()
    if level:
        return float(progress / LEVEL_COST[level]) if LEVEL_COST[level] else 1.0
    return float(max(0, until - w["time"]) / MAX_RESERVATION)


def creep_places(creeps: Creeps, atlas: Atlas) -> tuple[np.ndarray, np.ndarray]:
    """Return where each creep is and which way it faces: along its path, or at a goal that is in reach."""
    paths, arrived = atlas.points[creeps.paths], creeps.arrived
    tails, points = (paths[:, i] + arrived * (paths[:, i + 1] - paths[:, i]) for i in (0, 1))
    goals = np.where(creeps.targets == NONE, 0, atlas.points[creeps.targets] - points)
    in_reach = (arrived == 1) & (np.maximum(abs(goals.real), abs(goals.imag)) <= WORK_RANGE) & (goals != 0)
    ways = np.where(in_reach | (abs(points - tails) < 0.01), goals, points - tails)
    return points, np.exp(1j * np.where(ways == 0, -np.pi / 2, np.angle(ways)))


def _paint_roads(canvas: Canvas, points: np.ndarray) -> None:
    """Neighbours are joined, except across a corner that the road goes round anyway."""
    roads = set(points.tolist())
    links = [
        (road, road + step)
        for road in roads
        for step in (0, 1, 1j, 1 + 1j, -1 + 1j)
        if road + step in roads and (abs(step) <= 1 or not {road + step.real, road + 1j * step.imag} & roads)
    ]
    links = [(start, end if end != start else end + 0.01) for start, end in links]
    canvas.stroke(np.array(links), palette.ROAD, 0.62)


def _paint_trails(canvas: Canvas, sight: Sight, atlas: Atlas) -> None:
    if not sight.trails:
        return
    strides, grades = np.array(list(sight.trails)), np.searchsorted(_TRAIL_USES, list(sight.trails.values()))
    ends = atlas.points[strides[:, :2]]
    paler = 0.45 * sight.sharp  # so that the creeps themselves stand out
    for loaded, colour in enumerate((palette.EMPTY_TRAIL, palette.ENERGY)):
        chosen = (strides[:, 2] == loaded) & (abs(ends[:, 0] - ends[:, 1]) < _LONGEST_STEP)
        for grade, width in enumerate(_TRAIL_WIDTHS, 1):
            canvas.stroke(ends[chosen & (grades == grade)], mixed(colour, palette.PLAIN, paler), width)


def _paint_beams(canvas: Canvas, sight: Sight, atlas: Atlas) -> None:
    """A line from each creep that is at work, and each tower, to what it works on."""
    actors, goals = sight.game["world"]["things"][:MAX_ACTORS], goals_of(sight.game)
    ends = atlas.points[np.stack([actors["tile"], goals["tile"]], axis=1) * (goals["verb"] > 0)[:, None]]
    gaps = ends[:, 1] - ends[:, 0]
    ranges = np.maximum(abs(gaps.real), abs(gaps.imag)) * (actors["kind"] == Kind.CREEP)
    for verb, (colour, reach) in _BEAMS.items():
        working = (goals["verb"] == verb) & (ranges <= reach) & ~sight.game["plans"]["idle"]
        canvas.stroke(ends[working], colour, 0.13, 0.8 * sight.sharp)


def _paint_hatching(canvas: Canvas, sight: Sight, point: complex, spawn: Record) -> None:
    w = sight.game["world"]
    needed = SPAWN_TICKS_PER_PART * int(w["creeps"]["body"]["size"][spawn["hatching"]])
    share = float(np.clip(1 - (spawn["due"] - w["time"]) / needed, 0.02, 1))
    canvas.stroke(arc(point, 1.28, share), INK, 0.16, sight.sharp)


def _paint_creeps(canvas: Canvas, creeps: Creeps, atlas: Atlas) -> None:
    """A large creep reaches into the next tile. So neighbours go in different layers, one over the other."""
    y, x = np.divmod(creeps.paths[:, 2], SIDE)
    columns, layers = (
        (*creep_places(creeps, atlas), creeps.counts, creeps.loads, creeps.scales),
        y % 2 * 2 + x % 2,
    )
    for layer in np.unique(layers):
        glyphs.draw_creeps(canvas, *(column[layers == layer] for column in columns))


def paint_things(canvas: Canvas, sight: Sight, atlas: Atlas) -> None:
    """Paint everything that stands or walks on the terrain."""
    w = sight.game["world"]
    slots = np.flatnonzero(w["things"]["serial"])
    things = w["things"][slots]
    points, kinds = atlas.points[things["tile"]], things["kind"]
    capacities = np.where(kinds == Kind.STORAGE, _FULL_STORAGE, things["capacity"])
    capacities = np.where((kinds == Kind.TOMBSTONE) | (kinds == Kind.RUIN), 200, capacities)
    shares = sight.energy[slots] / np.maximum(1, capacities)

    def stores(kind: Kind, scale: float = 1) -> None:
        faded = things["off"] | (kind in (Kind.TOMBSTONE, Kind.RUIN))
        for chosen, edge in (((kinds == kind) & ~faded, INK), ((kinds == kind) & faded, palette.DEAD_WEIGHT)):
            if chosen.any() and scale:
                glyphs.draw_stores(canvas, kind, points[chosen], shares[chosen], edge, scale=scale)

    _paint_roads(canvas, points[kinds == Kind.ROAD])
    _paint_trails(canvas, sight, atlas)
    for builds in np.unique(things["builds"][kinds == Kind.SITE]):
        sites = (kinds == Kind.SITE) & (things["builds"] == builds)
        built = things["progress"][sites] / np.maximum(1, things["progress_total"][sites])
        glyphs.draw_sites(canvas, Kind(builds), points[sites], built)
    stores(Kind.CONTAINER)
    stores(Kind.RUIN)
    stores(Kind.TOMBSTONE, sight.sharp)
    heaps = np.flatnonzero(sight.piles >= 1)
    glyphs.draw_piles(canvas, atlas.points[heaps], sight.piles[heaps])
    if sight.sharp:
        _paint_beams(canvas, sight, atlas)
    for kind in (Kind.SOURCE, Kind.EXTENSION, Kind.TOWER, Kind.STORAGE, Kind.SPAWN):
        stores(kind)
    for spawn in np.flatnonzero((kinds == Kind.SPAWN) & (things["hatching"] != NONE)):
        _paint_hatching(canvas, sight, points[spawn], things[spawn])
    for point, room in zip(
        points[kinds == Kind.CONTROLLER], things["room"][kinds == Kind.CONTROLLER], strict=True
    ):
        level, reserved = w["rooms"]["level"][room], w["rooms"]["reserved_until"][room] > 0
        glyphs.draw_controller(canvas, point, level, controller_share(w, room), reserved)
    glyphs.draw_ramparts(canvas, points[kinds == Kind.RAMPART])
    _paint_creeps(canvas, sight.creeps, atlas)


def paint_goals(canvas: Canvas, sight: Sight, atlas: Atlas) -> None:
    """Paint a thread from each creep to its goal, unless that is next to it."""
    starts, ends = creep_places(sight.creeps, atlas)[0], atlas.points[sight.creeps.targets]
    far = (sight.creeps.targets != NONE) & (abs(ends - starts) > 2)
    ways = np.exp(1j * np.angle(ends - starts))
    threads = np.stack([starts + 0.8 * ways, ends - 1.1 * ways], axis=1)[far]
    canvas.stroke(threads, INK, 0.07, 0.55 * sight.sharp)
    canvas.fill(
        threads[:, 1:] + 0.3 * ways[far, None] * np.array([1, -0.6 + 0.6j, -0.6 - 0.6j]),
        INK,
        opacity=sight.sharp,
    )
