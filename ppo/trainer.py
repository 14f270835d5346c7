"""The training loop."""

import time
from dataclasses import dataclass
from pathlib import Path

from ..corpus.reader import Corpus
from ..policy.checkpoint import FORMAT, KIND, Checkpoint, checkpoints_of, load_checkpoint
from ..policy.metro.batches import choose_device
from ..policy.metro.execution import check_compiler
from ..policy.networks import task_of
from ..policy.shipped import checkpoint_path
from ..sim.metro.engine.state import GAME
from ..sim.metro.pixels.task import with_controls_of
from ..store import ranks
from ..store.atomic import discard, sweep
from ..store.errors import HeadwayError
from ..store.lock import sole_writer
from ..store.manifest import read_manifest, verify_files
from ..store.memory import require_memory
from ..store.progress import Progress
from ..store.settings import differences
from ..store.signals import stop_deferred
from .config import TrainConfig
from .learner import Learner
from .reservoir import STRATA
from .resume import last_checkpoint, say, set_aside_later_checkpoints, stored_task

_LAST_KEPT = 3


@dataclass(frozen=True)
class TrainResult:
    policy: Path
    weights_sha256: str
    updates: int
    decisions: int
    decisions_per_second: float
    """Over the updates of this call, learning included; 0 if there were none left to do."""
    best: Path
    """The checkpoint whose latest training games scored most."""


def check_machine(config: TrainConfig) -> None:
    device = choose_device(config.device)
    if config.compile:
        check_compiler(device)
    # A row is a frame, or a state and its copy. A lane and a snapshot take about as much as a row.
    row, mix = 60_000 if config.pixels else 2 * GAME.itemsize, config.reservoir
    rollout = row * config.lanes * (config.steps + 2)
    work = f"a rollout of {config.lanes:,} lanes x {config.steps:,} steps"
    require_memory(rollout, work, "lower one of them")
    if mix.policy and not config.pixels:
        snapshots = len(STRATA) * min(
            mix.capacity, min(mix.intake, config.lanes * config.steps) * config.updates
        )
        require_memory(rollout + row * snapshots, f"{work}, with its reservoir,", "lower reservoir.capacity")


def _check_inputs(config: TrainConfig, init: Checkpoint | None, corpus: Corpus | None) -> None:
    if config.lanes < ranks.count():
        raise HeadwayError(f"{ranks.count()} ranks cannot share {config.lanes} lanes; raise `lanes`")
    check_machine(config)
    tasks = {"--init": task_of(init.network)} if init else {}
    for flag, task in (tasks | ({"--corpus": corpus.config.pixels} if corpus else {})).items():
        if bool(task) != bool(config.pixels):
            fix = "add" if task else "leave out"
            raise HeadwayError(f"{flag} is for {'pixels' if task else 'states'}; {fix} --observation pixels")
        if task and config.pixels and (found := differences(dict(task), dict(config.pixels), "pixels.")):
            raise HeadwayError(f"{flag} has other settings ({found[0]}); match them under [pixels]")
    if init and config.network:
        raise HeadwayError("the network's settings cannot change a checkpoint's shape; drop them or --init")
    game = config.game.model_dump(mode="json")
    if corpus and (found := differences(corpus.config.game.model_dump(mode="json"), game)):
        raise HeadwayError(
            f"the corpus is of another game ({found[0]}); match its settings, or drop --corpus"
        )


def _best_checkpoint(out: Path) -> Path:
    """By the score of the latest training games. The later of two equals wins, and a damaged one never."""

    def score(path: Path) -> float:
        try:
            verify_files(path, manifest := read_manifest(path, KIND, FORMAT))
        except HeadwayError:
            return -1
        return float(manifest.details["training_score"])

    return max(reversed(checkpoints_of(out)), key=score)


def _keep_the_best_and_the_last_few(out: Path) -> None:
    for path in set(checkpoints_of(out)[:-_LAST_KEPT]) - {_best_checkpoint(out)}:
        discard(path)
    sweep(out / "checkpoints")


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
    built_on = task_of(start.network) if start else None, corpus.config.pixels if corpus else None
    config = with_controls_of(config, stored_task(out) if resume and config.pixels else None, *built_on)
    _check_inputs(config, start, corpus)
    parents = ({"init": start.manifest.id} if start else {}) | ({"corpus": corpus.id} if corpus else {})
    saved = last_checkpoint(config, out, parents, resume)
    schedule = {"checkpoint_every": config.checkpoint_every, "checkpoint": saved.path.name if saved else None}
    ranks.agree(config.model_dump(mode="json") | parents | schedule, out)
    learner = Learner(config, saved or start)
    if saved:
        learner.load(saved, corpus)
        set_aside_later_checkpoints(saved, out)
        parents = saved.manifest.parents
        say(f"resuming from update {learner.updates}")
    else:
        learner.begin(corpus)

    size, first, started = config.lanes * config.steps, learner.updates, time.perf_counter()
    total = learner.decisions + (config.updates - first) * size
    speed, stopping = 0.0, False
    with (
        stop_deferred() as signals,
        Progress("train", total, out / "tensorboard", learner.decisions) as progress,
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
                if ranks.writes():
                    _keep_the_best_and_the_last_few(out)
    assert saved is not None
    best = _best_checkpoint(out) if ranks.writes() else saved.path
    best = Path(ranks.share(str(best))[0])
    return TrainResult(saved.path, saved.manifest.id, learner.updates, learner.decisions, speed, best)
