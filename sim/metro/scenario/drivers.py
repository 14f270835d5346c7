"""What moves a match along when no person does: a player, or a scenario's operations."""

import copy
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ....store.errors import HeadwayError
from ..engine.names import NEVER, PAUSES, Refusal, Signal
from ..games import Games
from ..player import Player
from ..snapshots import state_sha256
from .format import Command, Operation, Scenario
from .match import Match, explained


def as_if_paused(games: Games) -> Games:
    """Return a copy in which a station has just opened, so that a player asked now thinks afresh."""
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
        """Return the game as the player is shown it."""
        return as_if_paused(self.match.games) if self._taking_over else self.match.games

    def choose(self) -> int:
        """Ask the player for its next action, and return the action's index."""
        return int(self.player.act(self.sight(), np.zeros(1, np.intp))[0])

    def commit(self, action: int) -> None:
        """Play an action that the player has chosen."""
        if self.match.decide(action):
            self.due = self._taking_over = False

    def coast(self, until_ms: int) -> None:
        """Let time pass, but not beyond the next decision."""
        self.due = self.due or self.match.advance(until_ms, PAUSES)

    def advance(self, until_ms: int = NEVER) -> None:
        """Let the player play until `until_ms`, or until the game ends."""
        while not self.match.finished and (self.due or self.match.time_ms < until_ms):
            if self.due:
                self.commit(self.choose())
            self.coast(until_ms)


class UnexpectedOutcome(HeadwayError):
    """An operation's `expectedActionOk` was not met."""


class Playback:
    """Runs a scenario's operations, each at its time. `witness` is told of each, once its time has passed."""

    def __init__(self, scenario: Scenario, witness: Callable[[str, Refusal], None] | None = None) -> None:
        self.scenario, self.match = scenario, Match(scenario)
        self.refused: list[str] = []
        self._witness = witness
        self._next = self._next_ms = 0
        self._paused = False

    @property
    def _end_ms(self) -> int:
        """Once the operations are played."""
        return self._next_ms if self._paused else max(self.scenario.until_ms, self._next_ms)

    @property
    def finished(self) -> bool:
        """Whether the game or the scenario has come to its end."""
        played_out = self._next == len(self.scenario.operations) and self.match.time_ms >= self._end_ms
        return played_out or self.match.finished

    @property
    def truncated(self) -> bool:
        """Whether `max_seconds` stopped the game before the scenario's end."""
        return self.match.finished and not self.match.lost and self.match.time_ms < self._end_ms

    def _play(self, operation: Operation) -> None:
        verdict, kind = self.match.play(operation.action), operation.action.type
        label, allowed = f"operations.{self._next} ({operation.name or kind})", verdict == Refusal.ALLOWED
        if not allowed:
            self.refused.append(f"{label}: {explained(verdict)}")
        elif kind in ("pause", "resume"):
            self._paused = kind == "pause"
        # As in `MiniMetroEnv.step`, an action of its kind that is rejected takes no time.
        still = self._paused or (not allowed and isinstance(operation.action, Command))
        self._next, self._next_ms = self._next + 1, self._next_ms + (0 if still else operation.dt_ms)
        if self._witness:
            self.match.advance(self._next_ms)
            self._witness(label, verdict)
        if operation.expected_ok not in (None, allowed):
            fate = "was allowed" if allowed else f"was refused: {explained(verdict)}"
            raise UnexpectedOutcome(f"{label} {fate}; correct it or its expectedActionOk")

    def advance(self, until_ms: int = NEVER) -> None:
        """Play the operations that are due up to `until_ms`, and let the time between them pass."""
        operations = self.scenario.operations
        while self._next < len(operations) and self._next_ms <= until_ms:
            self.match.advance(self._next_ms)
            self._play(operations[self._next])
        self.match.advance(min(until_ms, self._end_ms))

    def outcome(self) -> "Replay":
        """Return the result of the game so far."""
        match = self.match
        digest = state_sha256(match.games.states)
        metrics = (match.score, match.time_ms, match.lost, match.delivery_times_ms)
        return Replay(*metrics, digest, self.refused, int(match.state["classic"]["lost_riders"]))


class Replay(NamedTuple):
    """The result of replaying a scenario."""

    deliveries: int
    time_ms: int
    game_over: bool
    delivery_times_ms: list[int]
    state_sha256: str
    refused: list[str]
    """Each operation that the rules refused, and why."""
    lost_riders: int


def replay(scenario: Scenario) -> Replay:
    """Play a scenario to its end, and return the result."""
    playback = Playback(scenario)
    playback.advance()
    return playback.outcome()


def in_moves(scenario: Scenario) -> Scenario:
    """Return the same game with each `MiniMetroEnv` action replaced by the move that it made, if any."""
    if not any(isinstance(operation.action, Command) for operation in scenario.operations):
        return scenario
    playback = Playback(scenario)
    playback.advance()
    return playback.match.scenario(scenario.player)


def played_by(player: Player, start: Scenario) -> Match:
    """Let `player` play a whole game from a scenario's start, and return the match."""
    pilot = Pilot(Match(start), player)
    pilot.advance()
    return pilot.match
