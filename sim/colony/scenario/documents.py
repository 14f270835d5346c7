"""Writing a world as the official engine's documents, and comparing such documents."""

from collections import namedtuple
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..engine.names import NONE, ROOM_TILES, SLOTS, TERRAIN, Kind, Store
from ..engine.rules import PART_HITS, REGENERATION_TICKS, SPAWN_TICKS_PER_PART
from ..engine.state import WORLD
from ..engine.world import Record, room_name
from .words import KIND_OF, PART_WORDS, TIMER_OF, TYPE_OF, USER

Document = dict[str, Any]
Names = dict[int, str]
"""The names of creeps, spawns and spawns' sites, by serial."""

_Fields: Any = namedtuple("_Fields", WORLD["things"].base.names or ())  # type: ignore[misc]
_UNOWNED = (Kind.CONTAINER, Kind.ROAD, Kind.PILE, Kind.SOURCE, Kind.CONTROLLER, Kind.RUIN)


class Facts(NamedTuple):
    """All that the rules read in an object's document. Whatever is absent or null is 0 or empty."""

    type: str
    room: str
    x: int
    y: int
    name: str
    builds: str
    energy: int
    unset: Store
    capacity: int
    hits: int
    hits_max: int
    due: int
    progress: int
    progress_total: int
    off: bool
    hatching: str
    spawning: bool
    fatigue: int
    body: tuple[str, ...]
    level: int
    downgrade_time: int
    reserved_until: int


def _store_state(store: Mapping[str, Any]) -> Store:
    if "energy" not in store:
        return Store.UNSET
    return Store.NULL if store["energy"] is None else Store.SET


def facts(document: Mapping[str, Any]) -> Facts:
    """Read what the rules need from an official document."""
    get, kind = document.get, KIND_OF[document["type"]]
    store, bare = get("store") or {}, kind in (Kind.SOURCE, Kind.PILE)
    spawning = (kind == Kind.SPAWN and get("spawning")) or {}
    capacity = (get("storeCapacityResource") or {}).get("energy") or get("storeCapacity")
    return Facts(
        type=document["type"],
        room=document["room"],
        x=document["x"],
        y=document["y"],
        name=get("name") or "",
        builds=get("structureType") or "",
        energy=(get("energy") if bare else store.get("energy")) or 0,
        unset=_store_state(store) if kind in (Kind.TOMBSTONE, Kind.RUIN) else Store.SET,
        capacity=(get("energyCapacity") if bare else capacity) or 0,
        hits=get("hits") or 0,
        hits_max=get("hitsMax") or 0,
        due=(get(TIMER_OF[kind]) if kind in TIMER_OF else spawning.get("spawnTime")) or 0,
        progress=get("progress") or 0,
        progress_total=(kind == Kind.SITE and get("progressTotal")) or 0,
        off=bool(get("off")),
        hatching=spawning.get("name") or "",
        spawning=kind == Kind.CREEP and bool(get("spawning")),
        fatigue=get("fatigue") or 0,
        body=tuple(part["type"] for part in get("body") or ()),
        level=get("level") or 0,
        downgrade_time=get("downgradeTime") or 0,
        reserved_until=(get("reservation") or {}).get("endTime") or 0,
    )


def first_difference(ours: Mapping[str, Any], official: Mapping[str, Any]) -> str | None:
    """Say where two results first differ, in the totals that both have and then object by object."""
    for key in ours:
        if key != "objects" and key in official and ours[key] != official[key]:
            return f"{key} is {ours[key]}, and officially {official[key]}"
    for mine, theirs in zip(map(facts, ours["objects"]), map(facts, official["objects"]), strict=False):
        # A spawn whose creep the official storage has lost still names it.
        if mine != theirs and (mine.hatching or mine != theirs._replace(hatching="")):
            field, a, b = next(
                row for row in zip(Facts._fields, mine, theirs, strict=True) if row[1] != row[2]
            )
            return f"{field} of {mine.type}:{mine.room}:{mine.x}:{mine.y} is {a!r}, and officially {b!r}"
    if len(ours["objects"]) != len(official["objects"]):
        return f"there are {len(ours['objects'])} objects, and officially {len(official['objects'])}"
    return None


def live_slots(w: Record) -> np.ndarray:
    """The slots in use, oldest first."""
    serials = w["things"]["serial"][:SLOTS]
    used = np.flatnonzero(serials)
    return used[np.argsort(serials[used])]


def name_of(names: Names, kind: int, serial: int) -> str:
    """Return a creep's or spawn's name, which is made from its serial if it was given none."""
    return names.get(serial, f"{'Creep' if kind == Kind.CREEP else 'Spawn'}{serial}")


def _creep(w: Record, slot: int) -> Document:
    creep = w["creeps"][slot]
    parts = creep["body"]["parts"][: creep["body"]["size"]].tolist()
    body = [{"type": PART_WORDS[part], "hits": PART_HITS} for part in parts]
    return {"body": body, "spawning": bool(creep["spawning"]), "fatigue": int(creep["fatigue"])}


def _spawning(w: Record, thing: Any, names: Names) -> Document | None:
    if thing.due == 0 or thing.hatching == NONE:
        return {"name": "", "spawnTime": thing.due} if thing.due else None
    return {
        "name": name_of(names, Kind.CREEP, int(w["things"]["serial"][thing.hatching])),
        "needTime": SPAWN_TICKS_PER_PART * int(w["creeps"]["body"]["size"][thing.hatching]),
        "spawnTime": thing.due,
    }


def _controller(room: Record) -> Document:
    level, until = int(room["level"]), int(room["reserved_until"])
    return {
        "user": USER if level else None,
        "level": level,
        "progress": int(room["progress"]),
        "downgradeTime": int(room["downgrade_time"]) or None,
        "reservation": {"user": USER, "endTime": until} if until else None,
    }


def _particulars(w: Record, slot: int, thing: Any, names: Names) -> Document:
    """The fields that only some kinds have."""
    store = {"store": {"energy": thing.energy}}
    roomy, limited = {"storeCapacity": thing.capacity}, {"storeCapacityResource": {"energy": thing.capacity}}
    match thing.kind:
        case Kind.CREEP:
            return store | roomy | _creep(w, slot)
        case Kind.SPAWN:
            return store | limited | {"off": thing.off, "spawning": _spawning(w, thing, names)}
        case Kind.EXTENSION:
            return store | limited | {"off": thing.off}
        case Kind.TOWER:
            return store | limited
        case Kind.STORAGE | Kind.CONTAINER:
            return store | roomy
        case Kind.TOMBSTONE | Kind.RUIN:
            empty: Document = {"store": {"energy": None} if thing.unset == Store.NULL else {}}
            return store if thing.unset == Store.SET else empty
        case Kind.PILE:
            return {"energy": thing.energy, "resourceType": "energy"}
        case Kind.SITE:
            progress = {"progress": thing.progress, "progressTotal": thing.progress_total}
            return {"structureType": TYPE_OF[thing.builds]} | progress
        case Kind.SOURCE:
            size = {"energyCapacity": thing.capacity, "ticksToRegeneration": REGENERATION_TICKS}
            return {"energy": thing.energy} | size
        case Kind.CONTROLLER:
            return _controller(w["rooms"][thing.room])
    return {}


def object_documents(w: Record, names: Names) -> list[Document]:
    """Every thing in a world, oldest first."""
    rooms, slots = room_names(w), live_slots(w)
    documents = []
    things: list[Any] = [_Fields(*row) for row in w["things"][slots].tolist()]
    for slot, thing in zip(slots.tolist(), things, strict=True):
        document = {"type": TYPE_OF[thing.kind], "room": rooms[thing.room], "x": thing.x, "y": thing.y}
        if thing.kind <= Kind.SPAWN or (thing.kind == Kind.SITE and thing.builds == Kind.SPAWN):
            document["name"] = name_of(names, thing.kind, thing.serial)
        if thing.kind not in _UNOWNED:
            document["user"] = USER
        if thing.kind <= Kind.RAMPART:
            document |= {"hits": thing.hits, "hitsMax": thing.hits_max}
        if thing.kind in TIMER_OF:
            document[TIMER_OF[thing.kind]] = thing.due or None
        documents.append(document | _particulars(w, slot, thing, names))
    return documents


def room_names(w: Record) -> list[str]:
    """Return the names of a world's rooms, in their order."""
    return [room_name(w, room) for room in range(w["room_count"])]


def world_document(w: Record, names: Names) -> Document:
    """A world as a scenario's `world`. Its objects' ids are in the order of `live_slots`."""
    rooms = room_names(w)
    digits = ((w["ground"] & TERRAIN) + ord("0")).astype(np.uint8).reshape(-1, ROOM_TILES)
    owned = [name for room, name in enumerate(rooms) if w["rooms"]["listed"][room]]
    return {
        "time": int(w["time"]),
        "terrain": {name: digits[room].tobytes().decode() for room, name in enumerate(rooms)},
        "users": [{"_id": USER, "username": USER, "gcl": int(w["gcl"]), "rooms": owned}],
        "objects": [{"_id": f"o{index}"} | each for index, each in enumerate(object_documents(w, names))],
    }
