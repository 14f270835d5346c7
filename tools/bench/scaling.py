"""PPO under torchrun against one process, and an estimate for more ranks than this machine has cores.

Run as a module, this file is one rank.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import torch

from ...corpus.reader import Corpus
from ...policy.checkpoint import load_checkpoint
from ...ppo.config import TrainConfig
from ...ppo.learner import Learner
from ...sim.threads import run_all
from ...store import ranks
from ...store.errors import HeadwayError
from .learning import collect_and_clone, quick
from .timing import rate

_CORPUS_GAMES, _UPDATES, _ALL_REDUCES = 200, 4, 50
_ESTIMATED_RANKS = (2, 4, 8, 16, 32, 64)


class _Timing(NamedTuple):
    """Seconds for one update, its rollout included."""

    seconds: float
    sharing: float
    """In all communication, and waiting for slower ranks."""
    all_reduce: float
    """In summing the gradients, if no rank waited."""
    gradient_bytes: int


def _config(scale: float, share: float = 1) -> TrainConfig:
    """The quick preset on one thread, with this share of its lanes and of each minibatch."""
    config = quick(1, 2, warmup_updates=0).train
    lanes = max(2, round(config.lanes * min(1, scale) * share))
    return config.model_copy(update={"lanes": lanes, "batch_size": config.batch_size * lanes // config.lanes})


def _time_updates(config: TrainConfig, folder: Path, scale: float) -> _Timing:
    learner = Learner(config, load_checkpoint(folder / "clone").network)
    learner.begin(Corpus(folder))
    gradient = torch.zeros(sum(each.numel() for each in learner.network.parameters()))
    minibatches = config.epochs * max(1, round(config.lanes * config.steps / config.batch_size))
    sharing = []

    def updates() -> float:
        started, shared = time.perf_counter(), ranks.seconds_sharing()
        for _ in range(count := max(1, round(_UPDATES * scale))):
            learner.advance()
        sharing.append((ranks.seconds_sharing() - shared) / (time.perf_counter() - started))
        return count

    def all_reduces() -> float:
        for _ in range(_ALL_REDUCES):
            ranks.add_up(gradient)
        return _ALL_REDUCES

    seconds = 1 / rate(updates)
    waiting = torch.tensor(ranks.share(sharing[1:])).mean().item()
    return _Timing(seconds, seconds * waiting, minibatches / rate(all_reduces), gradient.nbytes)


def _launch(count: int, folder: Path, scale: float) -> list[_Timing]:
    """In new processes: the timing with the lanes shared out, and last with all of them on each rank."""
    launcher = f"-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node {count}"
    command = [sys.executable, *launcher.split() * (count > 1), "-m", __name__, str(folder), str(scale)]
    job = subprocess.run(command, capture_output=True, text=True)
    if job.returncode:
        print(job.stderr, file=sys.stderr)
        raise HeadwayError(f"could not run {count} ranks; see the output above")
    return [_Timing(*values) for values in json.loads(job.stdout)]


def measure_ranks(threads: int, scale: float) -> dict[str, float]:
    """Time training across processes, with one single-threaded rank for each of `threads`, at least two.

    The estimate for n ranks is the time of one process on 1/n of the work, plus the measured all-reduce
    scaled as a ring's traffic is. It leaves out waiting and a real network, so it is an upper bound.
    """
    count, config = max(2, threads), _config(scale)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        collect_and_clone(quick(threads, round(_CORPUS_GAMES * scale)), folder)
        alone = _launch(1, folder, scale)[0].seconds
        split, grown = _launch(count, folder, scale)
        apart = run_all(lambda _: _launch(1, folder, scale)[0].seconds, range(count), count)
        shares = {
            n: _time_updates(_config(scale, 1 / n), folder, scale).seconds
            for n in _ESTIMATED_RANKS
            if 2 * n <= config.lanes
        }
    decisions, ring = config.lanes * config.steps, split.all_reduce / (1 - 1 / count)
    return {
        "count": count,
        "one_rank_decisions_per_second": decisions / alone,
        "all_ranks_decisions_per_second": decisions / split.seconds,
        "speedup": alone / split.seconds,
        "speedup_with_a_whole_batch_on_each": count * alone / grown.seconds,
        "speedup_of_unconnected_processes": sum(alone / seconds for seconds in apart),
        "update_ms": 1000 * split.seconds,
        "gradient_megabytes": split.gradient_bytes / 1e6,
        "all_reduce_percent": 100 * split.all_reduce / split.seconds,
        "sharing_and_waiting_percent": 100 * split.sharing / split.seconds,
        **{f"estimated_speedup_on_{n}": alone / (own + ring * (1 - 1 / n)) for n, own in shares.items()},
    }


def _be_a_rank(folder: Path, scale: float) -> None:
    timings = [_time_updates(_config(scale, share), folder, scale) for share in sorted({1, ranks.count()})]
    if ranks.writes():
        print(json.dumps(timings))


if __name__ == "__main__":
    _be_a_rank(Path(sys.argv[1]), float(sys.argv[2]))
