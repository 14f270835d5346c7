"""A ledger of replays: a file with one JSON object a line, which many processes may add to at once."""

import json
import os
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ...store.errors import HeadwayError

KIND, FORMAT = "replay", 1
_PATIENCE_SECONDS = 60


def check_ledger(path: Path) -> None:
    """Refuse to add to some other file. A first line that was cut short still starts as a ledger's does."""
    start = json.dumps({"kind": KIND})[:-1].encode()
    if path.exists():
        with path.open("rb") as file:
            if not start.startswith(file.readline(len(start)).rstrip()):
                raise HeadwayError(f"{path} is not a ledger; give --ledger a new file, or one that it wrote")


def append_run(path: Path, run: Mapping[str, Any]) -> None:
    """Add one line about a run to a ledger, taking turns with any other process that does."""
    finished = datetime.now(UTC).isoformat(timespec="seconds")
    line = json.dumps({"kind": KIND, "format": FORMAT, "finished": finished, **run}).encode() + b"\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(f"{path.resolve()}.lock", _PATIENCE_SECONDS), path.open("ab+") as file:
            file.seek(max(0, file.tell() - 1))
            torn = file.read(1) not in (b"", b"\n")  # a run was killed as it wrote
            file.write(b"\n" * torn + line)
            file.flush()
            os.fsync(file.fileno())
    except Timeout:
        raise HeadwayError(f"another process keeps {path} locked; end it, and run this again") from None
