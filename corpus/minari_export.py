"""What every game's export to Minari shares."""

import importlib.metadata
from pathlib import Path
from typing import Any, NamedTuple

from .reader import Corpus


class MinariExport(NamedTuple):
    """The id, the folder and the size of a Minari dataset that was written."""

    dataset_id: str
    path: Path
    episodes: int
    steps: int


def describe_dataset(corpus: Corpus, dataset_id: str, game: str, size: float) -> dict[str, Any]:
    """Return the metadata of a corpus's dataset. `game` names what was played."""
    return {
        "dataset_id": dataset_id,
        "minari_version": importlib.metadata.version("minari"),
        "algorithm_name": corpus.config.teacher,
        "description": f"Headway corpus {corpus.id}: {game} under {corpus.manifest.rules}.",
        "dataset_size": size,
    }
