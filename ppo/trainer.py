"""The training loop, its checkpoints and resuming."""

import copy
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from ..corpus.reader import Corpus
from ..policy.batches import choose_device
from ..policy.checkpoint import Checkpoint, checkpoints_of, load_checkpoint, save_checkpoint
from ..policy.config import NetworkConfig
from ..policy.execution import Execution, check_compiler
from ..policy.network import new_network
from ..policy.optimiser import Optimiser
from ..policy.shipped import checkpoint_path
from ..store import ranks
from ..store.errors import Damaged, HeadwayError
from ..store.lock import sole_writer
from ..store.progress import Progress
from ..store.settings import differences
from ..store.signals import stop_deferred
from .config import TrainConfig
from .lanes import Lanes
from .reservoir import fill_from_teacher
from .rollout import Rollout
from .update import update

_CHECKPOINTS_KEPT = 2
_FINAL_RATE = 0.1


@dataclass(frozen=True)
class TrainResult:
    policy: Path
    weights_sha256: str
    updates: int
    decisions: int
    decisions_per_second: float
    """Over the updates of this call, learning included; 0 if there were none left to do."""


class Learner:
    """All that changes during training. Each update's randomness comes from the seed and its number.

    Each rank has a share of the lanes, a reservoir and a stream of its own, and the same weights as the rest.
    """

    def __init__(self, config: TrainConfig, start: Checkpoint | None) -> None:
        self.config, self.updates = config, 0
        network = start.network if start else new_network(config.network or NetworkConfig(), config.seed)
        self.network = network.to(choose_device(config.device))
        self._start = copy.deepcopy(self.network) if config.pull else None
        own = config.model_copy(update={"lanes": len(ranks.own_share(range(config.lanes)))})
        self.network.execution = Execution(config.mixed_precision, own.lanes if config.compile else None)
        self.optimiser = Optimiser(self.network, config.optimiser, 1 if config.compile else config.threads)
        self.lanes, self.rollout = Lanes(own), Rollout(own)

    def begin(self, corpus: Corpus | None) -> None:
        config, stream = self.config, np.random.default_rng([self.config.seed, 0, ranks.rank()])
        games = config.games() if config.reservoir.teacher > 0 else []
        for game in games:
            game = game.model_copy(update={"difficulty": self.lanes.curriculum.difficulty})
            most = -(-config.reservoir.capacity // len(games))
            source = corpus if game == config.game else None
            fill_from_teacher(self.lanes.teachers, game, source, config.seed, stream, most)
        self.lanes.restart(np.arange(len(self.lanes.games)), stream, stagger=True)

    def advance(self) -> dict[str, float]:
        """One rollout and one update. Gives the figures to log."""
        config = self.config
        stream = np.random.default_rng([config.seed, self.updates + 1, ranks.rank()])
        share = max(_FINAL_RATE, 1 - (1 - _FINAL_RATE) * self.updates / config.decay_updates)
        self.optimiser.set_rates(share * config.learning_rate, share * config.critic_learning_rate)
        warming = self.updates < config.warmup_updates
        self.rollout.collect(
            self.network, self.lanes, stream, coached=config.coach.weight > 0 and not warming
        )
        started = time.process_time()
        weight = config.pull * (1 - self.updates / config.decay_updates)
        pull = (self._start, weight) if self._start and weight > 0 else None
        parts = self.network, self.optimiser, self.rollout
        losses = update(*parts, config, stream, critic_only=warming, pull=pull)
        self.updates += 1

        figures = {f"losses/{name}": value for name, value in losses.items()} | self.lanes.figures()
        seconds = self.rollout.cpu_seconds() | {"update": time.process_time() - started}
        figures |= {f"cpu_seconds/{name}": value for name, value in seconds.items()}
        figures["charts/learning_rate"] = share * config.learning_rate
        figures["charts/edits_per_wait"] = self.rollout.edits_per_wait
        if len(scores := ranks.joined(np.array(self.rollout.scores, np.int64))):
            figures["charts/episodic_return"] = float(scores.mean())
        return figures | self.lanes.curriculum.review(self.network, self.updates)

    def _start_weights(self) -> dict[str, torch.Tensor]:
        """Views of the weights that `pull` draws towards."""
        return dict(self._start.state_dict()) if self._start else {}

    def save(self, out: Path, parents: dict[str, str]) -> Checkpoint:
        lanes = {_lanes_of(rank): state for rank, state in enumerate(ranks.gather([self.lanes.state()]))}
        start = {name: weights.cpu().numpy() for name, weights in self._start_weights().items()}
        parts = {"optimiser": self.optimiser.state(), "start": start, **lanes}
        saved = save_checkpoint(
            out,
            self.updates,
            self.network,
            rules=self.config.game.rules_version,
            settings=self.config.model_dump(mode="json"),
            parents=parents,
            details={"stage": "train", "updates": self.updates, "ranks": ranks.count()},
            training={
                f"{part}/{name}": array for part, arrays in parts.items() for name, array in arrays.items()
            },
        )
        for old in checkpoints_of(out)[:-_CHECKPOINTS_KEPT] if ranks.writes() else []:
            shutil.rmtree(old)
        return saved

    def load(self, checkpoint: Checkpoint) -> None:
        state = checkpoint.training_state()
        for name, view in self.lanes.state().items():
            view[...] = state[f"{_lanes_of(ranks.rank())}/{name}"]
        for name, weights in self._start_weights().items():
            weights.copy_(torch.tensor(state[f"start/{name}"]))
        optimiser = {name: array for name, array in state.items() if name.startswith("optimiser/")}
        self.optimiser.load({name.removeprefix("optimiser/"): array for name, array in optimiser.items()})
        self.updates = checkpoint.manifest.details["updates"]


def _lanes_of(rank: int) -> str:
    return f"lanes.{rank}" if rank else "lanes"


def check_machine(config: TrainConfig) -> None:
    device = choose_device(config.device)
    if config.compile:
        check_compiler(device)


def _check_inputs(config: TrainConfig, init: Checkpoint | None, corpus: Corpus | None) -> None:
    if config.lanes < ranks.count():
        raise HeadwayError(f"{ranks.count()} ranks cannot share {config.lanes} lanes; raise `lanes`")
    check_machine(config)
    if init and config.network:
        raise HeadwayError("the network's settings cannot change a checkpoint's shape; drop them or --init")
    if corpus and (
        found := differences(corpus.manifest.settings["game"], config.game.model_dump(mode="json"))
    ):
        raise HeadwayError(
            f"the corpus is of another game ({found[0]}); match its settings, or drop --corpus"
        )


def _newest_whole_checkpoint(out: Path) -> Checkpoint:
    *earlier, newest = checkpoints_of(out)
    while True:
        try:
            return load_checkpoint(newest)
        except Damaged as error:
            if not earlier:
                raise
            newest = earlier.pop()
            if ranks.writes():
                print(f"train: {str(error).partition(';')[0]}, so trying {newest.name}", file=sys.stderr)


def _set_aside_later_checkpoints(whole: Checkpoint, out: Path) -> None:
    """They are damaged, and their names will be needed again."""
    for path in checkpoints_of(out) if ranks.writes() else []:
        if path > whole.path:
            shutil.rmtree(aside := path.with_name(f".damaged-{path.name}"), ignore_errors=True)
            path.rename(aside)


def _last_checkpoint(
    config: TrainConfig, out: Path, parents: dict[str, str], resume: bool
) -> Checkpoint | None:
    if not checkpoints_of(out):
        return None
    if not resume:
        raise HeadwayError(f"{out} already holds a run; add --resume to carry it on, or choose another --out")
    last = _newest_whole_checkpoint(out)
    manifest = last.manifest
    if manifest.details["stage"] != "train":
        raise HeadwayError(f"{out} holds a clone, not a PPO run; give it as --init and choose another --out")
    before = (
        manifest.settings
        | {"updates": config.updates}
        | {role: manifest.parents.get(role) for role in parents}
    )
    if found := differences(before, config.model_dump(mode="json") | parents):
        raise HeadwayError(
            f"cannot resume {out}: {'; '.join(found[:3])}; restore that, or choose another --out"
        )
    if (before_ranks := manifest.details.get("ranks", 1)) != ranks.count():
        raise HeadwayError(
            f"cannot resume {out}: the number of ranks was {before_ranks} and is now {ranks.count()}; "
            "restore that, or give it as --init and choose another --out"
        )
    if manifest.details["updates"] > config.updates:
        raise HeadwayError(
            f"{out} is at update {manifest.details['updates']} already; raise --updates, the total"
        )
    return last


def train(
    config: TrainConfig,
    out: str | Path,
    *,
    init: str | Path | None = None,
    corpus: Corpus | None = None,
    resume: bool = False,
) -> TrainResult:
    """Improve `init`, or a new network, with PPO. `corpus` supplies the teacher's start states.

    With `resume`, carry on from the last checkpoint in `out`, if there is one, exactly as if never stopped.
    Ctrl-C and SIGTERM take effect once the update in hand is done and saved.
    Under `torchrun`, every rank calls this, and they share out the lanes and each minibatch.
    """
    out, init = Path(out), checkpoint_path(init, config.game.rules) if isinstance(init, str) else init
    with sole_writer(out):
        return _train(config, out, init, corpus, resume)


def _train(
    config: TrainConfig, out: Path, init: Path | None, corpus: Corpus | None, resume: bool
) -> TrainResult:
    start = load_checkpoint(init) if init else None
    _check_inputs(config, start, corpus)
    parents = ({"init": start.manifest.id} if start else {}) | ({"corpus": corpus.id} if corpus else {})
    saved = _last_checkpoint(config, out, parents, resume)
    schedule = {"checkpoint_every": config.checkpoint_every, "checkpoint": saved.path.name if saved else None}
    ranks.agree(config.model_dump(mode="json") | parents | schedule, out)
    learner = Learner(config, saved or start)
    if saved:
        learner.load(saved)
        _set_aside_later_checkpoints(saved, out)
        parents = saved.manifest.parents
        if ranks.writes():
            print(f"train: resuming from update {learner.updates}", file=sys.stderr)
    else:
        learner.begin(corpus)

    size, first, started = config.lanes * config.steps, learner.updates, time.perf_counter()
    speed, stopping = 0.0, False
    with (
        stop_deferred() as signals,
        Progress("train", config.updates * size, out / "tensorboard", first * size) as progress,
    ):
        while learner.updates < config.updates and not stopping:
            figures = learner.advance()
            seconds = time.perf_counter() - started
            speed = (learner.updates - first) * size / seconds
            score = figures.get("charts/episodic_return")
            progress.advance(size, None if score is None else f"score {score:.0f}, {speed:,.0f} decisions/s")
            progress.log(figures | {"charts/SPS": speed})
            out_of_time = config.minutes is not None and seconds >= 60 * config.minutes
            stopping = any(ranks.share(out_of_time or bool(signals)))
            if (
                stopping
                or learner.updates == config.updates
                or learner.updates % config.checkpoint_every == 0
            ):
                saved = learner.save(out, parents)
    assert saved is not None
    return TrainResult(saved.path, saved.manifest.id, learner.updates, learner.updates * size, speed)
