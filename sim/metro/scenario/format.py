"""Scenario files. Safe to import without Numba."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    ModelWrapValidatorHandler,
    RootModel,
    SerializerFunctionWrapHandler,
    ValidationInfo,
    WrapValidator,
    field_validator,
    model_serializer,
    model_validator,
)

from ....store.atomic import write_text
from ....store.errors import HeadwayError
from ....store.paths import user_path
from ....store.settings import Settings, read_document, unknown
from ..actions.space import Action, Place, Verb
from ..city import as_city, city_names, load_city
from ..engine.names import CLASSIC_STATIONS, MAX_LINES, MAX_STATIONS, NEVER, NONE, Shape
from ..settings import GameSettings

FORMAT = 1
MAX_BYTES = 16 << 20
MAX_OPERATIONS = 100_000
MAX_TIME_MS = 1_000_000_000


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("expected a number, not true or false")
    return value


def _word(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Whole = Annotated[int, BeforeValidator(_not_a_flag)]
Index = Annotated[Whole, Field(ge=-1_000_000, le=1_000_000)]
"""Wider than any game, so that a scenario can check that a move is refused."""
Milliseconds = Annotated[Whole, Field(ge=0, le=MAX_TIME_MS)]
Word = Annotated[str, BeforeValidator(_word)]


def _factors(verb: Verb) -> tuple[str, ...]:
    if verb <= Verb.CHOOSE_UPGRADE:
        return ("offer",) if verb == Verb.CHOOSE_UPGRADE else ()
    if verb < Verb.ADD_STOP:
        return ("station",) if verb <= Verb.INTERCHANGE else ("line",)
    return ("line", "station", "place") if verb == Verb.ADD_STOP else ("line", "station")


_KEYS = {"set_line": ("line", "stops", "loop")} | {verb.name.lower(): _factors(verb) for verb in Verb}
_OPTIONAL_KEYS = ("loop", "place")


class Move(Settings):
    """A change to a game: `set_line`, or a verb with its factors by name."""

    type: Word
    line: Index = NONE
    stops: Annotated[tuple[Index, ...], Field(max_length=2 * MAX_STATIONS)] = ()
    loop: bool = False
    station: Index = NONE
    place: Literal["cheapest", "head", "tail"] = "cheapest"
    offer: Index = NONE

    @model_validator(mode="after")
    def _has_its_keys(self) -> Self:
        if self.type not in _KEYS:
            raise ValueError(unknown("type", self.type, _KEYS))
        keys = _KEYS[self.type]
        if extra := sorted(self.model_fields_set - {"type", *keys}):
            raise ValueError(f"{self.type} takes no '{extra[0]}'; remove it")
        if missing := [key for key in keys if key not in (*self.model_fields_set, *_OPTIONAL_KEYS)]:
            raise ValueError(f"{self.type} needs '{missing[0]}'; add it")
        return self

    @classmethod
    def from_action(cls, action: Action) -> Self:
        """Return the move that does what a macro action does."""
        verb = Verb(action.verb)
        place = Place(action.option).name if verb == Verb.ADD_STOP else None
        values = {"line": action.line, "station": action.station, "offer": action.option, "place": place}
        return cls.model_validate({"type": verb.name} | {key: values[key] for key in _factors(verb)})

    def to_action(self) -> Action:
        """Return the macro action for this move, which may be of any type but `set_line`."""
        verb = Verb[self.type.upper()]
        option = Place[self.place.upper()].value if verb == Verb.ADD_STOP else self.offer
        return Action(verb, self.line, self.station, option)


class Command(RootModel[JsonValue]):
    """Under `classic`, an action for `MiniMetroEnv`. A malformed one is refused when it is played."""

    @property
    def type(self) -> str:
        """The action's type, shortened for use in messages."""
        kind = self.root.get("type") if isinstance(self.root, dict) else "noop" if self.root is None else None
        return kind[:40] if isinstance(kind, str) else "no type"

    @property
    def names_a_move(self) -> bool:
        """Whether its type is one that only a `Move` has. `buy_line` is both a move and a command."""
        return self.type != "buy_line" and _word(self.type) in _KEYS


def _with_command(operation: Any) -> Any:
    """Under `classic`, whatever is not a move by its type is a command."""
    if not isinstance(operation, Mapping) or "action" not in operation:
        return operation
    action = operation["action"]
    if isinstance(action, Move | Command):
        return operation
    command = Command(action)
    return operation if command.names_a_move else {**operation, "action": command}


def _move_unless_command(value: Any, _: Any) -> Move | Command:
    return value if isinstance(value, Command) else Move.model_validate(value)


class Operation(Settings):
    """One action of a scenario, with the time that follows it and the verdict that it should get."""

    name: str | None = Field(None, max_length=200)
    action: Annotated[Move | Command, WrapValidator(_move_unless_command)]
    dt_ms: Milliseconds = Field(0, alias="dtMs")
    """Time that passes after the action."""
    expected_ok: bool | None = Field(None, alias="expectedActionOk")


class Site(Settings):
    """A station that a scenario places itself."""

    x: Whole
    y: Whole
    shape: Word
    period_ms: Annotated[Milliseconds, Field(ge=100, le=3_000_000)] | None = None
    """Under `classic`, the time between its passengers. By default it is drawn."""

    @field_validator("shape")
    @classmethod
    def _known(cls, shape: str) -> str:
        if shape.upper() not in Shape.__members__:
            raise ValueError(unknown("shape", shape, map(str.lower, Shape.__members__)))
        return shape


class Scenario(GameSettings):
    """A game's settings and seed, with every move made in it."""

    format: Whole = FORMAT
    player: str | None = Field(None, max_length=200)
    """Who played, for captions."""
    rules_made_under: str | None = Field(None, alias="rules_version")
    seed: Annotated[Whole, Field(ge=0, lt=1 << 63)]
    line_slots: Annotated[Whole, Field(ge=1, le=MAX_LINES)] | None = None
    """The lines owned at the start."""
    stations: Annotated[tuple[Site, ...], Field(min_length=2, max_length=MAX_STATIONS)] | None = None
    """With these, no others open."""
    overdue_passengers: Annotated[Whole, Field(ge=1, le=NEVER)] | None = None
    """Under `classic`, how many passengers end the game by being overdue at once. By default it is 2."""
    until_ms: Milliseconds = 0
    """After the last operation, the game plays on to this time."""
    operations: Annotated[tuple[Operation, ...], Field(max_length=MAX_OPERATIONS)]

    @field_validator("operations", mode="before")
    @classmethod
    def _with_commands(cls, operations: Any, info: ValidationInfo) -> Any:
        classic = info.data.get("rules") == "classic" and isinstance(operations, list | tuple)
        return [_with_command(operation) for operation in operations] if classic else operations

    @model_validator(mode="after")
    def _fits_the_rules(self) -> Self:
        if self.rules_made_under not in (None, self.rules_version):
            raise ValueError(
                f"it was played under {self.rules_made_under} and these rules are {self.rules_version}; "
                "use the Headway that saved it, or remove rules_version"
            )
        if self.line_slots and self.line_slots > self.city.max_lines:
            raise ValueError(f"line_slots: {self.city.name} allows {self.city.max_lines}; lower it")
        if sum(operation.dt_ms for operation in self.operations) > MAX_TIME_MS:
            raise ValueError(f"the operations last over {MAX_TIME_MS:,} ms; shorten their dtMs")
        if self.rules == "classic" and len(self.stations or ()) > CLASSIC_STATIONS:
            raise ValueError(f"stations: the classic rules allow {CLASSIC_STATIONS}; remove some")
        if self.rules == "city" and self.overdue_passengers:
            raise ValueError("the city rules have no overdue_passengers; remove it")
        values, seen = self.rule_values(), dict[tuple[int, int], int]()
        for i, site in enumerate(self.stations or ()):
            if site.period_ms is not None and self.rules == "city":
                raise ValueError(f"stations.{i}: the city rules have no period_ms; remove it")
            if not (0 <= site.x <= values["width"] and 0 <= site.y <= values["height"]):
                raise ValueError(
                    f"stations.{i} is off the {values['width']} x {values['height']} map; move it"
                )
            if (twin := seen.setdefault((site.x, site.y), i)) != i:
                raise ValueError(f"stations.{i} is on top of stations.{twin}; move it")
        return self

    @model_validator(mode="wrap")
    @classmethod
    def _outlasts_the_default_limit(cls, values: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """Unless a scenario sets its own time limit, it gets one that lets it play to its end."""
        scenario = validate(values)
        if not isinstance(values, Mapping) or values.get("max_seconds") is not None:
            return scenario
        end_ms = max(scenario.until_ms, sum(operation.dt_ms for operation in scenario.operations))
        if scenario.max_seconds and end_ms > scenario.max_seconds * 1000:
            return validate({**values, "max_seconds": math.ceil(end_ms / 1000)})
        return scenario

    @field_validator("city", mode="before")
    @classmethod
    def _by_name(cls, value: Any) -> Any:
        """A stored game replays as it was played, even in a city that a new game would refuse."""
        return as_city(value, stored=True)

    @model_serializer(mode="wrap")
    def _without_the_usual_threshold(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """A corpus orders its saved games by a hash of this dump, so an unused key must stay out of it."""
        keys: dict[str, Any] = dump(self)
        if self.overdue_passengers is None:
            keys.pop("overdue_passengers", None)
        return keys

    def checked_start(self) -> Self:
        """Validate all but the operations again, and return the scenario without them.

        Operations need no second check, because the rules refuse any move that is out of range.
        """
        keys = self.model_copy(update={"operations": ()}).model_dump(by_alias=True, warnings=False)
        return self.model_validate(keys)

    @classmethod
    def fresh(cls, settings: GameSettings, seed: int) -> Self:
        """Return the scenario of a game in which nothing has been done yet."""
        return cls(
            **{key: getattr(settings, key) for key in GameSettings.model_fields}, seed=seed, operations=()
        )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} appears twice in one object")
        found[key] = value
    return found


def read_json(path: Path, max_bytes: int) -> Any:
    """Read a user's JSON file. A key that appears twice in one object is an error."""
    return read_document(
        path, max_bytes, "JSON", lambda text: json.loads(text, object_pairs_hook=_without_repeats)
    )


def read_scenario(path: Path, rules: str | None = None) -> Scenario:
    """Read a scenario, or a playtest of python_mini_metro. `rules` is for a file that names none."""
    from .playtests import VERSION_KEY, playtest_as_scenario  # it builds on this module's types

    values = read_json(path, MAX_BYTES)
    if not isinstance(values, Mapping):
        raise HeadwayError(f"{path} is not a scenario; give one JSON object with rules, seed and operations")
    if VERSION_KEY in values:
        values = playtest_as_scenario(values, str(path))
    # Before any other key, which a later format may have changed.
    if values.get("format", FORMAT) not in (FORMAT, str(FORMAT)):
        raise HeadwayError(f"{path} has format {values['format']!r:.20}, not {FORMAT}; upgrade Headway")
    if rules is not None:
        values = {"rules": rules, **values}
        if _word(values["rules"]) != _word(rules):
            raise HeadwayError(f"{path} says that its rules are {values['rules']!r:.20}; leave out --rules")
    city = values.get("city")
    if isinstance(city, str) and city.strip().lower().endswith(".toml"):
        values = {**values, "city": path.parent / user_path(city.strip())}
    return Scenario.parse(values, str(path))


def scenario_json(scenario: Scenario) -> dict[str, Any]:
    """Return a scenario as a JSON object. A user's own city is written out, so that it stands alone."""
    head = {"format": FORMAT, "rules": scenario.rules, "rules_version": scenario.rules_version}
    head |= scenario.model_dump(mode="json", by_alias=True, exclude_none=True, exclude={"operations"})
    head["city"] = next((name for name in city_names() if load_city(name) == scenario.city), head["city"])
    if scenario.rules == "classic":
        del head["city"]
    operations = [
        each.model_dump(mode="json", by_alias=True, exclude_unset=True) for each in scenario.operations
    ]
    return head | {"operations": operations}


def write_scenario(scenario: Scenario, path: Path) -> None:
    """Write a scenario file, with one operation a line."""
    head = scenario_json(scenario)
    operations = ",".join(f"\n    {json.dumps(operation)}" for operation in head.pop("operations"))
    keys = "".join(f"  {json.dumps(key)}: {json.dumps(value)},\n" for key, value in head.items())
    write_text(path, f'{{\n{keys}  "operations": [{operations}\n  ]\n}}\n')
