"""Rewrites the reference in settings.md from the configs. Run it as `python docs/settings.py`."""

import ast
import inspect
import itertools
import json
import types
import typing
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from headway.ppo.extras import defaults
from headway.sim.games import AnyGame
from headway.sim.metro.city import City
from headway.store.settings import Settings
from headway.tools import run_config

PAGE = Path(__file__).with_name("settings.md")
MARKER = "<!-- `python docs/settings.py` writes all that follows, from the configs and their docstrings. -->"
TOP = run_config._Shared
VALUES_NOT_TABLES = ("game", "cities")
"""`[game]` has a section for each kind of game, and the list of cities is written as names."""


def docstrings(source: Any) -> dict[str, str]:
    """Return the string that follows each annotated assignment in a class or a module, by its name."""
    tree: Any = ast.parse(inspect.getsource(source))
    body = tree.body[0].body if inspect.isclass(source) else tree.body
    return {
        ast.unparse(line.target): " ".join(after.value.value.split())
        for line, after in itertools.pairwise(body)
        if isinstance(line, ast.AnnAssign)
        and isinstance(after, ast.Expr)
        and isinstance(after.value, ast.Constant)
    }


def help_of(model: type[Settings]) -> dict[str, str]:
    """Return the help of each of a config's settings, inherited ones included."""
    bases = [base for base in reversed(model.__mro__) if issubclass(base, Settings)]
    return {name: text for base in bases for name, text in docstrings(base).items()}


def parts(hint: Any) -> Iterator[Any]:
    """Yield a type hint, and all that is nested in it."""
    yield hint
    for inner in typing.get_args(hint):
        yield from parts(inner)


def written(value: Any) -> str:
    """Show a value as a settings file has it. TOML has no way to write None."""
    value = value.name.lower() if isinstance(value, City) else value
    return "" if value is None else f"`{json.dumps(value)}`"


def default_of(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default_factory is run_config.available_cores:
        return "one a core"
    return written(field.get_default(call_default_factory=True))


def allowed(field: FieldInfo) -> str:
    """Word a setting's choices, or its range."""
    literals = [each for each in parts(field.annotation) if typing.get_origin(each) is typing.Literal]
    if literals:
        return ", ".join(f"`{choice}`" for each in literals for choice in typing.get_args(each))
    bounds = {
        name: f"{getattr(rule, name):,}".removesuffix(".0")
        for rule in field.metadata
        for name in ("ge", "gt", "le", "lt")
        if hasattr(rule, name)
    }
    if bounds.keys() == {"ge", "le"}:
        return "{ge} to {le}".format_map(bounds)
    words = {"ge": "from", "gt": "over", "le": "up to", "lt": "under"}
    return ", ".join(f"{words[name]} {bound}" for name, bound in bounds.items())


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in (head, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(head), *lines[1:]])


def table_under(name: str, field: FieldInfo) -> type[Settings] | None:
    """Return the config of a setting that is a table of its own. A city or a map is written as a name."""
    kinds = [each for each in parts(field.annotation) if inspect.isclass(each) and issubclass(each, Settings)]
    return kinds[0] if kinds and name not in ("city", "map", *VALUES_NOT_TABLES) else None


def section(title: str, about: str, model: type[Settings], skip: Iterable[str] = ()) -> list[str]:
    """Return a config's heading and its table of keys. Each key must have a docstring."""
    helps, rows = help_of(model), []
    for name, field in model.model_fields.items():
        if name not in (*skip, "game") and not table_under(name, field):
            if name not in helps:
                raise SystemExit(f"{model.__name__}.{name} has no docstring; give it a line of help")
            rows.append([f"`{name}`", default_of(field), allowed(field), helps[name]])
    return [title, *filter(None, [about]), table(["Key", "Default", "Allowed", "Meaning"], rows)]


def sections(path: str, about: str, model: type[Settings], seen: dict[type, str]) -> list[str]:
    """Return the sections of a table and of those under it. One that was `seen` before is only named."""
    title = f"{'#' * min(2 + path.count('.'), 3)} `[{path}]`"
    if model in seen:
        return [title, f"{about} It has the keys of `[{seen[model]}]`."]
    seen[model], helps = path, help_of(model)
    handed_down = set(TOP.model_fields) - ({"seed"} if path == "record" else set())
    skip = set() if "." in path else handed_down
    found = section(title, about, model, skip)
    for name, field in model.model_fields.items():
        if name not in skip and (inner := table_under(name, field)):
            found += sections(f"{path}.{name}", helps.get(name) or summary(inner), inner, seen)
    return found


def summary(model: type[Settings]) -> str:
    text = " ".join((inspect.getdoc(model) or "").split("\n\n")[0].split())
    return "" if text.startswith("The keys of") else text


def dotted(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    found = {}
    for key, value in values.items():
        found |= dotted(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return found


def layers(module: types.ModuleType) -> dict[str, dict[str, Any]]:
    """Return a module's public dictionaries of settings, by name."""
    public = {name: value for name, value in vars(module).items() if name.isupper() and name[0] != "_"}
    return {name: value for name, value in public.items() if isinstance(value, dict)}


def side_by_side(columns: Mapping[str, Mapping[str, Any]]) -> str:
    keys = sorted({key for values in columns.values() for key in values})
    rows = [[f"`{key}`", *(written(values.get(key)) for values in columns.values())] for key in keys]
    return table(["Key", *columns], rows) if rows else "They change nothing."


def presets() -> list[str]:
    found = ["## Presets", "What `--preset` changes. An empty cell leaves the default."]
    for name, each in layers(run_config).items():
        found += [f"### {name.removesuffix('PRESETS').strip('_').capitalize() or 'City'} presets"]
        found += [side_by_side({f"`{preset}`": dotted(values) for preset, values in each.items()})]
    return found


def task_defaults() -> list[str]:
    helps = docstrings(defaults)
    titles = {name: name.replace("_", " ").capitalize() for name in layers(defaults)}
    return [
        "## PPO's defaults by task",
        "The defaults under `[train]` are those of `classic` with the coach. Elsewhere, these replace them.",
        table(["Column", "When it applies"], [[title, helps[name]] for name, title in titles.items()]),
        side_by_side({titles[name]: values for name, values in layers(defaults).items()}),
    ]


def page() -> str:
    """Return the page: its written opening, and then the reference."""
    blocks = section("## The top level", "Each stage takes those of these keys that apply to it.", TOP)
    blocks += ["## `[game]`", "`rules` picks the kind of game, and so does an `env`, a `map` or a `start`."]
    for kind in typing.get_args(AnyGame):
        rules = f"`rules` is {allowed(kind.model_fields['rules']).replace(', ', ' or ')}."
        blocks += section(f"### {kind.kind[0].upper()}{kind.kind[1:]}", rules, kind, ["rules"])
    seen: dict[type, str] = {}
    for name, field in (TOP.model_fields | run_config.RunConfig.model_fields).items():
        if model := table_under(name, field):
            blocks += sections(name, summary(model), model, seen)
    opening = PAGE.read_text("utf-8").partition(MARKER)[0]
    return opening + "\n\n".join([MARKER, *blocks, *presets(), *task_defaults()]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
