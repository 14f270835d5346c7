"""A second writer is refused, but only while the first lives."""

import subprocess
import sys
from pathlib import Path

import pytest
from cli_scenes import refusal_of
from stage_scenes import TINY_RUN

from headway.store import HeadwayError
from headway.store.atomic import refuse_existing
from headway.store.lock import sole_writer

HOLD = """
import pathlib, sys
from headway.store.lock import sole_writer
with sole_writer(pathlib.Path(sys.argv[1])):
    print(flush=True)
    input()
"""


def test_another_process_holds_the_folder_until_it_is_killed(tmp_path):
    command = [sys.executable, "-c", HOLD, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        with pytest.raises(HeadwayError, match="another Headway is writing"), sole_writer(tmp_path):
            pass
        first.kill()
    with sole_writer(tmp_path):
        refuse_existing(tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_new_folder_stays_only_if_something_was_written(tmp_path):
    with sole_writer(tmp_path / "idle"), sole_writer(tmp_path / "used"):
        (tmp_path / "used" / "result").touch()
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["used", "result"]


@pytest.mark.parametrize("command", ["run", "train", "train --resume", "pretrain {}"])
def test_each_command_that_fills_a_run_folder_refuses_to_be_the_second(
    command, workplace, capsys, planner_corpus
):
    Path("tiny.toml").write_text(TINY_RUN)
    with sole_writer(Path("busy")):
        line = refusal_of(capsys, f"{command.format(planner_corpus.path)} --config tiny.toml --out busy")
    assert "another Headway is writing to busy" in line
