"""What an evaluation found, and its form on disk."""

import itertools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from ..store.atomic import publish, staging_folder
from ..store.hashing import hash_json
from ..store.manifest import Manifest, damaged, listed_file, read_manifest, verify_files, write_manifest
from .config import EvalConfig
from .statistics import ci95

KIND, FORMAT = "evaluation", 1
_RESULTS = "results.json"


@dataclass(frozen=True)
class PlayerResult:
    """The lists go by seed."""

    name: str
    scores: list[int]
    seconds: list[float]
    endings: list[str]
    """`overcrowded`, `queue_full` or `truncated`."""
    illegal_actions: int
    verbs: dict[str, int]
    """How often each was played, over all games."""
    lost_riders: int = 0
    """Over all games. Only `classic` loses any, when a line is removed."""

    @property
    def mean(self) -> float:
        """A lower bound if any game was truncated."""
        return float(np.mean(self.scores))

    @property
    def truncated(self) -> int:
        return self.endings.count("truncated")

    def to_json(self) -> dict[str, Any]:
        interval = ci95(np.array(self.scores))
        return {"name": self.name, "mean": self.mean, "ci95": interval, "truncated": self.truncated} | vars(
            self
        )


@dataclass(frozen=True)
class Evaluation:
    config: EvalConfig
    players: list[PlayerResult]

    def differences(self) -> list[dict[str, Any]]:
        """Each player less each earlier one, paired by seed."""
        found = []
        for baseline, player in itertools.combinations(self.players, 2):
            gaps = np.subtract(player.scores, baseline.scores)
            found.append(
                {"player": player.name, "baseline": baseline.name, "mean": gaps.mean(), "ci95": ci95(gaps)}
            )
        return found

    def to_json(self) -> dict[str, Any]:
        return {
            "rules": self.config.game.rules_version,
            "city": self.config.game.city.name,
            "difficulty": self.config.game.difficulty,
            "split": self.config.split,
            "first_seed": self.config.first_seed,
            "games": self.config.games,
            "players": [player.to_json() for player in self.players],
            "differences": self.differences(),
        }


def save_evaluation(evaluation: Evaluation, path: Path, parents: dict[str, str]) -> None:
    results, config = evaluation.to_json(), evaluation.config
    manifest = Manifest(
        kind=KIND,
        format=FORMAT,
        id=hash_json(results),
        rules=config.game.rules_version,
        settings=config.model_dump(mode="json"),
        parents=parents,
    )
    with staging_folder(path.parent) as staged:
        (staged / _RESULTS).write_text(json.dumps(results), encoding="utf-8")
        write_manifest(staged, manifest)
        publish(staged, path)


def load_evaluation(path: Path) -> Evaluation:
    manifest = read_manifest(path, KIND, FORMAT)
    verify_files(path, manifest)
    file = listed_file(path, manifest, _RESULTS)
    try:
        stored = json.loads(file.read_bytes())
        players = TypeAdapter(list[PlayerResult]).validate_python(stored["players"])
    except (ValueError, KeyError, TypeError, RecursionError):
        raise damaged(file, "is not an evaluation's results") from None
    if hash_json(stored) != manifest.id:
        raise damaged(file, "does not hash to the evaluation's id")
    return Evaluation(EvalConfig.parse(manifest.settings, str(path), stored=True), players)
