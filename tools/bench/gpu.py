"""Cloning and PPO on a GPU, beside the same machine's CPU."""

import statistics
import tempfile
from pathlib import Path
from typing import Any

import torch

from ...corpus.reader import Corpus
from ...policy.checkpoint import load_checkpoint
from ...ppo.config import TrainConfig
from ...ppo.learner import Learner
from ...pretrain.trainer import pretrain
from ...store.errors import HeadwayError
from .learning import collect_and_clone, quick
from .timing import REPEATS, rate

_GAMES = 100
_LANES = {"quick": 512, "wide": 8192}
_WAYS: dict[str, dict[str, Any]] = {
    "cpu": {"device": "cpu"},
    "gpu": {"device": "cuda"},
    "gpu_without_coach": {"device": "cuda", "coach": {"weight": 0}},
    "gpu_mixed_precision": {"device": "cuda", "mixed_precision": True},
    "gpu_compiled": {"device": "cuda", "compile": True},
}


def _decisions_per_second(config: TrainConfig, corpus: Corpus, clone: Path) -> float:
    learner = Learner(config, load_checkpoint(clone).network)
    learner.begin(corpus)

    def advance() -> float:
        learner.advance()  # its metrics come back from the GPU, so it waits for the work
        return config.lanes * config.steps

    return rate(advance)


def measure_gpu(threads: int, scale: float) -> dict[str, float]:
    """Time cloning and PPO on a GPU.

    PPO runs with the quick preset's lanes, and with 16 times as many. A minibatch is one step of every lane.
    """
    if not torch.cuda.is_available():
        raise HeadwayError("torch finds no CUDA device; install a CUDA build of torch, or leave out `gpu`")
    config, metrics = quick(threads, round(_GAMES * scale)), {}
    with tempfile.TemporaryDirectory() as name:
        corpus, clone = collect_and_clone(config, Path(name))
        for way in ("cpu", "gpu"):
            cloning = config.pretrain.model_copy(update=_WAYS[way])
            metrics[f"cloning_{way}_rows_per_second"] = statistics.median(
                pretrain(corpus, cloning, Path(name, f"{way}-{repeat}")).rows_per_second
                for repeat in range(REPEATS)
            )
        for size, count in _LANES.items():
            lanes = max(2, round(count * min(1, scale)))
            for way, settings in _WAYS.items():
                train = quick(threads, 2, warmup_updates=0, lanes=lanes, batch_size=lanes, **settings).train
                metrics[f"ppo_{size}_{way}_decisions_per_second"] = _decisions_per_second(
                    train, corpus, clone.policy
                )
    return metrics
