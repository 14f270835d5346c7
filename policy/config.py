"""Settings of the network. Safe to import without torch."""

from typing import Literal

from pydantic import Field

from ..store.settings import Settings

Device = Literal["auto", "cpu", "cuda"]
OptimiserName = Literal["muon", "adamw"]


class NetworkConfig(Settings):
    width: int = Field(32, ge=4, le=1024)
    """Of the actor's stations, lines and context."""
    rounds: int = Field(2, ge=1, le=16)
    """Of message passing in the actor."""
    pair_width: int = Field(32, ge=4, le=1024)
    """Of the layer that scores each line with each station."""
    critic_width: int = Field(32, ge=4, le=1024)
    critic_rounds: int = Field(1, ge=1, le=16)
    value_bins: int = Field(101, ge=8, le=4096)
    max_return: float | None = Field(None, ge=1, le=1e9)
    """The top of the critic's support. By default, ten times the corpus's best score, or 100,000."""
