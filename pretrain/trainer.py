"""Cloning: actor and critic learn together, and validation games pick the epoch to keep."""

import itertools
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..corpus.reader import Corpus
from ..eval.play import validation_mean
from ..policy.checkpoint import Checkpoint, checkpoints_of, load_checkpoint, save_checkpoint
from ..policy.metro.batches import choose_device
from ..policy.metro.network import ActorCritic
from ..policy.networks import Network, new_network, player_of
from ..store import ranks
from ..store.errors import HeadwayError
from ..store.lock import sole_writer
from ..store.progress import Progress
from ..store.settings import differences
from ..store.signals import stop_deferred
from .config import PretrainConfig
from .data import Minibatch, Part, pools, split_by_game
from .states import minibatches, whole_pool
from .work import Work

_SUPPORT_OVER_BEST = 10
_RISING_SHARE = 0.05
_STEPS_BETWEEN_LOGS = 16


@dataclass(frozen=True)
class PretrainResult:
    policy: Path
    weights_sha256: str
    epoch: int
    validation_score: float
    rows_per_second: float
    """Reading and features included; validation is not. 0 if there was nothing left to do."""


def _lessons(work: Work, config: PretrainConfig, parts: Sequence[Part]) -> Iterator[Iterator[Minibatch]]:
    """What is left of the epoch, pool by pool."""
    network, at = work.network, work.position
    if isinstance(network, ActorCritic):
        for pool in pools(parts, work.stream(), config.threads, at.pool):
            yield minibatches(network, config, pool, work.stream(at.pool))
            del pool  # so that two pools are never in memory at once
    else:
        from .sequences import sequence_pools  # it loads the drawing code

        yield from sequence_pools(network, config, parts, work.stream(), at.pool)


@torch.no_grad()
def _held_out_figures(network: Network, config: PretrainConfig, parts: Sequence[Part]) -> dict[str, float]:
    stream, batches = np.random.default_rng(0), iter(list[Minibatch]())
    if isinstance(network, ActorCritic):
        batches = (whole_pool(network, config, pool) for pool in pools(parts, stream, config.threads))
    else:
        from .sequences import sequence_pools

        batches = itertools.chain.from_iterable(sequence_pools(network, config, parts, stream, 0))
    sums, rows = defaultdict[str, float](float), 0
    for batch in batches:
        rows += batch.rows
        for _, figures in map(batch.losses, batch.chunks):
            for name, figure in figures.items():
                sums[f"held_out/{name}"] += float(figure.sum())
    shares, rows = ranks.share(dict(sums)), sum(ranks.share(rows))
    return {name: sum(share.get(name, 0) for share in shares) / rows for name in shares[-1]}


def pretrain(corpus: Corpus | Sequence[Corpus], config: PretrainConfig, out: str | Path) -> PretrainResult:
    """Clone the corpus's teacher. `out` gets one checkpoint, and TensorBoard's events.

    Several corpora are shuffled together, and the validation games are the first one's kind.
    After an interruption, the same call carries on, to the same weights.
    Under `torchrun`, every rank calls this, and they share out the rows and the validation games.
    """
    corpora = [corpus] if isinstance(corpus, Corpus) else corpus
    if len(rules := {each.manifest.rules for each in corpora}) != 1:
        raise HeadwayError(f"cannot clone corpora of the rules {sorted(rules)}; give some of one rule set")
    if len({each.config.pixels for each in corpora}) > 1:
        raise HeadwayError(
            "the corpora differ in their observation or its `pixels` settings; give some alike"
        )
    if len({each.id for each in corpora}) < len(corpora):
        raise HeadwayError("a corpus is given twice; give each once")
    with sole_writer(Path(out)):
        return _pretrain(corpora, config, Path(out))


def _result(clone: Checkpoint, rows_per_second: float) -> PretrainResult:
    score = clone.manifest.details["validation_score"]
    return PretrainResult(clone.path, clone.manifest.id, int(clone.path.name), score, rows_per_second)


def _finished(out: Path, settings: dict[str, Any], parents: dict[str, str]) -> Checkpoint | None:
    if not checkpoints_of(out):
        return None
    clone = load_checkpoint(out)
    if clone.manifest.details["stage"] != "pretrain":
        raise HeadwayError(f"{out} holds a PPO run; choose another --out")
    stored = PretrainConfig.restated(clone.manifest.settings, str(clone.path))
    if found := differences(stored | clone.manifest.parents, settings | parents):
        raise HeadwayError(
            f"{out / 'checkpoints'} already exists, and {found[0]}; choose another --out, or delete it"
        )
    return clone


def _learn_pool(
    work: Work, config: PretrainConfig, pool: Iterator[Minibatch], total: int, progress: Progress
) -> None:
    at = work.position
    for losses, pieces, rows, size in pool:
        rate = config.learning_rate * min((at.rows + size) / total / _RISING_SHARE, 1 - at.rows / total)
        work.optimiser.set_rates(rate, rate)
        figures = work.optimiser.step(losses, pieces, rows)
        at.rows, at.steps = at.rows + size, at.steps + 1
        progress.advance(size, f"loss {figures['policy_loss']:.2f}")
        if at.steps % _STEPS_BETWEEN_LOGS == 0:
            progress.log({f"losses/{name}": value for name, value in figures.items()})
    at.pool += 1


def _pretrain(corpora: Sequence[Corpus], config: PretrainConfig, out: Path) -> PretrainResult:
    settings, game = config.model_dump(mode="json"), corpora[0].config.game
    parents = {f"corpus_{i}" if i > 1 else "corpus": corpus.id for i, corpus in enumerate(corpora, 1)}
    if clone := _finished(out, settings, parents):
        return _result(clone, 0)
    training, held_out = zip(*(split_by_game(corpus, config.held_out) for corpus in corpora), strict=True)
    if (most := max(len(part.rows) for part in training)) < ranks.count():
        raise HeadwayError(f"{ranks.count()} ranks cannot share {most} rows; collect more games")
    ranks.agree(settings | parents, out)
    if all(corpus.games["truncated"].all() for corpus in corpora) and ranks.writes():
        print("pretrain: every game was cut short, so the critic has no return to learn", file=sys.stderr)
    best_game = max(int(corpus.games["score"].max()) for corpus in corpora)
    max_return = config.network.max_return or float(_SUPPORT_OVER_BEST * best_game)
    shape = config.network.model_copy(update={"max_return": max_return})
    network = new_network(shape, config.seed, corpora[0].config.pixels)
    work = Work(network.to(choose_device(config.device)), config, game, parents, out)

    at, total = work.position, config.epochs * sum(len(part.rows) for part in training)
    rows_before, seconds = at.rows, 0.0
    with stop_deferred() as signals, Progress("pretrain", total, out / "tensorboard", at.rows) as progress:
        while at.epoch <= config.epochs:
            started = time.perf_counter()
            for pool in _lessons(work, config, training):
                _learn_pool(work, config, pool, total, progress)
                if work.save_if_due(bool(signals)):
                    raise KeyboardInterrupt
            seconds += time.perf_counter() - started
            score = validation_mean(
                player_of(network), corpora[0].config.game, config.validation_games, config.threads
            )
            progress.log({"charts/validation_score": score} | _held_out_figures(network, config, held_out))
            work.end_epoch(score)

        details = {
            "stage": "pretrain",
            "validation_score": at.best_score,
            "game": game.model_dump(mode="json"),
        }
        clone = save_checkpoint(
            out,
            at.best_epoch,
            work.best,
            rules=game.rules_version,
            settings=settings,
            parents=parents,
            details=details,
        )
        work.discard()
    return _result(clone, (at.rows - rows_before) / seconds)
