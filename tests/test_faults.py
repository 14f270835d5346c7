"""A short version of `faults.py`, with a full disk and a polite stop too."""

import functools
import resource
import signal
import subprocess
import sys

import pytest
from faults import COMMANDS, Stages, outcome


@pytest.fixture(scope="module")
def stages(tmp_path_factory):
    return Stages(tmp_path_factory.mktemp("faults"))


def test_killed_stages_end_as_undisturbed_ones_do(stages):
    assert stages.kill(5).total() == 5


@pytest.mark.parametrize("stage", COMMANDS)
def test_a_full_disk_gets_a_plain_error_and_the_rerun_finishes(stages, stage, tmp_path):
    assert stages.attempt(stage, tmp_path, largest_file=8000) == 1
    assert "Traceback" not in stages.log.read_text()
    assert "disk" in stages.log.read_text().splitlines()[-1]
    stages.finish(stage, tmp_path)


@pytest.mark.parametrize(("stage", "number"), [("pretrain", signal.SIGINT), ("train", signal.SIGTERM)])
def test_a_polite_stop_loses_nothing(stages, stage, number, tmp_path):
    """The signal comes as soon as the stage has saved some work, and so while it has more to do."""
    saved = functools.partial(tmp_path.glob, "**/checkpoints/0*")
    assert stages.attempt(stage, tmp_path, kill=(lambda: any(saved()), number)) == -number
    assert "Traceback" not in stages.log.read_text()
    assert outcome(tmp_path) != stages.expected[stage]
    stages.finish(stage, tmp_path)
    assert "resuming" in stages.log.read_text()


def test_a_full_disk_leaves_the_old_picture(tmp_path):
    (picture := tmp_path / "map.png").write_bytes(b"old")
    command = [sys.executable, "-m", "headway.tools", "record", "random", "--overwrite", "--out", picture]
    done = subprocess.run(command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000)))
    assert (done.returncode, picture.read_bytes()) == (1, b"old")
