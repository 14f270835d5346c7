"""Settings of PPO."""

from operator import attrgetter
from typing import Self

from pydantic import Field, model_validator

from ..policy.config import Device, NetworkConfig, OptimiserName
from ..sim.seeds import RunSeed
from ..sim.tasks import TaskSettings
from ..sim.threads import Threads, available_cores
from ..store.settings import Settings
from .extras.config import Cities, CoachConfig, CurriculumConfig, LossName, RewardConfig, idle_settings

SHORTEST_DECAY = 16


class ReservoirConfig(Settings):
    """Where the lanes' games start, and what the reservoir of start states keeps."""

    fresh: float = Field(2, gt=0)
    """The weight of lanes that start new games. Only these count towards the logged score."""
    policy: float = Field(10, ge=0)
    """The weight of lanes that start from the policy's own snapshots."""
    teacher: float = Field(2, ge=0)
    """The weight of lanes that start from the teacher's. They fade as the policy's strata fill."""
    opening: float = Field(0, ge=0, exclude_if=lambda weight: not weight)
    """In the colony, the weight of lanes that play new games for only a sixth of a segment."""
    stagger: bool = Field(False, exclude_if=lambda on: not on)
    """Begin most of the first games from the teacher's states even if `teacher` is 0."""
    capacity: int = Field(256, ge=1, le=100_000)
    """Snapshots in each stratum."""
    intake: int = Field(32, ge=1, le=100_000)
    """The most snapshots that a stratum takes from one rollout."""
    before_loss: int = Field(1, ge=0, le=1000)
    """How often a restore takes a state from before a loss, for each that it takes of any one event."""
    segment_seconds: int = Field(0, ge=0, le=1_000_000)
    """A restored game is cut off after this long, and the critic speaks for the rest. 0 plays it out.
    In the colony it is their mean length in ticks."""
    surprise: float = Field(0, ge=0, le=10)
    """A snapshot's odds of being kept go as the critic's error on it, to this power."""


class TrainConfig(TaskSettings):
    """The keys of `[train]`.

    The defaults here are those that go with the coach. Where a key is not set, `train` takes the value of
    the checkpoint that it builds on, or without the coach the one in `extras/defaults.py`.
    """

    cities: Cities = ()
    """Names or paths of cities, in which new games take turns. By default, only the game's own."""
    network: NetworkConfig | None = None
    """For training from scratch. A checkpoint brings its own."""
    reservoir: ReservoirConfig = Field(default_factory=ReservoirConfig)
    coach: CoachConfig = Field(default_factory=CoachConfig)
    reward: RewardConfig = Field(default_factory=RewardConfig)
    harvest_reward: float | None = Field(None, ge=0, le=1, exclude_if=lambda weight: weight is None)
    """In the colony, what a unit of harvest earns in place of 0.1. At 1, the reward is the score."""
    curriculum: CurriculumConfig = Field(default_factory=CurriculumConfig)
    updates: int = Field(130, ge=1, le=99_999_999)
    """The run's total, warm-up included."""
    warmup_updates: int = Field(2, ge=0)
    """The first updates train only the critic. Unless this is 0, more follow until the critic predicts."""
    lanes: int = Field(512, ge=1, le=65_536)
    """Games played at once."""
    steps: int = Field(8, ge=1, le=4096)
    """Decisions in each lane between updates."""
    epochs: int = Field(1, ge=1, le=100)
    """Passes over each rollout."""
    batch_size: int = Field(512, ge=1, le=1 << 20)
    """The decisions in each minibatch."""
    optimiser: OptimiserName = "muon"
    """Muon for hidden matrices and AdamW for the rest, or AdamW for all."""
    learning_rate: float = Field(2.5e-3, gt=0, le=1)
    """The actor's. With a `target_kl` it is the ceiling."""
    head_rate: float = Field(1, gt=0, le=1000)
    """The actor's output layers learn this many times as fast. The metro's coach needs large logits.
    In your own network, they are the layers whose names end in `head`."""
    target_kl: float = Field(0, ge=0, le=10)
    """Above 0, the actor's rate steers itself so that an update moves the policy by this KL divergence."""
    critic_learning_rate: float = Field(3e-3, gt=0, le=1)
    """The critic's, which is never steered."""
    decay_updates: int | None = Field(None, ge=1)
    """Both rates fall in a line to a tenth at this update. By default it is the last, and 16 at least."""
    gamma: float = Field(1.0, gt=0, le=1)
    """The discount."""
    actor_lambda: float = Field(0.85, ge=0, le=1)
    """GAE's lambda for the advantages. Like `gamma`, it applies to game time, and not to each action."""
    adaptive_lambda: float = Field(0, ge=0)
    """Above 0, the actor's lambda in a lane is instead 1 - 1 / (this x the lane's steps that took time)."""
    critic_lambda: float = Field(0.9, ge=0, le=1)
    """GAE's lambda for the critic's targets, which also applies to game time."""
    clip: float = Field(0.2, gt=0, le=10)
    """How far from 1 the probability ratio may move before PPO's objective stops rewarding it."""
    policy_gradient: float = Field(1, ge=0, exclude_if=lambda weight: weight == 1)
    """The weight of PPO's own objective. With 0, the actor learns only from the coach or another loss."""
    entropy: float = Field(0.0, ge=0)
    """The weight of the entropy bonus."""
    exploration: float = Field(0, ge=0, le=1, exclude_if=lambda share: not share)
    """For an env's discrete actions, entropy stays as high as with this share at random. It fades to 0."""
    self_imitation: float = Field(0, ge=0)
    """The weight of cloning the fifth of a rollout's lanes that most beat the critic's forecast. Try 0.1."""
    pull: float = Field(0, ge=0)
    """The weight of the KL divergence from the starting network. It fades to 0 at `decay_updates`."""
    loss: LossName = Field(None, exclude_if=lambda name: not name)
    """Your own function of a minibatch, as such or as `module:name`, which is added to PPO's loss."""
    edit_cost: float = Field(0.025, ge=0)
    """The actor pays this for a step that takes no time, times the square of how many there are for each
    that does. Free steps multiply without end, and a flat charge that stops them stops exploring too."""
    seed: RunSeed = 0
    validation_games: int | None = Field(None, ge=1, le=100_000, exclude=True)
    """Played each time. By default, as many as keep validation under a tenth of the run, and at most 200."""
    validate_every: int | None = Field(None, ge=1, exclude=True)
    """Updates between validations, beside the first and last. By default a third of the run, or 200."""
    checkpoint_every: int = Field(25, ge=1, exclude=True)
    """Updates between checkpoints."""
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
    processes: Threads = Field(1, exclude=True)
    """The most that share a Gymnasium env's lanes. On the command line, the default is `threads`."""

    @property
    def horizon(self) -> int:
        """The number of updates over which the schedules run."""
        return self.decay_updates or max(self.updates, SHORTEST_DECAY)

    def tasks(self) -> list[TaskSettings]:
        """Return what new games play in turn: the game in each of the `cities`, or else just the game."""
        games = [self.game.model_copy(update={"city": city}) for city in self.cities] or [self.game]
        own = {name: getattr(self, name) for name in TaskSettings.model_fields}
        return [TaskSettings(**own | {"game": game}) for game in games]

    def idle_setting(self) -> str | None:
        """Return the reason to refuse a setting that would have no effect on this task, if there is one."""
        idle, where = idle_settings(self)
        for name in idle:
            if attrgetter(name)(self) != attrgetter(name)(TrainConfig.model_construct()):
                return f"{name} has no effect on {where}; leave it out"
        return None

    @model_validator(mode="after")
    def _fits(self) -> Self:
        # The default game may yet give way to a checkpoint's, so `settled` checks that one.
        if (self.pixels or self.game.rules not in ("city", "classic")) and (reason := self.idle_setting()):
            raise ValueError(reason)
        if self.pixels and "lanes" in self.model_fields_set and self.lanes * self.steps > 1 << 17:
            raise ValueError("lanes x steps is over 131,072 with pixels, or 8 GB; lower one of them")
        if self.cities and self.game.rules == "classic":
            raise ValueError("the classic rules have no cities; leave them out")
        if self.lanes * self.steps > 1 << 21:
            raise ValueError("lanes x steps is over 2,097,152, or 80 GB; lower one of them")
        return self
