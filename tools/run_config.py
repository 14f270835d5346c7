"""Settings of a whole run: a preset, under a TOML file, under the flags.

One file serves every command that takes `--config`. Its top level has what the stages share,
and it has a table for each stage.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import Field

from ..corpus.config import CollectConfig
from ..eval.config import EvalConfig
from ..policy.config import Device
from ..ppo.config import TrainConfig
from ..pretrain.config import PretrainConfig
from ..sim.colony.bots.code import MAIN
from ..sim.colony.settings import ColonySettings
from ..sim.games import AnyGame, Game
from ..sim.gym.settings import EnvSettings
from ..sim.metro.pixels.task import PixelTask, check_rules
from ..sim.metro.settings import GameSettings
from ..sim.seeds import RunSeed
from ..sim.threads import Threads, available_cores
from ..store.errors import HeadwayError
from ..store.paths import user_path
from ..store.settings import Settings, merged, read_toml, unknown
from .video.config import RecordConfig

PRESETS: dict[str, dict[str, Any]] = {
    "quick": {"record": {"seconds": 15, "size": "1280x720"}},
    "standard": {
        "pretrain": {
            "validation_games": 200,
            "network": {"width": 48, "pair_width": 64},
        },
        "train": {
            "updates": 640,
            "batch_size": 1024,
            "learning_rate": 4e-3,
            "coach": {"temperature": 0.001, "patience": 0.004},
            "reservoir": {"capacity": 1024, "intake": 64},
        },
        "eval": {"games": 500},
    },
}
CLASSIC_PRESETS: dict[str, dict[str, Any]] = {
    "quick": PRESETS["quick"],
    "standard": {
        "pretrain": {
            "epochs": 2,
            "batch_size": 128,
            "learning_rate": 3e-3,
            "validation_games": 200,
            "network": {"width": 64, "pair_width": 48},
        },
        "train": {
            "updates": 400,
            "steps": 16,
            "batch_size": 1024,
            "learning_rate": 2e-3,
            "coach": {"weight": 50, "temperature": 0.0006, "patience": 0.003},
            "reservoir": {"capacity": 1024, "intake": 64},
        },
        "eval": {"games": 500},
    },
}
_FOR_PIXELS: dict[str, Any] = {
    "game": {"rules": "classic"},
    "pixels": {},
    "collect": {"teacher": "loops", "slips": 0.06},
    "pretrain": {"batch_size": 64, "validation_games": 16, "network": {"value_bins": 41}},
}
PIXEL_PRESETS: dict[str, dict[str, Any]] = {
    "quick": merged(_FOR_PIXELS, PRESETS["quick"], {"collect": {"games": 400}, "eval": {"games": 20}}),
    "standard": merged(_FOR_PIXELS, {"collect": {"games": 1200}, "eval": {"games": 100}}),
}
ENV_PRESETS: dict[str, dict[str, Any]] = {
    "quick": {"record": {"seconds": 10}},
    "standard": {
        "pretrain": {"network": {"mlp": {"width": 256}}},
        "train": {"updates": 600},
        "eval": {"games": 500},
    },
}
COLONY_PRESETS: dict[str, dict[str, Any]] = {
    "quick": {"record": {"seconds": 15, "size": "1280x720"}},
    "standard": {"train": {"updates": 600}},
}
BOT_PRESETS: dict[str, dict[str, Any]] = {
    "quick": {"record": COLONY_PRESETS["quick"]["record"]},
    "standard": {"collect": {"games": 10}, "train": {"updates": 600}},
}
"""A Screeps bot takes minutes over each game that it teaches or is evaluated on."""


class _Shared(Settings):
    """What the top level hands down to each stage that has such a setting."""

    game: Game = Field(default_factory=GameSettings)
    observation: Literal["state", "pixels"] = "state"
    """What the metro's player sees. Pixels have presets of their own."""
    pixels: PixelTask | None = None
    seed: RunSeed = 0
    """Of the corpus, the clone and PPO. Evaluation plays the same games whatever it is."""
    split: Literal["test", "validation"] = "test"
    """The games that are evaluated and filmed. Develop on `validation`, and keep `test` for results."""
    device: Device = "auto"
    """Where the network trains."""
    threads: Threads = Field(default_factory=available_cores)
    """Results do not depend on it."""


class RunConfig(Settings):
    """The settings of every stage of a run."""

    collect: CollectConfig
    pretrain: PretrainConfig
    train: TrainConfig
    eval: EvalConfig
    record: RecordConfig


def top_level_keys() -> dict[str, dict[str, Any]]:
    """Return each key at the top of a settings file, with its own keys if it is a table."""
    known = _Shared.model_fields | RunConfig.model_fields
    tables = {name: getattr(field.annotation, "model_fields", {}) for name, field in known.items()}
    tables["game"] = {key: field for kind in get_args(AnyGame) for key, field in kind.model_fields.items()}
    return tables


def homes_of(key: str) -> list[str]:
    """Return the top-level tables that have this key."""
    return [name for name, fields in top_level_keys().items() if key in fields]


def _check_top_level(written: Mapping[str, Any], file: Path | None) -> None:
    tables = top_level_keys()
    for key, value in written.items():
        if key not in tables:
            if homes := [f"[{name}]" for name in homes_of(key)]:
                raise HeadwayError(f"{file}: {key} is not a top-level key; put it under {' or '.join(homes)}")
            raise HeadwayError(f"{file}: {unknown('key', key, tables)}")
        if tables[key] and not isinstance(value, Mapping):
            raise HeadwayError(f"{file}: {key} must be a table; put its settings under [{key}]")


def _find_cities_beside(file: Path, table: dict[str, Any]) -> None:
    """The path of a city or a map is from the folder of the file that names it."""

    def beside(city: Any) -> Any:
        is_file = isinstance(city, str) and city.strip().lower().endswith(".toml")
        return file.parent / user_path(city.strip()) if is_file else city

    for key, value in table.items():
        if key == "kwargs":  # they are the env's own business
            continue
        if isinstance(value, dict):
            _find_cities_beside(file, value)
        elif key in ("city", "map"):
            table[key] = beside(value)
        elif key == "cities" and isinstance(value, list):
            table[key] = [beside(city) for city in value]


def written_game(file: Path) -> dict[str, Any]:
    """Return the `[game]` table of a settings file."""
    written = read_toml(file)
    _check_top_level(written, file)
    _find_cities_beside(file, written)
    return dict(written.get("game", {}))


def check_whole_run(config: RunConfig) -> None:
    """Refuse now what a late stage would refuse only after the earlier ones had run."""
    if config.train.network:
        raise HeadwayError(
            "in a run, PPO trains the clone's network; move [train.network] to [pretrain.network]"
        )
    if (config.train.game, config.train.pixels) != (config.collect.game, config.collect.pixels):
        raise HeadwayError("in a run, collect and train play one game; put its settings under [game]")
    config.pretrain.network.check_task(config.collect)
    for stage in (config.eval, config.record):
        if stage.game.kind != config.collect.game.kind:
            raise HeadwayError("in a run, every stage plays one kind of game; put its settings under [game]")
    check_rules(config.collect.pixels, config.eval.game)
    check_rules(config.collect.pixels, config.record.game)
    if config.record.size and any(side % 2 for side in config.record.size):
        raise HeadwayError("an MP4 needs even sides; change record.size")


def on_every_core(config: TrainConfig) -> TrainConfig:
    """Give an env a process for each thread, unless the settings say otherwise.

    This is for commands alone. A program may have changed its env in ways that another process would not see.
    """
    given = "processes" in config.model_fields_set
    return config if given else config.model_copy(update={"processes": config.threads})


def _teachers_game(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Give what a teacher or a student that is a checkpoint adds to the game that these layers set."""
    from .lineup import game_of_networks  # it loads the engine

    tables = [table for layer in layers for table in (layer, layer.get("collect", {}))]
    collect = merged({}, *tables)
    if not isinstance(given := collect.get("game", {}), Mapping):
        return {}
    game = game_of_networks([collect.get("teacher"), collect.get("student")], given)
    return {key: value for key, value in game.items() if key not in given}


def _is_taught_by_a_bot(*layers: Mapping[str, Any]) -> bool:
    teacher = merged({}, *(layer.get("collect", {}) for layer in layers)).get("teacher")
    return isinstance(teacher, str) and (user_path(teacher.strip()) / MAIN).is_file()


def run_config(
    preset: str,
    file: Path | None,
    flags: Mapping[str, Any],
    *,
    collecting: bool = False,
    rules: str | None = None,
) -> RunConfig:
    """Lay the file over the preset, and the flags over both.

    `flags` is nested like the file, with None for a flag that was not given. If the command is `collecting`,
    a teacher that is a checkpoint brings its own game, for the settings that nothing else gives.
    `rules` are those of a corpus or a checkpoint, and pick their presets although no setting names them.
    """
    if preset.lower() not in PRESETS:
        raise HeadwayError(unknown("preset", preset, PRESETS))
    written = read_toml(file) if file else {}
    _check_top_level(written, file)
    if file:
        _find_cities_beside(file, written)

    source = f"{file} and the flags" if file else "flags"
    top = {key: value for key, value in merged(written, flags).items() if key not in RunConfig.model_fields}
    shared = _Shared.parse(top, source)
    if not isinstance(shared.game, GameSettings) and shared.observation == "pixels":
        raise HeadwayError(f"{shared.game.kind} decides its own observations; leave out --observation")
    if shared.pixels and shared.observation != "pixels":
        raise HeadwayError(f"{file} has a [pixels] table; leave it out, or use --observation pixels")
    presets = PIXEL_PRESETS if shared.observation == "pixels" else PRESETS
    game = _teachers_game(presets[preset.lower()], written, flags) if collecting else {}
    if presets is PRESETS and "classic" in (shared.game.rules, game.get("rules", rules)):
        presets = CLASSIC_PRESETS
    if isinstance(shared.game, EnvSettings) or "env" in game or rules == "gym":
        presets = ENV_PRESETS
    if isinstance(shared.game, ColonySettings) or game.get("rules", rules) == "colony":
        presets = BOT_PRESETS if _is_taught_by_a_bot(written, flags) else COLONY_PRESETS
    sources = [{"game": game} if game else {}, presets[preset.lower()], written, flags]
    stages: dict[str, Any] = {}
    for stage, field in RunConfig.model_fields.items():
        takes = set(_Shared.model_fields) & set(getattr(field.annotation, "model_fields", ()))
        takes -= {"seed"} if stage == "record" else set()  # a video's seed names one game
        layers = []
        for layer in sources:
            layers += [{key: layer[key] for key in takes & set(layer)}, layer.get(stage, {})]
        stages[stage] = merged({}, *layers)
    return RunConfig.parse(stages, source)
