"""What is on a tile, in words, for the window's pointer."""

import numpy as np

from ...sim.colony.actions.space import Verb
from ...sim.colony.draw.exposure import goals_of
from ...sim.colony.draw.hud import room_status
from ...sim.colony.engine.names import MAX_ACTORS, NONE, ROOM_TILES, SIDE, SWAMP, WALL, Kind, Part
from ...sim.colony.engine.rules import LEVEL_COST
from ...sim.colony.engine.world import Record, room_name

_MOST_THINGS = 4


def _name(kind: int) -> str:
    return "dropped energy" if kind == Kind.PILE else Kind(kind).name.lower()


def _place(tile: int) -> str:
    y, x = divmod(tile % ROOM_TILES, SIDE)
    return f"({x}, {y})"


def _goal(game: Record, slot: int) -> str:
    goal = goals_of(game)[slot]
    if goal["verb"] == Verb.NONE:
        return ""
    verb = Verb(goal["verb"]).name.lower()
    return f"goal: {verb} at {_place(int(goal['tile']))}" + f", {_name(goal['kind'])}" * (verb != "drop")


def _facts(game: Record, slot: int) -> list[str]:
    w, thing = game["world"], game["world"]["things"][slot]
    kind, left = Kind(thing["kind"]), int(thing["due"] - w["time"])
    if kind == Kind.SITE:
        return [f"{_name(thing['builds'])}, {thing['progress']:,} of {thing['progress_total']:,} built"]
    if kind == Kind.CONTROLLER:
        level, progress = w["rooms"][["level", "progress"]][thing["room"]].item()
        to_go = [f"{progress:,} of {LEVEL_COST[level]:,} progress"] if LEVEL_COST[level] else []
        return [room_status(w, thing["room"]), *to_go]
    facts = []
    if kind == Kind.CREEP:
        counts = w["creeps"]["counts"][slot]
        facts.append(", ".join(f"{counts[part]} {part.name.lower()}" for part in Part if counts[part]))
    if thing["capacity"] or thing["energy"]:
        facts.append(
            f"{thing['energy']:,}" + f" of {thing['capacity']:,}" * bool(thing["capacity"]) + " energy"
        )
    if thing["hits"] < thing["hits_max"]:
        facts.append(f"{thing['hits']:,} of {thing['hits_max']:,} hits")
    if thing["off"]:
        facts.append("switched off")
    if kind == Kind.CREEP and w["creeps"]["spawning"][slot]:
        facts.append("being spawned")
    elif thing["due"] and left > 0 and (kind != Kind.SPAWN or thing["hatching"] != NONE):
        event = {Kind.CREEP: "dies", Kind.SOURCE: "refills", Kind.SPAWN: "free"}.get(kind, "decays")
        facts.append(f"{event} in {left:,} tick{'s' * (left != 1)}")
    return facts + [goal for goal in [_goal(game, slot) if slot < MAX_ACTORS else ""] if goal]


def details(game: Record, tile: int) -> list[tuple[str, list[str]]]:
    """Return a heading and some facts for the tile itself, and for each of the first few things on it."""
    w = game["world"]
    ground = "wall" if w["ground"][tile] & WALL else "swamp" if w["ground"][tile] & SWAMP else "plain"
    slots = np.flatnonzero((w["things"]["serial"] != 0) & (w["things"]["tile"] == tile))[:_MOST_THINGS]
    things = [(_name(w["things"]["kind"][slot]), _facts(game, slot)) for slot in slots.tolist()]
    return [(f"{room_name(w, tile // ROOM_TILES)} {_place(tile)} · {ground}", []), *things]
