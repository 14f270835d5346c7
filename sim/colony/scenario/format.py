"""The colony's scenario files, and the checks that they pass before a kernel sees them."""

import difflib
import functools
from collections.abc import Collection, Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from ....store.errors import HeadwayError
from ....store.settings import Settings, unknown
from ..engine.names import DIRECTIONS, MAX_BODY, MAX_ROOMS, MAX_SITES, ROOM_TILES, SIDE, SLOTS, Intent, Kind
from ..engine.rules import CARRY_CAPACITY, MAX_LEVEL, PART_HITS
from ..engine.world import room_position
from .words import API_SPAWN, INTENT_OF, KIND_OF, PART_OF, PLACE_SITE, ROOM, STRUCTURE_OF, WORD_OF

FORMAT = 1
MAX_TICKS = 100_000
_LARGEST = 1_000_000_000
"""Twice this still fits the record's 32 bits."""


def _one_of(what: str, known: Collection[str]) -> AfterValidator:
    spellings = {word.lower(): word for word in known}

    def check(word: str) -> str:
        if word.lower() not in spellings:
            raise ValueError(unknown(what, word, known))
        return spellings[word.lower()]

    return AfterValidator(check)


def _room(name: str) -> str:
    room_position(name.upper())
    return name.upper()


def _terrain(digits: str) -> str:
    digits = "".join(digits.split())
    if len(digits) != ROOM_TILES or digits.strip("0123"):
        raise ValueError(f"expected {ROOM_TILES:,} digits from 0 to 3, and found {len(digits):,} characters")
    return digits


@functools.lru_cache(maxsize=1024)
def _near_miss(key: str, known: tuple[str, ...]) -> str | None:
    spellings = {word.lower(): word for word in known}
    found = difflib.get_close_matches(key.lower(), spellings, n=1, cutoff=0.9)
    return spellings[found[0]] if found else None


Count = Annotated[int, Field(ge=0, le=_LARGEST)]
Signed = Annotated[int, Field(ge=-_LARGEST, le=_LARGEST)]
Coordinate = Annotated[int, Field(ge=0, lt=SIDE)]
RoomName = Annotated[str, AfterValidator(_room)]
PartWord = Annotated[str, _one_of("body part", PART_OF)]
StructureWord = Annotated[str, _one_of("structure", STRUCTURE_OF)]


class _Official(Settings):
    model_config = ConfigDict(alias_generator=to_camel)


class _Document(_Official):
    """An official document has many fields that no rule here reads. They are passed over.

    One that is spelt very like a field that the rules do read is taken for a slip, and refused.
    """

    @model_validator(mode="before")
    @classmethod
    def _read_fields_only(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        known = tuple(str(field.alias) for field in cls.model_fields.values())
        for key in values:
            if key not in known and (meant := _near_miss(key[:80], known)):
                raise ValueError(f"unknown key {key!r}; did you mean {meant!r}?")
        return {key: value for key, value in values.items() if key in known}


class Energy(_Official):
    """A store, or its capacity. There are no other resources."""

    energy: Count | None = None


class BodyPart(_Document):
    """One part of a creep, which must be whole and unboosted."""

    type: PartWord
    hits: Annotated[int, Field(ge=PART_HITS, le=PART_HITS)] = PART_HITS
    boost: None = None


class Spawning(_Document):
    """The creep that a spawn is making."""

    name: str
    spawn_time: Annotated[Count, Field(ge=1)]
    directions: None = None


class Reservation(_Document):
    """A neutral controller's reservation."""

    user: str | None = None
    end_time: Count


class RoomObject(_Document):
    """One object, of any type."""

    type: Annotated[str, _one_of("type", KIND_OF)]
    room: RoomName
    x: Coordinate
    y: Coordinate
    name: str | None = None
    user: str | None = None
    structure_type: StructureWord | None = None
    resource_type: Annotated[str, _one_of("resource", ["energy"])] | None = None
    energy: Count | None = None
    energy_capacity: Count | None = None
    store: Energy | None = None
    store_capacity: Count | None = None
    store_capacity_resource: Energy | None = None
    body: Annotated[list[BodyPart], Field(min_length=1, max_length=MAX_BODY)] | None = None
    fatigue: Count | None = None
    spawning: Spawning | bool | None = None
    off: bool | None = None
    hits: Count | None = None
    hits_max: Count | None = None
    progress: Count | None = None
    progress_total: Count | None = None
    level: Annotated[int, Field(ge=0, le=MAX_LEVEL)] | None = None
    reservation: Reservation | None = None
    age_time: Count | None = None
    downgrade_time: Count | None = None
    next_regeneration_time: Count | None = None
    next_decay_time: Signed | None = None
    decay_time: Count | None = None

    _NEEDS: ClassVar[dict[Kind, tuple[str, ...]]] = {
        **dict.fromkeys(STRUCTURE_OF.values(), ("hits", "hits_max")),
        Kind.CREEP: ("name", "body", "hits", "hits_max"),
        Kind.SITE: ("structure_type", "progress", "progress_total"),
        Kind.SOURCE: ("energy", "energy_capacity"),
        Kind.PILE: ("energy",),
    }

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        kind = KIND_OF[self.type]
        for field in self._NEEDS.get(kind, ()):
            if getattr(self, field) is None:
                raise ValueError(f"the {self.type} has no {to_camel(field)}; add it")
        if kind == Kind.CREEP:
            self._check_creep()
        elif self.type in STRUCTURE_OF and self.hits == 0:
            raise ValueError(f"a {self.type} with no hits is gone; give it some, or leave it out")
        elif kind == Kind.SPAWN and (self.spawning is True or {self.x, self.y} & {0, SIDE - 1}):
            raise ValueError("a spawn must be off the room's edge, with `spawning` null or an object")
        elif kind == Kind.SITE and (self.progress or 0) > (self.progress_total or 0):
            raise ValueError("the site's progress is past its progressTotal; lower it")
        elif kind == Kind.SITE and {self.x, self.y} & {0, SIDE - 1}:
            raise ValueError("a construction site cannot be on the room's edge; move it")
        elif kind == Kind.CONTROLLER and bool(self.level) != bool(self.user):
            raise ValueError("a controller has a user exactly when its level is above 0; correct one of them")
        return self

    def _check_creep(self) -> None:
        body = self.body or []
        capacity = CARRY_CAPACITY * sum(part.type == "carry" for part in body)
        if self.hits != PART_HITS * len(body):
            raise ValueError(f"creeps are never damaged here; give this one {PART_HITS * len(body)} hits")
        if (self.store_capacity or 0) != capacity or ((self.store and self.store.energy) or 0) > capacity:
            raise ValueError(f"this body holds {capacity}; make that its storeCapacity, and store no more")


class User(_Document):
    """The one player, with its control points and the rooms that it owns."""

    id: Annotated[str, Field(alias="_id")]
    gcl: Annotated[int, Field(ge=0, le=10**15)] = 0
    rooms: Annotated[list[RoomName], Field(max_length=100)] = []  # noqa: RUF012


class StartingWorld(_Official):
    """The state before a scenario's first tick."""

    time: Annotated[Count, Field(ge=1)] = 1
    terrain: Annotated[
        dict[RoomName, Annotated[str, AfterValidator(_terrain)]], Field(min_length=1, max_length=MAX_ROOMS)
    ]
    users: Annotated[list[User], Field(min_length=1, max_length=1)]
    objects: Annotated[list[RoomObject], Field(max_length=SLOTS)]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        controlled = [each.room for each in self.objects if each.type == "controller"]
        for index, each in enumerate(self.objects):
            owners = {each.user, each.reservation and each.reservation.user}
            if each.room not in self.terrain:
                fault = f"its room {each.room} has no terrain; add that, or move it"
            elif not owners <= {None, self.users[0].id}:
                fault = (
                    f"it belongs to another player, and there are none here; give it to {self.users[0].id!r}"
                )
            elif controlled.count(each.room) > 1:
                fault = f"{each.room} has several controllers; keep one"
            elif each.type in ("spawn", "extension") and each.room not in controlled:
                fault = f"a {each.type} needs a controller in {each.room}; add one"
            else:
                continue
            raise ValueError(f"objects.{index}: {fault}")
        return self


class Arguments(_Official):
    """Those of any intent."""

    id: str | None = None
    direction: Annotated[int, Field(ge=1, le=DIRECTIONS)] | None = None
    resource_type: Annotated[str, _one_of("resource", ["energy"])] | None = None
    amount: Signed | None = None
    name: str | None = None
    body: Annotated[list[PartWord], Field(min_length=1, max_length=MAX_BODY)] | None = None
    room_name: RoomName | None = None
    x: Signed | None = None
    y: Signed | None = None
    structure_type: StructureWord | None = None


_NEEDS = dict.fromkeys(INTENT_OF, ("id",)) | {
    WORD_OF[Intent.MOVE]: ("direction",),
    WORD_OF[Intent.DROP]: (),
    API_SPAWN: (),
    WORD_OF[Intent.SPAWN]: ("name", "body"),
    PLACE_SITE: ("room_name", "x", "y", "structure_type"),
}
_Row = tuple[str, Annotated[str, _one_of("intent", _NEEDS)], Arguments]


class Scenario(Settings):
    """A start, and the raw intents of each tick."""

    format: Annotated[int, Field(ge=FORMAT, le=FORMAT)] = FORMAT
    rules: Annotated[str, _one_of("rules", ["colony"])] = "colony"
    world: StartingWorld
    ticks: Annotated[list[list[_Row]], Field(max_length=MAX_TICKS)]

    @model_validator(mode="after")
    def _names_what_can_exist(self) -> Self:
        names = {each.name for each in self.world.objects if each.name}
        names |= {arguments.name for rows in self.ticks for _, _, arguments in rows if arguments.name}
        for time, rows in enumerate(self.ticks):
            if sum(actor == ROOM for actor, _, _ in rows) > MAX_SITES:
                raise ValueError(f"ticks.{time}: it asks for over {MAX_SITES} sites; spread them out")
            for index, row in enumerate(rows):
                if fault := self._fault(row, names):
                    raise ValueError(f"ticks.{time}.{index}: {fault}")
        return self

    def _fault(self, row: _Row, names: set[str]) -> str | None:
        actor, intent, arguments = row
        for field in _NEEDS[intent]:
            if getattr(arguments, field) is None:
                return f"{intent} needs the argument {to_camel(field)}; add it"
        if intent == WORD_OF[Intent.MOVE] and arguments.id is not None:
            return "a move towards a creep is for pulling, which is left out here; give only a direction"
        if (actor == ROOM) != (intent == PLACE_SITE):
            return f"{PLACE_SITE} is the one intent of the actor '{ROOM}'; correct the actor or the intent"
        for label in (None if actor == ROOM else actor, arguments.id):
            if label is not None and label not in names and not self._is_place(label):
                return f"nothing is called {label!r:.60}; give a creep's or spawn's name, or type:room:x:y"
        return None

    def _is_place(self, label: str) -> bool:
        match label.split(":"):
            case [word, room, x, y]:
                return word in KIND_OF and room in self.world.terrain and {x, y} <= _COORDINATES
        return False

    def warnings(self) -> list[str]:
        """Describe the intents that seem to do something, and that the official engine passes over."""
        rows = [row for rows in self.ticks for row in rows]
        carrying = [WORD_OF[intent] for intent in (Intent.DROP, Intent.TRANSFER, Intent.WITHDRAW)]
        carried = [values for _, intent, values in rows if intent in carrying]
        counts = {
            f"are called {API_SPAWN} and not {WORD_OF[Intent.SPAWN]}": sum(
                intent == API_SPAWN for _, intent, _ in rows
            ),
            "give no amount": sum(values.amount is None for values in carried),
            'give no "resourceType": "energy"': sum(values.resource_type is None for values in carried),
        }
        return [
            f"Intents that {fault} do nothing, as in the official engine. There are {count:,}."
            for fault, count in counts.items()
            if count
        ]

    def as_documents(self) -> dict[str, Any]:
        """The scenario in the official words, with the fields that it was given."""
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True) | {
            "world": self.world.model_dump(mode="json", by_alias=True, exclude_unset=True)
            | {"time": self.world.time}
        }


_COORDINATES = {str(number) for number in range(SIDE)}


class Outcome(_Official):
    """How a recorded game ended in the official engine."""

    time: int
    harvested: int
    progress: int
    objects: Annotated[list[RoomObject], Field(max_length=SLOTS)]


class Recording(Settings):
    """A scenario, with the state in which the official engine ended it."""

    scenario: Scenario
    expected: Outcome


def parse_scenario(values: Any, source: str) -> Scenario:
    """Validate a scenario. A refusal names `source`."""
    if isinstance(values, Mapping) and values.get("format", FORMAT) not in (FORMAT, str(FORMAT)):
        raise HeadwayError(f"{source} has format {values['format']!r:.20}, not {FORMAT}; upgrade Headway")
    return Scenario.parse(values, source)
