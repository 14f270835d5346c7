"""`headway replay`."""

import logging
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from ...store.errors import HeadwayError
from ..scenarios import is_colony
from .common import Json, Overwrite, check_output, show

app = typer.Typer()

_LEDGER_KEYS = ("deliveries", "time_ms", "game_over", "lost_riders", "state_sha256")


def _check_files(
    file: Path | None, transcript: Path | None, verify: Path | None, ledger: Path | None, overwrite: bool
) -> None:
    from ..metro.ledger import check_ledger

    if not (file or verify):
        raise HeadwayError("there is nothing to replay; give a scenario, or --verify and a transcript")
    named = [path.resolve() for path in (file, transcript, ledger) if path]
    if len(set(named)) < len(named):
        raise HeadwayError("the scenario, --transcript and --ledger need a file each; rename one")
    if transcript and verify and transcript.resolve() == verify.resolve():
        raise HeadwayError("--transcript would replace the file that --verify checks; run them one at a time")
    if transcript:
        check_output(transcript, overwrite)
    if ledger:
        check_output(ledger, overwrite=True)
        check_ledger(ledger)


def _replay_colony(values: Any, file: Path, as_json: bool) -> None:
    from ..colony.replay import replay_colony

    result = replay_colony(values, str(file))
    if as_json:
        return show(result, True)
    for game in result.get("games", [result]):
        show(game | {"objects": Counter(each["type"] for each in game["objects"])}, False)


@app.command()
def replay(
    file: Annotated[
        Path | None,
        typer.Argument(help="A saved game, a metro or colony scenario, or a python_mini_metro playtest."),
    ] = None,
    transcript: Annotated[
        Path | None, typer.Option(help="Write each operation's outcome and state hash to this file.")
    ] = None,
    verify: Annotated[
        Path | None,
        typer.Option(help="Rerun this transcript in a fresh process, and name the first step that differs."),
    ] = None,
    ledger: Annotated[Path | None, typer.Option(help="Add a line about this run to this file.")] = None,
    rules: Annotated[
        str | None, typer.Option(help="For a scenario that names none.", show_default="city")
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Rerun a scenario exactly, and print its outcome."""
    from ...sim.metro.scenario.format import MAX_BYTES, read_json, read_scenario, scenario_json
    from ...store.hashing import hash_json
    from ..metro.ledger import append_run
    from ..metro.transcript import first_difference, playtest, read_transcript, rerun, write_transcript

    _check_files(file, transcript, verify, ledger, overwrite)
    if file and is_colony(values := read_json(file, MAX_BYTES), rules):
        if transcript or verify or ledger:
            raise HeadwayError("--transcript, --verify and --ledger are for the metro; leave them out")
        return _replay_colony(values, file, as_json)
    result: dict[str, Any]
    if verify:
        stored = read_transcript(verify)
        result, made = rerun(read_scenario(file, rules) if file else stored.scenario)
        difference = first_difference(stored, made)
        failure = f"{verify} first differs at {difference}" if difference else made.failure
        result["verified_steps"] = len(made.steps)
    else:
        assert file
        result, made = playtest(read_scenario(file, rules), with_steps=transcript is not None)
        failure = made.failure

    if result.get("truncated"):
        logging.getLogger("headway").warning(
            "The replay was cut short at max_seconds = %d; raise or remove that key to play the rest.",
            made.scenario.max_seconds,
        )
    if transcript:
        write_transcript(made, transcript)
    if ledger:
        scenario, last = made.scenario, {key: result.get(key) for key in _LEDGER_KEYS}
        run = {"file": str(file or verify), "scenario_sha256": hash_json(scenario_json(scenario))}
        run |= {"rules": scenario.rules_version}
        verdict = {"verified": bool(verify) and not failure, "ok": not failure, "failure": failure}
        append_run(ledger, run | {"seed": scenario.seed} | verdict | last)
    if failure:
        raise HeadwayError(failure)
    if not as_json:
        del result["delivery_times_ms"]
        result["refused"] = "; ".join(result["refused"]) or "nothing"
    show(result, as_json)
