"""Reading the playtest files of python_mini_metro as scenarios. Safe to import without Numba."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from ....store.settings import Settings
from ..engine.names import NEVER
from .format import MAX_OPERATIONS, Command, Milliseconds, Whole

VERSION_KEY = "schemaVersion"
"""The key that every playtest has, and no scenario."""
_RUN_NOTES = ("runId", "sourcePath", "pythonExecutable", "pythonHashSeed")
"""What that project's `inputs.json` adds about the run that wrote it. None of it affects the game."""


class _Step(Settings):
    name: str | None = None
    action: Command
    dt_ms: Milliseconds | None = Field(None, alias="dtMs")
    expected_ok: bool | None = Field(None, alias="expectedActionOk")


class _Playtest(Settings):
    version: Annotated[Whole, Field(ge=1, le=3)] = Field(alias=VERSION_KEY)
    rules: Literal["classic"] = "classic"
    seed: Whole
    default_dt_ms: Milliseconds = Field(alias="defaultDtMs")
    reward: Literal["deliveries", "line_credits_delta"] = Field(
        "deliveries", alias="environmentRewardContract"
    )
    threshold: Annotated[Whole, Field(ge=1)] = Field(1, alias="overduePassengerThreshold")
    operations: Annotated[tuple[_Step, ...], Field(max_length=MAX_OPERATIONS)]


def _operation(step: _Step, default_dt_ms: int) -> dict[str, Any]:
    return {
        "name": step.name and step.name[:200],
        # That project rejects Headway's own moves. Inside a list, one is rejected here too.
        "action": [step.action.root] if step.action.names_a_move else step.action.root,
        "dtMs": default_dt_ms if step.dt_ms is None else step.dt_ms,
        "expectedActionOk": step.expected_ok,
    }


def playtest_as_scenario(values: Mapping[str, Any], source: str) -> dict[str, Any]:
    """Check a playtest's JSON object, and return the keys of the `classic` scenario that plays it."""
    playtest = _Playtest.parse({key: value for key, value in values.items() if key not in _RUN_NOTES}, source)
    return {
        "rules": playtest.rules,
        "seed": playtest.seed,
        "overdue_passengers": min(playtest.threshold, NEVER),
        "operations": [_operation(step, playtest.default_dt_ms) for step in playtest.operations],
    }
