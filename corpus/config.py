"""Settings of a collection."""

from pydantic import Field

from ..sim.settings import GameSettings, RunSeed, Threads, available_cores
from ..store.settings import Settings


class CollectConfig(Settings):
    game: GameSettings = Field(default_factory=GameSettings)
    teacher: str = "planner"
    """The name under which the corpus records its player."""
    student: str | None = None
    """Likewise for one who plays while the teacher only labels its states, as in DAgger."""
    games: int = Field(700, ge=1, le=10_000_000)
    seed: RunSeed = 0
    threads: Threads = Field(default_factory=available_cores, exclude=True)
