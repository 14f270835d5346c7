"""`manifest.json`: what an artefact is, how it was made, and the digests that prove it whole."""

import functools
import hashlib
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
from .paths import is_clutter
from .settings import read_text

MANIFEST = "manifest.json"
CHECKPOINT_PLAYER = "checkpoint "
"""Stored settings name a checkpoint as a player by this and its id."""
_MAX_BYTES = 64 << 20
_PACKAGES = ("headway", "numpy", "numba", "torch", "zarr")


class Manifest(pydantic.BaseModel):
    """The content of a `manifest.json`. `files` holds the digest of each of the artefact's files."""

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
    """Describe the checkout that Headway runs from, if it runs from one."""
    root = Path(__file__).resolve().parents[1]
    if not (root / ".git").exists() or not shutil.which("git"):
        return None
    commit, changes = (
        subprocess.run(["git", *command], cwd=root, capture_output=True, text=True).stdout.strip()
        for command in (["rev-parse", "HEAD"], ["--no-optional-locks", "status", "--porcelain"])
    )
    return {"commit": commit, "dirty": bool(changes)}


def versions() -> dict[str, str]:
    """Return the versions of Python and of the packages that can change a result."""
    return {"python": platform.python_version()} | {
        name: importlib.metadata.version(name) for name in _PACKAGES
    }


@functools.cache
def runtime() -> dict[str, Any]:
    """Return what a manifest records of the software that made it."""
    return versions() | {"git": _git_state()}


def write_manifest(folder: Path, manifest: Manifest) -> Manifest:
    """Add the digest of every file in `folder`, the runtime and the manifest's own digest, and write it."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and not is_clutter(path.name))
    files = {path.relative_to(folder).as_posix(): hash_file(path) for path in paths}
    manifest = manifest.model_copy(update={"files": files, "runtime": runtime()})
    body = manifest.model_dump(mode="json")
    write_text(folder / MANIFEST, json.dumps(body | {"digest": hash_json(body)}, indent=1))
    return manifest


def damaged(path: Path, how: str) -> Damaged:
    """Make the error for a stored file that is not as it was written. `how` follows the file's name."""
    return Damaged(f"{path} {how}; restore it from a copy, or delete the artefact and make it again")


def _refuse_outside(folder: Path, path: Path) -> None:
    if not path.resolve().is_relative_to(folder.resolve()):
        raise damaged(path, "lies outside its artefact")


def read_any_manifest(folder: Path, expected: str = "an artefact") -> Manifest:
    """Read a folder's manifest and check its own digest. A refusal names what was `expected`."""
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
    """Read the manifest of an artefact that must be of this kind, in a format that this Headway knows."""
    manifest = read_any_manifest(folder, f"a {kind}")
    if manifest.kind != kind:
        raise HeadwayError(f"{folder} is a {manifest.kind}, not a {kind}; check the path")
    if manifest.format > newest_format:
        raise HeadwayError(
            f"{folder} has {kind} format {manifest.format}, which needs a newer Headway; upgrade it"
        )
    return manifest


def listed_file(folder: Path, manifest: Manifest, name: str) -> Path:
    """Return the path of an artefact's file. Readers ask here, so they read only what has a digest."""
    if name not in manifest.files:
        raise damaged(folder / name, "is not listed in its manifest")
    return folder / name


def _check_line_ends(path: Path, digest: str) -> None:
    """Refuse a file that fails its digest, unless it is JSON and only its line ends have changed."""
    small = path.stat().st_size <= _MAX_BYTES
    if not small or hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest() != digest:
        raise damaged(path, "does not match its digest")
    if path.suffix != ".json":
        raise Damaged(
            f"{path} is binary and had its line ends changed to CRLF, as by git's autocrlf; "
            "put `* -text` in a .gitattributes file above it, and check it out again"
        )


def verify_files(folder: Path, manifest: Manifest) -> None:
    """Check each file against its digest. JSON passes with the CRLF line ends of git's autocrlf."""
    for name, digest in manifest.files.items():
        path = folder / name
        if not path.is_file():
            raise damaged(path, "is missing")
        _refuse_outside(folder, path)
        if hash_file(path) != digest:
            _check_line_ends(path, digest)
