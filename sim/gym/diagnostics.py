"""How an episode ended, as far as its rewards and its last `info` tell."""

import contextlib
import itertools
import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from ...store.progress import in_short
from ..diagnostics import Diagnostic, Facts, counted, listed
from ..protocol import Arrays
from .games import Episode

OWN = "info/"
"""Before the name of a number that the env itself gave."""
_MOST_OWN, _LONGEST_NAME = 32, 60
_GROUP = "An episode"
DIAGNOSTICS = {
    "steps": Diagnostic(_GROUP, "Steps"),
    "terminated": Diagnostic(_GROUP, "Ended by the env, not by the time limit", ".0%"),
    "last_reward": Diagnostic(_GROUP, "Reward of the last step", ""),
    "lowest_reward": Diagnostic(_GROUP, "Lowest reward of any step", ""),
    "repeated_actions": Diagnostic(_GROUP, "Actions that repeat the one before", ".0%"),
}


def own_numbers(info: Mapping[str, Any]) -> dict[str, float]:
    """Take the plain numbers and flags in `info`, with those in any `info["diagnostics"]` first."""
    named = info.get("diagnostics")
    found: dict[str, float] = {}
    for key, value in itertools.chain(named.items() if isinstance(named, Mapping) else (), info.items()):
        if isinstance(value, Real | np.bool_) and len(found) < _MOST_OWN:
            with contextlib.suppress(OverflowError):
                found.setdefault(str(key)[:_LONGEST_NAME], float(value))
    return found


def _repeated_share(actions: list[Any]) -> float:
    if len(actions) < 2:
        return math.nan
    array = np.array(actions).reshape(len(actions), -1)
    return np.count_nonzero((array[1:] == array[:-1]).all(1)) / (len(actions) - 1)


def _diagnosed(episode: Episode) -> dict[str, float]:
    found = {
        "steps": len(episode.actions),
        "terminated": bool(episode.terminated),
        "last_reward": episode.reward,
        "lowest_reward": episode.lowest_reward if episode.actions else math.nan,
        "repeated_actions": _repeated_share(episode.actions),
        "where_lowest_reward": episode.lowest_step,
    }
    return found | {OWN + name: value for name, value in own_numbers(episode.info).items()}


def diagnose(episodes: list[Episode]) -> Arrays:
    """Return the `DIAGNOSTICS` of some episodes, and the numbers in their last `info`."""
    found = [_diagnosed(episode) for episode in episodes]
    names = dict.fromkeys(name for each in found for name in each)
    return {name: np.array([each.get(name, math.nan) for each in found], float) for name in names}


def explain(ending: str, facts: Facts) -> list[str]:
    """Tell in a few sentences how one episode ended."""
    who = "The env ended the episode" if ending == "terminated" else "The time limit cut the episode short"
    last, lowest = facts["last_reward"], facts["lowest_reward"]
    sentences = [
        f"{who} after {counted(facts['steps'], 'step')}.",
        f"The last step's reward was {in_short(last)}, after a return of {in_short(facts['score'] - last)}.",
        f"The lowest reward was {in_short(lowest)}, in step {facts['where_lowest_reward']:,.0f}."
        if lowest < last
        else "No step had a lower one.",
    ]
    if facts.get("repeated_actions"):
        sentences.append(f"{facts['repeated_actions']:.0%} of its actions repeated the one before.")
    if own := [f"{name[len(OWN) :]} = {value:,.6g}" for name, value in facts.items() if name.startswith(OWN)]:
        sentences.append(f"The env's last info had {listed(own)}.")
    return sentences
