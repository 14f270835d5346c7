"""Running commands in this process."""

import json
from pathlib import Path

from stage_scenes import contents

from headway.tools.cli import main

EXAMPLES = Path(__file__).parents[1] / "examples"


def result_of(capsys, command, *more):
    status, captured = main([*command.split(), *map(str, more), "--json"]), capsys.readouterr()
    assert status == 0, captured.err
    return json.loads(captured.out)


def refusal_of(capsys, command, *more):
    """The one line of a command that fails, and changes no file in the working folder."""

    def files():
        return {path: data for path, data in contents(Path.cwd()).items() if path.suffix != ".pyc"}

    before = files()
    status, captured = main([*command.split(), *map(str, more)]), capsys.readouterr()
    assert status != 0
    assert (captured.out, len(captured.err.splitlines())) == ("", 1), captured
    assert files() == before
    return captured.err
