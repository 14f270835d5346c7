"""A user's own envs, networks and losses, which settings know by a plain name.

Stored settings must never lead to an import. So code is imported only when the user names it, as
`module:name` or as the object itself, and that gives it a plain name for as long as this process runs.
Settings keep just the plain name. To use what was stored with one, the user names the code again.
"""

import re
from collections.abc import Callable
from typing import Any

from pydantic import ValidationInfo

from .errors import HeadwayError
from .imports import CODE_NAME, import_as_written, member_of
from .sources import hash_sources, local_sources


def digest_of(code: object) -> str:
    """Return a hash of the user's own files behind a function, a class or a module's name."""
    module = code if isinstance(code, str) else getattr(getattr(code, "func", code), "__module__", "")
    return hash_sources(local_sources([str(module)]))


class Plugins:
    """The code of one kind that the user has named so far. `how` is the flag or the setting that names it."""

    def __init__(self, kind: str, how: str) -> None:
        self._kind, self._how = kind, how
        self.named: dict[str, Callable[..., Any]] = {}

    def add(self, code: Callable[..., Any], name: str | None = None) -> str:
        """Return the plain name of a function or a class. One that is defined again replaces the earlier."""
        if not callable(code):
            raise HeadwayError(f"{code!r:.60} is not a function or a class; name one")
        own = getattr(code, "__name__", "")
        stem = name or re.sub(r"\W", "", own) or type(code).__name__
        # Lambdas, closures and partial functions differ although their names do not.
        distinct = not name and (not own.isidentifier() or getattr(code, "__closure__", None))
        name, count = stem, 1
        while distinct and self.named.get(name, code) is not code:
            count += 1
            name = f"{stem}_{count}"
        self.named[name] = code
        return name

    def name_of(self, value: Any, info: ValidationInfo | None = None) -> Any:
        """Turn a setting into a plain name, importing it if it is `module:name` and was not stored."""
        if not isinstance(value, str):
            return None if value is None else self.add(value)
        if ":" not in value:
            return value
        if info and (info.context or {}).get("stored"):
            raise ValueError(f"stored settings may not refer to {value!r:.60}; make it again")
        if not (match := CODE_NAME.fullmatch(value.strip())):
            raise HeadwayError(f"cannot read {value!r:.60}; write module:name, or file.py:name")
        module, _ = import_as_written(match["module"])
        return self.add(member_of(module, match["name"], self._kind), match["name"])

    def find(self, name: str) -> Callable[..., Any]:
        """Return the code that has this plain name, or raise an error that says how to name it."""
        if name not in self.named:
            raise HeadwayError(
                f"the {self._kind} {name!r:.60} is your own code, which only you can have imported; "
                f"name it with {self._how} module:{name:.60}"
            )
        return self.named[name]
