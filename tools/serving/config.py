"""Settings of a server."""

from pydantic import Field

from ...sim.metro.settings import GameSettings
from ...sim.threads import Threads, available_cores
from ...store.settings import Settings


class ServeConfig(Settings):
    """Says where a server listens, which game its env runs, and how much it takes on."""

    game: GameSettings = Field(default_factory=GameSettings)
    host: str = Field("127.0.0.1", min_length=1)
    """Anyone who can reach this address can use the server."""
    port: int = Field(50051, ge=0, le=65535)
    """With 0, the server takes any free port."""
    max_envs: int = Field(1024, ge=1, le=1_000_000)
    """This many games may be open at once, over all clients."""
    max_message_mb: int = Field(24, ge=1, le=1024)
    """A request or a reply may have this many MiB, which bounds the size of a batch too."""
    idle_seconds: float = Field(600, ge=0)
    """A batch that is unused for this long may be closed to make room for a new one."""
    threads: Threads = Field(default_factory=available_cores)
    """This many requests are worked on at once. Health checks and silent clients take no thread."""

    @property
    def max_message_bytes(self) -> int:
        """Give `max_message_mb` in bytes."""
        return self.max_message_mb << 20
