"""`headway pretrain` and `headway train`."""

import contextlib
import dataclasses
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
    Start,
    Threads,
    Ticks,
    TrainingDrift,
    check_folder,
    drift_flags,
    name_own_code,
    show,
)

app = typer.Typer()


@app.command()
def pretrain(
    corpora: Annotated[list[Path], typer.Argument(help="Each a corpus, or a folder that holds only one.")],
    out: Out,
    epochs: Annotated[int | None, typer.Option(help="Passes over the corpus.")] = None,
    env: Env = None,
    network: Network = None,
    preset: Preset = "quick",
    config: Config = None,
    changes: Changes = None,
    seed: Seed = None,
    device: Device = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Clone the teachers of one or more corpora into an actor-critic."""
    from ..changes import with_changes
    from ..run_config import run_config

    own = {"epochs": epochs, "network": {"module": network} if network else None}
    flags = with_changes(
        {"seed": seed, "device": device, "threads": threads, "pretrain": own}, changes, "pretrain"
    )
    name_own_code(env)
    check_folder(out, "clone")
    from ...corpus.reader import Corpus

    opened = [Corpus(path) for path in corpora]
    observation = "pixels" if opened[0].config.pixels else None
    settings = run_config(
        preset, config, flags | {"observation": observation}, rules=opened[0].config.game.rules
    ).pretrain
    from ...pretrain import trainer

    show(dataclasses.asdict(trainer.pretrain(opened, settings, out)), as_json)


def _rules_kept(init: str | None, corpus: Path | None, resumed: Path | None) -> str | None:
    """Return the rules of what `train` builds on, since a preset differs by game."""
    from ...corpus.reader import Corpus
    from ...policy.checkpoint import load_checkpoint, task_settings_of
    from ...policy.shipped import checkpoint_path
    from ...store.errors import HeadwayError

    with contextlib.suppress(HeadwayError):  # a resumed run need not have begun, and `train` names any damage
        if resumed:
            return task_settings_of(load_checkpoint(resumed).manifest).game.rules
    if init:
        return task_settings_of(load_checkpoint(checkpoint_path(init, "city")).manifest).game.rules
    return Corpus(corpus).config.game.rules if corpus else None


@app.command()
def train(
    out: Out,
    init: Annotated[
        str | None, typer.Option(help="A checkpoint, a run folder or best.", show_default="from scratch")
    ] = None,
    corpus: Annotated[Path | None, typer.Option(help="A corpus to take start states from.")] = None,
    updates: Annotated[int | None, typer.Option(help="The run's total of updates.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Stop early, with a checkpoint.")] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Carry on from OUT's last checkpoint, if any.")
    ] = False,
    env: Env = None,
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
    device: Device = None,
    compile: Compile = None,
    content: ContentDrift = None,
    training: TrainingDrift = None,
    runtime: RuntimeDrift = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Improve a policy with PPO on the live simulator."""
    from ..changes import with_changes
    from ..run_config import on_every_core, run_config

    name_own_code(network=network)
    game = {"rules": rules, "city": city, "env": env, "map": place, "start": start, "ticks": ticks}
    own: dict[str, object] = {"updates": updates, "minutes": minutes, "compile": compile, "loss": loss}
    own |= {"network": {"module": network}} if network and not init else {}
    own |= drift_flags(content, training, runtime)
    flags = {
        "game": game,
        "observation": observation,
        "seed": seed,
        "device": device,
        "threads": threads,
        "train": own,
    }
    changed = with_changes(flags, changes, "train")
    settings = run_config(preset, config, changed).train
    check_folder(out, "ppo")
    if "rules" not in settings.game.model_fields_set:
        settings = run_config(
            preset, config, changed, rules=_rules_kept(init, corpus, out if resume else None)
        ).train
    from ...ppo import trainer

    if (
        init and changed.get("observation", "").strip().lower() == "state"
    ):  # which would otherwise be inherited
        from ...policy.checkpoint import load_checkpoint, task_settings_of
        from ...policy.shipped import checkpoint_path

        first = load_checkpoint(checkpoint_path(init, settings.game.rules))
        settings.check_sees_as(task_settings_of(first.manifest), "--init")
    result = trainer.train(on_every_core(settings), out, init=init or None, corpus=corpus, resume=resume)
    show(dataclasses.asdict(result), as_json)
