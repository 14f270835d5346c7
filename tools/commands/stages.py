"""The pipeline's commands."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from ...store.errors import HeadwayError
from ...store.extras import require_extra
from . import bench
from .common import (
    PLAYER_HELP,
    City,
    Compile,
    Config,
    ContentDrift,
    Device,
    Difficulty,
    Engine,
    Env,
    GameConfig,
    Json,
    Loss,
    Map,
    MaxSeconds,
    Network,
    Overwrite,
    Rules,
    RuntimeDrift,
    Seed,
    Split,
    Start,
    Threads,
    Ticks,
    TrainingDrift,
    check_output,
    game_flags,
    given,
    name_own_code,
    show,
)

app = typer.Typer()
corpus_app = typer.Typer(help="Inspect or export a corpus.")
app.add_typer(corpus_app, name="corpus")
app.add_typer(bench.app)

Out = Annotated[Path, typer.Option(help="The folder to write.")]
Preset = Annotated[str, typer.Option(help="The settings to start from: quick or standard.")]
Observation = Annotated[str | None, typer.Option(help="state, or pixels with a mouse.", show_default="state")]
Games = Annotated[int | None, typer.Option(help="How many games to play.")]
Teacher = Annotated[str | None, typer.Option(help=PLAYER_HELP, show_default="planner")]
CorpusPath = Annotated[Path, typer.Argument(help="A corpus, or a folder that holds only one.")]


def _check_out(out: Path, place_in_a_run: str | None = None) -> None:
    """Refuse a folder that cannot take the result, before the work and not after it."""
    from ...store.manifest import MANIFEST

    nearest = next(path for path in (out, *out.parents) if path.exists() or path == path.parent)
    if nearest.is_file():
        raise HeadwayError(f"{nearest} is a file; give a folder as --out")
    from ..run_folder import SETTINGS

    if (out / MANIFEST).exists():
        raise HeadwayError(f"{out} is a finished artefact, which never changes; choose another --out")
    if place_in_a_run and (out / SETTINGS).exists() and (out / "corpus").is_dir():
        raise HeadwayError(
            f"{out} is the folder of a whole run, which keeps this stage in {out / place_in_a_run}; "
            "give that, or another folder, as --out"
        )


def _drift(content: bool | None, training: bool | None, runtime: bool | None) -> dict[str, bool | None]:
    return {"allow_content_drift": content, "allow_training_drift": training, "allow_runtime_drift": runtime}


@app.command()
def run(
    out: Out,
    env: Env = None,
    teacher: Teacher = None,
    network: Network = None,
    loss: Loss = None,
    preset: Preset = "quick",
    config: Config = None,
    seed: Seed = None,
    rules: Rules = None,
    city: City = None,
    place: Map = None,
    start: Start = None,
    ticks: Ticks = None,
    observation: Observation = None,
    split: Split = None,
    device: Device = None,
    compile: Compile = None,
    content: ContentDrift = None,
    training: TrainingDrift = None,
    runtime: RuntimeDrift = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Collect, clone, train, evaluate, record and report. A rerun skips what is done."""
    from ..run_config import check_whole_run, run_config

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
    own = {"compile": compile, "loss": loss} | _drift(content, training, runtime)
    settings = run_config(preset, config, flags | {"train": own}, collecting=True)
    check_whole_run(settings)
    _check_out(out)
    from .. import pipeline, table

    result = pipeline.run(settings, out)
    if not as_json:
        table.print_players(result, settings.eval.game)
        result = {key: value for key, value in result.items() if isinstance(value, Path)}
    show(result, as_json)


@app.command()
def collect(
    out: Annotated[Path, typer.Option(help="The corpus goes to OUT/<id>.")],
    env: Env = None,
    teacher: Teacher = None,
    student: Annotated[
        str | None, typer.Option(metavar="PLAYER", help="Plays while the teacher labels, as in DAgger.")
    ] = None,
    from_replays: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Take the games saved in DIR, in place of a teacher's.")
    ] = None,
    from_minari: Annotated[
        str | None,
        typer.Option(metavar="DATASET", help="Take a local Minari dataset, by its id or its folder."),
    ] = None,
    network: Network = None,
    include_test_games: Annotated[
        bool,
        typer.Option("--include-test-games", help="With --from-replays: keep games that eval scores on."),
    ] = False,
    games: Games = None,
    seed: Seed = None,
    rules: Rules = None,
    city: City = None,
    place: Map = None,
    start: Start = None,
    ticks: Ticks = None,
    engine: Engine = None,
    observation: Observation = None,
    config: Config = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Let a teacher play, and store its games as a corpus."""
    from ..run_config import run_config

    own = {"teacher": teacher, "student": student, "games": games}
    colony = {"map": place, "start": start, "ticks": ticks, "engine": engine}
    if from_replays or from_minari:
        game: dict[str, object] = {"seed": seed, "rules": rules, "city": city, "observation": observation}
        game |= colony
        game |= {"config": config, "env": env, "from-minari": from_minari} if from_replays else {}
        for flag, value in (own | game).items():
            if value is not None:
                raise HeadwayError(f"saved games say how they were played; leave out --{flag}")
        _check_out(out)
    if from_minari:
        require_extra("minari")
        from ...corpus.gym.minari_io import collect_minari
        from ...sim.gym.settings import EnvSettings

        named = game_flags(config, env=env)
        return show(
            collect_minari(from_minari, out, EnvSettings.parse(named, "flags") if named else None).info(),
            as_json,
        )
    if from_replays:
        from ...corpus.metro.replays import collect_replays

        return show(collect_replays(from_replays, out, include_test_games=include_test_games).info(), as_json)
    if include_test_games:
        raise HeadwayError(
            "a teacher plays no test games; leave out --include-test-games, or add --from-replays"
        )
    name_own_code(network=network)
    flags = {
        "game": {"rules": rules, "city": city, "env": env} | colony,
        "seed": seed,
        "threads": threads,
        "collect": own,
    }
    settings = run_config("quick", config, flags | {"observation": observation}, collecting=True).collect
    _check_out(out)
    from ...corpus import collector
    from ..players import load_named_players

    labeller, player, settings = load_named_players(settings)
    show(collector.collect(labeller, settings, out, log=out / "tensorboard", student=player).info(), as_json)


@corpus_app.command()
def info(path: CorpusPath, as_json: Json = False) -> None:
    """Show what a corpus holds and how it was made."""
    from ...corpus.reader import Corpus

    show(Corpus(path).info(), as_json)


@corpus_app.command()
def verify(path: CorpusPath, as_json: Json = False) -> None:
    """Check every file's digest, and that the decoded arrays give the id."""
    from ...corpus.reader import Corpus

    corpus = Corpus(path)
    corpus.verify()
    show({"id": corpus.id, "path": corpus.path, "files": len(corpus.manifest.files), "ok": True}, as_json)


@corpus_app.command()
def export(
    path: CorpusPath,
    kind: Annotated[str, typer.Option("--format", help="The only one is minari.")] = "minari",
    out: Annotated[
        Path | None, typer.Option(help="The dataset goes to OUT/<its id>.", show_default="Minari's folder")
    ] = None,
    env: Env = None,
    as_json: Json = False,
) -> None:
    """Write a corpus as a Minari dataset, with observations and masks."""
    if kind.lower() != "minari":
        raise HeadwayError(f"unknown format {kind!r}; use --format minari")
    require_extra("minari")
    if out:
        _check_out(out)
    from ...corpus.gym import minari_io
    from ...corpus.metro import to_minari
    from ...corpus.reader import Corpus

    name_own_code(env)
    corpus = Corpus(path)
    show(
        (minari_io if corpus.config.game.rules == "gym" else to_minari).export_minari(corpus, out)._asdict(),
        as_json,
    )


@app.command()
def pretrain(
    corpora: Annotated[list[Path], typer.Argument(help="Each a corpus, or a folder that holds only one.")],
    out: Out,
    epochs: Annotated[int | None, typer.Option(help="Passes over the corpus.")] = None,
    env: Env = None,
    network: Network = None,
    preset: Preset = "quick",
    config: Config = None,
    seed: Seed = None,
    device: Device = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Clone the teachers of one or more corpora into an actor-critic."""
    from ..run_config import run_config

    own = {"epochs": epochs, "network": {"module": network} if network else None}
    flags = {"seed": seed, "device": device, "threads": threads, "pretrain": own}
    name_own_code(env)
    _check_out(out, "clone")
    from ...corpus.reader import Corpus

    opened = [Corpus(path) for path in corpora]
    observation = "pixels" if opened[0].config.pixels else None
    settings = run_config(
        preset, config, flags | {"observation": observation}, for_an_env=opened[0].config.game.rules == "gym"
    ).pretrain
    from ...pretrain import trainer

    show(dataclasses.asdict(trainer.pretrain(opened, settings, out)), as_json)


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
    from ..run_config import run_config

    name_own_code(network=network)
    game = {"rules": rules, "city": city, "env": env, "map": place, "start": start, "ticks": ticks}
    own: dict[str, object] = {"updates": updates, "minutes": minutes, "compile": compile, "loss": loss}
    own |= {"network": {"module": network}} if network and not init else {}
    own |= _drift(content, training, runtime)
    flags = {
        "game": game,
        "observation": observation,
        "seed": seed,
        "device": device,
        "threads": threads,
        "train": own,
    }
    settings = run_config(preset, config, flags).train
    _check_out(out, "ppo")
    from ...ppo import trainer

    if init and (observation or "").strip().lower() == "state":  # which would otherwise be inherited
        from ...policy.checkpoint import load_checkpoint, task_settings_of
        from ...policy.shipped import checkpoint_path

        first = load_checkpoint(checkpoint_path(init, settings.game.rules))
        settings.check_sees_as(task_settings_of(first.manifest), "--init")
    result = trainer.train(settings, out, init=init or None, corpus=corpus, resume=resume)
    show(dataclasses.asdict(result), as_json)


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
    csv: Annotated[Path | None, typer.Option(help="Also write this file, with a row for each game.")] = None,
    overwrite: Overwrite = False,
    env: Env = None,
    network: Network = None,
    config: GameConfig = None,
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

    flags = given(games=games, first_seed=first_seed, split=split, threads=threads)
    name_own_code(network=network)
    game = game_flags(config, env=env, rules=rules, city=city, difficulty=difficulty, max_seconds=max_seconds)
    game |= given(map=place, start=start, ticks=ticks, engine=engine)
    settings = EvalConfig.parse(flags | {"game": game}, f"{config} and the flags" if config else "flags")
    if csv:
        check_output(csv, overwrite)
    from ...eval import play
    from .. import table
    from ..lineup import each_once, line_up
    from ..players import sampling_twins
    from ..scores import write_scores

    loaded, chosen = line_up(each_once(players), game, sample=bool(sample))
    settings = settings.model_copy(update={"game": chosen})
    evaluation = play.evaluate(loaded, settings)
    twins = sampling_twins(loaded) if sample is None else {}
    sampled = play.evaluate(twins, settings).players if twins else []
    if csv:
        write_scores(evaluation, csv)
    results = evaluation.to_json() | {"sampled": [player.to_json() for player in sampled]}
    if as_json:
        show(results, as_json)
    else:
        table.print_players(results, chosen)
