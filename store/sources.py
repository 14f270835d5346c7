"""The source files of a user's module, and of the local modules that it imports.

A module is local unless it belongs to Headway, the standard library or an installed package.
Nothing is imported to find them.
"""

import ast
import importlib.util
import inspect
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from .hashing import hash_file, hash_json

_HEADWAY = __name__.partition(".")[0]


def is_headways(module: str) -> bool:
    """Whether the module of this name is a part of Headway."""
    return module.partition(".")[0] == _HEADWAY


def _spec(name: str) -> ModuleSpec | None:
    parent, _, last = name.rpartition(".")
    if module := sys.modules.get(name):
        return getattr(module, "__spec__", None)
    if not parent:
        return importlib.util.find_spec(name) if name else None
    folders = getattr(_spec(parent), "submodule_search_locations", None)
    return PathFinder.find_spec(last, list(folders)) if folders else None


def _file(name: str) -> Path | None:
    # The script that Python was started with has a file but no spec.
    origin = getattr(_spec(name), "origin", None) or getattr(sys.modules.get(name), "__file__", None)
    return Path(origin) if origin and Path(origin).is_file() else None


def is_local(module: str) -> bool:
    """Whether the module of this name is the user's own. One with no file, such as a notebook's, may be."""
    if is_headways(module):
        return False
    if (file := _file(module)) is None:
        return module.partition(".")[0] not in sys.stdlib_module_names
    installed = {"site-packages", "dist-packages"} & set(file.parts)
    return not installed and not file.is_relative_to(sysconfig.get_path("stdlib"))


def _tree(file: Path) -> ast.Module | None:
    """Gives None for a compiled extension, and for a file that Python could not import."""
    try:
        return ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return None


def _written_imports(tree: ast.Module, package: str) -> Iterator[str]:
    """Every name that may be a module which this code imports, at its top or inside a function."""
    for node in ast.walk(tree):
        with suppress(ImportError):  # a relative import that leads out of its package
            match node:
                case ast.Import(names):
                    yield from (alias.name for alias in names)
                case ast.ImportFrom(module, names, level):
                    base = importlib.util.resolve_name("." * level + (module or ""), package)
                    yield from (f"{base}.{alias.name}" for alias in names)
                case ast.Call(
                    ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
                    [ast.Constant(str(name)), *_],
                ):
                    yield importlib.util.resolve_name(name, package)


def _held_imports(name: str) -> Iterator[str]:
    """The modules that a loaded module holds, or holds code from. This finds those with computed names."""
    module = sys.modules.get(name)
    for key, value in list(vars(module).items()) if module else ():
        if inspect.isfunction(value) or inspect.isclass(value):
            yield str(value.__module__)
        # A package gains each submodule that anyone imports, so holding one says nothing about its code.
        elif inspect.ismodule(value) and value.__name__ != f"{name}.{key}":
            yield value.__name__


def local_sources(modules: Iterable[str], package: str = "") -> dict[str, Path]:
    """Find the files of the local ones among `modules`, and of all that they import, by module name.

    The modules of `package` count as local even where it is installed.
    """
    found, seen, due = {}, {""}, list(modules)
    while due:
        if (name := due.pop()) in seen or is_headways(name):
            continue
        seen.add(name)
        parent = name.rpartition(".")[0]
        due.append(parent)
        if (file := _file(name)) and (name.partition(".")[0] == package or is_local(name)):
            found[name] = file
            due += _held_imports(name)
            if tree := _tree(file):
                due += _written_imports(tree, name if file.stem == "__init__" else parent)
    return found


def hash_sources(sources: Mapping[str, Path]) -> str:
    """Hash the modules' names and code. Their folders, comments, layout and line ends do not count."""
    return hash_json(
        {
            name: ast.unparse(tree) if (tree := _tree(file)) else hash_file(file)
            for name, file in sources.items()
        }
    )
