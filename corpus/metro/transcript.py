"""A saved game as the decisions that a program would have made.

A person answers a pause some seconds late. So the edits made before the next pause count as the answer to
this one, each in the state in which it was made, and one `wait` follows the last of them.
"""

from collections import Counter

import numpy as np

from ...sim.metro.actions.space import Action, Verb
from ...sim.metro.engine.names import PAUSES, Refusal
from ...sim.metro.scenario.drivers import in_moves
from ...sim.metro.scenario.format import Move, Scenario
from ...sim.metro.scenario.match import Match
from ...sim.metro.snapshots import join, raw
from ...sim.protocol import Episodes
from .macros import Step, Untranslatable, macro_steps


class Transcript:
    """Plays a scenario, and keeps a step for each decision."""

    def __init__(self, scenario: Scenario) -> None:
        self.steps: list[Step] = []
        self.untranslated: Counter[str] = Counter()
        """The moves that have no step, by reason. The game still includes their effects."""
        self._match, self._edits = Match(scenario), 0
        self._at_rest = self._match.games.snapshot()

        due_ms = 0
        scenario = in_moves(scenario)
        for operation in scenario.operations:
            if isinstance(operation.action, Move) and operation.action.type != "wait":
                self._play_on(due_ms)
                self._move(operation.action)
            due_ms += operation.dt_ms
        self._play_on(max(due_ms, scenario.until_ms))
        if self._match.time_ms > self._at_rest["time_ms"][0]:
            self._wait()

    def _add(self, step: Step) -> None:
        step.state["edits"], step.state["decisions"] = self._edits, len(self.steps)
        self._edits += step.action.verb > Verb.CHOOSE_UPGRADE
        self.steps.append(step)

    def _wait(self) -> None:
        self._add(Step(self._at_rest, Action(Verb.WAIT)))
        self._at_rest, self._edits = self._match.games.snapshot(), 0

    def _play_on(self, until_ms: int) -> None:
        match = self._match
        while not match.finished and match.time_ms < until_ms:
            if match.choosing:
                self.untranslated["offer_left_unanswered"] += 1
                match.play(Move(type="choose_upgrade", offer=0))
                self._at_rest = match.games.snapshot()
            if match.advance(until_ms, PAUSES):
                self._wait()

    def _move(self, move: Move) -> None:
        match, before = self._match, self._match.games.snapshot()
        if match.finished or match.play(move) != Refusal.ALLOWED:
            self.untranslated["refused_by_the_rules"] += 1
            return
        self._at_rest = match.games.snapshot()
        try:
            redraws = move.type == "set_line"
            steps = (
                macro_steps(before, move.line, move.stops, move.loop)
                if redraws
                else [Step(before, move.to_action())]
            )
        except Untranslatable as reason:
            self.untranslated[str(reason)] += 1
            return
        if self._edits + len(steps) > match.state["rules"]["edits_per_pause"]:
            self.untranslated["over_the_edit_cap"] += 1
            return
        for step in steps:
            self._add(step)

    @property
    def drop_reason(self) -> str | None:
        """Return why the game fails the liveness check, if it does."""
        if all(step.action.verb <= Verb.CHOOSE_UPGRADE for step in self.steps):
            return "no_edit"
        return None if self._match.score else "no_delivery"

    def episodes(self) -> Episodes:
        """Return the game in the form that the task encodes."""
        match, states = self._match, join([step.state for step in self.steps])
        actions = np.array([step.action.to_index() for step in self.steps], np.int16)
        rows = {
            "action": actions,
            "label": actions,
            "determined": np.array([step.determined for step in self.steps]),
            "game": np.zeros(len(actions), np.intp),
        }
        games: dict[str, np.ndarray] = {
            "seed": np.array([match.start.seed], np.int64),
            "rows": np.array([len(states)], np.int32),
            "score": np.array([match.score], np.int32),
            "end_ms": np.array([match.time_ms], np.int32),
            "truncated": np.array([not match.lost]),
        }
        return Episodes(raw(states), rows, games)
