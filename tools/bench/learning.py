"""The corpus, cloning and PPO, with the quick preset's network and epochs on `planner`'s games."""

import functools
import tempfile
from pathlib import Path

from ...corpus.collector import collect
from ...corpus.episodes import play_episodes
from ...corpus.reader import Corpus
from ...corpus.writer import ColumnWriter
from ...policy.checkpoint import load_checkpoint
from ...ppo.inheritance import settled
from ...ppo.learner import Learner
from ...pretrain.trainer import PretrainResult, pretrain
from ...sim.seeds import game_seeds
from ...sim.threads import run_all
from ...teacher.metro.players import TEACHERS
from ..run_config import RunConfig, run_config
from .timing import REPEATS, rate

_GAMES = 200


def quick(threads: int, games: int, **train: object) -> RunConfig:
    """Return the quick preset's settings for the CPU, with a corpus of this size."""
    stages = {"collect": {"games": max(2, games)}, "train": train}
    stages["pretrain"] = {"validation_games": 8, "epochs": 1}
    return run_config("quick", None, {"threads": threads, "device": "cpu", **stages})


def collect_and_clone(config: RunConfig, folder: Path) -> tuple[Corpus, PretrainResult]:
    """Collect a corpus of `planner`'s games in `folder`, clone it, and return both results."""
    corpus = collect(TEACHERS["planner"], config.collect, folder)
    return corpus, pretrain(corpus, config.pretrain, folder / "clone")


def measure_corpus(threads: int, scale: float) -> dict[str, float]:
    """Time the writing and the reading of a corpus.

    Writing is hashing, compressing and storing rows that are already played. Reading gives whole states.
    """
    config = quick(threads, round(_GAMES / 2 * scale)).collect
    task = config.task()
    episodes = play_episodes(task, TEACHERS["planner"], game_seeds("corpus", 0, config.games))
    with tempfile.TemporaryDirectory() as folder:

        def write() -> float:
            writer = ColumnWriter(Path(folder) / "written", threads)
            writer.append([task.encode(episodes)])
            writer.finish()
            return len(episodes.records)

        corpus = collect(TEACHERS["planner"], config, Path(folder))

        def read() -> float:
            return sum(run_all(lambda block: len(corpus.read_block(block)[0]), range(corpus.blocks), threads))

        return {
            "rows_written_per_second": rate(write),
            "rows_read_per_second": rate(read),
            "bytes_per_row": corpus.info()["bytes"] / len(corpus),
        }


def _ppo_speeds(config: RunConfig, corpus: Corpus, clone: Path) -> dict[str, float]:
    learner = Learner(settled(config.train), load_checkpoint(clone).network)
    learner.begin(corpus)
    size, logged = learner.config.lanes * learner.config.steps, []

    def advance() -> float:
        logged.append(learner.advance())
        return size

    metrics = {"decisions_per_second": rate(advance)}
    for part in ("simulator", "features", "inference", "trials", "update"):
        seconds = sum(each[f"cpu_seconds/{part}"] for each in logged[-REPEATS:])
        metrics[f"{part}_cpu_us_per_decision"] = 1e6 * seconds / (REPEATS * size)
    return metrics


def measure_learning(threads: int, scale: float) -> dict[str, float]:
    """Time cloning and PPO.

    Cloning includes reading and features. PPO includes its update, on lanes that span whole games.
    """
    configure = functools.partial(
        quick, games=round(_GAMES * scale), warmup_updates=0, lanes=max(2, round(512 * min(1, scale)))
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        corpus, clone = collect_and_clone(configure(threads), folder)
        cloning = [
            pretrain(corpus, configure(threads).pretrain, folder / str(repeat)).rows_per_second
            for repeat in range(REPEATS)
        ]
        many, one = (_ppo_speeds(configure(count), corpus, clone.policy) for count in (threads, 1))
        plain = _ppo_speeds(configure(threads, coach={"weight": 0}), corpus, clone.policy)
    return {
        "cloning_rows_per_second": sorted(cloning)[REPEATS // 2],
        **{f"ppo_{name}": value for name, value in many.items()},
        "ppo_speedup_on_all_threads": many["decisions_per_second"] / one["decisions_per_second"],
        "ppo_without_coach_decisions_per_second": plain["decisions_per_second"],
    }
