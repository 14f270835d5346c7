"""The players that go with each task. The stages ask here, so that they need know no game."""

import pkgutil
from typing import Any

from ..sim.metro.player import plays_pixels
from ..sim.metro.settings import GameSettings
from ..sim.tasks import TaskSettings
from .metro.players import TEACHERS, is_teacher, load_teacher

AnyPlayer = Any
"""What a task's `Envs.ask` takes. Where the public calls want one, its name or its path will do."""


def _from_tools(name: str) -> Any:
    """A PLAYER's name may lead to any layer, so the code that loads one is looked up when it is needed."""
    return pkgutil.resolve_name(f"headway.tools.{name}")


def as_player(player: AnyPlayer, settings: TaskSettings) -> AnyPlayer:
    """Load a player that was given in any form that `load_player` takes. None stays None."""
    return None if player is None else _from_tools("players:load_player")(player, rules=settings.game.rules)


def named_players(players: Any, game: GameSettings | None) -> tuple[dict[str, AnyPlayer], GameSettings]:
    """Load one player, a list or a dictionary of them. Return them by name, with `game` or else their own."""
    named, chosen = _from_tools("lineup:line_up")(_from_tools("lineup:by_name")(players), dict(game or {}))
    return named, game or chosen


def name_of(player: AnyPlayer, given: str | None) -> str:
    """Return what a corpus calls a player. A built-in teacher's name is never put on another's games."""
    if given and not is_teacher(given):
        return given
    built_in = [name for name, teacher in TEACHERS.items() if teacher is player]
    return built_in[0] if built_in else getattr(player, "origin", type(player).__name__)


def default_teacher(settings: TaskSettings) -> AnyPlayer:
    """Return the built-in teacher whose games give start states when there is no corpus."""
    return load_teacher("loops" if settings.pixels else "planner")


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
