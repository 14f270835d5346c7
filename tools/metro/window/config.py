"""Settings of a window."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from ....sim.metro.settings import GameSettings
from ....store.paths import user_path
from ....store.settings import Settings
from ...video.config import GameNumber, Size


class WindowConfig(Settings):
    """Which games a window shows, and how."""

    game: GameSettings = Field(default_factory=GameSettings)
    seed: GameNumber | None = None
    """The first game's number within the split, as `eval` counts them. By default, one by chance."""
    split: Literal["test", "validation"] | None = None
    """By default a player is watched on `test`, and a person plays `validation`, to be learnt from."""
    size: Size | None = None
    """By default, most of the screen."""
    speed: Literal[1, 2, 4, 16, 64] = 1
    """Game seconds to a second."""
    save: Annotated[Path, AfterValidator(user_path)] | None = None
    """A scenario file for the latest game, written as it ends or as the window closes."""
