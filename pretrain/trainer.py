"""Cloning: actor and critic learn together, and validation games pick the epoch to keep."""

import copy
import functools
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..corpus.reader import Corpus
from ..eval.config import EvalConfig
from ..eval.play import play
from ..policy.batches import choose_device, chunks, look
from ..policy.checkpoint import save_checkpoint
from ..policy.network import ActorCritic, new_network
from ..policy.optimiser import Optimiser
from ..policy.player import NetworkPlayer
from ..store import ranks
from ..store.atomic import refuse_existing
from ..store.errors import HeadwayError
from ..store.lock import sole_writer
from ..store.progress import Progress
from .config import PretrainConfig
from .data import Part, Pool, pools, split_by_game
from .loss import imitation_loss, partial_loss, soft_label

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
    """Reading and features included; validation is not."""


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
    Under `torchrun`, every rank calls this, and they share out the rows and the validation games.
    """
    corpora = [corpus] if isinstance(corpus, Corpus) else corpus
    if len(rules := {each.manifest.rules for each in corpora}) != 1:
        raise HeadwayError(f"cannot clone corpora of the rules {sorted(rules)}; give some of one rule set")
    if len({each.id for each in corpora}) < len(corpora):
        raise HeadwayError("a corpus is given twice; give each once")
    with sole_writer(Path(out)):
        return _pretrain(corpora, config, Path(out))


def _pretrain(corpora: Sequence[Corpus], config: PretrainConfig, out: Path) -> PretrainResult:
    refuse_existing(out / "checkpoints")
    training, held_out = zip(*(split_by_game(corpus, config.held_out) for corpus in corpora), strict=True)
    if (most := max(len(part.rows) for part in training)) < ranks.count():
        raise HeadwayError(f"{ranks.count()} ranks cannot share {most} rows; collect more games")
    parents = {f"corpus_{i}" if i > 1 else "corpus": corpus.id for i, corpus in enumerate(corpora, 1)}
    ranks.agree(config.model_dump(mode="json") | parents, out)
    if all(corpus.games["truncated"].all() for corpus in corpora) and ranks.writes():
        print("pretrain: every game was cut short, so the critic has no return to learn", file=sys.stderr)
    device, stream = choose_device(config.device), np.random.default_rng([config.seed, ranks.rank()])
    best_game = max(int(corpus.games["score"].max()) for corpus in corpora)
    max_return = config.network.max_return or float(_SUPPORT_OVER_BEST * best_game)
    network = new_network(config.network.model_copy(update={"max_return": max_return}), config.seed).to(
        device
    )
    optimiser = Optimiser(network, config.optimiser, config.threads)

    total, seen, steps, seconds = config.epochs * sum(len(part.rows) for part in training), 0, 0, 0.0
    best, best_epoch, best_score = network, 0, -1.0
    with Progress("pretrain", total, out / "tensorboard") as progress:
        for epoch in range(1, config.epochs + 1):
            started = time.perf_counter()
            for pool in pools(training, stream, config.threads):
                losses = functools.partial(_losses, network, config, pool)
                for rows in pool.minibatches(config.batch_size, stream):
                    size = sum(ranks.share(len(rows)))
                    rising, falling = (seen + size) / total / _RISING_SHARE, 1 - seen / total
                    rate = config.learning_rate * min(rising, falling)
                    optimiser.set_rates(rate, rate)
                    figures = optimiser.step(
                        losses, [rows[chunk] for chunk in chunks(pool.states, rows, device)], len(rows)
                    )
                    seen, steps = seen + size, steps + 1
                    progress.advance(size, f"loss {figures['policy_loss']:.2f}")
                    if steps % _STEPS_BETWEEN_LOGS == 0:
                        progress.log({f"losses/{name}": value for name, value in figures.items()})
            seconds += time.perf_counter() - started
            del pool, losses  # so that two pools are never in memory at once

            score = _validation_score(network, config, corpora[0])
            progress.log({"charts/validation_score": score} | _held_out_figures(network, config, held_out))
            if score > best_score:
                best, best_epoch, best_score = copy.deepcopy(network), epoch, score

    game = corpora[0].config.game
    saved = save_checkpoint(
        out,
        best_epoch,
        best,
        rules=game.rules_version,
        settings=config.model_dump(mode="json"),
        parents=parents,
        details={"stage": "pretrain", "validation_score": best_score, "game": game.model_dump(mode="json")},
    )
    return PretrainResult(saved.path, saved.manifest.id, best_epoch, best_score, seen / seconds)
