"""A teacher plays, and the games become a corpus."""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..sim.games import usual_games
from ..sim.protocol import Arrays
from ..sim.seeds import game_seeds
from ..sim.threads import ahead, run_all
from ..store import ranks
from ..store.atomic import staging_folder
from ..store.errors import HeadwayError
from ..store.hashing import hash_json
from ..store.manifest import CHECKPOINT_PLAYER
from ..store.memory import keep_freed_memory
from ..store.paths import user_path
from ..store.progress import Progress, in_short
from ..teacher.identity import code_digest
from ..teacher.tasks import AnyPlayer, as_player, demonstrators, name_of, rows_wanted
from .config import CollectConfig
from .demonstrator import Demonstrator
from .episodes import play_episodes, without_faults
from .layout import DATA
from .reader import Corpus
from .shards import Shards, shards_for
from .writer import ColumnWriter, publish_corpus

MOST_DROPPED = 0.05
_GAMES_A_BATCH = 32
_TRIAL_GAMES, _MOST_GAMES = 16, 20_000
"""Where a task's games are of unknown length, a few tell how many it takes to fill a corpus."""

_Waves = Iterator[tuple[int, list[Arrays]]]


def _waves(play: Callable[[range], Arrays], config: CollectConfig, shards: Shards, size: int) -> _Waves:
    """Yield a count of games, and on rank 0 their columns.

    First come the batches that an earlier attempt finished. Then each thread of each rank plays one.
    """
    seeds = game_seeds("corpus", 0, config.games, config.seed)
    batches = [seeds[start : start + size] for start in range(0, len(seeds), size)]
    done = 0
    for columns in shards.finished(lambda: play(batches[0])) if ranks.writes() else ():
        yield len(batches[done]), [columns]
        done += 1
    threads = ranks.share(config.threads)
    before = sum(threads[: ranks.rank()])
    firsts = range(ranks.share(done)[0], len(batches), sum(threads))

    def play_wave(first: int) -> list[Arrays]:
        return run_all(play, batches[first + before : first + before + config.threads], config.threads)

    # Writing keeps only one core busy, so the next wave is played meanwhile.
    waves = ahead(play_wave, firsts, config.threads)
    for first in firsts:
        played = ranks.gather(next(waves))
        run_all(lambda item: shards.save(*item), list(enumerate(played, first)), config.threads)
        yield sum(map(len, batches[first : first + sum(threads)])), played
        del played  # so that it is gone before a third wave begins


def _check_liveness(dropped: Counter[str], config: CollectConfig, shards: Shards, lenient: bool) -> None:
    if dropped.total() > (config.games - 1 if lenient else MOST_DROPPED * config.games):
        shards.discard()
        reasons = ", ".join(f"{count} for {reason}" for reason, count in (+dropped).items())
        share = "all" if lenient else f"over {MOST_DROPPED:.0%}"
        raise HeadwayError(
            f"{share} of {config.games} games failed the liveness check ({reasons}); "
            f"check that '{config.student or config.teacher}' can play this game with these settings"
        )


def _write(
    waves: _Waves,
    writer: ColumnWriter,
    config: CollectConfig,
    shards: Shards,
    progress: Progress,
    own: Demonstrator | None,
) -> dict[str, Any]:
    """Append every wave to the writer, and return the totals that the manifest records."""
    reasons, dropped = (own or config.task()).drop_reasons, Counter[str]()
    counts = Counter[str]()
    played, rows, points = 0, 0, dict.fromkeys(("score", *getattr(config.task(), "score_parts", ())), 0.0)
    for games, batches in waves:
        played += games
        for batch in batches:
            del batch["code"]
            dropped.update(dict(zip(reasons, batch.pop("dropped").tolist(), strict=True)))
            for name in [name for name in batch if name.startswith("counts/")]:
                counts[name.removeprefix("counts/")] += int(batch.pop(name).sum())
            rows += len(batch["rows/action"])
            points = {name: total + float(batch[f"games/{name}"].sum()) for name, total in points.items()}
        _check_liveness(dropped, config, shards, lenient=bool(own))
        writer.append(batches)
        del batches, batch
        means = {f"mean_{name}": total / max(1, played - dropped.total()) for name, total in points.items()}
        mean = means["mean_score"]
        progress.advance(games, f"mean score {in_short(mean)}")
        progress.log({"collect/mean_score": mean, "collect/rows": rows, "collect/dropped": dropped.total()})
    totals = {"games": played - dropped.total(), "rows": rows, "dropped": dict(dropped)} | means
    return totals | (own.account(counts) if own else {})


def collect(
    teacher: AnyPlayer,
    config: CollectConfig,
    out: str | Path,
    *,
    log: str | Path | None = None,
    student: AnyPlayer | None = None,
) -> Corpus:
    """Write the corpus to `out/<id>`, where it appears whole or not at all. `log` is for TensorBoard.

    With a `student`, that plays and the teacher labels. Either may be given by its name or its path.
    After an interruption, the same call carries on from the games that were finished.
    Under `torchrun`, every rank calls this and plays a share of the games. The id stays the same.
    """
    config, out = config.checked(), user_path(out)
    teacher, student = as_player(teacher, config), as_player(student, config)
    players = {"teacher": teacher} | ({"student": student} if student else {})
    names = {role: name_of(player, getattr(config, role)) for role, player in players.items()}
    config = config.suiting(student, teacher).model_copy(update={"student": None} | names)
    own = teacher if isinstance(teacher, Demonstrator) else None
    config = own.suited(config) if own else config
    code = {role: digest for role, player in players.items() if (digest := code_digest(player))}
    task, (teacher, student) = config.task(), demonstrators(config, teacher, student, config.slips)
    if "games" not in config.model_fields_set and (usual := usual_games(config.game, collecting=True)):
        config = config.model_copy(update={"games": usual})
    if "games" not in config.model_fields_set and (rows := rows_wanted(config)):
        trial = play_episodes(task, teacher, game_seeds("corpus", 0, _TRIAL_GAMES, config.seed), student)
        games = np.clip(round(rows / trial.games["rows"].mean()), _TRIAL_GAMES, _MOST_GAMES)
        config = config.model_copy(update={"games": ranks.share(int(games))[0]})

    def play(seeds: range) -> Arrays:
        # With this in each shard, an edited script never carries on from its earlier self's games.
        stamp = {"code": np.frombuffer(hash_json(code).encode(), np.uint8)}
        if own:
            return own.demonstrate(config, seeds) | stamp
        episodes, dropped = without_faults(task, play_episodes(task, teacher, seeds, student))
        counts = np.array([dropped[reason] for reason in task.drop_reasons], np.int64)
        columns = {name: np.asarray(column, order="C") for name, column in task.encode(episodes).items()}
        return columns | {"dropped": counts} | stamp

    settings, corpus_id = config.model_dump(mode="json"), ""
    keep_freed_memory()
    ranks.agree(settings | {"code": code}, out)
    with shards_for(settings, out) as shards:
        waves = _waves(play, config, shards, 1 if own else getattr(task, "games_a_batch", _GAMES_A_BATCH))
        if ranks.writes():
            bar = Progress("collect", config.games, user_path(log) if log else None)
            with staging_folder(shards.folder) as staged, bar:
                writer = ColumnWriter(staged / DATA, config.threads)
                details = _write(waves, writer, config, shards, bar, own) | ({"code": code} if code else {})
                parents = {
                    role: name.removeprefix(CHECKPOINT_PLAYER)
                    for role, name in names.items()
                    if name.startswith(CHECKPOINT_PLAYER)
                }
                corpus_id = publish_corpus(writer, staged, out, config, details, parents)
        deque(waves, maxlen=0)  # the other ranks only play
    return Corpus(out / ranks.share(corpus_id)[0])
