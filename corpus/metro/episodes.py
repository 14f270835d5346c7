"""Playing games and keeping every decision."""

import copy
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...sim.metro.actions.space import ACTIONS, Action, Verb, factors
from ...sim.metro.games import Games
from ...sim.metro.player import Player
from ...sim.metro.settings import GameSettings
from ...sim.metro.snapshots import join, take
from ...store.errors import HeadwayError
from ...teacher.metro.ranking import Ranker

DROP_REASONS = ("no_edit", "no_delivery")


@dataclass(frozen=True)
class Episodes:
    """Whole games, one after another. A row is a state and the decision made in it."""

    states: np.ndarray
    rows: dict[str, np.ndarray]
    games: dict[str, np.ndarray]
    dropped: Counter[str]


def _label(teacher: Player, games: Games, live: np.ndarray) -> dict[str, np.ndarray]:
    if not isinstance(teacher, Ranker):
        return {"label": teacher.act(games, live).astype(np.int16)}
    actions, scores = teacher.rank(games, live)
    return {"label": actions[:, 0], "alternatives": actions, "alternative_scores": scores}


def _play_legally(games: Games, live: np.ndarray, actions: np.ndarray, who: str) -> None:
    """The game would carry on, but an action that its mask forbids cannot be cloned."""
    games.step(actions, live)
    if len(illegal := actions[games.states["illegal_actions"][live] > 0]):
        words = Action.from_index(illegal[0]) if 0 <= illegal[0] < ACTIONS else illegal[0]
        raise HeadwayError(f"the {who} played '{words}' when it was illegal; keep it to the action mask")


def play_episodes(
    teacher: Player, settings: GameSettings, seeds: Sequence[int], student: Player | None = None
) -> Episodes:
    """The teacher labels, and plays unless a `student` does.

    Games that fail the liveness check are left out and counted.
    """
    games = Games(settings, seeds)
    snapshots, steps = [], []
    while len(live := np.flatnonzero(~games.finished)):
        snapshots.append(games.snapshot(live))
        step = _label(teacher, games, live) | {"game": live}
        step["action"] = student.act(games, live).astype(np.int16) if student else step["label"]
        if student:
            twin = copy.copy(games)
            twin.states = games.snapshot()
            _play_legally(twin, live, step["label"], "teacher")
        _play_legally(games, live, step["action"], "student" if student else "teacher")
        steps.append(step)
    rows = {name: np.concatenate([step[name] for step in steps]) for name in steps[0]}
    game = rows.pop("game")

    edited = np.bincount(game, factors()[rows["action"], 0] > Verb.CHOOSE_UPGRADE.value) > 0
    kept = edited & (games.scores > 0)
    dropped = Counter(no_edit=int((~edited).sum()), no_delivery=int((edited & ~kept).sum()))

    order = np.argsort(game, kind="stable")
    order = order[kept[game[order]]]
    game, states = game[order], take(join(snapshots), order)
    rows = {name: column[order] for name, column in rows.items()}
    rows["return"] = (games.scores[game] - states["delivered"]).astype(np.int32)
    summary = {
        "seed": np.array(seeds, np.int64),
        "rows": games.states["decisions"],
        "score": games.states["delivered"],
        "end_ms": games.states["time_ms"],
        "truncated": ~games.lost,
    }
    return Episodes(states, rows, {name: column[kept] for name, column in summary.items()}, dropped)
