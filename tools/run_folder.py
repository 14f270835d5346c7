"""A run's `settings.json`: what each stage was, or is being, made with."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..policy.shipped import BUILT_IN
from ..sim.metro.pixels.task import PixelTask
from ..store.atomic import refuse_existing, write_text
from ..store.errors import HeadwayError
from ..store.manifest import MANIFEST, damaged
from ..store.settings import differences, read_text
from .run_config import RunConfig

SETTINGS = "settings.json"
_FORMAT = 2
_PRODUCTS = {
    "collect": f"corpus/[!.]*/{MANIFEST}",
    "pretrain": f"clone/checkpoints/[!.]*/{MANIFEST}",
    "train": f"ppo/checkpoints/[!.]*/{MANIFEST}",
    "eval": f"eval/{MANIFEST}",
    "record": "video.mp4",
}


def started(out: Path, stage: str) -> bool:
    """Whether a stage of the run in `out` has left its product there."""
    return any(out.glob(_PRODUCTS[stage]))


def read_run_settings(out: Path) -> dict[str, Any]:
    """Read each stage's settings, and under `parents` the ids of what each was made from."""
    try:
        stored = json.loads(read_text(out / SETTINGS, 1 << 24))
        newer = stored["format"] > _FORMAT
        stages = {key: dict(stored[key]) for key in (*_PRODUCTS, "parents")}
    except HeadwayError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError):
        raise damaged(out / SETTINGS, "is not a run's settings") from None
    if newer:
        raise HeadwayError(f"{out} was made by a newer Headway; upgrade it")
    return stages


def stored_task(out: Path) -> PixelTask | None:
    """Return the pixel task with which the run in `out` collected its corpus, if it has."""
    if not (started(out, "collect") and (out / SETTINGS).exists()):
        return None
    task = read_run_settings(out)["collect"].get("pixels")
    return None if task is None else PixelTask.parse(task, str(out / SETTINGS), stored=True)


class RunSettings:
    """A run's record of its stages. One that has left something may not be run with other inputs."""

    def __init__(self, out: Path, config: RunConfig) -> None:
        self._out, self._settings = out, config.model_dump(mode="json")
        for role in ("teacher", "student"):
            if name := self._settings["collect"][role]:
                self._settings["collect"][role] = name.removeprefix(BUILT_IN)
        self._parents: dict[str, Any] = {}
        if (out / SETTINGS).exists():
            stored = read_run_settings(out)
            self._parents = stored.pop("parents")
            stored = RunConfig.restated(stored, str(out / SETTINGS))
            stored["pretrain"] = config.pretrain.comparable(stored["pretrain"], str(out / SETTINGS))
            # Until its policy is evaluated, PPO may go on with new settings, and its checkpoints record that.
            if not started(out, "eval"):
                free = self._settings["train"] if config.train.allow_training_drift else ["updates"]
                stored["train"] |= {key: self._settings["train"][key] for key in free}
            for stage in _PRODUCTS:
                self._check(stage, stored[stage], self._settings[stage])
        else:
            refuse_existing(out)
        self._save()

    def _check(self, stage: str, before: Mapping[str, Any], now: Mapping[str, Any]) -> None:
        if started(self._out, stage) and (found := differences(before, now, f"{stage}.")):
            product = self._out / _PRODUCTS[stage].split("/")[0]
            drift = "add --allow-training-drift, " * (stage == "train" and not started(self._out, "eval"))
            raise HeadwayError(
                f"{self._out} holds a different run: {'; '.join(found[:3])}. "
                f"Choose another --out, {drift}or delete {product} and what was made from it"
            )

    def _save(self) -> None:
        body = {"format": _FORMAT, **self._settings, "parents": self._parents}
        write_text(self._out / SETTINGS, json.dumps(body, indent=1))

    def parents(self, stage: str) -> dict[str, str]:
        """Return the ids of what a stage was made from, by role. Those of `collect` are scripts' digests."""
        return dict(self._parents.get(stage, {}))

    def require(self, stage: str, parents: dict[str, str]) -> None:
        """Record a stage's parents. It is refused if it has left something that was made from others."""
        self._check(stage, self.parents(stage) or parents, parents)
        self._parents[stage] = parents
        self._save()

    def is_done(self, stage: str, parents: dict[str, str]) -> bool:
        """`require` a stage's parents, and say whether it is done."""
        self.require(stage, parents)
        done = started(self._out, stage)
        print(f"{stage}: {'already done' if done else 'starting'}", file=sys.stderr)
        return done
