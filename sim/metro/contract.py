"""The observation contract: all that a policy and a game in different processes must agree on."""

import functools
from typing import Any

from ...store.hashing import hash_json
from .actions.space import Verb, factors
from .observe.features import FEATURES
from .observe.observation import Observer


@functools.cache
def contract() -> dict[str, Any]:
    """Return the observation's arrays and the list of actions, in a form that JSON can hold.

    Shapes leave out the batch. Each action is its verb, line, station and option, with -1 for one unused.
    """
    arrays = {
        name: {"dtype": array.dtype.name, "shape": array.shape[1:], "features": FEATURES.get(name, ())}
        for name, array in Observer(1).arrays.items()
    }
    return {"arrays": arrays, "verbs": [verb.name.lower() for verb in Verb], "actions": factors().tolist()}


@functools.cache
def fingerprint() -> str:
    """Return a short hash of the contract, by which two processes can tell that they agree."""
    return hash_json(contract())[:16]
