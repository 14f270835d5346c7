"""The policies that come with the package: `best/<rules>/` is a checkpoint with weights and a manifest."""

import shutil
from pathlib import Path

from ..store.atomic import discard, publish, staging_folder
from ..store.errors import HeadwayError
from ..store.manifest import MANIFEST, write_manifest

BEST, BEST_PIXELS = "best", "best-pixels"
_FOLDER = Path(__file__).with_name(BEST)


def checkpoint_path(name: str, rules: str) -> Path:
    """Where a checkpoint's name leads. `best` is the rule set's shipped policy; `./best` is a folder."""
    if name.lower() == BEST_PIXELS:
        return _FOLDER / "pixels"
    if name.lower() != BEST:
        return Path(name)
    if not (_FOLDER / rules / MANIFEST).is_file():
        raise HeadwayError(
            f"no `best` policy is shipped for the {rules} rules; train one with `headway run`, or use planner"
        )
    return _FOLDER / rules


def ship(source: Path, folder: Path = _FOLDER) -> Path:
    """Make a checkpoint, less its training state, the `best` of the rule set that it was trained under."""
    from .checkpoint import load_checkpoint  # torch is slow to load, and `checkpoint_path` does without

    checkpoint = load_checkpoint(source)
    path = folder / (
        "pixels" if "pixels" in checkpoint.manifest.details else checkpoint.manifest.rules.rpartition("-")[0]
    )
    with staging_folder(folder) as staged:
        shutil.copy(checkpoint.path / "weights.safetensors", staged)
        write_manifest(staged, checkpoint.manifest)
        if path.exists():
            discard(path)
        publish(staged, path)
    return path
