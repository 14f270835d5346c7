"""`search`: the planner proposes, and trials choose. Strong and slow.

Every action meets the same freshly drawn futures, never the game's own. After each round the worse half of
the actions drops out, and those left share the next round's trials.
"""

from dataclasses import dataclass

import numpy as np

from ...sim.metro.engine.names import NONE
from ...sim.metro.games import Games
from ...sim.metro.player import Ranked
from .planner import FOR_USING_STOCK
from .ranking import Planner
from .trials import judge

DEFAULT_TRIALS, MOST_TRIALS = 288, 100_000
_TRIAL_SECONDS = 60


@dataclass(frozen=True)
class Search:
    """A `Ranker` that tries `planner`'s best actions in simulated futures.

    It spends its trials by sequential halving (Karnin et al., 2013).
    """

    trials: int = DEFAULT_TRIALS
    """The number of simulated futures to spend on each decision."""

    @property
    def origin(self) -> str:
        """The name under which a corpus records this teacher, such as `search:288`."""
        return f"search:{self.trials}"

    def _merits(self, games: Games, row: int, actions: np.ndarray) -> np.ndarray:
        """Score each action. The best has 0, and one that dropped out keeps how far behind it then was."""
        state = games.states[row]
        rng = np.random.default_rng([state["dice"], state["decisions"]])
        rounds, left, futures_seen = (len(actions) - 1).bit_length(), np.arange(len(actions)), 0
        sums, found = np.zeros((2, len(actions)))
        for _ in range(rounds):
            futures = max(1, self.trials // (rounds * len(left)))
            seeds = rng.integers(1 << 62, size=(1, futures))
            trials = games.states, np.array([row]), actions[None, left], seeds, _TRIAL_SECONDS
            sums[left] += futures * judge(*trials, for_reviving=FOR_USING_STOCK)[0]  # as `planner` allows
            futures_seen += futures
            found[left] = (sums[left] - sums[left].max()) / futures_seen
            left = left[np.argsort(-sums[left], kind="stable")[: (len(left) + 1) // 2]]
        return found

    def rank(self, games: Games, rows: np.ndarray) -> Ranked:
        """Return `planner`'s actions for each of the games at `rows`, reordered by their trials."""
        ranked = Planner().rank(games, rows)
        for row, actions, scores in zip(games.checked(rows), *ranked, strict=True):
            if (used := int((actions != NONE).sum())) > 1:
                found = self._merits(games, row, actions[:used])
                order = np.argsort(-found, kind="stable")
                actions[:used], scores[:used] = actions[order], found[order]
        return ranked

    def act(self, games: Games, rows: np.ndarray) -> np.ndarray:
        """Return the action that did best in its trials, for each of the games at `rows`."""
        return self.rank(games, rows).actions[:, 0].astype(np.int64)
