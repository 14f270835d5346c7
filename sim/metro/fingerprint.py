"""What a rule set and its observations mean, measured by playing. Editing a comment does not change it."""

import functools
from typing import Any

import numpy as np

from ...store.hashing import hash_arrays
from .actions.space import WAIT, factors
from .games import Games
from .observe.features import FEATURES
from .pixels.task import PixelTask
from .rules import VALUES
from .scenario.format import Move
from .settings import GameSettings
from .snapshots import state_sha256

_GAMES, _STEPS = 6, 150


def _scattered_action(mask: np.ndarray, key: int) -> int:
    """Each legal verb gets its turn. No random generator is used, as a library's may change."""
    legal = np.flatnonzero(mask)
    verbs = np.unique(factors()[legal, 0])
    legal = legal[factors()[legal, 0] == verbs[key * 2_654_435_761 % 1009 % len(verbs)]]
    return WAIT if key % 3 == 0 and mask[WAIT] else int(legal[key * 40_503 % 997 % len(legal)])


def _some_frames(task: PixelTask) -> np.ndarray:
    """Of a game with one loop, after each kind of gesture."""
    from .pixels.game import PixelGame  # it loads the drawing code
    from .pixels.hand import ActionKind

    game, frames = PixelGame.fresh(GameSettings(rules="classic"), 0, task), []
    game.match.play(Move(type="set_line", line=0, stops=(0, 1, 2), loop=True))
    for kind in ActionKind:
        game.make((kind, 20 * kind, 10 * kind))
        game.match.advance(15_000 * kind)
        frames.append(game.frame())
    return np.stack(frames)


@functools.cache
def fingerprint(rules: str, pixels: PixelTask | None = None) -> dict[str, Any]:
    """Return the rule book's numbers, a hash of some games, and a hash of each feature over those games."""
    settings = GameSettings.model_validate({"rules": rules, "difficulty": 4})
    games, seen = Games(settings, range(_GAMES)), []
    for step in range(_STEPS):
        observation = games.observe()
        seen += [observation] if step % 10 == 0 else []
        masks = enumerate(observation["action_mask"], step * _GAMES + step // 2)
        games.step([_scattered_action(mask, key) for key, mask in masks])
    features: dict[str, str] = {}
    for name in seen[0]:
        array = np.stack([observation[name] for observation in seen]).astype(np.float16)
        named = {f"{name}.{feature}": array[..., i] for i, feature in enumerate(FEATURES.get(name, ()))}
        features |= {key: hash_arrays({"": part})[:8] for key, part in (named or {name: array}).items()}
    if pixels:
        features["frames"] = hash_arrays({"": _some_frames(pixels)})[:8]
    return {
        "version": settings.rules_version,
        "rules": {name: np.asarray(value).tolist() for name, value in VALUES[rules].items()},
        "play": state_sha256(games.states)[:8],
        "observations": features,
    }
