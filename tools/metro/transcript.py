"""Transcripts: a scenario with each operation's outcome and state hash, and how one is checked."""

import itertools
import json
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...sim.metro.engine.names import Refusal
from ...sim.metro.scenario.format import MAX_BYTES, Scenario, read_json, scenario_json, write_scenario
from ...store.atomic import write_text
from ...store.errors import HeadwayError
from ...store.settings import Settings

KIND, FORMAT = "transcript", 1


class Step(Settings):
    """An operation, with the game as it is once the operation's time has passed. The last step is the end."""

    step: str
    action_ok: bool | None = None
    refusal: str | None = None
    time_ms: int
    deliveries: int
    game_over: bool
    state_sha256: str


class Transcript(Settings):
    """A scenario, with the outcome of each of its operations."""

    kind: str = KIND
    format: int = FORMAT
    scenario: Scenario
    steps: list[Step]
    failure: str | None = None
    """The `expectedActionOk` that was not met, at which the steps stop."""


def playtest(scenario: Scenario, with_steps: bool) -> tuple[dict[str, Any], Transcript]:
    """Play a scenario, and return its outcome as `headway replay` prints it, and its transcript.

    Hashing takes longer than most operations, so steps are noted only `with_steps`.
    """
    from ...sim.metro.scenario.drivers import (  # checking a transcript does without Numba
        Playback,
        UnexpectedOutcome,
    )
    from ...sim.metro.scenario.match import explained
    from ...sim.metro.snapshots import state_sha256

    steps, failure = list[Step](), None

    def note(label: str, verdict: Refusal | None = None) -> None:
        match = playback.match
        steps.append(
            Step(
                step=label,
                action_ok=None if verdict is None else verdict == Refusal.ALLOWED,
                refusal=explained(verdict) if verdict else None,
                time_ms=match.time_ms,
                deliveries=match.score,
                game_over=match.lost,
                state_sha256=state_sha256(match.games.states),
            )
        )

    playback = Playback(scenario, note if with_steps else None)
    try:
        playback.advance()
        note("the end")
    except UnexpectedOutcome as error:
        failure = str(error)
    outcome = playback.outcome()._asdict() | ({"truncated": True} if playback.truncated else {})
    return outcome, Transcript(scenario=scenario, steps=steps, failure=failure)


def write_transcript(transcript: Transcript, path: Path) -> None:
    """Write a transcript with one step a line, so that two of them compare well in a diff."""
    head = transcript.model_dump(mode="json", exclude={"scenario", "steps"})
    head["scenario"] = scenario_json(transcript.scenario)
    keys = "".join(f"  {json.dumps(key)}: {json.dumps(value)},\n" for key, value in head.items())
    steps = ",".join(f"\n    {json.dumps(step.model_dump())}" for step in transcript.steps)
    write_text(path, f'{{\n{keys}  "steps": [{steps}\n  ]\n}}\n')


def read_transcript(path: Path) -> Transcript:
    """Read and check a file that `write_transcript` wrote."""
    values = read_json(path, 8 * MAX_BYTES)
    if not isinstance(values, Mapping) or values.get("kind") != KIND:
        raise HeadwayError(f"{path} is not a transcript; make one with `headway replay --transcript`")
    if values.get("format") != FORMAT:
        raise HeadwayError(f"{path} has format {values.get('format')!r:.20}, not {FORMAT}; upgrade Headway")
    return Transcript.parse(values, str(path))


def rerun(scenario: Scenario) -> tuple[dict[str, Any], Transcript]:
    """Replay in a fresh process. Return what `headway replay` printed (nothing on failure) and the steps."""
    with tempfile.TemporaryDirectory(prefix="headway-") as folder:
        source, written = Path(folder) / "scenario.json", Path(folder) / "transcript.json"
        write_scenario(scenario, source)
        command = ["-m", "headway.tools", "replay", str(source), "--transcript", str(written), "--json"]
        done = subprocess.run([sys.executable, "-P", *command], capture_output=True, text=True)
        if not written.exists():
            reason = done.stderr.strip().rpartition("\n")[2].removeprefix("headway: ")
            raise HeadwayError(f"the rerun stopped with status {done.returncode}: {reason}")
        return json.loads(done.stdout or "{}"), read_transcript(written)


def first_difference(stored: Transcript, fresh: Transcript) -> str | None:
    """Describe the first step at which two transcripts differ, or return None if they agree."""
    for before, now in itertools.zip_longest(stored.steps, fresh.steps):
        if before is None or now is None:
            return f"{(before or now).step}: only the {'rerun' if now else 'transcript'} has this step"
        for key in Step.model_fields:
            if (old := getattr(before, key)) != (new := getattr(now, key)):
                return f"{now.step}: {key} is {old} in the transcript and {new} in the rerun"
    return None
