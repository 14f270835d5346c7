"""Finding the checkpoint to carry on from, and refusing one whose circumstances have drifted."""

import shutil
import sys
from pathlib import Path
from typing import Any

from ..policy.checkpoint import Checkpoint, checkpoints_of, load_checkpoint
from ..policy.networks import task_of
from ..sim.metro.fingerprint import fingerprint
from ..sim.metro.pixels.task import PixelTask
from ..store import ranks
from ..store.errors import Damaged, HeadwayError
from ..store.manifest import Manifest, versions
from ..store.settings import differences
from .config import TrainConfig

_KINDS = {"content": "the game", "training": "the training settings", "runtime": "the runtime"}
_FIXED = ("network", "pixels")


def say(message: str) -> None:
    if ranks.writes():
        print(f"train: {message}", file=sys.stderr)


def _newest_whole_checkpoint(out: Path) -> Checkpoint:
    *earlier, newest = checkpoints_of(out)
    while True:
        try:
            return load_checkpoint(newest)
        except Damaged as error:
            if not earlier:
                raise
            newest = earlier.pop()
            say(f"{str(error).rpartition(';')[0]}, so trying {newest.name}")


def stored_task(out: Path) -> PixelTask | None:
    """Return the pixel task of the run in `out`, if there is one."""
    return task_of(_newest_whole_checkpoint(out).network) if checkpoints_of(out) else None


def set_aside_later_checkpoints(whole: Checkpoint, out: Path) -> None:
    """They are damaged, and their names will be needed again."""
    for path in checkpoints_of(out) if ranks.writes() else []:
        if path > whole.path:
            shutil.rmtree(aside := path.with_name(f".damaged-{path.name}"), ignore_errors=True)
            path.rename(aside)


def drift(manifest: Manifest, config: TrainConfig) -> dict[str, list[str]]:
    """What differs, by kind. A feature or a setting that has only been added is no drift."""
    before = TrainConfig.restated(manifest.settings, "the checkpoint")
    now = config.model_dump(mode="json") | {"updates": before["updates"]}
    game = differences(before.pop("game"), now.pop("game"), "game.")
    old, new = manifest.details["content"], fingerprint(config.game.rules, config.pixels)
    new = new | {"observations": {name: new["observations"].get(name) for name in old["observations"]}}
    found = {
        "content": game + differences(old, new),
        "training": differences(before, now),
        "runtime": differences({name: manifest.runtime.get(name) for name in versions()}, versions()),
    }
    return {kind: changes for kind, changes in found.items() if changes}


def _refuse(out: Path, manifest: Manifest, config: TrainConfig, parents: dict[str, str]) -> None:
    """All that no flag overrides."""
    if manifest.details["stage"] != "train":
        raise HeadwayError(f"{out} holds a clone, not a PPO run; give it as --init and choose another --out")
    stored, given = TrainConfig.restated(manifest.settings, "the checkpoint"), config.model_dump(mode="json")
    before: dict[str, Any] = {role: manifest.parents.get(role) for role in parents}
    before |= {key: stored.get(key) for key in _FIXED} | {"the number of ranks": manifest.details["ranks"]}
    now = parents | {key: given.get(key) for key in _FIXED} | {"the number of ranks": ranks.count()}
    if found := differences(before, now):
        raise HeadwayError(
            f"cannot resume {out}: {found[0]}; restore that, or give it as --init and choose another --out"
        )
    if manifest.details["updates"] > config.updates:
        raise HeadwayError(
            f"{out} is at update {manifest.details['updates']} already; raise --updates, the total"
        )


def last_checkpoint(
    config: TrainConfig, out: Path, parents: dict[str, str], resume: bool
) -> Checkpoint | None:
    if not checkpoints_of(out):
        return None
    if not resume:
        raise HeadwayError(f"{out} already holds a run; add --resume to carry it on, or choose another --out")
    last = _newest_whole_checkpoint(out)
    _refuse(out, last.manifest, config, parents)
    for kind, changes in drift(last.manifest, config).items():
        if not getattr(config, f"allow_{kind}_drift"):
            raise HeadwayError(
                f"cannot resume {out}, for a change in {_KINDS[kind]}: {'; '.join(changes[:3])}; "
                f"restore that, add --allow-{kind}-drift, or choose another --out"
            )
    return last
