"""Headway against MaskablePPO, for equal wall time."""

import tempfile
import time
from pathlib import Path

import numpy as np

from ...eval.config import EvalConfig
from ...eval.play import play
from ...eval.statistics import ci95
from ...policy.checkpoint import load_checkpoint
from ...policy.metro.network import ActorCritic
from ...policy.metro.player import NetworkPlayer
from ...policy.networks import of_states
from ...ppo.config import TrainConfig
from ...ppo.trainer import train
from ...store.extras import require_extra
from .learning import collect_and_clone, quick

_SECONDS = 300
_CORPUS_GAMES = 700
_COACHED_UPDATES, _PLAIN_UPDATES = 200, 500  # about as many as fit, for the learning rates to fall over
_TEST_GAMES = 200
_FEWEST_SECONDS = 0.01


def _score(name: str, network: ActorCritic, config: EvalConfig) -> dict[str, float]:
    """Return the better of argmax and sampled play."""
    results = [play(name, NetworkPlayer(network, sample=sample), config) for sample in (False, True)]
    best = max(results, key=lambda result: result.mean)
    low, high = ci95(np.array(best.scores))
    return {f"{name}_score": best.mean, f"{name}_score_low": low, f"{name}_score_high": high}


def _for(seconds: float, threads: int, decay_updates: int, **settings: object) -> TrainConfig:
    """Return the default settings, for a run that the clock ends."""
    schedule = {"minutes": seconds / 60, "updates": 10**7, "decay_updates": decay_updates}
    return quick(threads, 2, **schedule, **settings).train


def measure_peer(threads: int, scale: float) -> dict[str, float]:
    """Give five minutes each to MaskablePPO, to plain PPO from scratch and to the whole pipeline."""
    require_extra("sb3")
    from .maskable import train_maskable_ppo

    seconds, lanes = _SECONDS * scale, max(2, round(512 * min(1, scale)))
    test = EvalConfig(games=max(2, round(_TEST_GAMES * min(1, scale))), threads=threads)
    config = quick(threads, round(_CORPUS_GAMES * scale))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        collect_and_clone(quick(threads, 2), folder / "warm-up")  # so that nobody's time goes on compiling
        peer, peer_rate = train_maskable_ppo(config.train, seconds)
        scratch = train(_for(seconds, threads, _PLAIN_UPDATES, coach={"weight": 0}), folder / "scratch")

        started = time.perf_counter()
        corpus, clone = collect_and_clone(config, folder)
        left = max(_FEWEST_SECONDS, seconds - (time.perf_counter() - started))
        pipeline = train(
            _for(left, threads, _COACHED_UPDATES, lanes=lanes),
            folder / "ppo",
            init=clone.policy,
            corpus=corpus,
        )

        metrics = _score("maskable_ppo", peer, test)
        for player, result in (("scratch", scratch), ("pipeline", pipeline)):
            metrics |= _score(player, of_states(load_checkpoint(result.policy).network), test)
    return metrics | {
        "maskable_ppo_decisions_per_second": peer_rate,
        "scratch_decisions_per_second": scratch.decisions_per_second,
        "pipeline_decisions_per_second": pipeline.decisions_per_second,
    }
