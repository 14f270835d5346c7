"""Returning an env to an earlier state, which Gymnasium has no call for.

The first choice is to replay the episode's seed and actions: such a snapshot costs nothing to take, and can
be stored. An env that its seed does not determine is copied instead. Some envs pass for neither: a copy of a
Box2D env, for one, is a new env. So each way is tried out first, and every restore is checked.
"""

import copy
import functools
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from .games import Episode, Games
from .maker import Maker

Method = Literal["replay", "copy", "none"]
_STEPS_BEFORE, _STEPS_AFTER, _STEPS_IN_A_SAMPLE = 12, 8, 100
STARTING_FRESH = "its states can be restored by neither replaying nor copying it, so episodes start fresh"


class Past(NamedTuple):
    """How an episode came about. A snapshot takes the first few of its actions, so many can share one."""

    seed: int
    """-1 where it is not known."""
    actions: Any
    reseeds: dict[int, int]
    copied: tuple[Any, Episode] | None = None


def past_of(games: Games, row: int, method: Method) -> Past:
    """Return what restoring the present state of an env will need."""
    episode, copied = games.episodes[row], None
    if method == "copy":
        copied = copy.deepcopy(games.envs[row]), _forked(episode)
    return Past(episode.seed, episode.actions, dict(episode.reseeds), copied)


def _forked(episode: Episode) -> Episode:
    shown = {"observation": copy.deepcopy(episode.observation), "info": dict(episode.info)}
    return replace(episode, actions=list(episode.actions), reseeds=dict(episode.reseeds), notes={}, **shown)


def reseed(games: Games, row: int, seed: int) -> None:
    """Give an env a new future."""
    episode = games.episodes[row]
    episode.reseeds[len(episode.actions)] = seed
    games.envs[row].unwrapped.np_random = np.random.default_rng(seed)


def restore(games: Games, row: int, past: Past, steps: int, shown: Any) -> bool:
    """Put an env where it was after `steps` actions. Return whether it shows what it had `shown` then."""
    try:
        if past.copied:
            games.envs[row], games.episodes[row] = copy.deepcopy(past.copied[0]), _forked(past.copied[1])
        elif past.seed < 0 or not _replay(games, row, past, steps):
            return False
        games.show(row)
    except Exception:  # an env that has gone another way may refuse an action with any error
        return False
    return all(np.array_equal(games.now[name][row], shown[name]) for name in games.now.dtype.names or ())


def _replay(games: Games, row: int, past: Past, steps: int) -> bool:
    games.reset(row, past.seed)
    actions = games.for_the_env(np.array(past.actions[:steps]).reshape(steps, *games.layout.action.shape))
    for step in range(steps + 1):
        if step in past.reseeds:
            reseed(games, row, past.reseeds[step])
        if step < steps and ((episode := games.step(row, actions[step])).terminated or episode.truncated):
            return False
    return True


def random_actions(games: Games, rows: np.ndarray) -> np.ndarray:
    """Draw a legal action for each env, from its episode's own generator."""
    leaf, rngs = games.layout.action, games.rngs(rows)
    if leaf.kind == "numbers":
        low, high = leaf.bounds()
        bounded = np.isfinite(low) & np.isfinite(high)
        ends = np.where(bounded, low, -1), np.where(bounded, high, 1)
        return np.array([rng.uniform(*ends) for rng in rngs], leaf.dtype).reshape(len(rows), *leaf.shape)
    masks = games.action_masks(rows)
    keys = np.split(
        np.where(masks, [rng.random(masks.shape[1]) for rng in rngs], -1), np.cumsum(leaf.counts)[:-1], 1
    )
    actions: np.ndarray = np.column_stack([each.argmax(1) for each in keys]) + leaf.starts
    return actions.reshape(len(rows), *leaf.shape)


def _play_on(games: Games, row: int, steps: int) -> list[Any]:
    """Take some random steps, stopping at an ending. Return the observations and the rewards."""
    found, rows = [], np.array([row])
    games.episodes[row].notes.clear()
    for _ in range(steps):
        episode = games.step(row, games.for_the_env(random_actions(games, rows))[0])
        games.show(row)
        found.append((games.now[row].tobytes(), episode.reward))
        if episode.terminated or episode.truncated:
            break
    return found


def sample_of(maker: Maker) -> list[Any]:
    """Return what random play meets in a few episodes' first steps, by which two copies of an env compare."""
    games, found = Games(maker, 1), []
    with games.calling():
        for seed in range(3):
            games.reset(0, seed)
            found += [games.now[0].tobytes(), *_play_on(games, 0, _STEPS_IN_A_SAMPLE)]
    return found


def _reproduces(games: Games, method: Method, seed: int) -> bool:
    """Take a snapshot in one env, restore it in another, and see whether both then go the same way."""
    games.reset(0, seed)
    steps = len(_play_on(games, 0, _STEPS_BEFORE)) - 1
    games.reset(0, seed)
    _play_on(games, 0, steps)
    if games.episodes[0].terminated or games.episodes[0].truncated:
        games.reset(0, seed)
    try:
        past, steps, shown = past_of(games, 0, method), len(games.episodes[0].actions), games.now[0].copy()
        after = _play_on(games, 0, _STEPS_AFTER)
        if not restore(games, 1, past, steps, shown):
            return False
        # Chance from outside the env, as from NumPy's global generator, makes a true copy go another way.
        return _play_on(games, 1, _STEPS_AFTER) == after or (method == "copy" and _kept_its_state(past))
    except Exception:  # copying can fail with any error
        return False


def _kept_its_state(past: Past) -> bool:
    """An env that is pickled by its constructor's arguments, as with `EzPickle`, copies as a new one."""
    assert past.copied is not None
    return "__setstate__" not in dir(past.copied[0].unwrapped)


@functools.lru_cache(maxsize=16)
def method_of(maker: Maker) -> Method:
    """Try out the ways of restoring an env, and return the first that works."""
    games = Games(maker, 2)
    with games.calling():
        try:
            for method in ("replay", "copy"):
                if all(_reproduces(games, method, seed) for seed in range(3)):
                    return method
                games.envs[1] = maker.make()  # it may now hold a broken copy
        finally:
            games.envs[:] = games.envs[:1]
    maker.say_once(STARTING_FRESH)
    return "none"
