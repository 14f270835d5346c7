"""Behaviour cloning: actor and critic learn together, and validation games pick the epoch to keep."""

import operator
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..corpus.reader import Corpus
from ..eval.play import validation_mean
from ..policy.checkpoint import Checkpoint, check_checkpoint, checkpoints_of, load_checkpoint, save_checkpoint
from ..policy.config import NetworkConfig
from ..policy.devices import choose_device
from ..policy.networks import cloning_defaults, had_plain_defaults, new_network, player_of
from ..policy.protocol import Model
from ..sim.colony.bots.code import BOT_PLAYER
from ..sim.tasks import TaskSettings
from ..sim.threads import run_all, slices
from ..store import ranks
from ..store.errors import HeadwayError
from ..store.lock import sole_writer
from ..store.memory import explaining_memory_errors
from ..store.paths import user_path
from ..store.progress import Progress, in_short
from ..store.settings import differences
from ..store.signals import stop_deferred
from .config import PretrainConfig
from .data import Part, Pool, pools, split_by_game
from .loss import CloningLoss
from .work import Accuracy, Work, say

_SUPPORT_OVER_BEST, _WIDEST_SUPPORT = 10, 1e9
_RISING_SHARE = 0.05
_STEPS_BETWEEN_LOGS = 16
_BLOCKS_TO_CALIBRATE = 8
_POOR_SHARE = 0.5

AnyCorpus = Corpus | str | Path


@dataclass(frozen=True)
class PretrainResult:
    """The clone's checkpoint, its id, the epoch that it comes from and its mean on the validation games."""

    policy: Path
    weights_sha256: str
    epoch: int
    validation_score: float
    rows_per_second: float
    """Reading and features included; validation is not. 0 if there was nothing left to do."""


def _learn_pool(work: Work, config: PretrainConfig, pool: Pool, total: int, progress: Progress) -> None:
    """Take a gradient step on each minibatch. `total` is the rows of all epochs, for the schedule."""
    network, at = work.network, work.position
    minibatches = pool.minibatches(config.batch_size, network.sequence_length, work.rng(at.pool))
    loss = CloningLoss(network, config, pool)
    chunks = run_all(operator.call, loss.observers(minibatches[0]), config.threads)
    for number, share in enumerate(slices(len(pool.usable), len(minibatches)), 1):
        covered = sum(ranks.share(share.stop - share.start))  # it counts the rows that were thinned out too
        rate = config.learning_rate * min((at.rows + covered) / total / _RISING_SHARE, 1 - at.rows / total)
        work.optimiser.set_rates(rate, rate)
        metrics = work.optimiser.find_gradients(loss, chunks, sum(chunk.rows.size for chunk in chunks))
        # Descending keeps only one core busy, so the others observe the next minibatch.
        following = loss.observers(minibatches[number]) if number < len(minibatches) else []
        jobs: list[Callable[[], Any]] = [work.optimiser.descend, *following]
        _, *chunks = run_all(operator.call, jobs, config.threads)
        at.rows, at.steps = at.rows + covered, at.steps + 1
        progress.advance(covered, f"loss {metrics['policy_loss']:.2f}")
        if at.steps % _STEPS_BETWEEN_LOGS == 0:
            progress.log({f"losses/{name}": value for name, value in metrics.items()})
    at.pool += 1


@torch.no_grad()
def _held_out_metrics(
    network: Model, config: PretrainConfig, parts: Sequence[Part]
) -> tuple[dict[str, float], Accuracy]:
    """Return the mean losses on the held-out rows, and any accuracy by kind of action."""
    rng, sums, count = np.random.default_rng(0), defaultdict[str, float](float), 0
    agreed = defaultdict[str, np.ndarray](lambda: np.zeros(3, np.int64))
    for pool in pools(parts, rng, config.threads):
        loss = CloningLoss(network, config, pool, agreed)
        for rows in pool.minibatches(config.batch_size, network.sequence_length, rng, alone=True):
            count += rows.size
            for observe in loss.observers(rows):
                for name, values in loss(observe())[1].items():
                    sums[f"held_out/{name}"] += float(values.sum())
    shares, count = ranks.share(dict(sums)), sum(ranks.share(count))
    counts = ranks.share({kind: own.tolist() for kind, own in agreed.items()})
    totals = {kind: np.sum([share[kind] for share in counts if share], 0).tolist() for kind in counts[-1]}
    return {name: sum(share.get(name, 0) for share in shares) / count for name in shares[-1]}, {
        kind: {"labels": labels, "kind": kinds / labels, "whole": whole / labels}
        for kind, (labels, kinds, whole) in totals.items()
        if labels
    }


def _result(clone: Checkpoint, rows_per_second: float) -> PretrainResult:
    score = clone.manifest.details["validation_score"]
    return PretrainResult(clone.path, clone.manifest.id, int(clone.path.name), score, rows_per_second)


def with_defaults(config: PretrainConfig, task: TaskSettings, out: Path) -> PretrainConfig:
    """Fill in the task's own defaults, so that what is stored and compared is what the clone is made with."""
    if checkpoints_of(out) and had_plain_defaults(check_checkpoint(out).settings, task):
        return config
    defaults = cloning_defaults(task)
    unset = {key: defaults[key] for key in defaults.keys() - config.model_fields_set}
    return config.model_copy(update=unset | {"network": config.network.for_task(task)})


def _finished(out: Path, config: PretrainConfig, parents: dict[str, str]) -> Checkpoint | None:
    if not checkpoints_of(out):
        return None
    clone = load_checkpoint(out)
    if clone.manifest.details["stage"] != "pretrain":
        raise HeadwayError(f"{out} holds a PPO run; choose another --out")
    stored = config.comparable(clone.manifest.settings, str(clone.path))
    if found := differences(stored | clone.manifest.parents, config.model_dump(mode="json") | parents):
        raise HeadwayError(
            f"{out / 'checkpoints'} already exists, and {found[0]}; choose another --out, or delete it"
        )
    return clone


def pretrain(
    corpus: AnyCorpus | Sequence[AnyCorpus], config: PretrainConfig, out: str | Path
) -> PretrainResult:
    """Clone the teacher of a corpus, given as such or by its path. `out` gets one checkpoint, and logs.

    Several corpora are shuffled together, and the validation games are the first one's kind.
    After an interruption, the same call carries on, to the same weights.
    Under `torchrun`, every rank calls this, and they share out the rows and the validation games.
    """
    config, out = config.checked(), user_path(out)
    corpora = [Corpus.of(each) for each in ([corpus] if isinstance(corpus, AnyCorpus) else corpus)]
    if len(rules := {each.manifest.rules for each in corpora}) != 1:
        raise HeadwayError(f"cannot clone corpora of the rules {sorted(rules)}; give some of one rule set")
    for other in corpora[1:]:
        if found := differences(corpora[0].config.spaces(), other.config.spaces()):
            raise HeadwayError(f"the corpora differ in their observation ({found[0]}); give some alike")
    if len({each.id for each in corpora}) < len(corpora):
        raise HeadwayError("a corpus is given twice; give each once")
    config = with_defaults(config, corpora[0].config, out)
    parents = {f"corpus_{i}" if i > 1 else "corpus": each.id for i, each in enumerate(corpora, 1)}
    with sole_writer(out), explaining_memory_errors():
        if clone := _finished(out, config, parents):
            return _result(clone, 0)
        result = _pretrain(corpora, config, parents, out)
    if result.validation_score < _POOR_SHARE * (recorded := float(corpora[0].games["score"].mean())) > 0:
        labels_any_state = not corpora[0].config.teacher.startswith(BOT_PLAYER)
        say(
            f"the clone scores {in_short(result.validation_score)} "
            f"against the corpus's {in_short(recorded)}; "
            f"collect more games{', or more with this clone as --student' * labels_any_state}"
        )
    return result


def _with_support(network: NetworkConfig, corpora: Sequence[Corpus]) -> NetworkConfig:
    """Where the settings leave them open, put the critic's range well past the corpora's scores."""
    scores = _SUPPORT_OVER_BEST * np.concatenate([corpus.games["score"] for corpus in corpora]).astype(float)
    scores = scores.clip(-_WIDEST_SUPPORT, _WIDEST_SUPPORT)
    ends = {"max_return": max(1.0, float(scores.max())), "min_return": min(0, float(scores.min()))}
    return network.model_copy(update={name: getattr(network, name) or end for name, end in ends.items()})


def _pretrain(
    corpora: Sequence[Corpus], config: PretrainConfig, parents: dict[str, str], out: Path
) -> PretrainResult:
    settings, task = config.model_dump(mode="json"), corpora[0].config
    training, held_out = zip(*(split_by_game(corpus, config.held_out) for corpus in corpora), strict=True)
    if (most := max(len(part.rows) for part in training)) < ranks.count():
        raise HeadwayError(f"{ranks.count()} ranks cannot share {most} rows; collect more games")
    ranks.agree(settings | parents, out)
    if all(each.games["truncated"].all() and "truncated" not in each.read_block(0)[1] for each in corpora):
        say("every game was cut short, so the critic has no return to learn")
    network = new_network(_with_support(config.network, corpora), config.seed, task)
    network.calibrate(
        each.read_block(i) for i in range(_BLOCKS_TO_CALIBRATE) for each in corpora if i < each.blocks
    )
    work = Work(network.to(choose_device(config.device)), config, task, parents, out)

    rows = sum(len(part.rows) for part in training)
    enough = round(network.cloning_steps * config.batch_size / rows)
    epochs = config.epochs or min(max(1, enough), network.most_epochs)
    at, total = work.position, epochs * rows
    rows_before, seconds = at.rows, 0.0
    with stop_deferred() as signals, Progress("pretrain", total, out / "tensorboard", at.rows) as progress:
        while at.epoch <= epochs:
            started = time.perf_counter()
            for pool in pools(training, work.rng(), config.threads, at.pool):
                _learn_pool(work, config, pool, total, progress)
                del pool  # so that two pools are never in memory at once
                if work.save_if_due(bool(signals)):
                    raise KeyboardInterrupt
            seconds += time.perf_counter() - started
            if config.epochs or at.epoch == epochs:
                score = validation_mean(player_of(network), task, config.validation_games, config.threads)
                metrics, accuracy = _held_out_metrics(network, config, held_out)
                metrics |= {f"accuracy/{kind}": shares["whole"] for kind, shares in accuracy.items()}
                progress.log({"charts/validation_score": score} | metrics)
                work.keep_if_best(score, accuracy)
            at.epoch, at.pool = at.epoch + 1, 0

        clone = save_checkpoint(
            out,
            at.best_epoch,
            work.best,
            rules=task.game.rules_version,
            settings=settings,
            parents=parents,
            details={
                "stage": "pretrain",
                "teacher": "other" if ":" in task.teacher else task.teacher,  # a checkpoint names no code
                "validation_score": at.best_score,
                "game": task.game.model_dump(mode="json"),
            }
            | ({"accuracy": at.best_accuracy} if at.best_accuracy else {}),
        )
        work.discard()
    if shares := [f"{kind} {each['whole']:.0%}" for kind, each in at.best_accuracy.items()]:
        say(f"held-out labels that the clone matches whole: {', '.join(shares)}")
    return _result(clone, (at.rows - rows_before) / seconds)
