"""The observation contract: all that a policy and a game in different processes must agree on."""

import functools
from typing import Any

from ...store.hashing import hash_json
from .actions.space import Verb, factors
from .observe.features import FEATURES
from .observe.observation import Observer


@functools.cache
def contract() -> dict[str, Any]:
    """As JSON. Shapes leave out the batch. Each action is its verb, line, station and option, or -1."""
    arrays = {
        name: {"dtype": array.dtype.name, "shape": array.shape[1:], "features": FEATURES.get(name, ())}
        for name, array in Observer(1).arrays.items()
    }
    return {"arrays": arrays, "verbs": [verb.name.lower() for verb in Verb], "actions": factors().tolist()}


@functools.cache
def fingerprint() -> str:
    return hash_json(contract())[:16]
