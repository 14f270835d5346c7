"""The frames that a player remembers. Each is stored once, however many histories it appears in."""

import numpy as np

from ....store.errors import HeadwayError
from ....store.settings import unknown

HISTORIES = {
    "multiscale-10": (128, 64, *range(7, -1, -1)),
    "multiscale-12": (128, 64, 32, 16, *range(7, -1, -1)),
    "multiscale-8": (128, 64, 32, 16, *range(3, -1, -1)),
}
"""As decisions back, oldest first."""
_MOST_FRAMES = 1024


def offsets_of(history: str | int) -> tuple[int, ...]:
    """Return how many decisions back each frame of a history is, oldest first."""
    if not isinstance(history, str):
        if not 1 <= history <= _MOST_FRAMES:
            raise HeadwayError(f"cannot keep the last {history} frames; give 1 to {_MOST_FRAMES}")
        return tuple(range(history - 1, -1, -1))
    if history.lower() not in HISTORIES:
        raise HeadwayError(unknown("history", history, [*HISTORIES, "or a number of frames"]))
    return HISTORIES[history.lower()]


class FrameHistory:
    """One ring of bytes for each env. `history` is a name, or n for the last n frames.

    The histories of the latest `steps` pushes stay available, so a rollout of that length needs no copy.
    """

    def __init__(
        self, envs: int, shape: tuple[int, ...], history: str | int = "multiscale-10", steps: int = 1
    ) -> None:
        if steps < 1:
            raise HeadwayError(f"cannot keep the histories of {steps} steps; give 1 or more")
        self.offsets, self._steps, self._pushes = np.array(offsets_of(history)), steps, 0
        self._slots = int(self.offsets[0]) + steps
        self._frames = np.zeros((envs, self._slots + 1, *shape), np.uint8)  # the extra one stays blank
        self._ages = np.full((envs, self._slots), -1)

    @property
    def nbytes(self) -> int:
        """The memory that the frames take, in bytes."""
        return self._frames.nbytes

    def push(self, frames: np.ndarray, first: np.ndarray | bool = False) -> None:
        """Add one frame for each env. `first` marks those that begin a game."""
        slot = self._pushes % self._slots
        self._frames[:, slot] = frames
        self._ages[:, slot] = np.where(first, 0, self._ages[:, slot - 1] + 1)
        self._pushes += 1

    def stack(self, back: int = 0) -> np.ndarray:
        """Return (envs, offsets, *shape) as of `back` pushes ago, with zeros from before a game began."""
        if not 0 <= back < min(self._steps, self._pushes):
            raise IndexError(f"expected back to be under {min(self._steps, self._pushes)}, got {back}")
        now = self._pushes - 1 - back
        in_game = self.offsets <= self._ages[:, now % self._slots, None]
        slots = np.where(in_game, (now - self.offsets) % self._slots, self._slots)
        return np.asarray(self._frames[np.arange(len(slots))[:, None], slots])
