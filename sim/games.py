"""The settings of any game: each kind has a class of its own, and `rules` says which."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, ValidationInfo

from ..store.errors import HeadwayError
from .gym.settings import EnvSettings
from .metro.settings import GameSettings

AnyGame = GameSettings | EnvSettings
G = TypeVar("G", bound=AnyGame)


def game_class(values: Mapping[str, Any]) -> type[AnyGame]:
    """Return the class that these settings belong to. Naming an `env` means a Gymnasium env."""
    match str(values.get("rules")).strip().lower():
        case "gym":
            return EnvSettings
        case _:
            return EnvSettings if "env" in values else GameSettings


def parse_game(values: Any, source: str, *, stored: bool = False) -> AnyGame:
    """Validate a game's settings. A refusal names `source`."""
    return game_class(values if isinstance(values, Mapping) else {}).parse(values, source, stored=stored)


def _picked(values: Any, info: ValidationInfo) -> Any:
    if isinstance(values, AnyGame):
        return values
    return game_class(values if isinstance(values, Mapping) else {}).model_validate(
        values, context=info.context
    )


Game = Annotated[AnyGame, BeforeValidator(_picked)]
"""The type of a config's `game`."""


def game_over(given: AnyGame, stored: AnyGame) -> AnyGame:
    """Return a stored game, changed wherever the user gave a setting. Another kind owes it nothing."""
    if type(given) is type(stored):
        return given.over(stored)  # type: ignore[arg-type]
    return given if given.model_fields_set else stored


def metro_only(game: AnyGame, what: str) -> GameSettings:
    """Return the metro's settings, or raise an error for the user that `what` is only for the metro."""
    if not isinstance(game, GameSettings):
        raise HeadwayError(f"{what} is only for the metro, and this game is {game.words()}; leave it out")
    return game
