"""Playing games and keeping every decision."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..sim.actions.space import ACTIONS, Action, Verb, factors
from ..sim.games import Games
from ..sim.player import Player
from ..sim.settings import GameSettings
from ..sim.snapshots import join, take
from ..store.errors import HeadwayError
from ..teacher.players import Ranker

DROP_REASONS = ("no_edit", "no_delivery")


@dataclass(frozen=True)
class Episodes:
    """Whole games, one after another. A row is a state and the decision made in it."""

    states: np.ndarray
    rows: dict[str, np.ndarray]
    games: dict[str, np.ndarray]
    dropped: Counter[str]


def _decide(player: Player, games: Games, live: np.ndarray) -> dict[str, np.ndarray]:
    if not isinstance(player, Ranker):
        return {"action": player.act(games, live).astype(np.int16)}
    actions, scores = player.rank(games, live)
    return {"action": actions[:, 0], "alternatives": actions, "alternative_scores": scores}


def _refuse_illegal(games: Games, live: np.ndarray, actions: np.ndarray) -> None:
    """The game would carry on, but a label that its mask forbids cannot be cloned."""
    if len(illegal := actions[games.states["illegal_actions"][live] > 0]):
        words = Action.from_index(illegal[0]) if 0 <= illegal[0] < ACTIONS else illegal[0]
        raise HeadwayError(f"the teacher played '{words}' when it was illegal; keep it to the action mask")


def play_episodes(player: Player, settings: GameSettings, seeds: Sequence[int]) -> Episodes:
    """Games that fail the liveness check are left out and counted."""
    games = Games(settings, seeds)
    snapshots, steps = [], []
    while len(live := np.flatnonzero(~games.finished)):
        snapshots.append(games.snapshot(live))
        steps.append(_decide(player, games, live) | {"game": live})
        games.step(steps[-1]["action"], live)
        _refuse_illegal(games, live, steps[-1]["action"])
    rows = {name: np.concatenate([step[name] for step in steps]) for name in steps[0]}
    game = rows.pop("game")

    edited = np.bincount(game, factors()[rows["action"], 0] > Verb.CHOOSE_UPGRADE.value) > 0
    kept = edited & (games.scores > 0)
    dropped = Counter(no_edit=int((~edited).sum()), no_delivery=int((edited & ~kept).sum()))

    order = np.argsort(game, kind="stable")
    order = order[kept[game[order]]]
    game, states = game[order], take(join(snapshots), order)
    rows = {name: column[order] for name, column in rows.items()}
    rows["label"] = rows["action"]
    rows["return"] = (games.scores[game] - states["delivered"]).astype(np.int32)
    summary = {
        "seed": np.array(seeds, np.int64),
        "rows": games.states["decisions"],
        "score": games.states["delivered"],
        "end_ms": games.states["time_ms"],
        "truncated": ~games.lost,
    }
    return Episodes(states, rows, {name: column[kept] for name, column in summary.items()}, dropped)
