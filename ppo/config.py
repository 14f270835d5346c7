"""Settings of PPO."""

from operator import attrgetter
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from ..policy.config import Device, NetworkConfig, OptimiserName
from ..sim.metro.city import City, as_city
from ..sim.metro.pixels.task import OptionalTask, check_rules
from ..sim.metro.settings import GameSettings
from ..sim.seeds import RunSeed
from ..sim.threads import Threads, available_cores
from ..store.settings import Settings

_ONLY_FOR_STATES = [
    "reward",
    "curriculum",
    "adaptive_lambda",
    "self_imitation",
    "pull",
    "edit_cost",
    "mixed_precision",
    "compile",
    "reservoir.intake",
    "reservoir.segment_seconds",
    "reservoir.surprise",
    "coach.actions",
    "coach.seconds",
    "coach.temperature",
    "coach.patience",
]


class ReservoirConfig(Settings):
    fresh: float = Field(2, gt=0)
    """The weight of lanes that start new games. Only these count towards the logged score."""
    policy: float = Field(10, ge=0)
    """The weight of lanes that start from the policy's own snapshots."""
    teacher: float = Field(2, ge=0)
    """The weight of lanes that start from the teacher's. Except from pixels, they fade as the strata fill."""
    capacity: int = Field(256, ge=1, le=100_000)
    """Snapshots in each stratum."""
    intake: int = Field(32, ge=1, le=100_000)
    """The most snapshots that a stratum takes from one rollout."""
    before_loss: int = Field(1, ge=0, le=1000)
    """How often a restore takes a state from before a loss, for each time that it takes a new station's."""
    segment_seconds: int = Field(0, ge=0, le=1_000_000)
    """A restored game is cut off after this long, and the critic speaks for the rest. 0 plays it out."""
    surprise: float = Field(0, ge=0, le=10)
    """A snapshot's odds of being kept go as the critic's error on it, to this power."""


class RewardConfig(Settings):
    """With penalties a return can be negative, so set `min_return` when the network is made."""

    delivery: float = Field(1, ge=0)
    week: float = Field(0, ge=0)
    """For each that is survived."""
    crowding: float = Field(0, ge=0)
    """The penalty for each second of each crowded station."""
    danger: float = Field(0, ge=0)
    """The penalty for each second, times how full the fullest timer is."""
    loss: float = Field(0, ge=0)
    """The penalty for losing."""


class CurriculumConfig(Settings):
    """Over the difficulties 4, 3, 2, 1.5, 1.25 and 1, times the game's own."""

    every: int = Field(0, ge=0)
    """Updates between the evaluations that move the level. With 0 there is no curriculum."""
    promote: float = Field(0.8, ge=0)
    """The share of `planner`'s score at which games get harder."""
    demote: float = Field(0.5, ge=0)
    """And below which they get easier."""
    games: int = Field(16, ge=1, le=100_000)
    """In each evaluation, from the validation split."""
    sweep_every: int = Field(0, ge=0)
    """Updates between evaluations at every level, which only go to TensorBoard. With 0 there are none."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.demote > self.promote:
            raise ValueError("demote is above promote; lower it")
        return self


class CoachConfig(Settings):
    weight: float = Field(100, ge=0)
    """Of the coach's loss, beside PPO's own. With 0 training is plain PPO. From pixels, `loops` coaches."""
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
    pixels: OptionalTask = None
    """With this, games are played by frames and gestures."""
    cities: tuple[City, ...] = Field((), max_length=100)
    """Names or paths of cities, in which new games take turns. By default, only the game's own."""
    network: NetworkConfig | None = None
    """For training from scratch. A checkpoint brings its own."""
    reservoir: ReservoirConfig = Field(default_factory=ReservoirConfig)
    coach: CoachConfig = Field(default_factory=CoachConfig)
    reward: RewardConfig = Field(default_factory=RewardConfig)
    curriculum: CurriculumConfig = Field(default_factory=CurriculumConfig)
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
    adaptive_lambda: float = Field(0, ge=0)
    """Above 0, the actor's lambda in a lane is instead 1 - 1 / (this x the lane's waits in the rollout)."""
    critic_lambda: float = Field(0.9, ge=0, le=1)
    clip: float = Field(0.2, gt=0, le=10)
    entropy: float = Field(0.0, ge=0)
    """The weight of the entropy bonus."""
    self_imitation: float = Field(0, ge=0)
    """The weight of cloning the fifth of a rollout's lanes that most beat the critic's forecast. Try 0.1."""
    pull: float = Field(0, ge=0)
    """The weight of the KL divergence from the starting network. It fades to 0 at `decay_updates`."""
    edit_cost: float = Field(0.025, ge=0)
    """The actor is charged this many deliveries for an edit, times the square of the rollout's edits for
    each `wait`. Free edits multiply without end, and a flat charge that stops them stops exploring too."""
    seed: RunSeed = 0
    checkpoint_every: int = Field(25, ge=1, exclude=True)
    minutes: float | None = Field(None, gt=0, exclude=True)
    """Stop early, with a checkpoint, after this long."""
    allow_content_drift: bool = Field(False, exclude=True)
    """Resume although the game, its rules or its observations have changed."""
    allow_training_drift: bool = Field(False, exclude=True)
    """Resume although other settings have changed."""
    allow_runtime_drift: bool = Field(False, exclude=True)
    """Resume although Python or a package has another version."""
    device: Device = Field("auto", exclude=True)
    mixed_precision: bool = Field(False, exclude=True)
    """Run the network in bfloat16. Like `compile`, it is meant for a GPU, and slows a CPU down."""
    compile: bool = Field(False, exclude=True)
    """Run the network through `torch.compile`, with CUDA graphs on a GPU."""
    threads: Threads = Field(default_factory=available_cores, exclude=True)

    @field_validator("cities", mode="before")
    @classmethod
    def _by_name(cls, cities: Any) -> Any:
        if not isinstance(cities, list | tuple):
            raise ValueError('expected a list, such as ["london", "paris"]')
        return [as_city(city) for city in cities]

    def games(self) -> list[GameSettings]:
        """One for each city."""
        return [self.game.model_copy(update={"city": city}) for city in self.cities] or [self.game]

    @model_validator(mode="after")
    def _fits(self) -> Self:
        check_rules(self.pixels, self.game)
        for name in _ONLY_FOR_STATES if self.pixels else ():
            if attrgetter(name)(self) != attrgetter(name)(TrainConfig()):
                raise ValueError(f"{name} has no effect on pixels; leave it out")
        if self.pixels and self.lanes * self.steps > 1 << 17:
            raise ValueError("lanes x steps is over 131,072 frames, or 8 GB; lower one of them")
        if self.cities and self.game.rules == "classic":
            raise ValueError("the classic rules have no cities; leave them out")
        if self.lanes * self.steps > 1 << 21:
            raise ValueError("lanes x steps is over 2,097,152, or 60 GB; lower one of them")
        return self
