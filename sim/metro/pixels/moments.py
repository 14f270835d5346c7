"""A moment of a game that is played by gestures, kept as the seed and the gestures that led to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np

from ...protocol import Arrays
from ..settings import GameSettings
from .game import PixelGame
from .hand import Gesture
from .paint import glyphs, paint
from .task import PixelTask

NEW_FUTURE = -1
"""In a log, `(NEW_FUTURE, n, 0)` is no gesture: there the game drew its n-th other future."""


class Still(NamedTuple):
    """All that a frame shows, at a sixth of a frame's size: arrays of one game and of one hand."""

    state: np.ndarray
    hand: np.ndarray

    def frame(self, grid: tuple[int, int]) -> np.ndarray:
        """Draw the (3, height, width) frame."""
        frame = np.empty((3, *grid[::-1]), np.uint8)
        paint(frame, cast(Any, self.state[0]), cast(Any, self.hand[0]), glyphs(grid[0]))
        return frame


@dataclass(frozen=True)
class Moment:
    """The game of `seed`, after the first `length` entries of `log`. Moments of one game share its log."""

    seed: int
    log: Sequence[Gesture]
    length: int
    stills: Sequence[Still] = ()
    """For a moment from a corpus: the picture before each gesture of the log."""


def play_entry(game: PixelGame, entry: Gesture) -> None:
    """Apply one entry of a log."""
    if entry[0] == NEW_FUTURE:
        games = game.match.games
        games.restore(games.snapshot(), [game.match.start.seed ^ entry[1]])
    else:
        game.step(entry)


def replay(moment: Moment, settings: GameSettings, task: PixelTask) -> Iterator[PixelGame]:
    """Play up to a moment, and yield the one game at its start and after each entry of the log."""
    game = PixelGame.fresh(settings, moment.seed, task)
    yield game
    for entry in moment.log[: moment.length]:
        play_entry(game, entry)
        yield game


def pack_moments(moments: np.ndarray) -> Arrays:
    """Turn an array of moments into plain arrays. An entry that is no moment gets a length of -1."""
    found = [each if isinstance(each, Moment) else Moment(0, [], -1) for each in moments.flat]
    logs = [np.array(each.log[: each.length], np.int16).reshape(-1, 3) for each in found]
    return {
        "seeds": np.array([each.seed for each in found], np.int64).reshape(moments.shape),
        "lengths": np.array([each.length for each in found], np.int64).reshape(moments.shape),
        "gestures": np.concatenate(logs),
    }


def unpack_moments(arrays: Arrays) -> np.ndarray:
    """Undo `pack_moments`."""
    seeds, lengths = arrays["seeds"], arrays["lengths"]
    logs = np.split(arrays["gestures"], np.cumsum(np.maximum(lengths, 0)))
    moments = np.zeros(lengths.shape, object)
    for i in np.flatnonzero(lengths >= 0):
        moments.flat[i] = Moment(int(seeds.flat[i]), list(map(tuple, logs[i].tolist())), len(logs[i]))
    return moments
