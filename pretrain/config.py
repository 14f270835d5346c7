"""Settings of behaviour cloning."""

from typing import Any

from pydantic import Field

from ..policy.config import Device, NetworkConfig, OptimiserName
from ..sim.seeds import RunSeed
from ..sim.threads import Threads, available_cores
from ..store.settings import Settings


class PretrainConfig(Settings):
    """The keys of `[pretrain]`."""

    network: NetworkConfig = Field(default_factory=NetworkConfig)
    epochs: int | None = Field(None, ge=1, le=10_000)
    """Passes over the corpus. By default one, or for a small corpus enough for its network to learn it."""
    batch_size: int = Field(512, ge=1, le=1 << 20)
    """The rows in each minibatch."""
    optimiser: OptimiserName = "muon"
    """Muon for hidden matrices and AdamW for the rest, or AdamW for all."""
    learning_rate: float = Field(5e-3, gt=0, le=1)
    """At its peak. It rises over the first twentieth of the rows, then falls to zero.
    Under the metro's `city` rules the default is 0.01."""
    temperature: float = Field(0.01, gt=0)
    """Turns the teacher's scores for its best actions into a soft label."""
    smoothing: float = Field(0.005, ge=0, le=1)
    """The share of each label that is spread over all legal actions. A soft clone explores under PPO.
    For a Gymnasium env the default is 0.05."""
    held_out: float = Field(0.03, ge=0, le=0.5)
    """The share of games kept out of training, to measure the loss on. For a Screeps bot the default is 0."""
    validation_games: int = Field(64, ge=1, le=100_000)
    """Played at the end, and if `epochs` is set, after each one. The best epoch's weights are kept."""
    seed: RunSeed = 0
    checkpoint_seconds: float = Field(30, ge=0, exclude=True)
    """How often unfinished work is saved."""
    device: Device = Field("auto", exclude=True)
    threads: Threads = Field(default_factory=available_cores, exclude=True)

    def comparable(self, stored: Any, source: str) -> dict[str, Any]:
        """Return stored settings in a form to compare with these. Format 1 stored no `epochs` as 1."""
        restated = self.restated(stored, source)
        return restated | {"epochs": None} if (restated["epochs"], self.epochs) == (1, None) else restated
