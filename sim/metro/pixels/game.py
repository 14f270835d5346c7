"""A match that is played by frames and gestures, and what it takes to play one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ....store.errors import HeadwayError
from ..games import Games
from ..scenario.format import Scenario
from ..scenario.match import Match
from ..settings import GameSettings
from .hand import PROFILES, Desk, Gesture
from .paint import frame_of
from .task import PixelTask, check_rules


class Touch(NamedTuple):
    """The pointer at one moment."""

    time_ms: int
    point: complex
    """On the map."""
    down: bool
    line: int
    stops: tuple[int, ...]
    """Of the line that is being drawn."""
    buttons: tuple[int, ...]
    """The place of each line's button."""


class PixelGame:
    """A match that is played by gestures. Its start, its task and its `gestures` are enough to replay it."""

    def __init__(self, match: Match, task: PixelTask) -> None:
        check_rules(task, match.start)
        self.match, self.task = match, task
        self.desk = Desk(match, PROFILES[task.render_profile], task.controls)
        self.gestures: list[Gesture] = []

    @classmethod
    def fresh(
        cls, settings: GameSettings, seed: int, task: PixelTask, gestures: Iterable[Gesture] = ()
    ) -> "PixelGame":
        """Start the game of `seed`, and step it through `gestures`."""
        game = cls(Match(Scenario.fresh(settings, seed)), task)
        for gesture in gestures:
            game.step(gesture)
        return game

    @property
    def over(self) -> bool:
        """Whether the match has ended or the task's horizon is reached."""
        return self.match.finished or len(self.gestures) >= self.task.max_episode_steps

    def frame(self) -> np.ndarray:
        """Draw what the player sees now, as (3, height, width) bytes."""
        return frame_of(self.desk)

    def touch(self) -> Touch:
        """Return where the pointer is and what it holds, for drawing over a picture of the game."""
        desk, hand = self.desk, self.desk.hand
        point, stops = desk.layout.map.to_map(desk.pointer.pixel), hand["stops"][: hand["length"]].tolist()
        buttons = tuple(hand["buttons"].tolist())
        return Touch(self.match.time_ms, point, bool(hand["down"]), int(hand["line"]), tuple(stops), buttons)

    def make(self, gesture: Gesture) -> None:
        """Make a gesture, with no time passing."""
        self.gestures.append(gesture)
        self.desk.act(*gesture)

    def step(self, gesture: Gesture) -> None:
        """Make a gesture, and let one step's time pass."""
        self.make(gesture)
        self.desk.let_pass(self.task.fixed_ticks)


class PixelPlayer(ABC):
    """A player whose actions are gestures. It passes for a `Player`, to be named and loaded as others are."""

    task = PixelTask()
    origin: str
    """What a corpus calls it."""

    @abstractmethod
    def sit_at(self, game: PixelGame) -> Callable[[], Gesture]:
        """Return a function that chooses this game's next gesture. Call that once for each step."""

    def act(self, games: Games, rows: np.ndarray) -> np.ndarray:
        """Refuse to choose macro actions, which a player of pixels does not know."""
        raise HeadwayError(
            "a player of pixels makes gestures, not edits; use it in eval, watch or record, "
            "or with --observation pixels"
        )


def played_by_hand(player: PixelPlayer, start: Scenario) -> tuple[PixelGame, list[Touch]]:
    """Play a whole game, and return it with each change of its pointer."""
    game = PixelGame(Match(start), player.task)
    choose, trail = player.sit_at(game), [game.touch()]
    while not game.over:
        game.make(choose())
        trail += [touch] if (touch := game.touch())[1:] != trail[-1][1:] else []
        game.desk.let_pass(game.task.fixed_ticks)
    return game, trail


class HandPilot:
    """Lets a player of pixels play a match, a sixtieth of a second at a time."""

    def __init__(self, match: Match, player: PixelPlayer) -> None:
        self.game = PixelGame(match, player.task)
        self._choose, self._ticks = player.sit_at(self.game), 0

    def tick(self) -> None:
        """Let one tick pass, after a gesture if a step begins here."""
        if self._ticks % self.game.task.fixed_ticks == 0 and not self.game.match.finished:
            self.game.make(self._choose())
        self.game.desk.let_pass(1)
        self._ticks += 1
