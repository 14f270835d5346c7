"""What surrounds the map: the title, the score and its chart, and a key that counts what the colony has."""

import numpy as np

from ...metro.draw.camera import Box, Camera
from ...metro.draw.canvas import Canvas
from ...metro.draw.shapes import rounded_box
from ...metro.draw.theme import ALARM, FAINT, INK, PAPER, SOFT_INK, Colour
from ..engine.names import MAX_CREEPS, NONE, PARTS, Kind, Part
from ..engine.rules import HELD_SOURCE, MAX_LEVEL, REGENERATION_TICKS
from ..engine.world import Record
from . import glyphs, palette
from .exposure import Sight
from .layout import Layout
from .painter import controller_share

_KEYED_PARTS = {
    Part.WORK: palette.WORK,
    Part.CARRY: PAPER,
    Part.MOVE: palette.MOVE,
    Part.CLAIM: palette.CLAIM,
}
_KEYED_KINDS = (
    Kind.SOURCE,
    Kind.SPAWN,
    Kind.EXTENSION,
    Kind.CONTAINER,
    Kind.TOWER,
    Kind.STORAGE,
    Kind.ROAD,
    Kind.SITE,
    Kind.TOMBSTONE,
)
_ICON = 10
"""The points to a tile in the key."""
_ORIGIN = np.zeros(1, complex)


def died_out(w: Record) -> bool:
    """Return whether no creep and no spawn is left."""
    return not (w["counts"][Kind.CREEP] or w["counts"][Kind.SPAWN])


def score_parts(sight: Sight) -> tuple[float, float]:
    """Return the harvest and the progress for each tick so far. At the end, their sum is its score."""
    w = sight.game["world"]
    ticks = max(1, sight.ticks if died_out(w) else sight.tick)
    return int(w["totals"]["harvested"]) / ticks, int(w["totals"]["progress"]) / ticks


def room_status(w: Record, room: int) -> str:
    """Say who holds a room, in a few words."""
    level, until, controller = w["rooms"][["level", "reserved_until", "controller"]][room].item()
    if level:
        return f"level {level}" + f" · {int(100 * min(1, controller_share(w, room)))}%" * bool(
            level < MAX_LEVEL
        )
    if until:
        return f"reserved · {max(0, until - int(w['time'])):,}"
    return "no controller" if controller == NONE else "neutral"


def _draw_score(canvas: Canvas, sight: Sight, box: Box) -> None:
    harvest, progress = score_parts(sight)
    canvas.text(f"{harvest + progress:.1f}", box.corner + 21j, 42)
    canvas.text("score a tick", box.corner + 1 + 53j, 15, SOFT_INK)
    parts = ("progress", progress, palette.PROGRESS), ("harvest", harvest, palette.ENERGY)
    for row, (name, value, colour) in enumerate(parts):
        at = box.corner + complex(box.size.real - 84, 13 + 25 * row)
        canvas.text(f"{value:.1f}", at - 6, 17, align="right")
        canvas.fill(rounded_box(Box.around(at + 6, 10 + 10j), 2), colour)
        canvas.text(name, at + 17, 15, SOFT_INK)


def _draw_chart(canvas: Canvas, sight: Sight, box: Box, pace: str) -> None:
    """The two parts of the score over the game, stacked, with a mark for each new level."""
    w, width, height = sight.game["world"], box.size.real, box.size.imag - 22
    foot, per_tick = box.corner + 1j * height, width / max(1, sight.ticks)
    canvas.fill(rounded_box(Box(box.corner, complex(width, height)), 3), PAPER, FAINT, 1)
    if len(sight.history) > 1:
        ticks, rates = sight.history[:, 0], np.diff(sight.history, axis=0)
        rates = (rates[:, 1:] / rates[:, :1]).cumsum(axis=1)
        # Players on one map share a scale: each source's energy, harvested and then spent on progress.
        top = max(2 * HELD_SOURCE / REGENERATION_TICKS * int(w["counts"][Kind.SOURCE]), rates.max(), 1)
        xs = per_tick * np.concatenate([[0], (ticks[1:] + ticks[:-1]) / 2, [sight.tick] * 2, [0]])
        for part, colour in ((1, palette.PROGRESS), (0, palette.ENERGY)):
            ys = np.concatenate([rates[:1, part], rates[:, part], rates[-1:, part], [0, 0]])
            canvas.fill(foot + xs - 1j * ys * 0.9 * height / top, colour)
    for level, tick in sight.levels.items():
        canvas.stroke(foot + per_tick * tick - 1j * np.array([0, height]), INK, 1, 0.55)
        canvas.text(str(level), box.corner + min(per_tick * tick + 4, width - 9) + 9j, 11)
    canvas.stroke(foot + np.array([0, per_tick * sight.tick]), INK, 2, round_ends=False)
    clock = f"died out at tick {sight.tick:,}" if died_out(w) else f"tick {sight.tick:,}"
    canvas.text(clock, foot + 15j, 14, ALARM if died_out(w) else INK)
    canvas.text(pace * (not died_out(w)), foot + width + 15j, 14, SOFT_INK, "right")


def _draw_icon(canvas: Canvas, kind: Kind) -> None:
    """Draw an example of a kind at the origin, as large as on the map."""
    half = np.array([0.55])
    if kind == Kind.CREEP:
        counts = np.zeros((1, PARTS), np.int8)
        counts[0, [Part.MOVE, Part.CARRY, Part.WORK]] = 6
        glyphs.draw_creeps(canvas, _ORIGIN, _ORIGIN + 1, counts, half, np.array([1.15]))
    elif kind == Kind.ROAD:
        canvas.stroke(np.array([-0.7 + 0.35j, -0.1 + 0.35j, 0.6 - 0.35j]), palette.ROAD, 0.62)
    elif kind == Kind.SITE:
        glyphs.draw_sites(canvas, Kind.EXTENSION, _ORIGIN, half / 2)
    elif kind == Kind.PILE:
        glyphs.draw_piles(canvas, _ORIGIN, np.array([700]))
    else:
        edge = palette.DEAD_WEIGHT if kind == Kind.TOMBSTONE else INK
        glyphs.draw_stores(canvas, kind, _ORIGIN, half, edge)


def _draw_key(canvas: Canvas, sight: Sight, layout: Layout, camera: Camera) -> None:
    w, cells = sight.game["world"], iter(layout.cells)

    def icon_at(point: complex) -> Camera:
        return Camera(camera.zoom * _ICON, camera.to_screen(point))

    def label(at: complex, lead: str, rest: str, colour: Colour = INK) -> None:
        canvas.text(lead, at + 29, 15, colour)
        canvas.text(rest, at + 35 + canvas.text_width(lead, 15), 15, SOFT_INK)

    def count(kind: Kind, number: int, name: str) -> None:
        with canvas.through(icon_at((at := next(cells)) + 11)):
            _draw_icon(canvas, kind)
        label(
            at, f"{number:,}" if number < 1000 else f"{number / 1000:.0f}k", name, INK if number else SOFT_INK
        )

    for room, name in enumerate(layout.atlas.names):
        level, reserved = w["rooms"]["level"][room], w["rooms"]["reserved_until"][room] > 0
        with canvas.through(icon_at((at := next(cells)) + 11)):
            glyphs.draw_controller(canvas, 0, level, controller_share(w, room), reserved)
        label(at + 2, name, room_status(w, room))

    counts = w["counts"].tolist()
    count(Kind.CREEP, counts[Kind.CREEP], "creep" + "s" * (counts[Kind.CREEP] != 1))
    parts = w["creeps"]["counts"][w["things"]["serial"][:MAX_CREEPS] != 0].sum(axis=0)
    for part, colour in _KEYED_PARTS.items():
        canvas.fill(rounded_box(Box.around((at := next(cells)) + 11, 9 + 11j), 2), colour, INK, 0.9)
        label(at, str(parts[part]), part.name.lower(), INK if parts[part] else SOFT_INK)
    for name, colour in (("loaded trips", palette.ENERGY), ("empty trips", palette.EMPTY_TRAIL)):
        canvas.stroke((at := next(cells)) + np.array([3 + 4j, 11 + 4j, 19 - 4j]), colour, 3.4)
        canvas.text(name, at + 29, 15, SOFT_INK)
    for kind in _KEYED_KINDS:
        count(kind, counts[kind], kind.name.lower() + "s" * (counts[kind] != 1))
    count(Kind.PILE, round(sight.piles.sum()), "dropped")


def _draw_compass(canvas: Canvas, layout: Layout) -> None:
    """An arrow in the top right corner of a map whose north is to the right."""
    edge = layout.controls.to_map(layout.map.to_screen(layout.atlas.size.real))
    at = complex(
        min(edge.real, layout.area.corner.real + layout.area.size.real) - 30,
        max(edge.imag, layout.area.corner.imag) + 16,
    )
    canvas.plate(Box.around(at, 44 + 20j), 10)
    canvas.text("N", at - 8, 13, SOFT_INK, "centre")
    canvas.fill(at + np.array([2 - 5j, 14, 2 + 5j, 5]), SOFT_INK)


def draw_hud(canvas: Canvas, sight: Sight, layout: Layout, title: str, subtitle: str, pace: str) -> None:
    """Draw all the figures. Call this through the controls' camera."""
    room = layout.title.size.real
    canvas.text(title, layout.title.corner + 19j, 28, room=room)
    lines = [""]
    for words in subtitle.split(" · "):
        joined = f"{lines[-1]} · {words}" if lines[-1] else words
        if len(lines) == 1 and lines[0] and canvas.text_width(joined, 15) > room:
            lines.append(words)
        else:
            lines[-1] = joined
    for row, line in enumerate(lines):
        canvas.text(line, layout.title.corner + 1j * (46 + 19 * row), 15, SOFT_INK, room=room)
    _draw_score(canvas, sight, layout.score)
    _draw_chart(canvas, sight, layout.chart, pace)
    with canvas.through(camera := Camera(layout.controls.zoom * layout.key_scale)):
        _draw_key(canvas, sight, layout, camera)
    if layout.atlas.turned:
        _draw_compass(canvas, layout)
