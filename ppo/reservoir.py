"""Start states, kept in bounded strata by the event at which they were taken."""

from collections.abc import Iterator

import numpy as np

from ..corpus.metro.episodes import play_episodes
from ..corpus.reader import Corpus
from ..sim.metro.engine.names import Signal
from ..sim.metro.engine.state import GAME
from ..sim.metro.settings import GameSettings
from ..sim.metro.snapshots import raw, take
from ..sim.seeds import game_seeds
from ..teacher.metro.players import load_teacher

EVENTS = {"station": Signal.STATION, "upgrade": Signal.WEEK, "crowding": Signal.CROWDING}
BEFORE_LOSS = "before_loss"
STRATA = (*EVENTS, BEFORE_LOSS)
LEAD_MS = 45_000
"""A state before a loss is between one and two of these before it: early enough to be saved."""

_TEACHER_GAMES = 16
_TEACHER_BLOCKS = 2


class Reservoir:
    """A ring of snapshots for each stratum; the newest replace the oldest."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.states = np.zeros((len(STRATA), capacity), GAME)
        self.added = np.zeros(len(STRATA), np.int64)
        self.ages = np.zeros(self.states.shape, np.int32)
        """In rollouts. Whoever plays them adds 1 for each."""

    @property
    def sizes(self) -> np.ndarray:
        return np.minimum(self.added, self.capacity)

    def add(
        self,
        stratum: str,
        states: np.ndarray,
        rows: np.ndarray,
        most: int,
        stream: np.random.Generator,
        odds: np.ndarray | None = None,
    ) -> None:
        """Keep up to `most` of `states[rows]`, chosen at random. `odds` has a weight for each state."""
        index, rows = STRATA.index(stratum), stream.permutation(rows)
        if odds is not None:
            rows = rows[np.argsort(-odds[rows] / stream.standard_exponential(len(rows)), kind="stable")]
        rows = rows[: min(most, self.capacity)]
        places = (self.added[index] + np.arange(len(rows))) % self.capacity
        raw(self.states)[index, places] = raw(states)[rows]
        self.ages[index, places] = 0
        self.added[index] += len(rows)

    def add_events(
        self,
        states: np.ndarray,
        eligible: np.ndarray,
        most: int,
        stream: np.random.Generator,
        odds: np.ndarray | None = None,
    ) -> None:
        """Take from the states that open a pause."""
        opening = eligible & (states["time_ms"] > 0) & (states["edits"] == 0)
        for stratum, signal in EVENTS.items():
            at_event = opening & (states["pause_signals"] & signal.value != 0)
            if signal == Signal.WEEK:
                at_event &= states["offers"][:, 0] != 0
            self.add(stratum, states, np.flatnonzero(at_event), most, stream, odds)

    def draw(self, stratum: int, stream: np.random.Generator) -> np.ndarray:
        """One snapshot, as an array of one, from a stratum that is not empty."""
        return take(self.states[stratum], stream.integers(self.sizes[stratum], size=1))


def _teacher_games(
    settings: GameSettings, corpus: Corpus | None, seed: int, stream: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """States, each with the time at which its game was lost, or -1."""
    if corpus is None:
        episodes = play_episodes(
            load_teacher("planner"), settings, game_seeds("corpus", 0, _TEACHER_GAMES, seed)
        )
        games = episodes.games
        yield episodes.states, np.repeat(np.where(games["truncated"], -1, games["end_ms"]), games["rows"])
        return
    lost_ms = np.where(corpus.games["truncated"], -1, corpus.games["end_ms"])
    for block in stream.permutation(corpus.blocks)[:_TEACHER_BLOCKS]:
        states, rows = corpus.read_block(int(block))
        yield states, lost_ms[rows["game"]]


def fill_from_teacher(
    reservoir: Reservoir,
    settings: GameSettings,
    corpus: Corpus | None,
    seed: int,
    stream: np.random.Generator,
    most: int | None = None,
) -> None:
    """From the corpus, or without one from games that `planner` plays now. `most` is for each stratum."""
    most = most or reservoir.capacity
    for states, lost_ms in _teacher_games(settings, corpus, seed, stream):
        reservoir.add_events(states, np.ones(len(states), np.bool_), most, stream)
        lead = lost_ms - states["time_ms"]
        doomed = np.flatnonzero((lead >= LEAD_MS) & (lead < 2 * LEAD_MS) & (states["edits"] == 0))
        reservoir.add(BEFORE_LOSS, states, doomed, most, stream)
