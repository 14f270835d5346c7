"""What moves a match along when no person does: a player, or a scenario's operations."""

import copy
from typing import NamedTuple

import numpy as np

from ...store.errors import HeadwayError
from ..engine.names import NEVER, PAUSES, Refusal, Signal
from ..games import Games
from ..player import Player
from ..snapshots import state_sha256
from .format import Scenario
from .match import Match, explained


def as_if_paused(games: Games) -> Games:
    """A copy in which a station has just opened, so that a player asked between pauses thinks afresh."""
    twin = copy.copy(games)
    twin.states = games.snapshot()
    twin.states["pause_ms"], twin.states["pause_signals"] = twin.states["time_ms"], Signal.STATION.value
    return twin


class Pilot:
    """Lets a player play a match, asking it at the same pauses as an evaluation does."""

    def __init__(self, match: Match, player: Player) -> None:
        self.match, self.player = match, player
        self.due = True
        """Whether the player has a decision to make before more time passes."""
        self._taking_over = match.time_ms > 0

    def sight(self) -> Games:
        """The game as the player is shown it."""
        return as_if_paused(self.match.games) if self._taking_over else self.match.games

    def choose(self) -> int:
        return int(self.player.act(self.sight(), np.zeros(1, np.intp))[0])

    def commit(self, action: int) -> None:
        if self.match.decide(action):
            self.due = self._taking_over = False

    def coast(self, until_ms: int) -> None:
        """Let time pass, but not beyond the next decision."""
        self.due = self.due or self.match.advance(until_ms, PAUSES)

    def advance(self, until_ms: int = NEVER) -> None:
        while not self.match.finished and (self.due or self.match.time_ms < until_ms):
            if self.due:
                self.commit(self.choose())
            self.coast(until_ms)


class Playback:
    """Runs a scenario's operations, each at its time."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.match = scenario, Match(scenario)
        self.end_ms = max(scenario.until_ms, sum(operation.dt_ms for operation in scenario.operations))
        self.refused: list[str] = []
        self._next = self._next_ms = 0

    @property
    def finished(self) -> bool:
        played_out = self._next == len(self.scenario.operations) and self.match.time_ms >= self.end_ms
        return played_out or self.match.finished

    def advance(self, until_ms: int = NEVER) -> None:
        operations = self.scenario.operations
        while self._next < len(operations) and self._next_ms <= until_ms:
            operation = operations[self._next]
            self.match.advance(self._next_ms)
            verdict = self.match.play(operation.action)
            label = f"operations.{self._next} ({operation.name or operation.action.type})"
            allowed = verdict == Refusal.ALLOWED
            if operation.expected_ok not in (None, allowed):
                fate = "was allowed" if allowed else f"was refused: {explained(verdict)}"
                raise HeadwayError(f"{label} {fate}; correct it or its expectedActionOk")
            if not allowed:
                self.refused.append(f"{label}: {explained(verdict)}")
            self._next, self._next_ms = self._next + 1, self._next_ms + operation.dt_ms
        self.match.advance(min(until_ms, self.end_ms))


class Replay(NamedTuple):
    deliveries: int
    time_ms: int
    game_over: bool
    delivery_times_ms: list[int]
    state_sha256: str
    refused: list[str]
    """Each operation that the rules refused, and why."""


def replay(scenario: Scenario) -> Replay:
    playback = Playback(scenario)
    playback.advance()
    match = playback.match
    digest = state_sha256(match.games.states)
    return Replay(match.score, match.time_ms, match.lost, match.delivery_times_ms, digest, playback.refused)


def played_by(player: Player, start: Scenario) -> Match:
    """The whole game that `player` makes of a scenario's start."""
    pilot = Pilot(Match(start), player)
    pilot.advance()
    return pilot.match
