"""The policies that come with the package: `best/<rules>/` is a checkpoint with weights and a manifest."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from ..store.atomic import discard, publish, staging_folder
from ..store.errors import HeadwayError
from ..store.paths import user_path

if TYPE_CHECKING:  # `--help` reads the names here, and should not wait for NumPy and pydantic
    from ..store.manifest import Manifest

BEST, BEST_PIXELS = "best", "best-pixels"
BUILT_IN = "headway:"
"""Before a player's name, this means Headway's own, even beside a folder of that name."""
_SIGNS_OF_A_CORPUS = ("*/data.zarr", ".unfinished-*/*.shard")
_FOLDER = Path(__file__).with_name(BEST)


def is_shipped(name: str) -> bool:
    """Return whether a name is that of a network in the package."""
    return name.lower().removeprefix(BUILT_IN) in (BEST, BEST_PIXELS)


def built_in_name(name: str) -> str:
    """Return the plain name of one of Headway's own players, and refuse it if it also names a folder here.

    A corpus's folder is no player, so `collect --teacher greedy --out greedy` stands in nobody's way.
    """
    plain, folder = name.lower().removeprefix(BUILT_IN), Path(name)
    if folder.is_dir() and not any(any(folder.glob(sign)) for sign in _SIGNS_OF_A_CORPUS):
        raise HeadwayError(
            f"{name} is both a folder here and one of Headway's own players; "
            f"write ./{name} for the folder, or {BUILT_IN}{plain} for Headway's"
        )
    return plain


def checkpoint_path(name: str, rules: str) -> Path:
    """Return where a checkpoint's name leads. `best` is the rules' shipped policy, and `./best` a folder."""
    from ..store.manifest import MANIFEST

    if not is_shipped(name):
        return user_path(name)
    if built_in_name(name) == BEST_PIXELS:
        return _FOLDER / "pixels"
    if not (_FOLDER / rules / MANIFEST).is_file():
        raise HeadwayError(f"no `best` policy is shipped for the {rules} rules; train one with `headway run`")
    return _FOLDER / rules


def copy_for_playing(source: Path, manifest: "Manifest", out: Path) -> None:
    """Copy a checkpoint less its training state to the folder `out`, which is replaced if it exists."""
    from ..store.manifest import write_manifest

    with staging_folder(out.parent) as staged:
        shutil.copyfile(source / "weights.safetensors", staged / "weights.safetensors")
        write_manifest(staged, manifest)
        if out.exists():
            discard(out)
        publish(staged, out)


def ship(source: Path, folder: Path = _FOLDER) -> Path:
    """Make a checkpoint, less its training state, the `best` of the rule set that it was trained under."""
    from .checkpoint import load_checkpoint  # torch is slow to load, and `checkpoint_path` does without

    checkpoint = load_checkpoint(source)
    path = folder / (
        "pixels" if "pixels" in checkpoint.manifest.details else checkpoint.manifest.rules.rpartition("-")[0]
    )
    copy_for_playing(checkpoint.path, checkpoint.manifest, path)
    return path
