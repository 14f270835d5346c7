"""Cloning: actor and critic learn together, and validation games pick the epoch to keep."""

import functools
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..corpus.reader import Corpus
from ..eval.config import EvalConfig
from ..eval.play import play
from ..policy.batches import choose_device, chunks, look
from ..policy.checkpoint import Checkpoint, checkpoints_of, load_checkpoint, save_checkpoint
from ..policy.network import ActorCritic, new_network
from ..policy.player import NetworkPlayer
from ..store import ranks
from ..store.errors import HeadwayError
from ..store.lock import sole_writer
from ..store.progress import Progress
from ..store.settings import differences
from ..store.signals import stop_deferred
from .config import PretrainConfig
from .data import Part, Pool, pools, split_by_game
from .loss import imitation_loss, partial_loss, soft_label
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


def _losses(
    network: ActorCritic, config: PretrainConfig, pool: Pool, rows: np.ndarray
) -> tuple[Tensor, dict[str, Tensor]]:
    def column(name: str) -> Tensor:
        return torch.from_numpy(pool.rows[name][rows]).to(network.device)

    graph, mask = look(network, pool.states, rows)
    policy, label = network.policy(graph, mask), column("label").long()
    actions, determined = column("alternatives").long(), column("determined")
    weights = soft_label(actions, column("alternative_scores"), config.temperature)
    actor = imitation_loss(policy, actions, weights, config.smoothing)
    if not determined.all():
        actor = torch.where(
            determined.all(-1), actor, partial_loss(policy, label, determined, config.smoothing)
        )
    # A game that was cut short does not show what was still to come.
    critic = network.value_loss(graph, column("return").float()) * ~column("truncated")
    figures = {"policy_loss": actor, "value_loss": critic, "label_probability": policy.log_prob(label).exp()}
    return actor + critic, figures


@torch.no_grad()
def _held_out_figures(
    network: ActorCritic, config: PretrainConfig, parts: Sequence[Part]
) -> dict[str, float]:
    means: dict[str, float] = {}
    rows = sum(len(part.rows) for part in parts)
    for pool in pools(parts, np.random.default_rng(0), config.threads):
        for chunk in chunks(pool.states, pool.usable, network.device):
            _, figures = _losses(network, config, pool, pool.usable[chunk])
            for name, figure in figures.items():
                means[f"held_out/{name}"] = means.get(f"held_out/{name}", 0) + float(figure.sum()) / rows
    shares = ranks.share(means)
    return {name: sum(share.get(name, 0) for share in shares) for name in shares[-1]}


def _validation_score(network: ActorCritic, config: PretrainConfig, corpus: Corpus) -> float:
    scores = []
    if games := ranks.own_share(range(config.validation_games)):
        own = EvalConfig(
            game=corpus.config.game,
            games=len(games),
            first_seed=games.start,
            split="validation",
            threads=config.threads,
        )
        scores = play("clone", NetworkPlayer(network), own).scores
    return float(ranks.joined(np.array(scores, np.int64)).mean())


def pretrain(corpus: Corpus | Sequence[Corpus], config: PretrainConfig, out: str | Path) -> PretrainResult:
    """Clone the corpus's teacher. `out` gets one checkpoint, and TensorBoard's events.

    Several corpora are shuffled together, and the validation games are the first one's kind.
    After an interruption, the same call carries on, to the same weights.
    Under `torchrun`, every rank calls this, and they share out the rows and the validation games.
    """
    corpora = [corpus] if isinstance(corpus, Corpus) else corpus
    if len(rules := {each.manifest.rules for each in corpora}) != 1:
        raise HeadwayError(f"cannot clone corpora of the rules {sorted(rules)}; give some of one rule set")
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
    if found := differences(clone.manifest.settings | clone.manifest.parents, settings | parents):
        raise HeadwayError(
            f"{out / 'checkpoints'} already exists, and {found[0]}; choose another --out, or delete it"
        )
    return clone


def _learn_pool(work: Work, config: PretrainConfig, pool: Pool, total: int, progress: Progress) -> None:
    losses, at = functools.partial(_losses, work.network, config, pool), work.position
    for rows in pool.minibatches(config.batch_size, work.stream(at.pool)):
        size = sum(ranks.share(len(rows)))
        rate = config.learning_rate * min((at.rows + size) / total / _RISING_SHARE, 1 - at.rows / total)
        work.optimiser.set_rates(rate, rate)
        pieces = [rows[chunk] for chunk in chunks(pool.states, rows, work.network.device)]
        figures = work.optimiser.step(losses, pieces, len(rows))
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
    network = new_network(config.network.model_copy(update={"max_return": max_return}), config.seed)
    work = Work(network.to(choose_device(config.device)), config, game, parents, out)

    at, total = work.position, config.epochs * sum(len(part.rows) for part in training)
    rows_before, seconds = at.rows, 0.0
    with stop_deferred() as signals, Progress("pretrain", total, out / "tensorboard", at.rows) as progress:
        while at.epoch <= config.epochs:
            started = time.perf_counter()
            for pool in pools(training, work.stream(), config.threads, at.pool):
                _learn_pool(work, config, pool, total, progress)
                del pool  # so that two pools are never in memory at once
                if work.save_if_due(bool(signals)):
                    raise KeyboardInterrupt
            seconds += time.perf_counter() - started
            score = _validation_score(network, config, corpora[0])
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
