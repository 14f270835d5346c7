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
from ...ppo.config import CoachConfig
from ...ppo.trainer import train
from ...store.extras import require_extra
from .learning import collect_and_clone, quick

_SECONDS = 300
_CORPUS_GAMES = 700
_DECAY_UPDATES = 200  # about as many as fit
_TEST_GAMES = 200
_FEWEST_SECONDS = 0.01


def _score(name: str, network: ActorCritic, config: EvalConfig) -> dict[str, float]:
    """The better of argmax and sampled play."""
    results = [play(name, NetworkPlayer(network, sample=sample), config) for sample in (False, True)]
    best = max(results, key=lambda result: result.mean)
    low, high = ci95(np.array(best.scores))
    return {f"{name}_score": best.mean, f"{name}_score_low": low, f"{name}_score_high": high}


def measure_peer(threads: int, scale: float) -> dict[str, float]:
    """Five minutes each for MaskablePPO, Headway's plain PPO from scratch, and the whole pipeline."""
    require_extra("sb3")
    from .maskable import train_maskable_ppo

    seconds, lanes = _SECONDS * scale, max(2, round(512 * min(1, scale)))
    test = EvalConfig(games=max(2, round(_TEST_GAMES * min(1, scale))), threads=threads)
    schedule = {"minutes": seconds / 60, "updates": 10**7, "decay_updates": _DECAY_UPDATES}
    config = quick(threads, round(_CORPUS_GAMES * scale), lanes=lanes, **schedule)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        collect_and_clone(quick(threads, 2), folder / "warm-up")  # so that nobody's time goes on compiling
        peer, peer_rate = train_maskable_ppo(config.train, seconds)
        alone = config.train.model_copy(update={"coach": CoachConfig(weight=0)})
        scratch = train(alone, folder / "scratch")

        started = time.perf_counter()
        corpus, clone = collect_and_clone(config, folder)
        left = max(_FEWEST_SECONDS, seconds - (time.perf_counter() - started))
        rest = config.train.model_copy(update={"minutes": left / 60})
        pipeline = train(rest, folder / "ppo", init=clone.policy, corpus=corpus)

        figures = _score("maskable_ppo", peer, test)
        for player, result in (("scratch", scratch), ("pipeline", pipeline)):
            figures |= _score(player, of_states(load_checkpoint(result.policy).network), test)
    return figures | {
        "maskable_ppo_decisions_per_second": peer_rate,
        "scratch_decisions_per_second": scratch.decisions_per_second,
        "pipeline_decisions_per_second": pipeline.decisions_per_second,
    }
