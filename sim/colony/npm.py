"""The official Screeps packages, which npm puts into the user's cache on first use."""

import logging
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import filelock
import platformdirs

from ...store.atomic import staging_folder
from ...store.errors import HeadwayError

_TIMEOUT_SECONDS = 600


def program(name: str) -> str:
    """The path of `node` or `npm`."""
    path = shutil.which(name)
    if path is None:
        raise HeadwayError(
            f"the official Screeps engine and rooms need Node.js, and `{name}` is not on the PATH; "
            "install Node.js 18 or later from https://nodejs.org"
        )
    return path


def npm(folder: Path, *arguments: str) -> None:
    """Run npm in a folder. No package's install script is run."""
    command = [program("npm"), *arguments, "--ignore-scripts", "--no-audit", "--no-fund"]
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        reason = f"no answer in {_TIMEOUT_SECONDS} seconds"
    else:
        if done.returncode == 0:
            return
        errors = [line for line in done.stderr.splitlines() if "warn" not in line.lower()]
        reason = " ".join(errors[:2])[:200] or f"status {done.returncode}"
    raise HeadwayError(
        f"npm could not fetch the official Screeps packages ({reason}); check the connection and try again"
    )


def cached(name: str, marker: str, install: Callable[[Path], None]) -> Path:
    """The cache folder of this name. Unless it holds the file `marker`, `install` first fills a new one."""
    folder = platformdirs.user_cache_path("headway") / "npm" / name
    if (folder / marker).is_file():
        return folder
    program("npm")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder.parent / f"{name}.lock"):
        if not (folder / marker).is_file():
            logging.getLogger("headway").warning("Installing %s. Later starts skip this wait.", folder)
            with staging_folder(folder.parent) as staged:
                install(staged)
                shutil.rmtree(folder, ignore_errors=True)
                staged.rename(folder)
    return folder
