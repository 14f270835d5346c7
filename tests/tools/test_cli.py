import os
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from cli_scenes import refusal_of, result_of

from headway.tools.cli import main


def test_the_version_is_the_project_s(capsys):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"headway {project['version']}\n"


def test_a_tilde_is_the_home_folder_in_flags_and_in_files(workplace, home, capsys):
    (home / "town.toml").write_text('name = "Town"')
    (home / "settings").mkdir()
    (home / "settings/run.toml").write_text('game.city = "~/town.toml"')
    made = result_of(capsys, "collect --teacher greedy --games 1 --config=~/settings/run.toml --out=~/data")
    assert (made["city"], Path(made["path"]).parent) == ("Town", home / "data")
    assert result_of(capsys, "verify ~/data")["ok"]
    result_of(capsys, "record random --city=~/town.toml --out ~/game.json")
    (home / "settings/game.json").write_text('{"city": "~/town.toml", "seed": 0, "operations": []}')
    assert result_of(capsys, "replay ~/game.json")["game_over"]
    assert result_of(capsys, "replay ~/settings/game.json")["deliveries"] == 0
    assert list(workplace.iterdir()) == []
    result_of(capsys, "record random --out=./~/game.json")
    assert (workplace / "~/game.json").exists()


@pytest.mark.parametrize(
    "allocate", [lambda: np.empty(1 << 60, np.uint8), lambda: __import__("torch").empty(1 << 58)]
)
def test_running_out_of_memory_gets_one_line(workplace, capsys, monkeypatch, allocate):
    monkeypatch.setattr("headway.eval.play.evaluate", lambda *_, **__: allocate())
    assert "out of memory; lower" in refusal_of(capsys, "eval random")


@pytest.mark.parametrize("module", ["sim.metro.pixels.paint", "sim.metro.draw.scene", "tools.report.canvas"])
def test_a_notebooks_backend_need_not_be_installed(module):
    code = f"import os, headway.{module}; print(os.environ['MPLBACKEND'])"
    environment = os.environ | {"MPLBACKEND": "a_notebooks_own"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()[-1:]) == (0, ["a_notebooks_own"]), done.stderr


def test_a_backend_that_exists_still_applies_to_the_users_plots():
    code = "import headway.tools.report, matplotlib; print(matplotlib.get_backend())"
    assert (
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"MPLBACKEND": "svg"}).strip()
        == b"svg"
    )
