"""`search:PLAYER`: a network proposes, and trials choose. Its weights were picked on validation games.

There are three rounds of sequential halving (Karnin et al., 2013). Each adds evidence to the network's own
log-probabilities, as Gumbel AlphaZero does (Danihelka et al., 2022), so a few noisy trials overrule it only
when they are clear. The first two rounds use the coach's merit, and the last the network's critic.
Every action meets the same freshly drawn futures, never the game's own.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from ...sim.compiled.jit import entry
from ...sim.compiled.records import Array
from ...sim.metro.actions.moves import decide
from ...sim.metro.actions.space import WAIT
from ...sim.metro.deciders import ExplainingDecider
from ...sim.metro.engine.clock import run_until
from ...sim.metro.engine.growth import redraw_future
from ...sim.metro.engine.names import NONE, Ending
from ...sim.metro.engine.state import Game
from ...sim.metro.games import Games
from ...sim.metro.observe.observation import observe
from ...sim.metro.player import Ranked
from ...sim.metro.snapshots import take
from .planner import RANKED
from .trials import judge

DEFAULT_TRIALS = 30
_SHARES = (0.4, 0.4, 0.2)
"""Of the trials, for each round."""
_MERIT_SECONDS, _CRITIC_SECONDS = 36, 20
_NATS_A_MERIT, _NATS_A_DELIVERY = 150, 0.3
"""What one future's evidence weighs against a log-probability. More weigh as the root of their number."""
_PATIENCE = 0.003
"""The merit that `wait` gets for free, so that an edit which changes nothing loses to it."""
_SCORE_A_NAT = 0.01
"""Cloning's default temperature, so that its soft label is the softmax of the search's own scores."""


class Guide(Protocol):
    """What a search asks of a network."""

    @property
    def origin(self) -> str:
        """What a corpus calls the network."""
        ...

    def likeliest(self, states: np.ndarray, rows: np.ndarray, count: int) -> Ranked:
        """Return each game's `count` likeliest legal actions, with log-probabilities that pad with -inf."""
        ...

    def values(self, states: np.ndarray) -> np.ndarray:
        """Return the deliveries that are expected still to come in each of some games."""
        ...


class DeciderGuide:
    """An exported or a served network as a `Guide`."""

    def __init__(self, decider: ExplainingDecider) -> None:
        self._decider, self.origin = decider, decider.origin

    def likeliest(self, states: np.ndarray, rows: np.ndarray, count: int) -> Ranked:
        odds = np.asarray(self._decider.decide(observe(states, rows)).probabilities)
        actions = np.argsort(-odds, kind="stable")[:, :count]
        odds = np.take_along_axis(odds, actions, 1)
        with np.errstate(divide="ignore"):
            return Ranked(np.where(odds > 0, actions, NONE), np.log(odds, dtype=float))

    def values(self, states: np.ndarray) -> np.ndarray:
        return np.asarray(self._decider.decide(observe(states, np.arange(len(states)))).values)


@entry
def _play_on(trials: Array[Game], actions: Array[int], seeds: Array[int], span_ms: int) -> None:
    for i in range(len(trials)):
        g = trials[i]
        redraw_future(g, seeds[i])
        decide(g, actions[i])
        run_until(g, g.time_ms + span_ms, 0)


def _best(count: int, scores: np.ndarray, *others: np.ndarray) -> list[np.ndarray]:
    """Keep each row's `count` highest scores, best first, and the same places of the other arrays."""
    order = np.argsort(-scores, kind="stable")[:, :count]
    return [np.take_along_axis(each, order, 1) for each in (scores, *others)]


@dataclass(frozen=True)
class GuidedSearch:
    """A `Ranker` that tries a network's likeliest actions in simulated futures."""

    guide: Guide
    trials: int = DEFAULT_TRIALS
    """About how many simulated futures to spend on each decision."""
    trained_on: Sequence[Mapping[str, Any]] = field(default=(), hash=False)
    """The network's own games, which the search plays unless it is told otherwise."""

    @property
    def origin(self) -> str:
        """The name under which a corpus records this teacher."""
        return f"search:{self.guide.origin}:{self.trials}"

    def _rounds(self) -> list[tuple[int, int]]:
        """Return how many actions each round tries, and in how many futures."""
        first = min(4 * RANKED, round(math.sqrt(2.4 * self.trials)))
        counts = [max(2, first // part) for part in (1, 2, 4)]
        return [(n, max(1, round(share * self.trials / n))) for n, share in zip(counts, _SHARES, strict=True)]

    def _outcomes(
        self, states: np.ndarray, rows: np.ndarray, actions: np.ndarray, seeds: np.ndarray
    ) -> np.ndarray:
        """Return the final score that the critic expects a little after each action, on average."""
        games, places = np.nonzero((actions != NONE) & (actions[:, 1:2] != NONE))
        found = np.zeros(actions.shape)
        for future in seeds.T if len(games) else ():
            trials = take(states, rows[games])
            _play_on(trials, actions[games, places], future[games], 1000 * _CRITIC_SECONDS)
            to_come = self.guide.values(trials) * (trials["ending"] == Ending.PLAYING.value)
            found[games, places] += (trials["delivered"] + to_come) / seeds.shape[1]
        return found

    def rank(self, games: Games, rows: np.ndarray) -> Ranked:
        """Return the actions that reached the last round, for each of the games at `rows`, best first."""
        states, rows = games.states, games.checked(rows)
        *early, (finalists, last_futures) = rounds = self._rounds()
        keys = zip(states["dice"][rows].tolist(), states["decisions"][rows].tolist(), strict=True)
        total = sum(futures for _, futures in rounds)
        seeds = np.array([np.random.default_rng(key).integers(1 << 62, size=total) for key in keys], np.int64)
        seeds = seeds.reshape(len(rows), total)

        actions, priors = self.guide.likeliest(states, rows, early[0][0])
        scores, merits, seen = priors, np.zeros(priors.shape), 0
        for count, futures in early:
            scores, actions, priors, merits = _best(count, scores, actions, priors, merits)
            fresh = np.ascontiguousarray(seeds[:, seen : seen + futures])
            merits += futures * judge(states, rows, actions, fresh, _MERIT_SECONDS)
            seen += futures
            scores = priors + _NATS_A_MERIT * math.sqrt(seen) * (
                merits / seen + _PATIENCE * (actions == WAIT)
            )

        scores, actions = _best(finalists, scores, actions)
        outcomes = self._outcomes(states, rows, actions, seeds[:, seen:])
        scores, actions = _best(
            finalists, scores + _NATS_A_DELIVERY * math.sqrt(last_futures) * outcomes, actions
        )
        scores = np.where(actions == NONE, 0, _SCORE_A_NAT * (scores - scores[:, :1]))
        return Ranked(actions.astype(np.int16), scores.astype(np.float32))

    def act(self, games: Games, rows: np.ndarray) -> np.ndarray:
        """Return the action that did best, for each of the games at `rows`."""
        return self.rank(games, rows).actions[:, 0].astype(np.int64)
