"""Finding the checkpoint to carry on from, and refusing one whose circumstances have drifted."""

import sys
from pathlib import Path
from typing import Any

from ..policy.checkpoint import Checkpoint, checkpoints_of, load_checkpoint
from ..store import ranks
from ..store.errors import Damaged, HeadwayError
from ..store.manifest import Manifest, versions
from ..store.settings import differences
from .config import TrainConfig
from .migrations import stored_config

_KINDS = {"content": "the game", "training": "the training settings", "runtime": "the runtime"}


def say(message: str) -> None:
    """Tell the user something, once however many ranks there are."""
    if ranks.writes():
        print(f"train: {message}", file=sys.stderr)


def newest_whole_checkpoint(out: Path, resume: bool) -> Checkpoint | None:
    """Return the checkpoint in `out` to resume from, or None if the run has not saved any update."""
    found = [path for path in checkpoints_of(out) if int(path.name)]
    if found and not resume:
        raise HeadwayError(f"{out} already holds a run; add --resume to carry it on, or choose another --out")
    while found:
        try:
            last = load_checkpoint(found.pop(), whole=True)
        except Damaged as error:
            if not found:
                raise
            say(f"{str(error).rpartition(';')[0]}, so trying {found[-1].name}")
            continue
        if last.manifest.details["stage"] != "train":
            raise HeadwayError(
                f"{out} holds a clone, not a PPO run; give it as --init and choose another --out"
            )
        return last
    return None


def drift(manifest: Manifest, config: TrainConfig) -> dict[str, list[str]]:
    """Return what differs from a checkpoint, by kind. Something that has only been added is no drift."""
    before = stored_config(manifest).model_dump(mode="json")
    now = config.model_dump(mode="json") | {"updates": before["updates"]}
    game = differences(before.pop("game"), now.pop("game"), "game.")
    old, new = manifest.details["content"], config.task().fingerprint()
    new = new | {"observations": {name: new["observations"].get(name) for name in old["observations"]}}
    found = {
        "content": game + differences(old, new),
        "training": differences(before, now),
        "runtime": differences({name: manifest.runtime.get(name) for name in versions()}, versions()),
    }
    return {kind: changes for kind, changes in found.items() if changes}


def _fixed(config: TrainConfig, parents: dict[str, Any], count: int) -> dict[str, Any]:
    """Return all that no flag lets a run change."""
    network = config.model_dump(mode="json")["network"]
    return parents | config.observation | {"network": network, "the number of ranks": count}


def check_resumable(out: Path, manifest: Manifest, config: TrainConfig, parents: dict[str, str]) -> None:
    """Raise an error for the user unless the run can carry on from this checkpoint with these inputs."""
    stored = {role: manifest.parents.get(role) for role in parents}
    before = _fixed(stored_config(manifest), stored, manifest.details["ranks"])
    if found := differences(before, _fixed(config, parents, ranks.count())):
        raise HeadwayError(
            f"cannot resume {out}: {found[0]}; restore that, or give it as --init and choose another --out"
        )
    if manifest.details["updates"] > config.updates:
        raise HeadwayError(
            f"{out} is at update {manifest.details['updates']} already; raise --updates, the total"
        )
    for kind, changes in drift(manifest, config).items():
        if not getattr(config, f"allow_{kind}_drift"):
            raise HeadwayError(
                f"cannot resume {out}, for a change in {_KINDS[kind]}: {'; '.join(changes[:3])}; "
                f"restore that, add --allow-{kind}-drift, or choose another --out"
            )
