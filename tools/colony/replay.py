"""Replaying a colony's scenario, or checking recorded games."""

import logging
from collections.abc import Mapping
from typing import Any

from ...sim.colony.scenario.documents import first_difference
from ...sim.colony.scenario.format import Recording, Scenario, parse_scenario
from ...sim.colony.scenario.match import play
from ...store.errors import HeadwayError


def _play(scenario: Scenario, source: str) -> dict[str, Any]:
    documents = scenario.as_documents()
    try:
        result = play(documents["world"], documents["ticks"])
    except HeadwayError as error:
        raise HeadwayError(f"{source}: {error}") from None
    for warning in scenario.warnings():
        logging.getLogger("headway").warning("%s: %s", source, warning)
    return result


def _check(values: Any, source: str) -> dict[str, Any]:
    recording = Recording.parse(values, source)
    result = _play(recording.scenario, source)
    if difference := first_difference(
        result, recording.expected.model_dump(by_alias=True, exclude_unset=True)
    ):
        raise HeadwayError(f"{source} does not end as recorded: {difference}")
    return result


def replay_colony(values: Any, source: str) -> dict[str, Any]:
    """Play a file's scenario, its recording, or its list of recordings, which gives `games`."""
    if isinstance(values, list):
        return {"games": [_check(each, f"{source}, game {index + 1}") for index, each in enumerate(values)]}
    if isinstance(values, Mapping) and "scenario" in values:
        return _check(values, source)
    return _play(parse_scenario(values, source), source)
