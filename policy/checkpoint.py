"""Checkpoints: safetensors and JSON, with no pickle and no device inside.

    checkpoints/<step>/manifest.json
    checkpoints/<step>/weights.safetensors
    checkpoints/<step>/training.safetensors   only from PPO: all else that resuming needs

A checkpoint's id is the hash of its weights. Playing needs only the manifest and the weights.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch

from ..sim.protocol import Arrays
from ..sim.tasks import TaskSettings
from ..store import ranks
from ..store.atomic import publish, staging_folder
from ..store.errors import HeadwayError
from ..store.hashing import hash_arrays
from ..store.manifest import (
    MANIFEST,
    Manifest,
    damaged,
    listed_file,
    read_manifest,
    verify_files,
    write_manifest,
)
from ..store.paths import user_path
from .networks import described_network
from .protocol import Model
from .weights import weights_of

KIND, FORMAT = "checkpoint", 2
_WEIGHTS, TRAINING = "weights.safetensors", "training.safetensors"
_STEP = "checkpoints/" + "[0-9]" * 8


@dataclass(frozen=True)
class Checkpoint:
    """A checkpoint's folder, its manifest, and its network."""

    path: Path
    manifest: Manifest
    network: Model

    def training_state(self) -> Arrays:
        """Read what resuming needs beside the weights."""
        verify_files(self.path, self.manifest)
        return _read_arrays(listed_file(self.path, self.manifest, TRAINING))


def _read_arrays(path: Path) -> Arrays:
    try:
        return safetensors.numpy.load(path.read_bytes())
    except (safetensors.SafetensorError, KeyError):  # KeyError is for a dtype that NumPy lacks
        raise damaged(path, "is not a readable safetensors file") from None


def checkpoints_of(run: Path) -> list[Path]:
    """Return the checkpoints in a stage's folder, oldest first."""
    return sorted(run.glob(_STEP))


def save_checkpoint(
    run: Path,
    step: int,
    network: Model,
    *,
    rules: str,
    settings: dict[str, Any],
    parents: dict[str, str],
    details: dict[str, Any],
    training: Arrays | None = None,
) -> Checkpoint:
    """Write `run/checkpoints/<step>`. Every rank calls this, and rank 0's arguments are the ones saved."""
    path = run / "checkpoints" / f"{step:08}"
    weights = weights_of(network)
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise HeadwayError("a weight is no longer finite, so it was not saved; lower the learning rate")
    manifest = Manifest(
        kind=KIND,
        format=FORMAT,
        id=hash_arrays(weights),
        rules=rules,
        settings=settings,
        parents=parents,
        details=details | {"network": network.config.model_dump(mode="json")} | network.description(),
    )
    if ranks.writes():
        with staging_folder(path.parent) as staged:
            for name, arrays in ((_WEIGHTS, weights), (TRAINING, training)):
                if arrays:
                    (staged / name).write_bytes(ranks.packed(arrays))
            manifest = write_manifest(staged, manifest)
            publish(staged, path)
    return Checkpoint(path, Manifest(**ranks.share(manifest.model_dump())[0]), network)


def _best_validated(checkpoints: list[Path]) -> Path:
    """The last manifest lists the scores, and the later of two equals wins.

    With fewer than two scores there is nothing to compare, so the folder stands for its last checkpoint.
    """
    try:
        scores = read_manifest(checkpoints[-1], KIND, FORMAT).details["validation"]["scores"]
        steps = {path: str(int(path.name)) for path in checkpoints if len(scores) > 1}
        known = {path: float(scores[step]) for path, step in steps.items() if step in scores}
    except (HeadwayError, KeyError, TypeError, ValueError):  # loading the last reports any damage
        known = {}
    return max(reversed(known), key=known.__getitem__, default=checkpoints[-1])


def find_checkpoint(path: Path) -> Path:
    """Return `path` if it is a checkpoint, else the one that a run's folder stands for: PPO's, if any."""
    if (path / MANIFEST).exists() or (path / _WEIGHTS).exists() or not path.exists() or path.match(_STEP):
        return path
    for run in (path, path / "ppo", path / "clone"):
        if found := checkpoints_of(run):
            return _best_validated(found)
    raise HeadwayError(
        f"{path} holds no checkpoint; give a checkpoint's folder, or the --out of a finished stage"
    )


def task_settings_of(manifest: Manifest) -> TaskSettings:
    """Return the game that a checkpoint was trained on, and how it sees it."""
    holders = manifest.settings | manifest.details
    found = {name: holders[name] for name in TaskSettings.model_fields if name in holders}
    return TaskSettings.parse(found, "the checkpoint", stored=True)


def _read(path: str | Path, whole: bool) -> tuple[Path, Manifest, Arrays]:
    path = find_checkpoint(user_path(path))
    if path.is_dir() and not (path / MANIFEST).exists():
        raise damaged(path / MANIFEST, "is missing")
    manifest = read_manifest(path, KIND, FORMAT)
    needed = {name: digest for name, digest in manifest.files.items() if whole or name != TRAINING}
    verify_files(path, manifest.model_copy(update={"files": needed}))
    weights = _read_arrays(listed_file(path, manifest, _WEIGHTS))
    if hash_arrays(weights) != manifest.id:
        raise damaged(path / _WEIGHTS, "does not hash to the checkpoint's id")
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise damaged(path / _WEIGHTS, "holds a weight that is not finite")
    return path, manifest, weights


def check_checkpoint(path: str | Path, *, whole: bool = False) -> Manifest:
    """Check a checkpoint as loading does, and return its manifest. A user's own network is not built."""
    found = _read(path, whole)
    network = found[1].details.get("network")
    return found[1] if isinstance(network, dict) and network.get("module") else _built(*found).manifest


def load_checkpoint(path: str | Path, *, whole: bool = False) -> Checkpoint:
    """Load a checkpoint, or the one that a run's folder stands for, onto the CPU.

    It checks the manifest and the weights, and with `whole` also the file that only resuming needs.
    """
    return _built(*_read(path, whole))


def _built(path: Path, manifest: Manifest, weights: Arrays) -> Checkpoint:
    try:
        network = described_network(manifest.details, str(path))
    except (KeyError, TypeError, AttributeError):
        raise damaged(path / MANIFEST, "does not describe a network") from None
    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    except RuntimeError:
        if name := network.config.module:
            raise HeadwayError(
                f"{path} does not fit the network {name} as it is now; name the one that it was trained with"
            ) from None
        raise damaged(path / _WEIGHTS, "does not fit the network in its manifest") from None
    return Checkpoint(path, manifest, network)
