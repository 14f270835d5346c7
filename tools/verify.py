"""Checking an artefact, and the chain of those that it was made from."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..store.errors import HeadwayError
from ..store.manifest import MANIFEST, Manifest, read_any_manifest
from ..store.paths import is_clutter, user_path
from .run_folder import SETTINGS

_DEEPEST_IN_A_RUN = 3
"""As in `RUN/ppo/checkpoints/<step>`."""
_SIGNS_OF_AN_ARTEFACT = {MANIFEST, "data.zarr", "weights.safetensors", "results.json"}


def _artefacts_in(folder: Path) -> Iterator[Path]:
    """Find artefacts, even with no manifest, but not unfinished work or an archiver's copies."""
    for place, folders, files in os.walk(folder):
        if _SIGNS_OF_AN_ARTEFACT & {*folders, *files}:
            folders.clear()
            yield Path(place)
        folders[:] = sorted(name for name in folders if not (name.startswith(".") or is_clutter(name)))


def _run_folder(path: Path) -> Path:
    """Give the folder of the whole run that holds `path`, or else `path` itself."""
    nearby = [path, *path.resolve().parents[:_DEEPEST_IN_A_RUN]]
    return next((folder for folder in nearby if (folder / SETTINGS).is_file()), path)


def _check(path: Path) -> Manifest:
    """Each loader checks the digests, and that the content gives the id."""
    manifest = read_any_manifest(path)
    if manifest.kind == "corpus":
        from ..corpus.reader import Corpus

        Corpus(path).verify()
    elif manifest.kind == "checkpoint":
        from ..policy.checkpoint import check_checkpoint

        check_checkpoint(path, whole=True)
    elif manifest.kind == "evaluation":
        from ..eval.results import load_evaluation

        load_evaluation(path)
    else:
        raise HeadwayError(f"{path} is a {manifest.kind!r:.40}, which needs a newer Headway; upgrade it")
    return manifest


class _Shelf:
    """The artefacts in some folders, by id."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._paths: dict[str, Path] = {}
        self._unreadable: list[HeadwayError] = []
        for path in (path for folder in folders for path in _artefacts_in(folder)):
            try:
                self._paths.setdefault(read_any_manifest(path).id, path)
            except HeadwayError as error:
                self._unreadable.append(error)

    def find(self, wanted: str) -> Path | None:
        """An unreadable manifest may be the wanted one's, so it does not pass for a missing parent."""
        if wanted not in self._paths and self._unreadable:
            raise self._unreadable[0]
        return self._paths.get(wanted)


def verify(path: str | Path, parents: Sequence[str | Path] = ()) -> dict[str, Any]:
    """Check each artefact at or under `path`, and its ancestors in its run's folder or under `parents`.

    Damage raises an error. An ancestor that is not found is listed under `unchecked`.
    """
    path, shelves = user_path(path), [user_path(each) for each in parents]
    for folder in (path, *shelves):
        if not folder.is_dir():
            raise HeadwayError(
                f"{folder} {'is not a folder' if folder.exists() else 'does not exist'}; check the path"
            )
    if not (due := list(_artefacts_in(path))):
        raise HeadwayError(f"{path} holds no corpus, checkpoint or evaluation; check the path")
    shelf, seen = _Shelf([_run_folder(path), *shelves]), {each.resolve() for each in due}
    checked, unchecked = [], {}
    for artefact in due:
        manifest = _check(artefact)
        checked.append({"kind": manifest.kind, "id": manifest.id, "path": artefact})
        for role, wanted in manifest.parents.items():
            if (found := shelf.find(wanted)) is None:
                unchecked[wanted] = {"role": role, "id": wanted, "parent_of": artefact}
            elif found.resolve() not in seen:
                seen.add(found.resolve())
                due.append(found)
    return {"ok": True, "checked": checked, "unchecked": list(unchecked.values())}
