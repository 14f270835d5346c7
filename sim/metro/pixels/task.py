"""How a game is seen and paced from pixels. Safe to import without Numba."""

from typing import Annotated, Literal

from pydantic import Field

from ....store.errors import HeadwayError
from ....store.settings import Settings
from ..settings import GameSettings


class PixelTask(Settings):
    """As `PlayerPixelEnv`'s arguments, with other defaults. A checkpoint always plays by its own."""

    render_profile: Literal["fast", "fidelity"] = "fast"
    fixed_ticks: int = Field(30, ge=1, le=3600)
    """The length of a step, in sixtieths of a second."""
    max_episode_steps: int = Field(4000, ge=1, le=1_000_000)
    """The horizon, at which a game is cut short."""


OptionalTask = Annotated[PixelTask | None, Field(exclude_if=lambda task: task is None)]


def check_rules(task: PixelTask | None, game: GameSettings) -> None:
    if task and game.rules != "classic":
        raise HeadwayError("only the classic rules are played from pixels; use --rules classic")
