"""`headway eval`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from .common import (
    PLAYER_HELP,
    Changes,
    City,
    Difficulty,
    Engine,
    Env,
    GameConfig,
    Games,
    Json,
    Map,
    MaxSeconds,
    Network,
    Overwrite,
    Rules,
    Split,
    Start,
    Threads,
    Ticks,
    check_output,
    game_flags,
    given,
    name_own_code,
    show,
)

app = typer.Typer()


@app.command("eval")
def evaluate(
    players: Annotated[list[str], typer.Argument(help=PLAYER_HELP)],
    games: Games = None,
    first_seed: Annotated[int | None, typer.Option(help="The first game's number.", show_default="0")] = None,
    split: Split = None,
    sample: Annotated[
        bool | None,
        typer.Option("--sample/--argmax", help="Checkpoints play only this way.", show_default="both"),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="PLAYER", help="Give each player's difference from this one, which plays too."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="Keep the scores in this folder. In a stage's own, they go into its report."),
    ] = None,
    csv: Annotated[Path | None, typer.Option(help="Also write this file, with a row for each game.")] = None,
    overwrite: Overwrite = False,
    env: Env = None,
    network: Network = None,
    config: GameConfig = None,
    changes: Changes = None,
    rules: Rules = None,
    city: City = None,
    place: Map = None,
    start: Start = None,
    ticks: Ticks = None,
    engine: Engine = None,
    difficulty: Difficulty = None,
    max_seconds: MaxSeconds = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Play every player on the same seeds, and give scores with 95% intervals."""
    from ...eval.config import EvalConfig
    from ..changes import stage_flags

    flags = given(games=games, first_seed=first_seed, split=split, threads=threads)
    name_own_code(network=network)
    game = given(env=env, rules=rules, city=city, difficulty=difficulty, max_seconds=max_seconds)
    game |= given(map=place, start=start, ticks=ticks, engine=engine)
    flags = stage_flags(flags | {"game": game}, changes, "eval")
    game = game_flags(config, **flags["game"])
    settings = EvalConfig.parse(flags | {"game": game}, f"{config} and the flags" if config else "flags")
    if csv:
        check_output(csv, overwrite)
    from ..evaluation_out import place_for, store_evaluation

    out = out and place_for(out, overwrite)
    from ...eval import play
    from ...teacher.metro.players import is_teacher
    from .. import table
    from ..lineup import each_once, line_up
    from ..players import sampling_twins
    from ..rehearsal import Helpers
    from ..scores import write_scores

    named = each_once([baseline] if baseline else []) | each_once(players)
    observing = not all(is_teacher(name.lower()) for name in named)
    with Helpers(["network"] * observing + ["step"], settings.threads) as helpers:
        loaded, chosen = line_up(named, game, sample=bool(sample), on_game=helpers.expect)
        settings = settings.model_copy(update={"game": chosen})
        evaluation = play.evaluate(loaded, settings)
    twins = sampling_twins(loaded) if sample is None else {}
    sampled = play.evaluate(twins, settings).players if twins else []
    if csv:
        write_scores(evaluation, csv)
    results = evaluation.to_json() | {"sampled": [player.to_json() for player in sampled]}
    if out:
        store_evaluation(evaluation, loaded, out)
        print(f"eval: the scores are kept in {out}", file=sys.stderr)
    if baseline:  # it plays first, and a difference is always from an earlier player
        results["differences"] = [gap for gap in results["differences"] if gap["baseline"] == baseline]
    if as_json:
        show(results, as_json)
    else:
        table.print_players(results, chosen, baseline)
