"""A user's player is known by its code."""

import functools
import os
import shutil
import sys
from pathlib import Path

import pytest

from headway.store.sources import local_sources
from headway.teacher import load_teacher
from headway.teacher.identity import code_digest
from headway.teacher.scripts import ScriptPlayer, load_script

FILES = {
    "mine.py": "import json, numpy, headway.sim, importlib\nfrom kit import first\n"
    "named = importlib.import_module('comp' + 'uted')\n"
    "def act(o):\n  import late\n  return 0 + first.N + late.N + named.N\n",
    "kit/__init__.py": "N = 0\n",
    "kit/first.py": "from .deep.second import N as M\nN = 0 + M\n",
    "kit/deep/second.py": "import mine\nN = 0\n",
    "late.py": "N = 0\n",
    "computed.py": "N = 0\n",
}


@pytest.fixture(autouse=True)
def _project(workplace, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    for name, text in (FILES | {"kit/unused.py": "N = 0\n"}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    yield
    forget()


def forget():
    for name in list(sys.modules):
        if name.partition(".")[0] in ("mine", "kit", "late", "computed"):
            del sys.modules[name]


def edit(name):
    """Keeps the file's size and time, so that Python would trust its old bytecode."""
    before = Path(name).stat()
    Path(name).write_text(Path(name).read_text().replace(" 0", " 1"))
    os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_headways_own_players_have_no_digest():
    assert [code_digest(load_teacher(name)) for name in ("greedy", "planner", "search:4")] == [None] * 3


def test_only_local_modules_are_sources():
    load_script("mine", "act")
    assert {file.relative_to(Path.cwd()).as_posix() for file in local_sources(["mine"]).values()} == set(
        FILES
    )


@pytest.mark.parametrize("new_process", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_an_edit_to_any_source_changes_the_digest_and_the_code_that_runs(name, new_process):
    old = load_script("mine", "act")
    before = code_digest(old)
    assert old.script(None) == 0
    edit(name)
    if new_process:
        forget()
    new = load_script("mine", "act")
    assert code_digest(old) == before != code_digest(new)
    assert new.script(None) == (name != "kit/__init__.py")


def test_a_move_a_comment_line_ends_and_an_unused_module_change_nothing(workplace, monkeypatch):
    player = load_script("mine", "act")
    before = code_digest(player), code_digest(ScriptPlayer(player.script))
    forget()
    monkeypatch.chdir(shutil.copytree(workplace, workplace / "moved"))
    edit("kit/unused.py")
    Path("mine.py").write_bytes(b"# Mine.\r\n" + FILES["mine.py"].replace("\n", "\r\n").encode())
    player = load_script("mine.py", "act")
    assert (code_digest(player), code_digest(ScriptPlayer(player.script))) == before


@pytest.mark.parametrize(
    "cell",
    [
        "player = ScriptPlayer(lambda o: 0)",
        "PICK = {'at': [0]}\nplayer = ScriptPlayer(lambda o: [PICK for _ in o])",
        "@functools.cache\ndef pick(): return 0\nplayer = ScriptPlayer(lambda o: pick())",
        "def make(n): return lambda o: n\nplayer = ScriptPlayer(make(0))",
        "player = ScriptPlayer(functools.partial(lambda o, n: n, n=0))",
        "class Base:\n  def act(self, games, rows): return 0\nclass Mine(Base): pass\nplayer = Mine()",
        "class Mine:\n  def __init__(self, n): self.n, self.me = n, self\nplayer = Mine(0)",
    ],
)
def test_a_player_with_no_source_file_is_known_by_its_code_and_values(cell):
    def digest(text):
        names = {"__name__": "notebook", "ScriptPlayer": ScriptPlayer, "functools": functools}
        exec(text, names)
        return code_digest(names["player"])

    assert digest(cell) == digest(f"\n\n{cell}") != digest(cell.replace("0", "1"))


def test_a_function_with_no_source_file_follows_the_modules_that_it_imports(workplace):
    sys.path.insert(0, str(workplace))
    player = ScriptPlayer(eval("lambda o: 0", {}))
    exec("def act(o):\n  from kit import unused", names := {})
    importing = ScriptPlayer(names["act"])
    before = code_digest(player), code_digest(importing)
    edit("kit/unused.py")
    assert code_digest(player) == before[0]
    assert code_digest(importing) != before[1]
