"""Running commands in this process."""

import json
from pathlib import Path

from stage_scenes import contents

from headway.tools.cli import main

EXAMPLES = Path(__file__).parents[1] / "examples"
PROMISED = set((Path(__file__).parent / "samples/surface.txt").read_text("utf-8").splitlines())


def result_of(capsys, command, *more):
    status, captured = main([*command.split(), *map(str, more), "--json"]), capsys.readouterr()
    assert status == 0, captured.err
    return json.loads(captured.out)


def json_keys(value, path):
    if isinstance(value, list):
        for item in value:
            yield from json_keys(item, path)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from json_keys(inner, f"{path}.{key}")


def check_promised_keys(result, command):
    prefix = f"json {command} "
    assert set(json_keys(result, prefix)) == {line for line in PROMISED if line.startswith(prefix)}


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
