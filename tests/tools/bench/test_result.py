"""The parts that drive an install by its command line. Most meet a stand-in, which compiles nothing."""

import json
import os
import sys
from pathlib import Path

import pytest
from cli_scenes import check_promised_keys, refusal_of, result_of

from headway.store import HeadwayError
from headway.tools.bench import installs, result
from headway.tools.bench.installs import Install, times_as_fast
from headway.tools.bench.result import Race, time_to_pass

pytestmark = [
    pytest.mark.usefixtures("workplace"),
    pytest.mark.skipif(os.name == "nt", reason="needs signals"),
]

STAND_IN = """
import json, os, sys, time
from pathlib import Path

command, *words = sys.argv[4:]
cache = os.environ.get("NUMBA_CACHE_DIR")
with open("calls", "a") as calls:
    print(json.dumps([os.getpid(), cache, command, *words]), file=calls)
if command == "bench":
    print(json.dumps({words[0]: {"mini_metro_env_steps_per_second": 0.5, "older": 1}}))
elif command == "eval":  # a checkpoint scores its number of updates, and a teacher 7
    name = Path(words[0]).name
    Path(f"judged-{name.lstrip('0')}").touch()
    print(json.dumps({"players": [{"mean": int(name) if name.isdigit() else 7}]}))
elif command == "run":
    if "--broken" in words:
        sys.exit("headway: no such flag")
    for updates in (5, 10, 15):
        Path(f"judged-{updates}").unlink(missing_ok=True)
        Path(words[words.index("--out") + 1], f"ppo/checkpoints/{updates:08}").mkdir(parents=True)
        while not Path(f"judged-{updates}").exists():
            time.sleep(0.01)
"""


@pytest.fixture
def venv(workplace):
    python = workplace / "venv/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f"#!{sys.executable}\n{STAND_IN}")
    python.chmod(0o755)
    return workplace / "venv"


def calls_of(command):
    return [call for call in map(json.loads, Path("calls").read_text().splitlines()) if call[2] == command]


def test_a_run_is_ended_at_its_first_checkpoint_that_passes(venv):
    found = time_to_pass(Race([], "planner", 100), Install.at(venv), 1, 1)
    assert found | {"seconds": 0} == {"seconds": 0, "passed": 1, "updates": 10, "score": 10, "goal": 7}
    [[process, cache, *_]] = calls_of("run")
    assert cache not in [call[1] for call in calls_of("eval")], "the judge must compile nothing for the run"
    with pytest.raises(ProcessLookupError):
        os.kill(process, 0)


def test_a_run_that_only_equals_its_goal_has_not_passed(venv):
    found = time_to_pass(Race([], 15, 1), Install.at(venv), 1, 1)
    assert (found["passed"], found["updates"]) == (0, 15)


def test_a_run_that_fails_gives_its_reason(venv):
    with pytest.raises(HeadwayError, match=r"`headway run` failed .*no such flag"):
        time_to_pass(Race(["--broken"], 1, 1), Install.at(venv), 1, 1)


@pytest.mark.parametrize("part", ["cold", "result", "result_envs", "result_colony"])
def test_a_part_reports_the_promised_figures(part, venv, capsys, monkeypatch):
    monkeypatch.setattr(installs, "Install", lambda: Install(venv / "bin/python"))
    check_promised_keys(result_of(capsys, f"bench {part}"), f"bench {part}")


def test_a_real_run_is_judged_by_its_checkpoints():
    teacher = f"{result._EXAMPLES / 'taxi.py'}:act"
    found = time_to_pass(Race(["--env", "Taxi-v4"], -1000, 1, teacher), Install(), 1, 0.001)
    assert (found["passed"], found["updates"]) == (1, 2)


def test_another_install_runs_its_own_bench_and_the_shared_figures_are_compared(venv, capsys):
    found = result_of(capsys, "bench classic --scale 0.001 --against", venv)
    [(name, ours)] = found["classic"].items()
    assert (found["classic_against"][name], found["classic_times_as_fast"]) == (0.5, {name: 2 * ours})


def test_less_time_and_a_higher_rate_are_both_faster():
    ours = {"eval_seconds": 2, "game_seconds_per_cpu_second": 6, "cpu_us_per_tick": 1, "score": 1}
    theirs = {"eval_seconds": 4, "game_seconds_per_cpu_second": 2, "cpu_us_per_tick": 4, "score": 2}
    assert list(times_as_fast(ours, theirs).values()) == [2, 3, 4]


def test_a_run_that_never_passed_has_no_time_to_compare():
    assert times_as_fast({"seconds": 1, "passed": 0}, {"seconds": 4, "passed": 1}) == {}


def test_a_bad_install_gets_one_line(capsys, venv):
    assert "name some" in refusal_of(capsys, "bench --against", venv)
    assert "has no Python" in refusal_of(capsys, "bench cold --against nowhere")
    (venv / "bin/python").write_text("#!/bin/sh\necho No module named headway >&2; exit 1")
    assert "No module named headway" in refusal_of(capsys, "bench cold --against", venv)
