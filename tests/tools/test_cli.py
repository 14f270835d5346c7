import tomllib
from pathlib import Path

from headway.tools.cli import main


def test_the_version_is_the_project_s(capsys):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"headway {project['version']}\n"
