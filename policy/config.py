"""Settings of the network. Safe to import without torch."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ..sim.colony.settings import ColonySettings
from ..sim.gym.settings import EnvSettings
from ..sim.metro.pixels.history import offsets_of
from ..sim.tasks import TaskSettings
from ..store.errors import HeadwayError
from ..store.plugins import Plugins
from ..store.settings import Settings

Device = Literal["auto", "cpu", "cuda"]
OptimiserName = Literal["muon", "adamw"]
ATTENTION_HEADS = 4
NETWORKS = Plugins("network", "--network")
_ONLY_FOR_STATES = (
    "body",
    "blind",
    "width",
    "rounds",
    "pair_width",
    "pair_layers",
    "critic_width",
    "critic_rounds",
)
_DEFAULTS_BY_RULES: dict[str, dict[str, float]] = {
    "city": {"rounds": 1, "pair_layers": 2},
    "colony": {"width": 48, "value_bins": 255, "max_return": 1e6},
}


class CnnConfig(Settings):
    """The sizes of the network for pixels, which is a CNN followed by LSTMs."""

    channels: int = Field(24, ge=2, le=512)
    """The channels for each patch of 4 x 4 pixels. The coarser layers have twice as many."""
    memory: int = Field(256, ge=0, le=4096)
    """The width of the actor's LSTM and of the critic's. With 0 the network is feed-forward."""
    history: int | str = 1
    """The frames that it sees at once: a history's name, or n for the last n."""

    @model_validator(mode="after")
    def _history_exists(self) -> Self:
        offsets_of(self.history)
        return self


class MlpConfig(Settings):
    """The sizes of the network for a Gymnasium env. Images reach it through a small CNN."""

    width: int = Field(128, ge=4, le=4096)
    """The width of each hidden layer."""
    depth: int = Field(2, ge=1, le=16)
    """The hidden layers of the actor, and of the critic."""


class NetworkConfig(Settings):
    """The architecture of the actor and the critic, and the range of returns that the critic can predict."""

    cnn: CnnConfig | None = Field(None, exclude_if=lambda cnn: cnn is None)
    """The network for pixels, which takes the place of `body` and the widths and rounds."""
    mlp: MlpConfig | None = Field(None, exclude_if=lambda mlp: mlp is None)
    """The network for a Gymnasium env, which likewise takes the place of the metro's settings."""
    lstm: int = Field(0, ge=0, le=4096, exclude_if=lambda width: not width)
    """For a Gymnasium env, the width of the actor's LSTM and of the critic's. With 0 there are none."""
    module: Annotated[str | None, BeforeValidator(NETWORKS.name_of)] = Field(
        None, exclude_if=lambda name: not name
    )
    """Your own `torch.nn.Module`, as its class or as `module:name`, in the place of Headway's body."""
    body: Literal["graph", "transformer"] = "graph"
    """Message passing along the track, or attention between all stations and lines, which is slower."""
    blind: bool = False
    """A control: the network sees which stations and lines exist and what is legal, and nothing else."""
    width: int = Field(32, ge=4, le=1024)
    """The width of the actor's embeddings: of stations, lines and context, or 48 for a colony's entities."""
    rounds: int = Field(2, ge=1, le=16)
    """The rounds of message passing or of attention in the actor. Under the `city` rules the default is 1."""
    pair_width: int = Field(32, ge=4, le=1024)
    """The width of the layer that scores each line with each station, or each unit with each target."""
    pair_layers: int = Field(1, ge=1, le=8)
    """How many such layers the metro's actor has. Under the `city` rules the default is 2."""
    critic_width: int = Field(32, ge=4, le=1024)
    """The width of the critic's embeddings."""
    critic_rounds: int = Field(1, ge=1, le=16)
    """The rounds of message passing in the critic."""
    critic: Literal["histogram", "scalar"] = "histogram"
    """The value head: an HL-Gauss histogram, or one number trained by squared error."""
    value_bins: int = Field(101, ge=8, le=4096)
    """The bins of the critic's histogram."""
    max_return: float | None = Field(None, ge=1, le=1e9)
    """The top of the critic's support. By default, ten times the corpus's best score, or 100,000."""
    min_return: float = Field(0, ge=-1e9, le=0)
    """The bottom of the critic's support. Only a training reward with penalties needs it below 0."""

    @model_validator(mode="after")
    def _heads_share_the_width(self) -> Self:
        if self.body == "transformer" and (
            self.width % ATTENTION_HEADS or self.critic_width % ATTENTION_HEADS
        ):
            raise ValueError(f"a transformer has {ATTENTION_HEADS} heads; make each width a multiple of that")
        return self

    def for_task(self, task: TaskSettings) -> Self:
        """Return these settings, with the task's own defaults for those that were not given."""
        own = {} if self.module else _DEFAULTS_BY_RULES.get(task.game.rules, {})
        return self.model_copy(update={key: own[key] for key in own.keys() - self.model_fields_set})

    def check_task(self, task: TaskSettings) -> None:
        """Refuse settings that would have no effect on the task's network."""
        if self.cnn and not task.pixels:
            raise HeadwayError("network.cnn is for pixels; leave it out, or use --observation pixels")
        idle: tuple[str, ...]
        if isinstance(task.game, EnvSettings):
            idle, where = (
                (*_ONLY_FOR_STATES, "critic", "value_bins"),
                "a Gymnasium env, which has network.mlp",
            )
        elif isinstance(task.game, ColonySettings):
            idle, where = (
                ("body", "blind", "pair_layers", "critic_rounds", "mlp", "lstm", "module"),
                "the colony",
            )
        elif task.pixels:
            idle, where = (*_ONLY_FOR_STATES, "mlp", "lstm", "module"), "pixels"
        elif self.module:
            idle, where = (*_ONLY_FOR_STATES, "mlp", "lstm"), "your own network for the metro"
        else:
            idle, where = ("mlp", "lstm"), "the metro"
        for name in idle:
            if getattr(self, name) != NetworkConfig.model_fields[name].default:
                raise HeadwayError(f"network.{name} has no effect on {where}; leave it out")
