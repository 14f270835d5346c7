"""Which game to play, and on which seeds."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from ..store import ranks
from ..store.errors import HeadwayError
from ..store.settings import Settings
from .city import City, as_city, classic_city, load_city
from .rules import CLASSIC_MAX_SECONDS, VALUES, VERSIONS

Split = Literal["test", "validation", "corpus", "ppo"]
"""`corpus` and `ppo` are the two halves of the training split."""
_SPLITS: tuple[Split, ...] = ("test", "validation", "corpus", "ppo")

GAMES_PER_SPLIT = 1 << 29
RunSeed = Annotated[int, Field(ge=0, lt=1 << 32)]
Threads = Annotated[int, Field(ge=1, le=1024)]


def game_seeds(split: Split, first: int, count: int, run_seed: int = 0) -> range:
    """Seeds that no other split and no other run seed shares. Test game n of run seed 0 has seed n."""
    if not 0 <= first <= first + count <= GAMES_PER_SPLIT:
        raise HeadwayError(
            f"games {first} to {first + count - 1} are not all between 0 and {GAMES_PER_SPLIT - 1}; "
            "start from another seed, or play fewer"
        )
    start = (_SPLITS.index(split) << 32 | run_seed) * GAMES_PER_SPLIT + first
    return range(start, start + count)


def available_cores() -> int:
    """Under torchrun, this rank's share of them."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, cores // ranks.on_this_machine()[1])


class GameSettings(Settings):
    rules: Literal["city", "classic"] = "city"
    city: City = Field(default_factory=lambda: load_city("london"))
    """Give a name, a path to a TOML file, or the city itself. `classic` has its own."""
    difficulty: float = Field(1.0, ge=0.1, le=100)
    """Stretches the gaps between passengers, so 2 is half the demand."""
    max_seconds: int | None = Field(None, ge=1, le=1_000_000)
    """Truncates a game, which is not a loss. Under `classic` the default is 3,600."""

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
        return VERSIONS[self.rules]

    def rule_values(self) -> dict[str, Any]:
        return VALUES[self.rules] | {"difficulty": self.difficulty}
