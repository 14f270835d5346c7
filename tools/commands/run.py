"""`headway run`."""

from pathlib import Path
from typing import Annotated

import typer

from .common import (
    Changes,
    City,
    Compile,
    Config,
    ContentDrift,
    Device,
    Env,
    Json,
    Loss,
    Map,
    Network,
    Observation,
    Out,
    Preset,
    Rules,
    RuntimeDrift,
    Seed,
    Split,
    Start,
    Teacher,
    Threads,
    Ticks,
    TrainingDrift,
    check_folder,
    drift_flags,
    show,
)

app = typer.Typer()


@app.command()
def run(
    out: Out,
    env: Env = None,
    teacher: Teacher = None,
    network: Network = None,
    loss: Loss = None,
    preset: Preset = "quick",
    config: Config = None,
    changes: Changes = None,
    seed: Seed = None,
    rules: Rules = None,
    city: City = None,
    place: Map = None,
    start: Start = None,
    ticks: Ticks = None,
    observation: Observation = None,
    split: Split = None,
    video: Annotated[bool, typer.Option("--video/--no-video", help="Whether to film a game.")] = True,
    device: Device = None,
    compile: Compile = None,
    content: ContentDrift = None,
    training: TrainingDrift = None,
    runtime: RuntimeDrift = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Collect, clone, train, evaluate, record and report. A rerun skips what is done."""
    from ..changes import with_changes
    from ..run_config import check_whole_run, on_every_core, run_config

    game = {"rules": rules, "city": city, "env": env, "map": place, "start": start, "ticks": ticks}
    flags = {
        "collect": {"teacher": teacher},
        "pretrain": {"network": {"module": network}} if network else {},
        "game": game,
        "observation": observation,
        "seed": seed,
        "split": split,
        "device": device,
        "threads": threads,
    }
    own = {"compile": compile, "loss": loss} | drift_flags(content, training, runtime)
    settings = run_config(preset, config, with_changes(flags | {"train": own}, changes), collecting=True)
    settings = settings.model_copy(update={"train": on_every_core(settings.train)})
    check_whole_run(settings)
    check_folder(out)
    from ...sim.compiled.jit import collecting_seldom
    from ..rehearsal import Helpers

    scenes = ["step"] if settings.collect.pixels else ["step", "network", "learning", "give_way", "teachers"]
    with Helpers(scenes + ["film"] * video, settings.collect.threads) as helpers:
        helpers.expect(settings.collect.game)
        with collecting_seldom():
            from .. import pipeline, table  # torch loads while the helpers work

        helpers.share_the_start(settings.collect.game)
        result = pipeline.run(settings, out, video=video)
    if not as_json:
        table.print_players(result, settings.eval.game)
        result = {key: value for key, value in result.items() if isinstance(value, Path)}
    show(result, as_json)
