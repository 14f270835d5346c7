"""Paths as people type them, and the files that their systems leave beside them."""

import os
from pathlib import Path

_CLUTTER = {".ds_store", "__macosx", "thumbs.db", "desktop.ini", ".directory", ".localized", ".gitkeep"}


def user_path(path: str | os.PathLike[str]) -> Path:
    """Expand a leading `~` to the home folder, as a shell does.

    `./~` names a folder that is called `~`. It comes back absolute, so that a second call leaves it alone.
    """
    result = Path(os.path.expanduser(path))  # noqa: PTH111 (`Path.expanduser` raises on `~draft.toml`)
    return result.absolute() if str(result).startswith("~") else result


def is_clutter(name: str) -> bool:
    """Whether a file or folder of this name is for a file manager, an archiver or git, and holds no work."""
    return name.lower() in _CLUTTER or name.startswith("._")
