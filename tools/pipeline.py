"""`headway run`: every stage in turn, in one folder.

    settings.json   what each stage was, or is being, made with
    corpus/<id>/    clone/    ppo/    eval/    video.mp4    pictures/    report.html    tensorboard/

A rerun skips what is done and carries PPO on from its last checkpoint. What is evaluated, filmed and
reported is the checkpoint that validated best.
"""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..corpus.collector import collect
from ..corpus.config import CollectConfig
from ..corpus.reader import Corpus
from ..eval.play import evaluate
from ..eval.results import load_evaluation, save_evaluation
from ..policy.checkpoint import FORMAT, KIND, TRAINING, checkpoints_of, load_checkpoint
from ..policy.networks import player_of
from ..ppo.inheritance import settled
from ..ppo.trainer import check_machine, train
from ..pretrain.trainer import pretrain, with_defaults
from ..sim.metro.pixels.task import with_controls_of
from ..sim.metro.player import Player
from ..store.errors import HeadwayError
from ..store.lock import sole_writer
from ..store.manifest import Manifest, read_manifest
from ..store.memory import explaining_memory_errors
from ..store.paths import user_path
from ..teacher.tasks import baselines
from .players import load_named_players
from .report.page import write_report
from .run_config import RunConfig, check_whole_run
from .run_folder import RunSettings, started, stored_task
from .run_players import check_players, code_digests, own_code
from .video.env_film import NoPictures
from .video.showcase import record_showcase, teacher_label


def run(config: RunConfig, out: str | Path, *, video: bool = True) -> dict[str, Any]:
    """Run each stage that `out` lacks. Return the paths of what the folder then holds, and the evaluation."""
    config, out = config.checked(), user_path(out)
    check_whole_run(config)
    players = load_named_players(config.collect)  # before `out` exists, as it may have a teacher's name
    code = own_code(config)  # which also makes the env, so a mistake in it leaves nothing behind
    with sole_writer(out), explaining_memory_errors():
        return _run(config, out, video, code, *players)


def _whole_manifest(stage: Path) -> Manifest | None:
    """Return the newest manifest that can be read. `train` reports any damage, if it matters."""
    for path in reversed(checkpoints_of(stage)):
        with suppress(HeadwayError):
            return read_manifest(path, KIND, FORMAT)
    return None


def _run(
    config: RunConfig,
    out: Path,
    video: bool,
    code: dict[str, dict[str, str]],
    teacher: Player,
    student: Player | None,
    collection: CollectConfig,
) -> dict[str, Any]:
    tasks = stored_task(out), *(getattr(each, "task", None) for each in (student, teacher))
    config = config.model_copy(
        update={stage: with_controls_of(getattr(config, stage), *tasks) for stage in ("collect", "train")}
    )
    collection = with_controls_of(collection, *tasks)
    last = [path for path in checkpoints_of(out / "ppo") if int(path.name)][-1:]
    training = settled(config.train, task=collection, resumed=_whole_manifest(out / "ppo"))
    check_machine(training)
    in_effect = {"pretrain": with_defaults(config.pretrain, collection, out / "clone"), "train": training}
    stages, log = RunSettings(out, config.model_copy(update=in_effect)), out / "tensorboard"

    players = {"teacher": teacher, "student": student}
    if started(out, "collect"):
        check_players(out, Corpus(out / "corpus"), players, stages.parents("collect"))
    if not stages.is_done("collect", code_digests(players) | code["collect"]):
        collect(teacher, collection, out / "corpus", log=log / "collect", student=student)
    corpus = Corpus(out / "corpus")

    if not stages.is_done("pretrain", {"corpus": corpus.id} | code["pretrain"]):
        pretrain(corpus, config.pretrain, out / "clone")
    clone = load_checkpoint(out / "clone")

    if code["train"]:
        stages.require("train", code["train"])
    # `train.minutes` can stop PPO early; once its policy is evaluated, that is where the run ends.
    finished = bool(last) and (int(last[0].name) == training.updates or started(out, "eval"))
    print(f"train: {'already done' if finished else 'resuming' if last else 'starting'}", file=sys.stderr)
    if not (finished and started(out, "eval")):  # until then, `train` is what checks the parents
        train(config.train, out / "ppo", init=clone.path, corpus=corpus, resume=True)
    elif (last[0] / TRAINING).exists():  # it may be deleted to save space, but damage is worth knowing of
        load_checkpoint(last[0], whole=True)
    policy = load_checkpoint(out / "ppo")

    parents = {"clone": clone.manifest.id, "ppo": policy.manifest.id}
    learned = {
        "clone_sampled": player_of(clone.network, sample=True),
        "clone": player_of(clone.network),
        "ppo": player_of(policy.network),
    }
    label = teacher_label(collection.teacher)
    if not stages.is_done("eval", parents):
        scripts = baselines(collection) | {label: teacher}
        save_evaluation(evaluate(scripts | learned, config.eval, log=log / "eval"), out / "eval", parents)
    paths: dict[str, Path | None] = {
        "corpus": corpus.path,
        "clone": clone.path,
        "policy": policy.path,
        "video": out / "video.mp4",
    }
    evaluation = load_evaluation(out / "eval")
    if not (video or started(out, "record")):
        paths["video"] = None
    elif not stages.is_done("record", {"ppo": policy.manifest.id}):
        cast = teacher, learned["clone"], learned["ppo"]
        try:
            record_showcase(label, cast, evaluation, config.record, out / "video.mp4")
        except NoPictures as error:
            print(f"record: no video, as {str(error).partition(';')[0]}", file=sys.stderr)
            paths["video"] = None

    report = write_report(out, skip_damaged_logs=True)
    return paths | {"report": report} | evaluation.to_json()
