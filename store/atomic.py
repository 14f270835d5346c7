"""Writes that leave the old thing or the new one, never half of one."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import HeadwayError
from .paths import is_clutter

LOCK = ".lock"
_PARTIAL = ".partial-"


def _sync(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _partial(folder: Path, suffix: str = "") -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{_PARTIAL}{uuid.uuid4().hex[:12]}{suffix}"


def _is_leftover(name: str) -> bool:
    return name.startswith((LOCK, _PARTIAL)) or is_clutter(name)


def refuse_existing(path: Path) -> None:
    """Refuse a file, or a folder with work in it. Locks, partial writes and `.DS_Store` are not work."""
    if path.exists() and (not path.is_dir() or not all(_is_leftover(each.name) for each in path.iterdir())):
        raise HeadwayError(f"{path} already exists; choose another --out, or delete it")


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a path to write, with the same suffix, which replaces `path` if the block succeeds."""
    partial = _partial(path.parent, path.suffix)
    try:
        yield partial
        _sync(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def staging_folder(parent: Path) -> Iterator[Path]:
    """Yield a hidden folder to fill and then `publish`. It is deleted if the block ends without that."""
    partial = _partial(parent)
    partial.mkdir()
    try:
        yield partial
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def publish(staged: Path, path: Path) -> None:
    """Flush the folder `staged` to the disk and rename it to `path`, which must hold no work."""
    refuse_existing(path)
    for file in staged.rglob("*"):
        if file.is_file():
            _sync(file)
    if path.exists():
        for each in [each for each in path.iterdir() if is_clutter(each.name)]:
            shutil.rmtree(each) if each.is_dir() else each.unlink()
        path.rmdir()
    staged.rename(path)


def discard(folder: Path) -> None:
    """Delete a folder, without a moment in which half of it shows."""
    shutil.rmtree(folder.rename(_partial(folder.parent)))


def sweep(folder: Path) -> None:
    """Delete the folders that killed writers left in `folder`. Only its sole writer may ask."""
    for path in folder.glob(f"{_PARTIAL}*"):
        shutil.rmtree(path, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    """Write a UTF-8 file, which appears whole or not at all."""
    with atomic_file(path) as partial:
        partial.write_text(text, encoding="utf-8")
