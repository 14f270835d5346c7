"""A teacher plays, and the games become a corpus."""

from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..sim.metro.pixels.task import with_controls_of
from ..sim.metro.player import Player
from ..sim.metro.snapshots import visible_columns
from ..sim.seeds import game_seeds
from ..sim.threads import run_all
from ..store import ranks
from ..store.atomic import staging_folder
from ..store.errors import HeadwayError
from ..store.manifest import CHECKPOINT_PLAYER
from ..store.progress import Progress
from ..store.ranks import Arrays
from ..teacher.metro.players import TEACHERS, is_teacher
from .config import CollectConfig
from .layout import DATA
from .metro.episodes import DROP_REASONS, Episodes, play_episodes
from .reader import Corpus
from .shards import Shards, shards_for
from .writer import ColumnWriter, publish_corpus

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


def _check_liveness(dropped: Counter[str], config: CollectConfig, shards: Shards) -> None:
    if dropped.total() > MOST_DROPPED * config.games:
        shards.discard()
        player = config.student or config.teacher
        reasons = ", ".join(f"{count} for {reason}" for reason, count in (+dropped).items())
        raise HeadwayError(
            f"over {MOST_DROPPED:.0%} of {config.games} games failed the liveness check ({reasons}); "
            f"check that '{player}' can play {config.game.city.name} with these settings"
        )


def _waves(
    teacher: Player, student: Player | None, config: CollectConfig, shards: Shards
) -> Iterator[tuple[int, list[Arrays]]]:
    """Gives a count of games, and on rank 0 their columns.

    First come the batches that an earlier attempt finished. Then each thread of each rank plays one.
    """
    seeds = game_seeds("corpus", 0, config.games, config.seed)
    batches = [seeds[start : start + _GAMES_A_BATCH] for start in range(0, len(seeds), _GAMES_A_BATCH)]

    def play(batch: range) -> Arrays:
        if config.pixels:
            from .metro.gestures import play_gestures  # it loads the drawing code

            columns, dropped = play_gestures(teacher, config, batch, student)
        else:
            episodes = play_episodes(teacher, config.game, batch, student)
            columns, dropped = episode_columns(episodes), episodes.dropped
        return columns | {_DROPPED: np.array([dropped[reason] for reason in DROP_REASONS])}

    done = 0
    for columns in shards.finished(lambda: play(batches[0])) if ranks.writes() else ():
        yield len(batches[done]), [columns]
        done += 1
    threads = ranks.share(config.threads)
    before = sum(threads[: ranks.rank()])
    for first in range(ranks.share(done)[0], len(batches), sum(threads)):
        wave = batches[first : first + sum(threads)]
        played = ranks.gather(run_all(play, wave[before : before + config.threads], config.threads))
        run_all(lambda item: shards.save(*item), list(enumerate(played, first)), config.threads)
        yield sum(map(len, wave)), played
        del played  # so that two waves are never in memory at once


def _write(
    teacher: Player,
    student: Player | None,
    config: CollectConfig,
    shards: Shards,
    out: Path,
    log: Path | None,
) -> str:
    """Gives the corpus's id."""
    dropped: Counter[str] = Counter()
    played = rows = deliveries = 0
    with staging_folder(shards.folder) as staged, Progress("collect", config.games, log) as progress:
        writer = ColumnWriter(staged / DATA, config.threads)
        for games, batches in _waves(teacher, student, config, shards):
            played += games
            for batch in batches:
                dropped.update(dict(zip(DROP_REASONS, batch.pop(_DROPPED).tolist(), strict=True)))
                rows += len(batch["rows/action"])
                deliveries += int(batch["games/score"].sum())
            _check_liveness(dropped, config, shards)
            writer.append(batches)
            del batches, batch
            mean = deliveries / max(1, played - dropped.total())
            progress.advance(games, f"mean score {mean:.0f}")
            progress.log(
                {"collect/mean_score": mean, "collect/rows": rows, "collect/dropped": dropped.total()}
            )
        details = {
            "games": config.games - dropped.total(),
            "rows": rows,
            "dropped": {reason: dropped[reason] for reason in DROP_REASONS},
            "mean_score": mean,
        }
        return publish_corpus(writer, staged, out, config, details, _parents(config))


def _parents(config: CollectConfig) -> dict[str, str]:
    """Those of its players that are checkpoints."""
    names = {"teacher": config.teacher, "student": config.student or ""}
    return {
        role: name.removeprefix(CHECKPOINT_PLAYER)
        for role, name in names.items()
        if name.startswith(CHECKPOINT_PLAYER)
    }


def _name_of(teacher: Player, given: str | None) -> str:
    """A built-in teacher's name, such as the default, is never put on another player's games."""
    if given and not is_teacher(given):
        return given
    built_in = [name for name, player in TEACHERS.items() if player is teacher]
    return built_in[0] if built_in else getattr(teacher, "origin", type(teacher).__name__)


def collect(
    teacher: Player,
    config: CollectConfig,
    out: str | Path,
    *,
    log: Path | None = None,
    student: Player | None = None,
) -> Corpus:
    """Write the corpus to `out/<id>`, where it appears whole or not at all. `log` is for TensorBoard.

    With a `student`, that plays and the teacher labels.
    After an interruption, the same call carries on from the games that were finished.
    Under `torchrun`, every rank calls this and plays a share of the games. The id stays the same.
    """
    names = {
        "teacher": _name_of(teacher, config.teacher),
        "student": _name_of(student, config.student) if student else None,
    }
    config = with_controls_of(config, *(getattr(each, "task", None) for each in (student, teacher)))
    out, config = Path(out), config.model_copy(update=names)
    ranks.agree(config.model_dump(mode="json"), out)
    corpus_id = ""
    with shards_for(config.model_dump(mode="json"), out) as shards:
        if ranks.writes():
            corpus_id = _write(teacher, student, config, shards, out, log)
        else:
            deque(_waves(teacher, student, config, shards), maxlen=0)
    return Corpus(out / ranks.share(corpus_id)[0])
