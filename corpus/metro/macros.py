"""From one raw `set_line` edit to the macro actions that make it.

An edit is walked a stop at a time, and each step is labelled by trying actions on a copy of the game. The
label leaves a factor undetermined when several actions give that track, or when none quite does: a new line
between stations that `open_line` would not pair, or a stop at a place that `add_stop` does not offer.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...sim.metro.actions.moves import make_move
from ...sim.metro.actions.space import Action, Place, Verb
from ...sim.metro.engine.names import Refusal
from ...sim.metro.engine.track import set_line
from ...sim.metro.snapshots import take


class Track(NamedTuple):
    """A line's stops in order, and whether the last one joins the first."""

    stops: tuple[int, ...]
    loop: bool

    def listings(self) -> list[tuple[int, ...]]:
        """Return every order of stops that draws this same track, its own first."""
        starts = range(len(self.stops) if self.loop else 1)
        return [order[i:] + order[:i] for order in (self.stops, self.stops[::-1]) for i in starts]

    def same_as(self, other: "Track") -> bool:
        """Return whether both draw the same track, whatever their direction or a loop's first stop."""
        return self.loop == other.loop and self.stops in other.listings()


class Step(NamedTuple):
    """One macro action that stands for part of a person's edit, with the state in which it is taken."""

    state: np.ndarray
    """An array of one game, as it is before the action."""
    action: Action
    determined: tuple[bool, ...] = (True, True, True, True)
    """Whether the verb, line, station and option are known. If one is not, `action` holds a legal guess."""


class Untranslatable(Exception):
    """No macro actions reproduce a person's move. The argument is the name of the reason."""


def _track(state: np.ndarray, line: int) -> Track:
    drawn = state[0]["lines"][line]
    return Track(tuple(drawn["stops"][: drawn["length"]].tolist()), bool(drawn["loop"]))


def _only(stops: tuple[int, ...], kept: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(stop for stop in stops if stop in kept)


def _candidates(line: int, now: Track, goal: Track) -> list[Action]:
    """The actions that could turn `now` into `goal`, the likelier first."""
    if not goal.stops:
        return [Action(Verb.REMOVE_LINE, line)]
    if not now.stops:
        return [Action(Verb.OPEN_LINE, station=s) for s in goal.stops]
    if added := [s for s in goal.stops if s not in now.stops]:
        return [Action(Verb.ADD_STOP, line, added[0], place) for place in Place]
    if dropped := [s for s in now.stops if s not in goal.stops]:
        return [Action(Verb.DROP_STOP, line, dropped[0])]
    if now.loop != goal.loop:
        return [Action(Verb.TOGGLE_LOOP, line)]
    return [Action(Verb.UNTANGLE, line), *(Action(Verb.MOVE_STOP, line, s) for s in now.stops)]


def _outcomes(state: np.ndarray, line: int, goal: Track) -> dict[Action, Track]:
    """The track that each legal candidate gives."""
    outcomes = {}
    for action in _candidates(line, _track(state, line), goal):
        after = take(state)
        if make_move(after[0], *map(int, action)) == Refusal.ALLOWED:
            # `open_line` takes the first free slot, whichever one the edit named.
            resized = np.flatnonzero(after[0]["lines"]["length"] != state[0]["lines"]["length"])
            outcomes[action] = _track(after, int(resized[0]) if len(resized) else line)
    return outcomes


def _exact_step(state: np.ndarray, line: int, goal: Track) -> Step | None:
    outcomes = _outcomes(state, line, goal)
    fitting = [action for action, track in outcomes.items() if track == goal]
    fitting = fitting or [action for action, track in outcomes.items() if track.same_as(goal)]
    if not fitting:
        return None
    return Step(state, fitting[0], tuple(len(set(values)) == 1 for values in zip(*fitting, strict=True)))


def _loose_step(state: np.ndarray, line: int, goal: Track) -> Step:
    for action in _outcomes(state, line, goal):
        if action.verb == Verb.OPEN_LINE:
            return Step(state, action, (True, True, False, True))
        if action.verb == Verb.ADD_STOP:
            return Step(state, action, (True, True, True, False))
    raise Untranslatable("no_legal_steps")


def _aligned(now: Track, goal: Track) -> tuple[int, ...]:
    """`goal`'s stops, listed so that those it shares with `now` come in `now`'s order."""
    shared = _only(now.stops, goal.stops)
    for stops in goal.listings():
        if _only(stops, shared) == shared:
            return stops
    same_ring = now.loop and Track(shared, True).same_as(Track(_only(goal.stops, shared), True))
    raise Untranslatable("loop_opened_at_another_link" if same_ring else "stops_reordered")


def _waypoints(now: Track, goal: Track) -> Iterator[Track]:
    """The tracks that are one step nearer: open the loop, drop stops, add stops, and close the loop."""
    stops = _aligned(now, goal)
    if not now.stops:
        yield from (Track(stops[i : i + 2], False) for i in range(len(stops) - 1))
    elif now.loop and not goal.loop:
        yield Track(now.stops, False)
    elif dropped := [s for s in now.stops if s not in stops]:
        yield from (Track(tuple(stop for stop in now.stops if stop != s), now.loop) for s in dropped)
    elif len(now.stops) < len(stops):
        for i, s in enumerate(stops):
            if s not in now.stops and _only(stops[max(0, i - 1) : i + 2], now.stops):
                yield Track(_only(stops, (*now.stops, s)), now.loop)
    else:
        yield Track(now.stops, True)


def _next_step(state: np.ndarray, line: int, goal: Track) -> tuple[Step, Track]:
    if step := _exact_step(state, line, goal):
        return step, goal
    waypoints = list(_waypoints(_track(state, line), goal))
    for waypoint in waypoints:
        if step := _exact_step(state, line, waypoint):
            return step, waypoint
    return _loose_step(state, line, waypoints[0]), waypoints[0]


def macro_steps(state: np.ndarray, line: int, stops: tuple[int, ...], loop: bool) -> list[Step]:
    """Return the macro actions that give `line` these stops, or raise `Untranslatable`.

    `state` is an array of one game, in which the rules must allow this `set_line`.
    """
    goal, steps = Track(stops, loop and bool(stops)), []
    while not _track(state, line).same_as(goal):
        step, reached = _next_step(state, line, goal)
        steps.append(step)
        state, order = take(state), np.array(reached.stops, np.int64)
        if set_line(state[0], line, order, len(order), reached.loop) != Refusal.ALLOWED:
            raise Untranslatable("no_legal_steps")
    if not steps:
        raise Untranslatable("same_track")
    return steps
