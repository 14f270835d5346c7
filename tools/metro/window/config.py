"""Settings of a window."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from ....sim.metro.settings import GameSettings
from ....store.settings import Settings
from ...video.config import GameNumber, Size


class WindowConfig(Settings):
    game: GameSettings = Field(default_factory=GameSettings)
    seed: GameNumber | None = None
    """The first game's number within the split, as `eval` counts them. By default, one by chance."""
    split: Literal["test", "validation"] = "test"
    size: Size | None = None
    """By default, most of the screen."""
    speed: Literal[1, 2, 4, 16, 64] = 1
    """Game seconds to a second."""
    save: Path | None = None
    """A scenario file for the latest game, written as it ends or as the window closes."""
