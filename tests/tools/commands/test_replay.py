"""`headway replay` as a playtest: recorded games, expectations, transcripts and ledgers."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from classic_scenes import create, row
from cli_scenes import refusal_of, result_of

from headway.sim import MiniMetroEnv
from headway.tools.cli import main

pytestmark = pytest.mark.usefixtures("workplace")

RECORDED = json.loads((Path(__file__).parents[2] / "classic_cases.json").read_text(encoding="utf-8"))
CLASSIC = row("circle", "square", "cross", period_ms=9000, until_ms=30_000) | {
    "operations": [
        {"name": "draw", "action": create(0, 1, 2), "dtMs": 5000, "expectedActionOk": True},
        {"name": "too dear", "action": {"type": "buy_line"}, "dtMs": 1000, "expectedActionOk": False},
        {"action": {"type": "pause"}, "dtMs": 1000},
        {"action": "nonsense", "expectedActionOk": False},
        {"action": {"type": "resume"}, "dtMs": 16},
        {"action": None, "dtMs": 16},
    ]
}
CITY = {
    "rules": "city",
    "seed": 0,
    "until_ms": 30_000,
    "operations": [
        {"name": "draw", "action": {"type": "set_line", "line": 0, "stops": [0, 1, 2]}, "dtMs": 5000},
        {"name": "too dear", "action": {"type": "buy_line"}, "dtMs": 1000, "expectedActionOk": False},
    ],
}


def write(scenario, name="game.json"):
    Path(name).write_text(json.dumps(scenario))


def read(name):
    return json.loads(Path(name).read_text())


def test_games_recorded_from_the_original_engine_replay_within_the_tolerance(capsys):
    prompt = 0
    for case in RECORDED["cases"]:
        write(case["scenario"])
        ours, theirs = result_of(capsys, "replay game.json"), case["expected"]
        assert ours["deliveries"] == pytest.approx(theirs["deliveries"], abs=2), case["name"]
        assert ours["game_over"] == theirs["game_over"], case["name"]
        assert ours["time_ms"] == pytest.approx(theirs["time_ms"], abs=1000), case["name"]
        prompt += ours["delivery_times_ms"][:5] == pytest.approx(theirs["delivery_times_ms"][:5], abs=1000)
    assert (len(RECORDED["cases"]), prompt >= 13) == (16, True)


@pytest.mark.parametrize("scenario", [CITY, CLASSIC], ids=["city", "classic"])
def test_an_unmet_expectation_fails_and_names_the_operation(capsys, scenario):
    first, second, *_ = scenario["operations"]
    write(scenario | {"operations": [first, second | {"expectedActionOk": True}]})
    assert "operations.1 (too dear) was refused" in refusal_of(capsys, "replay game.json")


def test_a_transcript_has_each_outcome_and_a_rejected_or_paused_action_takes_no_time(capsys):
    write(CLASSIC)
    result = result_of(capsys, "replay game.json --transcript steps.json")
    steps = read("steps.json")["steps"]
    assert [step["action_ok"] for step in steps] == [True, False, True, False, True, True, None]
    assert [step["time_ms"] for step in steps] == [5000, 5000, 5000, 5000, 5016, 5032, 30_000]
    assert steps[0]["state_sha256"] == steps[3]["state_sha256"] != steps[4]["state_sha256"]
    assert steps[-1]["state_sha256"] == result["state_sha256"]
    assert result == result_of(capsys, "replay game.json")


def test_a_transcript_verifies_in_a_fresh_process(capsys):
    write(CLASSIC)
    result = result_of(capsys, "replay game.json --transcript steps.json")
    assert result_of(capsys, "replay --verify steps.json") == result | {"verified_steps": 7}


def test_verifying_names_the_first_step_that_differs(capsys):
    write(CITY)
    result_of(capsys, "replay game.json --transcript steps.json")
    transcript = read("steps.json")
    transcript["scenario"]["operations"][1]["dtMs"] = 1001
    write(transcript, "steps.json")
    message = refusal_of(capsys, "replay --verify steps.json")
    assert "first differs at operations.1 (too dear): time_ms is 6000 in the transcript and 6001" in message


def test_the_ledger_gets_a_line_for_each_run_even_one_that_fails_or_follows_a_torn_line(capsys):
    write(CLASSIC)
    result = result_of(capsys, "replay game.json --ledger runs.jsonl")
    with Path("runs.jsonl").open("a") as file:
        file.write('{"kind": "rep')
    write(CLASSIC | {"operations": [{"action": None, "expectedActionOk": False}]})
    assert main(["replay", "game.json", "--ledger", "runs.jsonl"]) != 0
    first, _, last = Path("runs.jsonl").read_text().splitlines()
    assert (json.loads(first)["ok"], json.loads(first)["state_sha256"]) == (True, result["state_sha256"])
    assert "operations.0 (noop) was allowed" in json.loads(last)["failure"]


def test_runs_that_finish_together_keep_their_lines_whole():
    script = (
        "import pathlib, sys; from headway.tools.metro.ledger import append_run; print(flush=True); input()\n"
        "for n in range(20): append_run(pathlib.Path('runs.jsonl'), {'run': sys.argv[1] * 20000, 'n': n})"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", script, name], **pipes) for name in "ab"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.flush()
    for writer in writers:
        writer.communicate(timeout=60)
    runs = [json.loads(line) for line in Path("runs.jsonl").read_text().splitlines()]
    assert sorted((run["run"][0], run["n"]) for run in runs) == [(w, n) for w in "ab" for n in range(20)]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "nothing to replay"),
        ("game.json --transcript game.json --overwrite", "a file each"),
        ("game.json --transcript other.json", "already exists"),
        ("game.json --ledger other.json", "is not a ledger"),
        ("game.json --ledger .", "is a folder"),
        ("--verify game.json", "is not a transcript"),
        ("game.json --rules city", "leave out --rules"),
    ],
)
def test_bad_flags_get_one_line_and_change_no_file(capsys, flags, words):
    write(CLASSIC)
    write(CITY, "other.json")
    assert words in refusal_of(capsys, f"replay {flags}")


def test_a_replay_that_its_time_limit_cuts_short_says_so(capsys, caplog):
    write(CLASSIC | {"max_seconds": 20})
    result = result_of(capsys, "replay game.json")
    assert (result["time_ms"], result["truncated"]) == (20_000, True)
    assert "cut short at max_seconds = 20" in caplog.text
    write(CLASSIC | {"max_seconds": 30})
    assert "truncated" not in result_of(capsys, "replay game.json")


def playtest(version, *operations, **changes):
    header = {"schemaVersion": version, "seed": 7, "defaultDtMs": 250}
    header |= {"environmentRewardContract": "deliveries"} if version > 1 else {}
    header |= {"overduePassengerThreshold": 2} if version > 2 else {}
    steps = [{"name": f"step {i}", "expectedActionOk": True} | each for i, each in enumerate(operations)]
    return header | {"operations": steps} | changes


@pytest.mark.parametrize(("version", "flags"), [(1, ""), (2, "--rules classic"), (3, "")])
def test_a_playtest_of_python_mini_metro_replays_under_the_classic_rules(capsys, version, flags):
    operations = [
        {"action": create(2, 0, loop=True)},
        {"action": None, "dtMs": 4000},
        {"action": {"type": "noop"}, "dtMs": 0},
        {"action": {"type": "wait"}, "expectedActionOk": False},
        {"action": {"type": "remove_line"}, "expectedActionOk": False},
    ]
    write(playtest(version, *operations))
    result = result_of(capsys, f"replay game.json {flags} --transcript steps.json")
    assert result["time_ms"] == 4250
    write(read("steps.json")["scenario"])
    assert result_of(capsys, "replay game.json") == result


@pytest.mark.parametrize(
    ("version", "changes", "threshold"),
    [(1, {"runId": "first"}, 1), (2, {}, 1), (3, {}, 2), (3, {"overduePassengerThreshold": 5}, 5)],
)
def test_a_playtest_ends_when_the_env_does_with_its_threshold(capsys, version, changes, threshold):
    env = MiniMetroEnv()
    env.reset(7)
    env.mediator.overdue_passenger_threshold = threshold
    end_ms = env.step(create(0, 1, 2), 900_000)[0]["structured"]["time_ms"]
    write(playtest(version, {"action": create(0, 1, 2), "dtMs": 900_000}, **changes))
    result = result_of(capsys, "replay game.json")
    assert (result["time_ms"], result["game_over"]) == (end_ms, True)


@pytest.mark.parametrize(
    ("changes", "flags", "words"),
    [
        ({"schemaVersion": 4}, "", "schemaVersion"),
        ({"overduePassengerThreshold": 0}, "", "overduePassengerThreshold"),
        ({"defaultDtMS": 1}, "", "did you mean 'defaultDtMs'"),
        ({"operations": [{"action": None, "dtMs": -1}]}, "", "operations.0.dtMs"),
        ({}, "--rules city", "leave out --rules"),
    ],
)
def test_a_bad_playtest_gets_one_line_in_its_own_words(capsys, changes, flags, words):
    write(playtest(3, {"action": None}, **changes))
    assert words in refusal_of(capsys, f"replay game.json {flags}")
