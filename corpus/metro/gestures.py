"""Games played from pixels. A corpus keeps their seeds and gestures, and frames are drawn when it is read."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from ...sim.metro.pixels.game import PixelGame, PixelPlayer
from ...sim.metro.pixels.hand import Gesture
from ...sim.metro.player import Player
from ...store.errors import HeadwayError
from ...store.ranks import Arrays
from ...teacher.metro.demonstrator import Demonstrated
from ...teacher.metro.slips import slipped
from ..config import CollectConfig
from ..reader import Corpus


def play_gestures(
    teacher: Player, config: CollectConfig, seeds: Sequence[int], student: Player | None
) -> tuple[Arrays, Counter[str]]:
    """The columns of the games that pass the liveness check, and a count of the others."""
    assert config.pixels
    players = [
        each if isinstance(each, PixelPlayer) else Demonstrated(each) for each in (teacher, student) if each
    ]
    actions: list[Gesture] = []
    labels: list[Gesture] = []
    returns: list[int] = []
    summaries: list[tuple[int, int, int, int, bool]] = []
    dropped: Counter[str] = Counter()
    for seed in seeds:
        game, stream = PixelGame.fresh(config.game, seed, config.pixels), np.random.default_rng(seed)
        seats, match, meant, scores = [each.sit_at(game) for each in players], game.match, [], []
        while not game.over:
            wishes = [choose() for choose in seats]
            meant.append(wishes[0])
            scores.append(match.score)
            game.step(slipped(game.desk, wishes[-1], config.slips, stream))
        if not match.score:
            dropped["no_delivery" if match.moves else "no_edit"] += 1
            continue
        actions += game.gestures
        labels += meant
        returns += [match.score - score for score in scores]
        summaries.append((seed, len(meant), match.score, match.time_ms, not match.lost))
    games = np.array(summaries, np.int64).reshape(-1, 5).T
    return {
        "rows/action": np.array(actions, np.int16).reshape(-1, 3),
        "rows/label": np.array(labels, np.int16).reshape(-1, 3),
        "rows/return": np.array(returns, np.int32),
        **{f"games/{name}": games[i] for i, name in enumerate(("seed", "rows", "score", "end_ms"))},
        "games/truncated": games[4].astype(np.bool_),
    }, dropped


def replayed(corpus: Corpus, number: int, rows: Arrays) -> Iterator[PixelGame]:
    """One of its games, before each gesture. `rows` is `corpus.read_gestures(number)`."""
    assert corpus.config.pixels
    game = PixelGame.fresh(corpus.config.game, int(corpus.games["seed"][number]), corpus.config.pixels)
    totals = (corpus.games["score"][number] - rows["return"]).tolist()
    for (kind, x, y), score in zip(rows["action"].tolist(), totals, strict=True):
        if game.match.score != score:
            raise HeadwayError(
                f"game {number} of {corpus.path} does not replay to its score; collect it again"
            )
        yield game
        game.step((kind, x, y))
