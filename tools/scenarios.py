"""Telling one game's scenario files from another's, without loading either game."""

from typing import Any

from ..store.errors import HeadwayError


def is_colony(values: Any, rules: str | None) -> bool:
    """Whether a file holds a colony's scenario, or recordings of some."""
    first = values[0] if isinstance(values, list) and values else values
    scenario = first.get("scenario", first) if isinstance(first, dict) else None
    if not isinstance(scenario, dict):
        return False
    named = str(scenario.get("rules", rules or ("colony" if "world" in scenario else ""))).strip().lower()
    if named == "colony" and rules and rules.strip().lower() != named:
        raise HeadwayError("the scenario says that its rules are 'colony'; leave out --rules")
    return named == "colony"
