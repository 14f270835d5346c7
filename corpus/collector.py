"""A teacher plays, and the games become a corpus."""

import functools
from collections import Counter
from pathlib import Path

import numpy as np

from ..sim.player import Player
from ..sim.settings import game_seeds
from ..sim.snapshots import visible_columns
from ..sim.threads import run_all
from ..store.atomic import publish, staging_folder
from ..store.errors import HeadwayError
from ..store.manifest import Manifest, write_manifest
from ..store.progress import Progress
from .config import CollectConfig
from .episodes import DROP_REASONS, Episodes, play_episodes
from .layout import DATA, FORMAT, KIND
from .reader import Corpus
from .writer import ColumnWriter

MOST_DROPPED = 0.05
_GAMES_A_BATCH = 32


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


def collect(teacher: Player, config: CollectConfig, out: Path, log: Path | None = None) -> Corpus:
    """Write the corpus to `out/<id>`, where it appears whole or not at all. `log` is for TensorBoard."""
    seeds = game_seeds("corpus", 0, config.games, config.seed)
    batches = [seeds[first : first + _GAMES_A_BATCH] for first in range(0, len(seeds), _GAMES_A_BATCH)]
    play = functools.partial(play_episodes, teacher, config.game)
    dropped: Counter[str] = Counter()
    rows = deliveries = 0

    with staging_folder(out) as staged, Progress("collect", config.games, log) as progress:
        writer = ColumnWriter(staged / DATA, config.threads)
        for first in range(0, len(batches), config.threads):
            wave = batches[first : first + config.threads]
            played = run_all(play, wave, config.threads)
            for episodes in played:
                dropped.update(episodes.dropped)
                rows += len(episodes.states)
                deliveries += int(episodes.games["score"].sum())
            _check_liveness(dropped, config)
            writer.append([episode_columns(episodes) for episodes in played])
            del played, episodes
            mean = deliveries / max(1, wave[-1].stop - seeds.start - dropped.total())
            progress.advance(sum(map(len, wave)), f"mean score {mean:.0f}")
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
    return Corpus(out / corpus_id)
