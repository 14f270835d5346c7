"""Random games that stress the rules: crowded, with timers about to fire and levels about to change.

Up to four rooms meet at one corner, and everything is packed into a small patch of each, beside the exits.
"""

import random
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...sim.colony.engine import rules
from ...sim.colony.engine.names import (
    CAPACITY,
    DIRECTIONS,
    MAX_BODY,
    SIDE,
    SWAMP,
    WALL,
    Intent,
    Kind,
    Part,
)
from ...sim.colony.engine.world import (
    Record,
    add_blank,
    add_controller,
    add_creep,
    add_room,
    add_site,
    add_source,
    add_structure,
    new_world,
    tile_at,
)
from ...sim.colony.scenario.documents import Document, world_document
from ...sim.colony.scenario.words import PART_WORDS, PLACE_SITE, ROOM, STRUCTURE_OF, WORD_OF

_CORNERS = {"W1N1": (0, 0), "W1N2": (0, 1), "W2N1": (1, 0), "W2N2": (1, 1)}
"""Whether a room's patch lies at its east edge, and whether at its south edge."""
_STRUCTURES = {"spawn": 2, "tower": 1, "extension": 5, "storage": 1, "container": 3, "road": 6, "rampart": 2}
_PART_ODDS = (8, 6, 5, 0.2, 0.2, 0.1, 1, 0.5)
_MOST_CREEPS = 40
_MOST_SITES = 15

_STORES = ("spawn", "extension", "tower", "storage", "container", "creep", "tombstone", "ruin")
_AIMS = {
    Intent.TRANSFER: (4, _STORES),
    Intent.WITHDRAW: (4, _STORES),
    Intent.PICKUP: (3, ("energy",)),
    Intent.DISMANTLE: (1, tuple(STRUCTURE_OF)),
    Intent.HARVEST: (5, ("source",)),
    Intent.REPAIR: (2, tuple(STRUCTURE_OF)),
    Intent.BUILD: (4, ("constructionSite",)),
    Intent.CLAIM: (0.2, ("controller",)),
    Intent.UPGRADE: (3, ("controller",)),
    Intent.RESERVE: (2, ("controller",)),
    Intent.DROP: (2, ()),
}
"""For each intent, how often it is asked for, and the types that it is usually aimed at."""


class Crowd:
    """One random game: its `world`, and then `rows` for each tick."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._time = self._random.randrange(300, 50_000)
        self._patch = self._random.randint(5, 9)
        self._rooms = self._random.sample(list(_CORNERS), self._random.choice([1, 2, 2, 2, 3, 4]))
        self._odds = [odds * self._random.choice([0, 0.3, 1, 1, 3]) + 1e-9 for odds, _ in _AIMS.values()]
        self._restlessness = self._random.choice([0.2, 0.5, 0.9])
        self._named = 0
        self._taken: set[tuple[int, int, int]] = set()
        self.ticks = self._random.choice([40, 120, 120, 350])
        w = new_world(self._time, self._random.choice([0, 999_950, 1_000_000, 5_277_990, 20_000_000]))
        for name in self._rooms:
            self._furnish(w, add_room(w, name, self._terrain(name)))
        self.world = world_document(w, {})
        if self._chance(0.5):  # objects tick in this order
            self._random.shuffle(self.world["objects"])

    def _chance(self, odds: float) -> bool:
        return self._random.random() < odds

    def _soon(self) -> int:
        return self._time + self._random.randrange(self._random.choice([4, self.ticks, 1000]))

    def _terrain(self, name: str) -> np.ndarray:
        terrain = np.full((SIDE, SIDE), WALL)
        digits = self._random.choices([0, WALL, SWAMP, WALL | SWAMP], [14, 2, 3, 0.5], k=self._patch**2)
        terrain[: self._patch, : self._patch] = np.reshape(digits, (self._patch, self._patch))
        if self._chance(0.3):
            terrain[0, 2:] = WALL
        east, south = _CORNERS[name]
        return terrain[:: -1 if south else 1, :: -1 if east else 1]

    def _spot(self, name: str, margin: int = 0) -> tuple[int, int]:
        x, y = (self._random.randrange(margin, self._patch) for _ in range(2))
        east, south = _CORNERS[name]
        return SIDE - 1 - x if east else x, SIDE - 1 - y if south else y

    def _place(self, room: int, margin: int = 1) -> tuple[int, int, int]:
        """Usually a tile that nothing has yet."""
        for _ in range(3):
            place = (room, *self._spot(self._rooms[room], margin))
            if place not in self._taken:
                break
        self._taken.add(place)
        return place

    def _body(self) -> list[int]:
        size = self._random.randint(1, self._random.choice([4, 8, 8, MAX_BODY]))
        return self._random.choices(range(len(Part)), _PART_ODDS, k=size)

    def _furnish(self, w: Record, room: int) -> None:
        controlled = self._chance(0.93)
        if controlled:
            self._add_controller(w, room)
        for _ in range(self._random.randint(1, 2)):
            source = w["things"][add_source(w, *self._place(room))]
            if self._chance(0.7):
                source["energy"], source["due"] = self._random.choice([0, 7, 400, 1400, 2900]), self._soon()
        words = [word for word in _STRUCTURES if controlled or word not in ("spawn", "extension")]
        weights = [_STRUCTURES[word] for word in words]
        share = self._patch**2 // (2 + len(self._rooms))
        for word in self._random.choices(words, weights, k=self._random.randint(2, share + 2)):
            self._add_structure(w, room, STRUCTURE_OF[word])
        for word in self._random.choices(words, weights, k=self._random.randint(0, 4)):
            if _has_space(w, STRUCTURE_OF[word]):
                site = w["things"][add_site(w, STRUCTURE_OF[word], *self._place(room))]
                site["progress"] = max(0, site["progress_total"] - self._random.choice([1, 12, 60]))
        for _ in range(self._random.randint(2, min(share + 2, _MOST_CREEPS // len(self._rooms)))):
            self._add_creep(w, room)
        self._add_remains(w, room)

    def _add_controller(self, w: Record, room: int) -> None:
        level = self._random.choices(range(rules.MAX_LEVEL + 1), [8, 3, 4, 3, 3, 1, 2, 2, 1])[0]
        place = self._place(room)
        add_controller(w, *place, level)
        state = w["rooms"][room]
        if level == 0:
            until = [0, self._soon(), self._time + rules.MAX_RESERVATION - 3]
            state["reserved_until"] = self._random.choice(until)
            body = [Part.CLAIM] * self._random.randint(1, 3) + [Part.WORK, Part.CARRY]
            add_creep(w, room, place[1] + self._random.choice([-1, 1]), place[2], body, energy=20)
            return
        full = self._time + rules.DOWNGRADE_TICKS[level]
        state["progress"] = max(0, rules.LEVEL_COST[level] - self._random.choice([1, 30, 150]))
        state["downgrade_time"] = self._random.choice([0, self._soon(), self._soon(), full - 400, full])

    def _add_structure(self, w: Record, room: int, kind: Kind) -> None:
        place = self._place(room)
        if kind == Kind.TOWER and self._chance(0.5):  # far enough for its repairs to weaken
            place = (room, self._random.randrange(1, SIDE - 1), self._random.randrange(1, SIDE - 1))
        if not _has_space(w, kind):
            return
        thing = w["things"][add_structure(w, kind, *place)]
        full, most = int(thing["capacity"]), int(thing["hits_max"])
        thing["energy"] = self._random.choice([0, max(0, full - 9), full, self._random.randint(0, full)])
        thing["hits"] = max(1, self._random.choice([90, 700, 4000, most - 700, most - 1, most]))
        if thing["due"]:
            thing["due"] = self._soon()

    def _add_creep(self, w: Record, room: int) -> None:
        slot = add_creep(w, *self._place(room, 0), self._body())
        creep = w["things"][slot]
        creep["energy"] = self._random.choice([creep["capacity"], self._random.randint(0, creep["capacity"])])
        creep["due"] = self._random.choice([0, self._soon(), self._time + 900])
        w["creeps"]["fatigue"][slot] = self._random.choice([0, 0, 3, 20])

    def _add_remains(self, w: Record, room: int) -> None:
        for kind in self._random.sample([Kind.PILE, Kind.TOMBSTONE, Kind.RUIN], self._random.randint(0, 3)):
            thing = w["things"][add_blank(w, kind, tile_at(w, *self._place(room, 0)))]
            thing["energy"] = self._random.choice([1, 30, 1001, 2500])
            thing["due"] = 0 if kind == Kind.PILE else self._soon()

    def rows(self, objects: Sequence[Document]) -> list[list[Any]]:
        """One tick's intents, in a random order, for the objects that there are."""
        rooms = {name: [each for each in objects if each["room"] == name] for name in self._rooms}
        creeps = sum(each["type"] == "creep" for each in objects)
        rows: list[list[Any]] = []
        for each in objects:
            if each["type"] == "creep":
                rows += self._creep_rows(each, rooms[each["room"]])
            elif each["type"] == "spawn" and creeps < _MOST_CREEPS and self._chance(0.15):
                body = [PART_WORDS[part] for part in self._body()[: self._random.choice([1, 2, 4, 12])]]
                rows.append([_label(each), WORD_OF[Intent.SPAWN], {"name": self._new_name(), "body": body}])
            elif each["type"] == "tower" and self._chance(0.3):
                rows.append([_label(each), "repair", {"id": _label(self._random.choice(objects))}])
        planned = Counter(each.get("structureType", each["type"]) for each in objects)
        sites = sum("structureType" in each for each in objects)
        while sites < _MOST_SITES and self._chance(0.15):
            site = self._site()
            planned[site["structureType"]] += 1
            if planned[site["structureType"]] <= CAPACITY[STRUCTURE_OF[site["structureType"]]]:
                rows.append([ROOM, PLACE_SITE, site])
        self._random.shuffle(rows)
        return rows

    def _new_name(self) -> str:
        self._named += 1
        return f"n{self._named}"

    def _site(self) -> Document:
        room, word = self._random.choice(self._rooms), self._random.choice(list(STRUCTURE_OF))
        x, y = self._spot(room)
        named = {"name": self._new_name()} if word == "spawn" else {}
        return {"roomName": room, "x": x, "y": y, "structureType": word} | named

    def _creep_rows(self, creep: Document, room: Sequence[Document]) -> list[list[Any]]:
        rows: list[list[Any]] = []
        if self._chance(self._restlessness):
            rows.append([creep["name"], "move", {"direction": self._random.randint(1, DIRECTIONS)}])
        x, y = creep["x"], creep["y"]
        for intent in self._random.choices(list(_AIMS), self._odds, k=self._random.randint(0, 4)):
            arguments: Document = {}
            if intent != Intent.DROP:
                # The official engine throws on a withdrawal from a thing that has no store.
                anything = intent != Intent.WITHDRAW and self._chance(0.1)
                reach = self._random.choice([1, 1, 3, 4])
                apt = room if anything else [each for each in room if each["type"] in _AIMS[intent][1]]
                near = [each for each in apt if abs(each["x"] - x) <= reach and abs(each["y"] - y) <= reach]
                if not near:
                    continue
                arguments["id"] = _label(self._random.choice(near))
            if intent <= Intent.WITHDRAW:
                load = creep["store"]["energy"]
                amount = self._random.choice([None, -1, 0, 1, 1, 1, 5, 5, 41, 200, load, load, load + 1])
                arguments |= {"amount": amount} | ({"resourceType": "energy"} if self._chance(0.97) else {})
            rows.append([creep["name"], WORD_OF[intent], arguments])
        return rows


def _has_space(w: Record, kind: Kind) -> bool:
    return bool(w["counts"][kind] + w["rooms"]["site_counts"][:, kind].sum() < CAPACITY[kind])


def _label(document: Document) -> str:
    if document["type"] in ("creep", "spawn"):
        return str(document["name"])
    return ":".join(str(document[key]) for key in ("type", "room", "x", "y"))
