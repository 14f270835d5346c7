"""Cities: TOML files in `cities/`, or a user's own."""

import functools
import itertools
import math
import os
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from ...store.errors import HeadwayError
from ...store.settings import Settings, read_toml, unknown
from .engine.names import CLASSIC_LINES, CLASSIC_QUEUE, CLASSIC_SEATS, MAX_LINES, MAX_WATER_POINTS, MAX_WATERS
from .overlaps import crossing, false_land

_FOLDER = Path(__file__).with_name("cities")

Coordinate = Annotated[float, Field(ge=-5000, le=5000)]
Point = tuple[Coordinate, Coordinate]
Polygon = list[tuple[int, int]]


class Sea(Settings):
    """A body of water, given by its outline."""

    outline: Annotated[tuple[Point, ...], Field(min_length=3, max_length=MAX_WATER_POINTS)]

    def polygon(self) -> Polygon:
        """Return the outline in whole map units."""
        return [(round(x), round(y)) for x, y in self.outline]


class River(Settings):
    """A band of water along a course."""

    course: Annotated[tuple[Point, ...], Field(min_length=2, max_length=MAX_WATER_POINTS // 2)]
    width: float = Field(ge=4, le=400)

    @model_validator(mode="after")
    def _flows(self) -> Self:
        if any(a == b for a, b in itertools.pairwise(self.course)):
            raise ValueError("the course has the same point twice in a row; remove one")
        return self

    def polygon(self) -> Polygon:
        """Return the outline of both banks, mitred at the bends."""
        points = [complex(*point) for point in self.course]
        headings = [(b - a) / abs(b - a) for a, b in itertools.pairwise(points)]
        offsets = []
        for before, after in zip([headings[0], *headings], [*headings, headings[-1]], strict=True):
            mean = (before + after) / 2
            offsets.append(1j * mean / max(0.25, abs(mean) ** 2) * self.width / 2)
        left = [point + offset for point, offset in zip(points, offsets, strict=True)]
        right = [point - offset for point, offset in zip(points, offsets, strict=True)]
        return [(math.floor(p.real + 0.5), math.floor(p.imag + 0.5)) for p in left + right[::-1]]


class City(Settings):
    """A map of 1200 x 800 units, with y growing southward. Water may run past its edges."""

    name: str = Field(min_length=1, max_length=60)
    tunnels: int = Field(3, ge=0, le=100)
    max_lines: int = Field(MAX_LINES, ge=3, le=MAX_LINES)
    station_capacity: int = Field(6, ge=1, le=19)
    seats: int = Field(6, ge=1, le=30)
    centre: tuple[Annotated[int, Field(ge=0, le=1200)], Annotated[int, Field(ge=0, le=800)]] = (600, 400)
    spread: float = Field(1.0, ge=0.5, le=3)
    """Scales the area in which stations open: below 1 is dense, above 1 sprawls."""
    rivers: tuple[River, ...] = ()
    seas: tuple[Sea, ...] = ()

    @model_validator(mode="after")
    def _fits(self) -> Self:
        water = self.water()
        if len(water) > MAX_WATERS:
            raise ValueError(f"there are {len(water)} rivers and seas; keep to {MAX_WATERS}")
        if (points := sum(map(len, water))) > MAX_WATER_POINTS:
            raise ValueError(
                f"the water has {points} points, a river's counting twice; keep to {MAX_WATER_POINTS}"
            )
        return self

    def water(self) -> list[Polygon]:
        """Return the outline of each river, and then of each sea."""
        return [river.polygon() for river in self.rivers] + [sea.polygon() for sea in self.seas]


@functools.cache
def classic_city() -> City:
    """Return the one map of the `classic` rules."""
    sizes = {"max_lines": CLASSIC_LINES, "station_capacity": CLASSIC_QUEUE, "seats": CLASSIC_SEATS}
    return City.parse({"name": "Classic", "tunnels": 0, "centre": (960, 540)} | sizes, "classic")


def city_names() -> list[str]:
    """Return the names of the cities that come with the package."""
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


@functools.cache
def _built_in(name: str) -> City:
    return City.parse(read_toml(_FOLDER / f"{name}.toml"), name)


def _without_overlaps(city: City, source: str) -> City:
    """Refuse a city whose water lies on top of itself, because stations would open in it."""
    names = [f"rivers.{i}" for i in range(len(city.rivers))] + [f"seas.{i}" for i in range(len(city.seas))]
    found = [(names[i], "crosses itself", crossing(river.course)) for i, river in enumerate(city.rivers)]
    found += [(names[i], "overlaps itself", false_land(polygon)) for i, polygon in enumerate(city.water())]
    for key, fault, place in found:
        if place is not None:
            raise HeadwayError(
                f"{source}: {key} {fault} near ({place.real:.0f}, {place.imag:.0f}), "
                "where stations could open in the water; move its points apart, or split it in two"
            )
    return city


def load_city(name: str, *, stored: bool = False) -> City:
    """Load a city of the package by name, or a user's from a path that ends in `.toml`.

    A city in which a `stored` game was played may have water that overlaps itself. Any other may not.
    """
    if name.lower().endswith(".toml"):
        city = City.parse(read_toml(Path(name)), name)
        return city if stored else _without_overlaps(city, name)
    letters = unicodedata.normalize("NFD", name.lower().replace(" ", ""))
    key = "".join(letter for letter in letters if not unicodedata.combining(letter))
    if key not in city_names():
        raise HeadwayError(unknown("city", name, [*city_names(), "a path to a .toml file"]))
    return _built_in(key)


def as_city(value: Any, *, stored: bool = False) -> Any:
    """Turn a setting's value into a city: load a name or a path, and check a table that a user wrote.

    Anything else is left to be validated as a `City`. That includes a table with every key, which is how
    corpora, checkpoints and saved games hold their city, so that they open as they always did.
    """
    if isinstance(value, str | os.PathLike):
        return load_city(os.fspath(value).strip(), stored=stored)
    if isinstance(value, Mapping) and not stored and not value.keys() >= City.model_fields.keys():
        city = City.model_validate(value)
        return _without_overlaps(city, city.name)
    return value
