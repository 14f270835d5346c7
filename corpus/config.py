"""Settings of a collection."""

from typing import Self

from pydantic import Field, model_validator

from ..sim.seeds import RunSeed
from ..sim.tasks import TaskSettings
from ..sim.threads import Threads, available_cores


class CollectConfig(TaskSettings):
    """The keys of `[collect]`."""

    teacher: str = "planner"
    """The name under which the corpus records its player."""
    student: str | None = None
    """The name of one who plays while the teacher only labels its states, as in DAgger."""
    games: int = Field(700, ge=1, le=10_000_000)
    """For a Gymnasium env, the default is as many as give about 60,000 decisions, and a colony's is 40."""
    slips: float = Field(0, ge=0, le=0.5, exclude_if=lambda share: not share)
    """The share of gestures that go wrong on purpose, so that the labels show how to recover."""
    seed: RunSeed = 0
    threads: Threads = Field(default_factory=available_cores, exclude=True)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.slips and not self.pixels:
            raise ValueError("only gestures have slips; leave them out, or use --observation pixels")
        return self
