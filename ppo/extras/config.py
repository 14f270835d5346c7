"""Settings of the optional parts. Safe to import without torch."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from ...sim.colony.settings import ColonySettings
from ...sim.metro.city import City, as_city
from ...sim.metro.settings import GameSettings
from ...sim.tasks import TaskSettings
from ...store.plugins import Plugins
from ...store.settings import Settings

LOSSES = Plugins("loss", "--loss")
LossName = Annotated[str | None, BeforeValidator(LOSSES.name_of)]

_ONLY_FOR_STATES = (
    "reward",
    "curriculum",
    "mixed_precision",
    "compile",
    "coach.actions",
    "coach.seconds",
    "coach.measure",
    "coach.temperature",
    "coach.patience",
)
_ONLY_FOR_THE_COLONY = ("coach.trial_ticks", "reservoir.opening", "harvest_reward")
_SEGMENTS = "reservoir.segment_seconds"


def idle_settings(task: TaskSettings) -> tuple[tuple[str, ...], str]:
    """Return the settings that would have no effect on a task, and a word for the task."""
    if isinstance(task.game, ColonySettings):
        return (*_ONLY_FOR_STATES, "cities", "edit_cost"), task.game.kind
    if not isinstance(task.game, GameSettings):
        return (*_ONLY_FOR_STATES, _SEGMENTS, *_ONLY_FOR_THE_COLONY, "cities"), task.game.kind
    if task.pixels:
        return (*_ONLY_FOR_STATES, _SEGMENTS, *_ONLY_FOR_THE_COLONY), "pixels"
    return _ONLY_FOR_THE_COLONY, "the metro"


def _by_name(cities: Any) -> Any:
    if not isinstance(cities, list | tuple):
        raise ValueError('expected a list, such as ["london", "paris"]')
    return [as_city(city) for city in cities]


Cities = Annotated[tuple[City, ...], Field(max_length=100), BeforeValidator(_by_name)]


class RewardConfig(Settings):
    """The weights of the training reward. With penalties, set `min_return` when the network is made."""

    delivery: float = Field(1, ge=0)
    """The reward for each delivery."""
    week: float = Field(0, ge=0)
    """The reward for each week that is survived."""
    crowding: float = Field(0, ge=0)
    """The penalty for each second of each crowded station."""
    danger: float = Field(0, ge=0)
    """The penalty for each second, times how full the fullest timer is."""
    loss: float = Field(0, ge=0)
    """The penalty for losing."""


class CurriculumConfig(Settings):
    """A curriculum over the difficulties 4, 3, 2, 1.5, 1.25 and 1, times the game's own."""

    every: int = Field(0, ge=0)
    """Updates between the evaluations that move the level. With 0 there is no curriculum."""
    promote: float = Field(0.8, ge=0)
    """The share of `planner`'s score at which games get harder."""
    demote: float = Field(0.5, ge=0)
    """The share below which they get easier."""
    games: int = Field(16, ge=1, le=100_000)
    """How many validation games each evaluation plays."""
    sweep_every: int = Field(0, ge=0)
    """Updates between evaluations at every level, which only go to TensorBoard. With 0 there are none."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.demote > self.promote:
            raise ValueError("demote is above promote; lower it")
        return self


class CoachConfig(Settings):
    """The coach tries a few of the policy's actions in the simulator, and teaches it their merits."""

    weight: float = Field(100, ge=0)
    """The weight of its loss. With 0 training is plain PPO. From pixels and in the colony, the built-in
    teacher labels each state, as in DAgger."""
    trial_ticks: int = Field(0, ge=0, le=100_000, exclude_if=lambda ticks: not ticks)
    """In the colony, trials of this length settle whether a claimer claims or reserves. 0 has none."""
    actions: int = Field(5, ge=2, le=64)
    """How many are tried at each decision, `wait` among them."""
    seconds: int = Field(36, ge=1, le=600)
    """The length of a trial, in game time."""
    measure: float = Field(1, ge=0, le=100, exclude_if=lambda weight: weight == 1)
    """The weight in a merit of `planner`'s measure of the network. With 0, the trial alone counts."""
    temperature: float = Field(0.0015, gt=0)
    """An action that is better by this much merit becomes e times as likely."""
    patience: float = Field(0.005, ge=0)
    """The merit that `wait` gets for free, so that the many edits which change nothing do not outweigh it."""
