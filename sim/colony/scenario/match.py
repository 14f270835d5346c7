"""Playing a scenario's raw intents in the engine."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ....store.errors import HeadwayError
from ..engine.intents import submit, submit_site, submit_spawn
from ..engine.names import CAPACITY, MAX_ACTORS, NONE, SIDE, Intent, Kind
from ..engine.tick import tick
from ..engine.world import body_of, tile_at
from .documents import Document, live_slots, object_documents, room_names
from .mirror import load_world
from .words import API_SPAWN, INTENT_OF, KIND_OF, PART_OF, ROOM, TYPE_OF

Row = Sequence[Any]
"""`[actor, intent, arguments]`."""


class Match:
    """A world that starts from documents, and takes intents that name things as a scenario does."""

    def __init__(self, world: Mapping[str, Any]) -> None:
        mirror = load_world(world)
        self.w, self.names = mirror.w, mirror.names
        self._rooms = room_names(self.w)
        self._promised: dict[tuple[int, int], str] = {}  # names, by the kind and tile that will get them
        self._without_progress = {each["room"] for each in world["objects"] if _lacks_progress(each)}

    def _directory(self) -> dict[str, int]:
        """The slot for each name and each `type:room:x:y`. Where two things have one, the older wins."""
        slots = live_slots(self.w)[::-1]
        rows = self.w["things"][["serial", "kind", "room", "x", "y"]][slots].tolist()
        found = {}
        for slot, (serial, kind, room, x, y) in zip(slots.tolist(), rows, strict=True):
            found[f"{TYPE_OF[kind]}:{self._rooms[room]}:{x}:{y}"] = slot
            if kind <= Kind.SPAWN and serial in self.names:
                found[self.names[serial]] = slot
        return found

    def _ask_for_site(self, arguments: Mapping[str, Any]) -> None:
        kind, x, y = KIND_OF[arguments["structureType"]], arguments["x"], arguments["y"]
        inside = 0 <= x < SIDE and 0 <= y < SIDE and arguments["roomName"] in self._rooms
        tile = tile_at(self.w, self._rooms.index(arguments["roomName"]), x, y) if inside else 0  # an edge
        submit_site(self.w, tile, int(kind))
        if kind == Kind.SPAWN:
            self._promised.setdefault((Kind.SITE, tile), arguments.get("name") or "")

    def _ask(self, actor: int, intent: Intent, arguments: Mapping[str, Any], slots: dict[str, int]) -> None:
        thing = self.w["things"][actor]
        if intent == Intent.SPAWN and thing["kind"] == Kind.SPAWN:
            submit_spawn(self.w, actor, body_of([PART_OF[word] for word in arguments["body"]]))
            self._promised[Kind.CREEP, int(thing["tile"])] = arguments["name"]
            return
        target = arguments["direction"] if intent == Intent.MOVE else slots.get(arguments.get("id", ""), NONE)
        if intent <= Intent.WITHDRAW and arguments.get("resourceType") is None:
            target, amount = NONE, 0  # it does nothing, but still replaces an earlier one and takes a turn
        else:
            amount = arguments.get("amount") or 0
        submit(self.w, actor, int(intent), target, amount)

    def _name_newcomers(self, last_serial: int) -> None:
        things = self.w["things"]
        new = things[things["serial"] > last_serial][["serial", "kind", "builds", "tile"]]
        for serial, kind, builds, tile in new.tolist():
            if (kind, tile) in self._promised and (kind != Kind.SITE or builds == Kind.SPAWN):
                self.names[serial] = self._promised[kind, tile]

    def step(self, rows: Iterable[Row]) -> None:
        """Play one tick. An intent whose actor does not exist is left out."""
        slots, things = self._directory(), self.w["things"]
        sites = things[(things["serial"] != 0) & (things["builds"] == Kind.SPAWN)][
            ["tile", "serial"]
        ].tolist()
        self._promised = {(Kind.SPAWN, tile): self.names.get(serial, "") for tile, serial in sites}
        for actor, word, arguments in rows:
            if actor == ROOM:
                self._ask_for_site(arguments)
            elif word != API_SPAWN and slots.get(actor, MAX_ACTORS) < MAX_ACTORS:
                self._ask(slots[actor], INTENT_OF[word], arguments, slots)
        last_serial = int(self.w["last_serial"])
        tick(self.w)
        if self.w["overflows"]:
            full = [f"{CAPACITY[kind]} of {TYPE_OF[kind]}" for kind in Kind if self._is_full(kind)]
            raise HeadwayError(
                f"at time {self.w['time'] - 1} the scenario outgrows what a colony holds "
                f"({', '.join(full) or 'new things on one tick'}); make fewer"
            )
        if self.w["last_serial"] > last_serial:
            self._name_newcomers(last_serial)

    def _is_full(self, kind: Kind) -> bool:
        return bool(kind < Kind.SOURCE and self.w["counts"][kind] == CAPACITY[kind])

    def result(self) -> Document:
        """The time, the two parts of the score, and every object."""
        objects = object_documents(self.w, self.names)
        for each in objects:  # officially a controller has no such field until it is first claimed
            if each["type"] == "controller" and each["room"] in self._without_progress and not each["level"]:
                del each["progress"]
        totals = {name: int(self.w["totals"][name]) for name in ("harvested", "progress")}
        return {"time": int(self.w["time"])} | totals | {"objects": objects}


def _lacks_progress(document: Mapping[str, Any]) -> bool:
    return document["type"] == "controller" and document.get("progress") is None


def play(world: Mapping[str, Any], ticks: Iterable[Iterable[Row]]) -> Document:
    """Play a validated scenario to its end, and return the result."""
    match = Match(world)
    for rows in ticks:
        match.step(rows)
    return match.result()
