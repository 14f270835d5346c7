"""A teacher plays, and the games become a corpus."""

from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..sim.player import Player
from ..sim.settings import game_seeds
from ..sim.snapshots import visible_columns
from ..sim.threads import run_all
from ..store import ranks
from ..store.atomic import publish, staging_folder
from ..store.errors import HeadwayError
from ..store.manifest import Manifest, write_manifest
from ..store.progress import Progress
from ..store.ranks import Arrays
from ..teacher.players import TEACHERS
from .config import CollectConfig
from .episodes import DROP_REASONS, Episodes, play_episodes
from .layout import DATA, FORMAT, KIND
from .reader import Corpus
from .writer import ColumnWriter

MOST_DROPPED = 0.05
_GAMES_A_BATCH = 32
_DROPPED = "dropped"


def episode_columns(episodes: Episodes) -> dict[str, np.ndarray]:
    groups = {
        "state": visible_columns(episodes.states),
        "rows": episodes.rows,
        "games": episodes.games,
    }
    return {
        f"{group}/{name}": column for group, columns in groups.items() for name, column in columns.items()
    }


def _check_liveness(dropped: Counter[str], config: CollectConfig) -> None:
    if dropped.total() > MOST_DROPPED * config.games:
        reasons = ", ".join(f"{count} for {reason}" for reason, count in (+dropped).items())
        raise HeadwayError(
            f"over {MOST_DROPPED:.0%} of {config.games} games failed the liveness check ({reasons}); "
            f"check that '{config.teacher}' can play {config.game.city.name} with these settings"
        )


def _waves(teacher: Player, config: CollectConfig) -> Iterator[tuple[int, list[Arrays]]]:
    """Each thread of each rank plays a batch. Gives the games played, and on rank 0 their columns."""
    seeds = game_seeds("corpus", 0, config.games, config.seed)
    threads = ranks.share(config.threads)
    before, stride = sum(threads[: ranks.rank()]), sum(threads) * _GAMES_A_BATCH

    def play(batch: range) -> Arrays:
        episodes = play_episodes(teacher, config.game, batch)
        return episode_columns(episodes) | {_DROPPED: np.array([episodes.dropped[r] for r in DROP_REASONS])}

    for first in range(0, len(seeds), stride):
        wave = seeds[first : first + stride]
        batches = [wave[start : start + _GAMES_A_BATCH] for start in range(0, len(wave), _GAMES_A_BATCH)]
        own = batches[before : before + config.threads]
        yield len(wave), ranks.gather(run_all(play, own, config.threads))


def _write(
    waves: Iterator[tuple[int, list[Arrays]]], config: CollectConfig, out: Path, log: Path | None
) -> str:
    """Gives the corpus's id."""
    dropped: Counter[str] = Counter()
    played = rows = deliveries = 0
    with staging_folder(out) as staged, Progress("collect", config.games, log) as progress:
        writer = ColumnWriter(staged / DATA, config.threads)
        for games, batches in waves:
            played += games
            for batch in batches:
                dropped.update(dict(zip(DROP_REASONS, batch.pop(_DROPPED).tolist(), strict=True)))
                rows += len(batch["rows/action"])
                deliveries += int(batch["games/score"].sum())
            _check_liveness(dropped, config)
            writer.append(batches)
            del batches, batch
            mean = deliveries / max(1, played - dropped.total())
            progress.advance(games, f"mean score {mean:.0f}")
            progress.log(
                {"collect/mean_score": mean, "collect/rows": rows, "collect/dropped": dropped.total()}
            )
        writer.finish()

        rules, settings = config.game.rules_version, config.model_dump(mode="json")
        corpus_id = writer.content.corpus_id(rules, settings)
        details = {
            "games": config.games - dropped.total(),
            "rows": rows,
            "dropped": {reason: dropped[reason] for reason in DROP_REASONS},
            "mean_score": mean,
        }
        manifest = Manifest(
            kind=KIND, format=FORMAT, id=corpus_id, rules=rules, settings=settings, details=details
        )
        write_manifest(staged, manifest)
        if not (out / corpus_id).exists():
            publish(staged, out / corpus_id)
    return corpus_id


def _name_of(teacher: Player, given: str) -> str:
    """A built-in teacher's name, such as the default, is never put on another player's games."""
    if given not in TEACHERS:
        return given
    built_in = [name for name, player in TEACHERS.items() if player is teacher]
    return built_in[0] if built_in else getattr(teacher, "origin", type(teacher).__name__)


def collect(teacher: Player, config: CollectConfig, out: str | Path, log: Path | None = None) -> Corpus:
    """Write the corpus to `out/<id>`, where it appears whole or not at all. `log` is for TensorBoard.

    Under `torchrun`, every rank calls this and plays a share of the games. The id stays the same.
    """
    out, config = Path(out), config.model_copy(update={"teacher": _name_of(teacher, config.teacher)})
    ranks.agree(config.model_dump(mode="json"), out)
    waves, corpus_id = _waves(teacher, config), ""
    if ranks.writes():
        corpus_id = _write(waves, config, out, log)
    else:
        deque(waves, maxlen=0)
    return Corpus(out / ranks.share(corpus_id)[0])
