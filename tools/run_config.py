"""Settings of a whole run: a preset, under a TOML file, under the flags.

One file serves every command. Its top level has what the stages share, and it has a table for each stage.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from ..corpus.config import CollectConfig
from ..eval.config import EvalConfig
from ..policy.config import Device
from ..ppo.config import TrainConfig
from ..pretrain.config import PretrainConfig
from ..sim.settings import GameSettings, RunSeed, Threads, available_cores
from ..store.errors import HeadwayError
from ..store.settings import Settings, merged, read_toml, unknown
from .video.config import RecordConfig

PRESETS: dict[str, dict[str, Any]] = {
    "quick": {"record": {"seconds": 20, "size": "1280x720"}},
    "standard": {
        "collect": {"games": 5000},
        "pretrain": {"epochs": 3, "validation_games": 200},
        "train": {"updates": 1000, "decay_updates": 1000},
        "eval": {"games": 500},
    },
}


class _Shared(Settings):
    """What the top level hands down to each stage that has such a setting."""

    game: GameSettings = Field(default_factory=GameSettings)
    seed: RunSeed = 0
    """Of the corpus, the clone and PPO. Evaluation plays the same games whatever it is."""
    split: Literal["test", "validation"] = "test"
    device: Device = "auto"
    threads: Threads = Field(default_factory=available_cores)


class RunConfig(Settings):
    collect: CollectConfig
    pretrain: PretrainConfig
    train: TrainConfig
    eval: EvalConfig
    record: RecordConfig


def run_config(preset: str, file: Path | None, flags: Mapping[str, Any]) -> RunConfig:
    """`flags` is nested like the file, with None for a flag that was not given."""
    if preset.lower() not in PRESETS:
        raise HeadwayError(unknown("preset", preset, PRESETS))
    written = read_toml(file) if file else {}
    known = [*_Shared.model_fields, *RunConfig.model_fields]
    for key in written:
        if key not in known:
            raise HeadwayError(f"{file}: {unknown('key', key, known)}")

    source = f"{file} and the flags" if file else "flags"
    stages: dict[str, Any] = {}
    for stage, field in RunConfig.model_fields.items():
        takes = set(_Shared.model_fields) & set(getattr(field.annotation, "model_fields", ()))
        takes -= {"seed"} if stage == "record" else set()  # a video's seed names one game
        layers = []
        for layer in (PRESETS[preset.lower()], written, flags):
            if not isinstance(own := layer.get(stage, {}), Mapping):
                raise HeadwayError(f"{file}: {stage} must be a table; put its settings under [{stage}]")
            layers += [{key: layer[key] for key in takes & set(layer)}, own]
        stages[stage] = merged({}, *layers)
    _Shared.parse({key: value for key, value in merged(written, flags).items() if key not in stages}, source)
    return RunConfig.parse(stages, source)
