"""`manifest.json`: what an artefact is, how it was made, and the digests that prove it whole."""

import functools
import importlib.metadata
import json
import platform
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pydantic

from .atomic import write_text
from .errors import Damaged, HeadwayError
from .hashing import hash_file, hash_json
from .settings import read_text

MANIFEST = "manifest.json"
CHECKPOINT_PLAYER = "checkpoint "
"""Stored settings name a checkpoint as a player by this and its id."""
_MAX_BYTES = 64 << 20
_PACKAGES = ("headway", "numpy", "numba", "torch", "zarr")


class Manifest(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, defer_build=True)

    kind: str
    format: int
    id: str
    rules: str
    settings: dict[str, Any]
    """Seeds included."""
    parents: dict[str, str] = {}
    """The ids of what it was made from, by role."""
    details: dict[str, Any] = {}
    files: dict[str, str] = {}
    runtime: dict[str, Any] = {}


def _git_state() -> dict[str, Any] | None:
    """Of the checkout that Headway runs from, if it runs from one."""
    root = Path(__file__).resolve().parents[1]
    if not (root / ".git").exists() or not shutil.which("git"):
        return None
    commit, changes = (
        subprocess.run(["git", *command], cwd=root, capture_output=True, text=True).stdout.strip()
        for command in (["rev-parse", "HEAD"], ["--no-optional-locks", "status", "--porcelain"])
    )
    return {"commit": commit, "dirty": bool(changes)}


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {
        name: importlib.metadata.version(name) for name in _PACKAGES
    }


@functools.cache
def runtime() -> dict[str, Any]:
    return versions() | {"git": _git_state()}


def write_manifest(folder: Path, manifest: Manifest) -> Manifest:
    """Add the digest of every file in `folder`, the runtime and the manifest's own digest, and write it."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    files = {path.relative_to(folder).as_posix(): hash_file(path) for path in paths}
    manifest = manifest.model_copy(update={"files": files, "runtime": runtime()})
    body = manifest.model_dump(mode="json")
    write_text(folder / MANIFEST, json.dumps(body | {"digest": hash_json(body)}, indent=1))
    return manifest


def damaged(path: Path, how: str) -> Damaged:
    return Damaged(f"{path} {how}; restore it from a copy, or delete the artefact and make it again")


def _refuse_outside(folder: Path, path: Path) -> None:
    if not path.resolve().is_relative_to(folder.resolve()):
        raise damaged(path, "lies outside its artefact")


def read_any_manifest(folder: Path, expected: str = "an artefact") -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        cause = f"it has no {MANIFEST}" if folder.exists() else "it does not exist"
        raise HeadwayError(f"{folder} is not {expected}: {cause}; check the path")
    _refuse_outside(folder, path)
    try:
        body = json.loads(read_text(path, _MAX_BYTES))
        manifest = Manifest.model_validate(body)
    except (ValueError, RecursionError):
        raise damaged(path, "is not a readable manifest") from None
    if body.pop("digest", None) != hash_json(body):
        raise damaged(path, "does not match its own digest")
    return manifest


def read_manifest(folder: Path, kind: str, newest_format: int) -> Manifest:
    manifest = read_any_manifest(folder, f"a {kind}")
    if manifest.kind != kind:
        raise HeadwayError(f"{folder} is a {manifest.kind}, not a {kind}; check the path")
    if manifest.format > newest_format:
        raise HeadwayError(
            f"{folder} has {kind} format {manifest.format}, which needs a newer Headway; upgrade it"
        )
    return manifest


def listed_file(folder: Path, manifest: Manifest, name: str) -> Path:
    """Readers take every path from here, so that they read only what `verify_files` has checked."""
    if name not in manifest.files:
        raise damaged(folder / name, "is not listed in its manifest")
    return folder / name


def verify_files(folder: Path, manifest: Manifest) -> None:
    for name, digest in manifest.files.items():
        path = folder / name
        if not path.is_file():
            raise damaged(path, "is missing")
        _refuse_outside(folder, path)
        if hash_file(path) != digest:
            raise damaged(path, "does not match its digest")
