"""The commands that show a game: in a window, or as a video."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...store.errors import HeadwayError
from .common import PLAYER_HELP, City, Difficulty, Json, Overwrite, Rules, Split, Threads, check_output, show

if TYPE_CHECKING:
    from ...sim.metro.player import Player
    from ...sim.metro.scenario.format import Scenario

app = typer.Typer()

WindowSeed = Annotated[
    int | None, typer.Option(help="The first game, as eval numbers them.", show_default="by chance")
]
WindowSize = Annotated[
    str | None, typer.Option(metavar="WxH", help="The window, in pixels.", show_default="most of the screen")
]
Save = Annotated[Path | None, typer.Option(help="Keep the latest game in this .json scenario file.")]
Unthreaded = Annotated[int | None, typer.Option(min=1, help="Has no effect: one game needs one thread.")]
_PLAYER_OR_SCENARIO_HELP = f"{PLAYER_HELP} Or a scenario, which ends in .json."


def _given(**flags: Any) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def _is_scenario(name: str) -> bool:
    return name.lower().endswith(".json") and Path(name).name != "manifest.json"


def _load(name: str, game_flags: dict[str, Any], rules: str) -> "tuple[str, Player | Scenario]":
    """A player or a scenario, and what to call it on screen."""
    if not _is_scenario(name):
        from ..players import load_player

        return name, load_player(name, rules=rules)
    from ...sim.metro.scenario.format import read_scenario

    if game_flags:
        raise HeadwayError(f"{name} says which game it is; leave out --{next(iter(game_flags))}")
    scenario = read_scenario(Path(name))
    return scenario.player or Path(name).stem, scenario


def _open_window(
    name: str, watching: bool, game: dict[str, Any], which: dict[str, Any], overwrite: bool, **flags: Any
) -> None:
    from ...sim.metro.scenario.format import Scenario
    from ..metro.window.config import WindowConfig
    from ..players import load_player, rules_for

    game = _given(rules=rules_for([name])) | game
    config = WindowConfig.parse({"game": game} | which | _given(**flags), "")
    if config.save:
        if config.save.suffix.lower() != ".json":
            raise HeadwayError(f"cannot save a scenario as {config.save}; end --save in .json")
        check_output(config.save, overwrite)
    label, loaded = _load(name, game | which if watching else {}, config.game.rules)
    if isinstance(loaded, Scenario) and not watching:
        raise HeadwayError(f"{name} is a scenario, not a player; run `headway watch {name}`, and press A")

    from ..metro.window.display import open_window

    if isinstance(loaded, Scenario):
        replay = loaded.model_copy(update={"player": label})
        open_window(config, "planner", load_player("planner"), watching, replay)
    else:
        open_window(config, label, loaded, watching)


@app.command()
def play(
    autopilot: Annotated[
        str, typer.Option(metavar="PLAYER", help=f"Who takes over on A and gives hints on H. {PLAYER_HELP}")
    ] = "planner",
    seed: WindowSeed = None,
    size: WindowSize = None,
    save: Save = None,
    rules: Rules = None,
    city: City = None,
    difficulty: Difficulty = None,
    split: Split = None,
    threads: Unthreaded = None,
    overwrite: Overwrite = False,
) -> None:
    """Play the game yourself, in a window."""
    game, which = _given(rules=rules, city=city, difficulty=difficulty), _given(seed=seed, split=split)
    _open_window(autopilot, False, game, which, overwrite, size=size, save=save)


@app.command()
def watch(
    player: Annotated[str, typer.Argument(metavar="PLAYER", help=_PLAYER_OR_SCENARIO_HELP)],
    seed: WindowSeed = None,
    speed: Annotated[int, typer.Option(help="1, 2, 4, 16 or 64. Keys 1 to 5 change it.")] = 2,
    size: WindowSize = None,
    save: Save = None,
    rules: Rules = None,
    city: City = None,
    difficulty: Difficulty = None,
    split: Split = None,
    threads: Unthreaded = None,
    overwrite: Overwrite = False,
) -> None:
    """Watch a player in a window, with the moves that it weighs."""
    game, which = _given(rules=rules, city=city, difficulty=difficulty), _given(seed=seed, split=split)
    _open_window(player, True, game, which, overwrite, size=size, save=save, speed=speed)


@app.command()
def record(
    players: Annotated[list[str], typer.Argument(metavar="PLAYER...", help=_PLAYER_OR_SCENARIO_HELP)],
    out: Annotated[Path, typer.Option(help="An .mp4, a .gif, a .png of the final map, or a .json scenario.")],
    seed: Annotated[
        int | None, typer.Option(help="The game, as eval numbers them.", show_default="0")
    ] = None,
    size: Annotated[
        str | None,
        typer.Option(metavar="WxH", help="In pixels.", show_default="1920x1080; 960x540 for a GIF"),
    ] = None,
    seconds: Annotated[float | None, typer.Option(help="The video's length.", show_default="30")] = None,
    fps: Annotated[int | None, typer.Option(help="Frames a second.", show_default="30; 20 for a GIF")] = None,
    best_of: Annotated[
        int | None, typer.Option(metavar="N", help="Film the first player's best of N seeds, from --seed up.")
    ] = None,
    rules: Rules = None,
    city: City = None,
    difficulty: Difficulty = None,
    split: Split = None,
    threads: Threads = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Film whole games as a time lapse, side by side on one seed. Needs no display."""
    from ...sim.metro.scenario.format import read_scenario
    from ..players import rules_for
    from ..video.config import RecordConfig

    game, which = _given(rules=rules, city=city, difficulty=difficulty), _given(seed=seed, split=split)
    flags = _given(size=size, seconds=seconds, fps=fps, best_of=best_of, threads=threads)
    config = RecordConfig.parse({"game": _given(rules=rules_for(players)) | game} | which | flags, "")
    check_output(out, overwrite)
    cast: dict[str, Player | Scenario] = {}
    saved = next((read_scenario(Path(name)) for name in players if _is_scenario(name)), config.game)
    for name in players:
        label, player = _load(name, game | which, saved.rules)
        cast[f"{label} ({len(cast) + 1})" if label in cast else label] = player

    from ..video import recorder

    result = asdict(recorder.record(cast, config, out))
    if not as_json:
        result["scores"] = dict(zip(result.pop("players"), result["scores"], strict=True))
    show(result, as_json)
