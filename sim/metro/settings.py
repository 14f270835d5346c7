"""Which game to play."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from ...store.settings import Settings
from .city import City, as_city, classic_city, load_city
from .rules import CLASSIC_MAX_SECONDS, VALUES, VERSIONS


class GameSettings(Settings):
    """The rule set, city, difficulty and time limit of a game."""

    rules: Literal["city", "classic"] = "city"
    city: City = Field(default_factory=lambda: load_city("london"))
    """Give a name, a path to a TOML file, or the city itself. `classic` has its own."""
    difficulty: float = Field(1.0, ge=0.1, le=100)
    """Stretches the gaps between passengers, so 2 is half the demand."""
    max_seconds: int | None = Field(None, ge=1, le=1_000_000)
    """Truncates a game, which is not a loss. Under `classic` the default is 3,600."""

    kind: ClassVar[str] = "the metro"
    """Networks and corpora of one kind of game are of no use in another."""
    score_name: ClassVar[str] = "deliveries"
    time_name: ClassVar[str] = "seconds"

    @model_validator(mode="before")
    @classmethod
    def _classic_defaults(cls, values: Any) -> Any:
        if not isinstance(values, Mapping) or str(values.get("rules")).strip().lower() != "classic":
            return values
        defaults = {"city": classic_city(), "max_seconds": CLASSIC_MAX_SECONDS}
        return {**values} | {key: value for key, value in defaults.items() if values.get(key) is None}

    @model_validator(mode="after")
    def _classic_has_one_map(self) -> Self:
        if self.rules == "classic" and self.city != classic_city():
            raise ValueError("the classic rules have no cities; leave out the city")
        return self

    @field_validator("city", mode="before")
    @classmethod
    def _by_name(cls, value: Any) -> Any:
        return as_city(value)

    @property
    def rules_version(self) -> str:
        """The name and version of the rule set, such as `city-v1`."""
        return VERSIONS[self.rules]

    def over(self, stored: "GameSettings") -> "GameSettings":
        """Return a stored game, changed wherever the user gave one of these settings.

        Settings that ask for the other rule set, as a city does of `classic`, owe the stored game nothing.
        """
        given = {name: getattr(self, name) for name in self.model_fields_set}
        other_rules = self.rules != stored.rules and bool({"rules", "city"} & set(given))
        return self if other_rules else stored.model_copy(update=given)

    def words(self) -> str:
        """Name the game for a person, as in "Tokyo, difficulty 2, city-v1"."""
        eased = [f"difficulty {self.difficulty:g}"] * (self.difficulty != 1)
        limit = [f"at most {self.max_seconds} s"] * (self.max_seconds is not None)
        return ", ".join([self.city.name, *eased, *limit, self.rules_version])

    def headline(self) -> dict[str, Any]:
        """Return the few facts by which reports name this game."""
        return {"rules": self.rules_version, "city": self.city.name, "difficulty": self.difficulty}

    def rule_values(self) -> dict[str, Any]:
        """Return every number of the rule set by name, with this game's difficulty."""
        return VALUES[self.rules] | {"difficulty": self.difficulty}


def checked_game(settings: GameSettings) -> GameSettings:
    """Validate a game's settings again, and return them without any that a subclass adds.

    `model_copy(update=...)` skips validation, and kernels check no bounds.
    """
    values = {name: getattr(settings, name) for name in GameSettings.model_fields}
    return GameSettings.model_construct(settings.model_fields_set & values.keys(), **values).checked()
