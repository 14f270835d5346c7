"""Settings of an evaluation."""

from typing import Literal

from pydantic import Field

from ..sim import GameSettings
from ..sim.games import Game
from ..sim.threads import Threads, available_cores
from ..store.settings import Settings


class EvalConfig(Settings):
    """The keys of `[eval]`."""

    game: Game = Field(default_factory=GameSettings)
    games: int = Field(200, ge=1, le=1_000_000)
    """A colony's default is 20, or on a fixed map one for each start."""
    first_seed: int = Field(0, ge=0, le=500_000_000)
    """The first game's number within the split."""
    split: Literal["test", "validation"] = "test"
    """Develop on `validation`, and keep `test` for results."""
    threads: Threads = Field(default_factory=available_cores, exclude=True)
