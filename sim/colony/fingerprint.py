"""What the colony's rules, executor and observations mean, measured by playing."""

import functools
from typing import Any

import numpy as np

from ...store.hashing import hash_arrays
from ..protocol import Arrays
from .actions.space import BUILDINGS, FACTORS, Factor, Verb
from .engine.names import SIDE, Part
from .envs import ColonyEnvs
from .observe.features import FEATURES
from .settings import STARTS, VERSION, ColonySettings

_STEPS = 60
_BODY = [Part.MOVE, Part.WORK, Part.CARRY]
_BODY_PRICE = 200


def _scattered(options: np.ndarray, key: int) -> int:
    """Pick a flagged option. No random generator is used, as a library's may change."""
    flagged = np.flatnonzero(options)
    return int(flagged[key * 2_654_435_761 % 1009 % len(flagged)]) if len(flagged) else 0


def _scattered_actions(seen: Arrays, step: int) -> np.ndarray:
    """Each unit gets a new order now and then, of any verb but `DISMANTLE`, which would end the game."""
    actions = np.zeros((*seen["active"].shape, FACTORS), np.int64)
    for game, unit in np.argwhere(seen["active"]).tolist():
        key, action, verbs = (
            step * 31 + game * 7 + unit,
            actions[game, unit],
            seen["verb_mask"][game, unit].copy(),
        )
        verbs[Verb.DISMANTLE] = False
        verbs[Verb.SPAWN] = seen["budgets"][game, unit] >= _BODY_PRICE
        action[Factor.VERB] = verb = _scattered(verbs, key) if key % 3 == 0 else 0
        action[Factor.TARGET] = _scattered(seen["target_mask"][game, unit] >> verb & 1, key)
        action[Factor.DIRECTION] = _scattered(seen["direction_mask"][game, unit], key)
        action[Factor.COUNTS :][_BODY] = 1
        if verb == Verb.CONSTRUCT:
            places = seen["site_mask"][game, unit] >> np.arange(len(BUILDINGS))[:, None, None] & 1
            action[Factor.BUILDING] = building = _scattered(places.any((1, 2)), key)
            action[Factor.Y], action[Factor.X] = divmod(_scattered(places[building], key), SIDE)
    return actions


@functools.cache
def fingerprint() -> dict[str, Any]:
    """Return a hash of some games, and a hash of each feature over those games."""
    envs, rows = ColonyEnvs(ColonySettings(start="all"), range(len(STARTS))), np.arange(len(STARTS))
    seen = []
    for step in range(_STEPS):
        seen.append(envs.observe(rows))
        envs.step(rows, _scattered_actions(seen[-1], step))
    features: dict[str, str] = {}
    for name in seen[0]:
        width = len(FEATURES.get(name, "."))
        array = np.concatenate([each[name].reshape(-1, width) for each in seen[::10]]).astype(np.float16)
        named = {f"{name}.{feature}": array[:, i] for i, feature in enumerate(FEATURES.get(name, ()))}
        features |= {key: hash_arrays({"": part})[:8] for key, part in (named or {name: array}).items()}
    things = envs.states["world"]["things"]
    played = {name: things[name] * (things["serial"] > 0) for name in ("serial", "tile", "energy", "hits")}
    return {"version": VERSION, "play": hash_arrays(played)[:8], "observations": features}
