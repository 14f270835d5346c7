"""The players that go with each task. The stages ask here, so that they need know no game."""

import pkgutil
from typing import Any

from ..sim.colony.settings import ColonySettings
from ..sim.games import AnyGame
from ..sim.gym.settings import EnvSettings
from ..sim.metro.player import plays_pixels
from ..sim.tasks import TaskSettings
from ..store.errors import HeadwayError
from .gym.random_play import RandomPlayer
from .metro.players import PIXEL_TEACHERS, TEACHERS, is_teacher, load_teacher

AnyPlayer = Any
"""What a task's `Envs.ask` takes. Where the public calls want one, its name or its path will do."""
_ENV_ROWS, _ENV_BYTES = 60_000, 600_000_000


def _from_tools(name: str) -> Any:
    """A PLAYER's name may lead to any layer, so the code that loads one is looked up when it is needed."""
    return pkgutil.resolve_name(f"headway.tools.{name}")


def as_player(player: AnyPlayer, settings: TaskSettings) -> AnyPlayer:
    """Load a player that was given in any form that `load_player` takes. None stays None."""
    return None if player is None else _from_tools("players:load_player")(player, rules=settings.game.rules)


def named_players(players: Any, game: AnyGame | None) -> tuple[dict[str, AnyPlayer], AnyGame]:
    """Load one player, a list or a dictionary of them. Return them by name, with `game` or else their own."""
    named, chosen = _from_tools("lineup:line_up")(_from_tools("lineup:by_name")(players), dict(game or {}))
    return named, game or chosen


def name_of(player: AnyPlayer, given: str | None) -> str:
    """Return what a corpus calls a player. A built-in teacher's name is never put on another's games."""
    if given and not is_teacher(given):
        return given
    built_in = [name for name, teacher in TEACHERS.items() if teacher is player]
    return built_in[0] if built_in else getattr(player, "origin", type(player).__name__)


def built_in(name: str, rules: str) -> AnyPlayer:
    """Return the built-in teacher of this name, for the game that has these rules."""
    match rules, name:
        case "gym", "random":
            return RandomPlayer()
        case "gym", _:
            raise HeadwayError(
                f"{name} plays only the metro; for a Gymnasium env, name your own as module:name"
            )
        case "colony", _:
            from .colony.players import load_teacher as load_for_the_colony  # the metro does without its code

            return load_for_the_colony(name)
        case _:
            return load_teacher(name)


def baselines(settings: TaskSettings) -> dict[str, AnyPlayer]:
    """Return the quick built-in players that every run of a task is measured against, by name."""
    match settings.game:
        case EnvSettings():
            names = ["random"]
        case ColonySettings():
            names = ["random", "greedy", "planner"]
        case _:
            names = list(PIXEL_TEACHERS if settings.pixels else TEACHERS)
    return {name: built_in(name, settings.game.rules) for name in names}


def default_teacher(settings: TaskSettings) -> AnyPlayer | None:
    """Return the built-in teacher whose games give start states when there is no corpus, if there is one."""
    if isinstance(settings.game, EnvSettings):
        return None
    return built_in("loops" if settings.pixels else "planner", settings.game.rules)


def rows_wanted(settings: TaskSettings) -> int | None:
    """Return the default size of a corpus in decisions, for a task whose games are of unknown length."""
    if not isinstance(settings.game, EnvSettings):
        return None
    return min(_ENV_ROWS, _ENV_BYTES // settings.task().snapshot_dtype.itemsize)


def demonstrators(
    settings: TaskSettings, teacher: AnyPlayer, student: AnyPlayer | None, slips: float
) -> tuple[AnyPlayer, AnyPlayer | None]:
    """Return the player that labels, and the one that makes the moves if that is another."""
    if not settings.pixels:
        return teacher, student
    from .metro.demonstrator import Demonstrated  # these load the drawing code, which states do without
    from .metro.slips import Slipping

    teacher, student = (
        each if each is None or plays_pixels(each) else Demonstrated(each) for each in (teacher, student)
    )
    return teacher, Slipping(student or teacher, slips) if slips else student
