"""Checkpoints: safetensors and JSON, with no pickle and no device inside.

    checkpoints/<step>/manifest.json
    checkpoints/<step>/weights.safetensors
    checkpoints/<step>/training.safetensors   only from PPO: all else that resuming needs

A checkpoint's id is the hash of its weights.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch

from ..sim.metro.pixels.task import PixelTask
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
from .config import NetworkConfig
from .metro.network import ActorCritic
from .networks import Network, new_network
from .weights import weights_of

KIND, FORMAT = "checkpoint", 1
_WEIGHTS, _TRAINING = "weights.safetensors", "training.safetensors"
_STEP = "checkpoints/" + "[0-9]" * 8


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    manifest: Manifest
    network: Network

    def training_state(self) -> dict[str, np.ndarray]:
        return _read_arrays(listed_file(self.path, self.manifest, _TRAINING))


def _read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        return safetensors.numpy.load(path.read_bytes())
    except (safetensors.SafetensorError, KeyError):  # KeyError is for a dtype that NumPy lacks
        raise damaged(path, "is not a readable safetensors file") from None


def checkpoints_of(run: Path) -> list[Path]:
    """Oldest first."""
    return sorted(run.glob(_STEP))


def save_checkpoint(
    run: Path,
    step: int,
    network: Network,
    *,
    rules: str,
    settings: dict[str, Any],
    parents: dict[str, str],
    details: dict[str, Any],
    training: dict[str, np.ndarray] | None = None,
) -> Checkpoint:
    """Every rank calls it, and it returns once rank 0 has written its own arguments."""
    path = run / "checkpoints" / f"{step:08}"
    weights = weights_of(network)
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise HeadwayError("a weight is no longer finite, so it was not saved; lower the learning rate")
    shape: dict[str, Any] = {"network": network.config.model_dump(mode="json")}
    shape |= (
        {"features": network.features}
        if isinstance(network, ActorCritic)
        else {"pixels": network.task.model_dump()}
    )
    manifest = Manifest(
        kind=KIND,
        format=FORMAT,
        id=hash_arrays(weights),
        rules=rules,
        settings=settings,
        parents=parents,
        details=details | shape,
    )
    if ranks.writes():
        with staging_folder(path.parent) as staged:
            for name, arrays in ((_WEIGHTS, weights), (_TRAINING, training)):
                if arrays:
                    (staged / name).write_bytes(ranks.packed(arrays))
            manifest = write_manifest(staged, manifest)
            publish(staged, path)
    return Checkpoint(path, Manifest(**ranks.share(manifest.model_dump())[0]), network)


def find_checkpoint(path: Path) -> Path:
    """`path` if it is a checkpoint, else the last one of a run folder: PPO's if there is any."""
    if (path / MANIFEST).exists() or (path / _WEIGHTS).exists() or not path.exists() or path.match(_STEP):
        return path
    for run in (path, path / "ppo", path / "clone"):
        if found := checkpoints_of(run):
            return found[-1]
    raise HeadwayError(
        f"{path} holds no checkpoint; give a checkpoint's folder, or the --out of a finished stage"
    )


def _described(details: dict[str, Any], source: str) -> Network:
    config = NetworkConfig.parse(details["network"], source)
    if "pixels" in details:
        return new_network(config, 0, PixelTask.parse(details["pixels"], source, stored=True))
    with torch.random.fork_rng(devices=[]):
        return ActorCritic(config, details["features"])


def load_checkpoint(path: str | Path) -> Checkpoint:
    """On the CPU. `path` may be a run folder."""
    path = find_checkpoint(Path(path))
    if path.is_dir() and not (path / MANIFEST).exists():
        raise damaged(path / MANIFEST, "is missing")
    manifest = read_manifest(path, KIND, FORMAT)
    verify_files(path, manifest)
    weights = _read_arrays(listed_file(path, manifest, _WEIGHTS))
    if hash_arrays(weights) != manifest.id:
        raise damaged(path / _WEIGHTS, "does not hash to the checkpoint's id")
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise damaged(path / _WEIGHTS, "holds a weight that is not finite")
    try:
        network = _described(manifest.details, str(path))
    except (KeyError, TypeError, AttributeError):
        raise damaged(path / MANIFEST, "does not describe a network") from None
    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    except RuntimeError:
        raise damaged(path / _WEIGHTS, "does not fit the network in its manifest") from None
    return Checkpoint(path, manifest, network)
