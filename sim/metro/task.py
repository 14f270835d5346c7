"""The metro, played from its states, as a `Task`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..compiled.records import columns
from ..diagnostics import Facts
from ..protocol import Arrays, BadColumn, Block, ColumnType, Episodes, Seeds
from .actions.space import ACTIONS, Action, Verb, factors
from .bounds import out_of_bounds
from .diagnostics import DIAGNOSTICS, explain
from .engine.names import NONE
from .engine.state import GAME
from .envs import EVENTS, MetroEnvs, States, events_of
from .fingerprint import fingerprint
from .games import Games
from .settings import GameSettings
from .snapshots import blank_states, from_visible, raw, visible_columns

LEAD_MS = 45_000
"""A state before a loss is between one and two of these before it: early enough to be saved."""
DROP_REASONS = ("no_edit", "no_delivery")
_WHOLE_NUMBERS = "rows/action rows/label rows/return games/seed games/rows games/score games/end_ms"
COMMON_COLUMNS: dict[str, ColumnType] = dict.fromkeys(_WHOLE_NUMBERS.split(), ("i", ()))
COMMON_COLUMNS["games/truncated"] = ("b", ())

_LOWEST_ACTIONS = {"action": 0, "label": 0, "alternatives": NONE}
_TYPICAL_STEPS = {"city": 350, "classic": 1500}


def shortly_before_a_loss(block: Block, time_ms: np.ndarray) -> np.ndarray:
    """Return whether each row of a block, at its time, is one or two `LEAD_MS` before its game was lost."""
    game = block.rows["game"]
    lead = block.games["end_ms"][game] - time_ms
    return np.asarray(~block.games["truncated"][game] & (lead >= LEAD_MS) & (lead < 2 * LEAD_MS))


class StateTask:
    """The metro as a `Task` whose player sees the game's state.

    An action is an index into the list of macro actions, and a corpus keeps every visible state.
    """

    verbs = tuple(verb.name.lower() for verb in Verb)
    totals: tuple[str, ...] = ("lost_riders",)
    diagnostics = DIAGNOSTICS
    drop_reasons: tuple[str, ...] = DROP_REASONS
    events = tuple(EVENTS)
    lead: float = LEAD_MS
    games_at_once = 256
    observation_bytes = 75_000  # a user's own network keeps all of it, and Headway's about half
    snapshot_dtype = raw(np.empty(0, GAME)).dtype

    def __init__(self, game: GameSettings) -> None:
        self.game = game
        self.typical_steps = min(_TYPICAL_STEPS[game.rules], 10 + (game.max_seconds or 1 << 30))

    def envs(self, seeds: Seeds, threads: int = 1) -> MetroEnvs:
        return MetroEnvs(Games(self.game, seeds, threads))

    def view(self, snapshots: np.ndarray) -> States:
        return States(snapshots.view(GAME))

    def verb_of(self, actions: np.ndarray) -> np.ndarray:
        return np.asarray(factors()[actions[(actions >= 0) & (actions < ACTIONS)], 0])

    def describe(self, action: np.ndarray) -> str:
        return str(Action.from_index(int(action)) if 0 <= action < ACTIONS else action)

    def explain(self, ending: str, facts: Facts) -> list[str]:
        return explain(ending, facts, classic=self.game.rules == "classic")

    def fingerprint(self) -> dict[str, Any]:
        return fingerprint(self.game.rules)

    def faults(self, episodes: Episodes) -> np.ndarray:
        edits = self.verb_of(episodes.rows["action"]) > Verb.CHOOSE_UPGRADE.value
        edited = np.bincount(episodes.rows["game"], edits) > 0
        return np.select([~edited, episodes.games["score"] == 0], DROP_REASONS, "")

    def encode(self, episodes: Episodes) -> Arrays:
        states, rows, games = episodes.records.view(GAME), dict(episodes.rows), episodes.games
        rows["return"] = (games["score"][rows.pop("game")] - states["delivered"]).astype(np.int32)
        rows |= {name: rows[name].astype(np.int16) for name in ("action", "label")}
        rows.pop("reward", None)
        stored = {name: games[name].astype(np.int32) for name in ("rows", "score", "end_ms")}
        stored |= {name: games[name] for name in ("seed", "truncated")}
        groups = {"state": visible_columns(states), "rows": rows, "games": stored}
        return {f"{group}/{name}": array for group, found in groups.items() for name, array in found.items()}

    def column_types(self, found: Mapping[str, tuple[int, ...]]) -> dict[str, ColumnType]:
        visible = visible_columns(blank_states(self.game))
        wanted = COMMON_COLUMNS | {
            f"state/{name}": (view.dtype.kind, view.shape[1:]) for name, view in visible.items()
        }
        if "rows/determined" in found:
            wanted["rows/determined"] = ("b", factors().shape[1:])
        if "rows/alternatives" in found:
            places = found["rows/alternatives"][:1] or (1,)
            wanted |= {"rows/alternatives": ("i", places), "rows/alternative_scores": ("f", places)}
        return wanted

    def decode(self, block: Block, out: np.ndarray) -> Arrays:
        """Fill `out` with a block's states, and return the rows' columns.

        Every row gets ranked `alternatives` and `determined` factors, whichever its corpus keeps.
        """
        rows, count = block.rows, len(out)
        if name := out_of_bounds(block.state, classic=self.game.rules == "classic"):
            raise BadColumn(f"state/{name}", "holds a value that no game can have")
        for name, lowest in _LOWEST_ACTIONS.items():
            if name in rows and not lowest <= rows[name].min() <= rows[name].max() < ACTIONS:
                raise BadColumn(f"rows/{name}", "holds an action that does not exist")
        states = from_visible(self.game, block.state, out.view(GAME))
        doomed = shortly_before_a_loss(block, block.state["time_ms"]) & (block.state["edits"] == 0)
        plain_label = {
            "alternatives": rows["label"][:, None],
            "alternative_scores": np.zeros((count, 1), np.float32),
            "determined": np.ones((count, factors().shape[1]), np.bool_),
        }
        return plain_label | rows | {"strata": np.column_stack([events_of(states, slice(None)), doomed])}

    def pack(self, snapshots: np.ndarray) -> Arrays:
        return columns(np.ascontiguousarray(snapshots).view(GAME))

    def unpack(self, arrays: Arrays) -> np.ndarray:
        states = np.zeros(arrays["time_ms"].shape, GAME)
        for name, view in columns(states).items():
            view[...] = arrays[name]
        return raw(states)
