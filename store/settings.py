"""Frozen, typed settings, and reading them from the files that users write."""

import difflib
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import pydantic

from .errors import HeadwayError

MAX_TOML_BYTES = 1 << 20


class Settings(pydantic.BaseModel):
    """A setting is a field with a default and a docstring. Unknown keys are errors."""

    model_config = pydantic.ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        str_strip_whitespace=True,
        defer_build=True,
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in values:
                if key not in known:
                    raise ValueError(unknown("key", str(key), known))
        return values

    @classmethod
    def parse(cls, values: Any, source: str) -> Self:
        """Validate `values`; a refusal names `source` and the first key at fault."""
        try:
            return cls.model_validate(values)
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
            key = ".".join(map(str, fault["loc"]))
            reason = fault["msg"].removeprefix("Value error, ")
            if fault["type"] != "value_error" and isinstance(fault["input"], str | int | float):
                reason += f", not {fault['input']!r:.60}"
            raise HeadwayError(": ".join(filter(None, [source, key, reason]))) from None


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that is not among the known ones."""
    known = list(known)
    nearest = difflib.get_close_matches(name.lower(), known, n=1)
    fix = f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(known)}"
    return f"unknown {kind} {name!r}; {fix}"


def read_text(path: Path, max_bytes: int) -> str:
    """A user's UTF-8 file, with or without a byte-order mark."""
    try:
        if path.stat().st_size > max_bytes:
            raise HeadwayError(f"{path} is over the limit of {max_bytes:,} bytes; is it the right file?")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise HeadwayError(f"cannot read {path}: {error.strerror}; check the path") from None
    except UnicodeDecodeError:
        raise HeadwayError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, MAX_TOML_BYTES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise HeadwayError(f"{path} is not valid TOML: {error}") from None


def merged(base: Mapping[str, Any], *layers: Mapping[str, Any]) -> dict[str, Any]:
    """Nested settings, each layer over the last. A value of None leaves the earlier one."""
    result = dict(base)
    for layer in layers:
        for key, value in layer.items():
            below = result.get(key, {})
            if isinstance(value, Mapping) and isinstance(below, Mapping):
                result[key] = merged(below, value)
            elif value is not None:
                result[key] = value
    return result


def differences(old: Mapping[str, Any], new: Mapping[str, Any], prefix: str = "") -> list[str]:
    """Each nested key whose value differs, in words."""
    found = []
    for key in dict.fromkeys([*old, *new]):
        before, after = old.get(key), new.get(key)
        if isinstance(before, Mapping) and isinstance(after, Mapping):
            found += differences(before, after, f"{prefix}{key}.")
        elif before != after:
            found.append(f"{prefix}{key} was {before!s:.40} and is now {after!s:.40}")
    return found
