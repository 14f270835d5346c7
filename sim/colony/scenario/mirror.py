"""Reading the official engine's documents into a world."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..engine import things
from ..engine.names import NONE, Kind
from ..engine.world import Record, add_blank, add_room, body_of, new_world, tile_at
from .documents import Facts, Names, facts, name_of, room_names
from .words import KIND_OF, PART_OF

_COPIED = ("energy", "capacity", "hits", "hits_max", "due", "off", "unset")


class Mirror:
    """Keeps a world the same as a set of documents that changes.

    Things get the slots and serials that the engine itself would give them, so whatever plays in the world
    cannot tell which engine moves it.
    """

    def __init__(self, w: Record, slots: Mapping[str, int]) -> None:
        """`slots` says where the things that the world holds already are, by their documents' ids."""
        self.w = w
        self.slots = dict(slots)
        self.names: Names = {}
        self._rooms = {name: room for room, name in enumerate(room_names(w))}
        self._columns = {name: w["things"][name] for name in w["things"].dtype.names}

    def update(self, changed: Iterable[Mapping[str, Any]], removed: Iterable[str] = ()) -> None:
        """Take in one tick's changes. New documents must come in the order of their creation."""
        for key in removed:
            things.remove(self.w, self.slots.pop(key))
        spawns, rooms = {}, set()
        for document in changed:
            each = facts(document)
            slot = self._place(document["_id"], each)
            self._fill(slot, each)
            if each.type == "spawn":
                spawns[slot] = each.hatching
            if each.type in ("spawn", "extension"):
                rooms.add(self._rooms[each.room])
        for spawn, name in spawns.items():
            self._columns["hatching"][spawn] = self._inside(spawn, name)
        for room in rooms:
            things.sum_spawn_energy(self.w, room)

    def _place(self, key: str, each: Facts) -> int:
        tile, kind = tile_at(self.w, self._rooms[each.room], each.x, each.y), KIND_OF[each.type]
        slot = self.slots.get(key)
        if slot is None:
            builds = KIND_OF[each.builds] if kind == Kind.SITE else 0
            slot = self.slots[key] = add_blank(self.w, kind, tile, builds)
            if kind == Kind.CREEP:
                things.embody(self.w, slot, body_of([PART_OF[word] for word in each.body]))
        elif self._columns["tile"][slot] != tile:
            things.relocate(self.w, slot, tile)
        return slot

    def _fill(self, slot: int, each: Facts) -> None:
        columns, kind = self._columns, KIND_OF[each.type]
        for name in _COPIED:
            columns[name][slot] = getattr(each, name)
        if each.name:
            self.names[int(columns["serial"][slot])] = each.name
        if kind == Kind.CREEP:
            creep = self.w["creeps"][slot]
            creep["fatigue"], creep["spawning"] = each.fatigue, each.spawning
        elif kind == Kind.SITE:
            columns["progress"][slot], columns["progress_total"][slot] = each.progress, each.progress_total
        elif kind == Kind.CONTROLLER:
            room = self.w["rooms"][self._rooms[each.room]]
            room["level"], room["progress"] = each.level, each.progress
            room["downgrade_time"], room["reserved_until"] = each.downgrade_time, each.reserved_until

    def _inside(self, spawn: int, name: str) -> int:
        """The creep of this name on a spawn's tile, or NONE."""
        slot = int(self.w["creep_at"][self._columns["tile"][spawn]])
        while slot != NONE and name_of(self.names, Kind.CREEP, int(self._columns["serial"][slot])) != name:
            slot = int(self._columns["next_here"][slot])
        return slot

    def update_user(self, user: Mapping[str, Any]) -> None:
        owned = user.get("rooms") or ()
        self.w["gcl"], self.w["owned_rooms"] = user.get("gcl") or 0, len(owned)
        for name, room in self._rooms.items():
            self.w["rooms"]["listed"][room] = name in owned


def load_world(world: Mapping[str, Any]) -> Mirror:
    """Build a new world from a scenario's `world`, which has been validated."""
    w = new_world(world["time"])
    for name, digits in world["terrain"].items():
        add_room(w, name, np.frombuffer(digits.encode(), np.uint8) - ord("0"))
    mirror = Mirror(w, {})
    mirror.update({**document, "_id": str(index)} for index, document in enumerate(world["objects"]))
    for user in world["users"]:
        mirror.update_user(user)
    return mirror
