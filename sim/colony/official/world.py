"""A world record that the official engine moves, in place of `tick`."""

from typing import Any

from ..engine.intents import SITE_TURN
from ..engine.names import FIRST_SPAWN, ROOM_TILES, SIDE, Intent, Kind
from ..engine.world import Record
from ..scenario.documents import Document, live_slots, room_names, world_document
from ..scenario.mirror import Mirror
from ..scenario.words import PART_WORDS, PLACE_SITE, ROOM, TYPE_OF, WORD_OF
from .process import OfficialEngine, OfficialMatch


class OfficialWorld:
    """Hands a world to the official engine, and from then on copies that engine's state into the record."""

    def __init__(
        self, w: Record, engine: OfficialEngine, start: Document | None = None, number: int = 0
    ) -> None:
        """`start` is the world's documents, if it was loaded from some. `number` is `OfficialMatch`'s."""
        start = start or world_document(w, {})
        self.w, self.match = w, OfficialMatch(engine, start, number)
        slots = zip(start["objects"], live_slots(w).tolist(), strict=True)
        self._mirror = Mirror(w, {document["_id"]: slot for document, slot in slots})
        self._rooms = room_names(w)
        self._earlier = {name: int(w["totals"][name]) for name in self.match.totals()}

    def tick(self) -> None:
        """Play the intents that have been submitted to the record."""
        self.match.step(self._take_intents())
        self.follow()

    def follow(self) -> None:
        """Copy the engine's last tick into the record."""
        reply = self.match.reply
        self._mirror.update(reply["changed"], reply["removed"])
        self._mirror.update_user(reply["user"])
        self.w["time"] = reply["time"]
        for name, total in self.match.totals().items():
            self.w["totals"][name] = self._earlier[name] + total

    def _take_intents(self) -> list[list[Any]]:
        """Empty the record's queues into rows. Sites have one turn, between the same actors in every room."""
        ids = {slot: key for key, slot in self._mirror.slots.items()}
        before: list[list[Any]] = []
        after: list[list[Any]] = []
        for room in self.w["rooms"][: len(self._rooms)]:
            rows = before
            for actor in room["queue"][: room["queued"]].tolist():
                if actor == SITE_TURN:
                    rows = after
                    continue
                asked = int(self.w["orders"]["asked"][actor])
                rows += [
                    [ids[actor], WORD_OF[intent], self._arguments(actor, intent, ids)]
                    for intent in Intent
                    if asked >> intent & 1
                ]
        sites = self.w["site_orders"][: self.w["sites_asked"]].tolist()
        self.w["orders"]["asked"] = self.w["rooms"]["queued"] = self.w["sites_asked"] = 0
        return [*before, *([ROOM, PLACE_SITE, self._site(tile, kind)] for tile, kind in sites), *after]

    def _arguments(self, actor: int, intent: Intent, ids: dict[int, str]) -> Document:
        orders = self.w["orders"][actor]
        target = int(orders["targets"][intent])
        if intent == Intent.MOVE:
            return {"direction": target}
        if intent == Intent.SPAWN:
            body = self.w["bodies"][actor - FIRST_SPAWN]
            parts = [PART_WORDS[part] for part in body["parts"][: body["size"]]]
            return {"name": f"Creep{self.w['time']}-{actor}", "body": parts}
        if intent <= Intent.WITHDRAW:
            return {"id": ids.get(target), "resourceType": "energy", "amount": int(orders["amounts"][intent])}
        return {"id": ids.get(target)}

    def _site(self, tile: int, kind: int) -> Document:
        room, (y, x) = tile // ROOM_TILES, divmod(tile % ROOM_TILES, SIDE)
        name = f"Spawn{self.w['time']}-{tile}"
        return {
            "roomName": self._rooms[room],
            "x": x,
            "y": y,
            "structureType": TYPE_OF[Kind(kind)],
            "name": name,
        }
