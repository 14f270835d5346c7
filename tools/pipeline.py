"""`headway run`: every stage in turn, in one folder.

    settings.json   what each stage was, or is being, made with
    corpus/<id>/    clone/    ppo/    eval/    video.mp4    report.html    tensorboard/

A rerun skips what is done and carries PPO on from its last checkpoint.
"""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..corpus.collector import collect
from ..corpus.reader import Corpus
from ..eval.play import evaluate
from ..eval.results import load_evaluation, save_evaluation
from ..policy.checkpoint import checkpoints_of, load_checkpoint
from ..policy.networks import player_of
from ..ppo.trainer import check_machine, train
from ..pretrain.trainer import pretrain
from ..store.atomic import refuse_existing, write_text
from ..store.errors import HeadwayError
from ..store.lock import sole_writer
from ..store.manifest import MANIFEST, damaged
from ..store.settings import differences, read_text
from ..teacher.players import PIXEL_TEACHERS, TEACHERS, load_teacher
from .players import load_named_players
from .report.page import write_report
from .run_config import RunConfig
from .video.recorder import record

SETTINGS = "settings.json"
_FORMAT = 1
_PRODUCTS = {
    "collect": f"corpus/[!.]*/{MANIFEST}",
    "pretrain": f"clone/checkpoints/[!.]*/{MANIFEST}",
    "train": f"ppo/checkpoints/[!.]*/{MANIFEST}",
    "eval": f"eval/{MANIFEST}",
    "record": "video.mp4",
}


def _started(out: Path, stage: str) -> bool:
    return any(out.glob(_PRODUCTS[stage]))


def read_run_settings(out: Path) -> dict[str, Any]:
    """Each stage's settings, and under `parents` the ids that the later stages were made from."""
    try:
        stored = json.loads(read_text(out / SETTINGS, 1 << 24))
        newer = stored["format"] > _FORMAT
        stages = {key: dict(stored[key]) for key in (*_PRODUCTS, "parents")}
    except HeadwayError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError):
        raise damaged(out / SETTINGS, "is not a run's settings") from None
    if newer:
        raise HeadwayError(f"{out} was made by a newer Headway; upgrade it")
    return stages


class _Ledger:
    """`settings.json`. It refuses to let a stage that has left something be run with other inputs."""

    def __init__(self, out: Path, config: RunConfig) -> None:
        self._out, self._settings = out, config.model_dump(mode="json")
        self._parents: dict[str, Any] = {}
        if (out / SETTINGS).exists():
            stored = read_run_settings(out)
            self._parents = stored["parents"]
            # Until its policy is evaluated, PPO may go on with new settings, and its checkpoints record that.
            drifts = config.train.allow_training_drift and not _started(out, "eval")
            for stage in _PRODUCTS:
                if not (drifts and stage == "train"):
                    self._check(stage, stored[stage], self._settings[stage])
        else:
            refuse_existing(out)
        self._save()

    def _check(self, stage: str, before: Mapping[str, Any], now: Mapping[str, Any]) -> None:
        if _started(self._out, stage) and (found := differences(before, now, f"{stage}.")):
            product = self._out / _PRODUCTS[stage].split("/")[0]
            raise HeadwayError(
                f"{self._out} holds a different run: {'; '.join(found[:3])}. "
                f"Choose another --out, or delete {product} and what was made from it"
            )

    def _save(self) -> None:
        body = {"format": _FORMAT, **self._settings, "parents": self._parents}
        write_text(self._out / SETTINGS, json.dumps(body, indent=1))

    def is_done(self, stage: str, parents: dict[str, str]) -> bool:
        self._check(stage, self._parents.get(stage, parents), parents)
        self._parents[stage] = parents
        self._save()
        done = _started(self._out, stage)
        print(f"{stage}: {'already done' if done else 'starting'}", file=sys.stderr)
        return done


def run(config: RunConfig, out: Path) -> dict[str, Any]:
    """Gives the paths of what the folder holds, and the evaluation."""
    with sole_writer(out):
        return _run(config, out)


def _run(config: RunConfig, out: Path) -> dict[str, Any]:
    teacher, student, collection = load_named_players(config.collect)
    check_machine(config.train)
    ledger, log = _Ledger(out, config), out / "tensorboard"

    if not ledger.is_done("collect", {}):
        collect(teacher, collection, out / "corpus", log / "collect", student=student)
    corpus = Corpus(out / "corpus")

    if not ledger.is_done("pretrain", {"corpus": corpus.id}):
        pretrain(corpus, config.pretrain, out / "clone")
    clone = load_checkpoint(out / "clone")

    last = checkpoints_of(out / "ppo")[-1:]
    # `train.minutes` can stop PPO early; once its policy is evaluated, that is where the run ends.
    finished = bool(last) and (int(last[0].name) == config.train.updates or _started(out, "eval"))
    print(f"train: {'already done' if finished else 'resuming' if last else 'starting'}", file=sys.stderr)
    if not (finished and _started(out, "eval")):  # until then, `train` is what checks the parents
        train(config.train, out / "ppo", init=clone.path, corpus=corpus, resume=True)
    policy = load_checkpoint(out / "ppo")

    parents = {"clone": clone.manifest.id, "ppo": policy.manifest.id}
    learned = {
        "clone_sampled": player_of(clone.network, sample=True),
        "clone": player_of(clone.network),
        "ppo": player_of(policy.network),
    }
    if not ledger.is_done("eval", parents):
        scripts = {name: load_teacher(name) for name in (PIXEL_TEACHERS if collection.pixels else TEACHERS)}
        save_evaluation(evaluate(scripts | learned, config.eval, log / "eval"), out / "eval", parents)
    if not ledger.is_done("record", {"ppo": policy.manifest.id}):
        record({"ppo": learned["ppo"]}, config.record, out / "video.mp4")

    paths = {"corpus": corpus.path, "clone": clone.path, "policy": policy.path, "video": out / "video.mp4"}
    report = write_report(out, skip_damaged_logs=True)
    return paths | {"report": report} | load_evaluation(out / "eval").to_json()
