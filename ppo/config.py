"""Settings of PPO."""

from typing import Self

from pydantic import Field, model_validator

from ..policy.config import Device, NetworkConfig, OptimiserName
from ..sim.settings import GameSettings, RunSeed, Threads, available_cores
from ..store.settings import Settings


class ReservoirConfig(Settings):
    fresh: float = Field(2, gt=0)
    """The weight of lanes that start new games. Only these count towards the logged score."""
    policy: float = Field(10, ge=0)
    """The weight of lanes that start from the policy's own snapshots."""
    teacher: float = Field(2, ge=0)
    """The weight of lanes that start from the teacher's, until the policy has filled the strata."""
    capacity: int = Field(256, ge=1, le=100_000)
    """Snapshots in each stratum."""
    intake: int = Field(32, ge=1, le=100_000)
    """The most snapshots that a stratum takes from one rollout."""


class CoachConfig(Settings):
    weight: float = Field(100, ge=0)
    """Of the coach's loss, beside PPO's own. With 0 there are no trials, and training is plain PPO."""
    actions: int = Field(5, ge=2, le=64)
    """Tried at each decision, `wait` among them."""
    seconds: int = Field(36, ge=1, le=600)
    """The length of a trial, in game time."""
    temperature: float = Field(0.0015, gt=0)
    """An action that is better by this much merit becomes e times as likely."""
    patience: float = Field(0.005, ge=0)
    """The merit that `wait` gets for free, so that the many edits which change nothing do not outweigh it."""


class TrainConfig(Settings):
    game: GameSettings = Field(default_factory=GameSettings)
    network: NetworkConfig | None = None
    """For training from scratch. A checkpoint brings its own."""
    reservoir: ReservoirConfig = Field(default_factory=ReservoirConfig)
    coach: CoachConfig = Field(default_factory=CoachConfig)
    updates: int = Field(130, ge=1, le=99_999_999)
    """The run's total, warm-up included."""
    warmup_updates: int = Field(2, ge=0)
    """The first updates train only the critic."""
    lanes: int = Field(512, ge=1, le=65_536)
    """Games played at once."""
    steps: int = Field(8, ge=1, le=4096)
    """Decisions in each lane between updates."""
    epochs: int = Field(1, ge=1, le=100)
    batch_size: int = Field(512, ge=1, le=1 << 20)
    optimiser: OptimiserName = "muon"
    """Muon for hidden matrices and AdamW for the rest, or AdamW for all."""
    learning_rate: float = Field(2.5e-3, gt=0, le=1)
    critic_learning_rate: float = Field(3e-3, gt=0, le=1)
    decay_updates: int = Field(130, ge=1)
    """Both rates fall in a line to a tenth at this update, and stay there."""
    gamma: float = Field(1.0, gt=0, le=1)
    actor_lambda: float = Field(0.85, ge=0, le=1)
    """Like `gamma` and `critic_lambda`, it applies once for each `wait`, as edits take no time."""
    critic_lambda: float = Field(0.9, ge=0, le=1)
    clip: float = Field(0.2, gt=0, le=10)
    entropy: float = Field(0.0, ge=0)
    """The weight of the entropy bonus."""
    edit_cost: float = Field(0.025, ge=0)
    """The actor is charged this many deliveries for an edit, times the square of the rollout's edits for
    each `wait`. Free edits multiply without end, and a flat charge that stops them stops exploring too."""
    seed: RunSeed = 0
    checkpoint_every: int = Field(25, ge=1, exclude=True)
    minutes: float | None = Field(None, gt=0, exclude=True)
    """Stop early, with a checkpoint, after this long."""
    device: Device = Field("auto", exclude=True)
    mixed_precision: bool = Field(False, exclude=True)
    """Run the network in bfloat16. Like `compile`, it is meant for a GPU, and slows a CPU down."""
    compile: bool = Field(False, exclude=True)
    """Run the network through `torch.compile`, with CUDA graphs on a GPU."""
    threads: Threads = Field(default_factory=available_cores, exclude=True)

    @model_validator(mode="after")
    def _rollout_fits(self) -> Self:
        if self.lanes * self.steps > 1 << 21:
            raise ValueError("lanes x steps is over 2,097,152, or 60 GB; lower one of them")
        return self
