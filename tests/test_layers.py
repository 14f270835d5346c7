"""The folders form layers, and all of them get installed."""

import ast
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["store", "sim", "teacher", "corpus", "policy", "eval", "pretrain", "ppo", "tools"]
SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]


def imports(folder):
    """The file, the dotted name in parts, and whether it is relative, for every import in a folder."""
    for path in (ROOT / folder).rglob("*.py*"):
        if path.suffix not in (".py", ".pyi"):
            continue
        package = ["headway", *path.relative_to(ROOT).parent.parts]
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name.split("."), False) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = package[: len(package) + 1 - node.level] if node.level else []
                base += node.module.split(".") if node.module else []
                yield from ((path, [*base, alias.name], node.level > 0) for alias in node.names)


@pytest.mark.parametrize("folder", LAYERS)
def test_a_folder_imports_only_from_itself_and_those_above_it(folder):
    allowed = LAYERS[: LAYERS.index(folder) + 1]
    assert [
        (path, name) for path, name, relative in imports(folder) if relative and name[1] not in allowed
    ] == []


@pytest.mark.parametrize("folder", LAYERS)
def test_imports_between_folders_are_relative(folder):
    absolute = [(path, name) for path, name, relative in imports(folder) if not relative]
    assert [(path, name) for path, name in absolute if name[0] in ("headway", *LAYERS)] == []


def test_the_rules_know_nothing_of_gymnasium_torch_or_pygame():
    used = {
        name[0]
        for folder in ("compiled", "metro/engine", "metro/actions")
        for _, name, _ in imports(f"sim/{folder}")
    }
    assert "numba" in used
    assert not used & {"gymnasium", "torch", "pygame"}


def test_every_folder_is_a_typed_layer():
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} == set(LAYERS)
    assert [folder for folder in LAYERS if not (ROOT / folder / "py.typed").is_file()] == []


def test_pyproject_lists_every_package():
    found = {
        path.parent.relative_to(ROOT).parts for folder in LAYERS for path in (ROOT / folder).rglob("*.py")
    }
    assert set(SETUPTOOLS["packages"]) == {".".join(["headway", *parts]) for parts in found}
    assert SETUPTOOLS["package-dir"] == {f"headway.{folder}": folder for folder in LAYERS}
