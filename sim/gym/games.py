"""A batch of a user's envs, any few of which can be reset or stepped. Gymnasium's vector envs step all."""

import copy
import math
import weakref
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from gymnasium.vector.utils import concatenate, create_empty_array

from ...store.errors import HeadwayError
from ...store.imports import calling
from ..protocol import Arrays
from ..seats import Seat
from .maker import Env, Maker
from .spaces import MASK, check_observations, outside, part_of


@dataclass
class Episode:
    """The course of one env's present episode. Its seed, actions and reseedings are enough to replay it."""

    seed: int
    observation: Any = None
    info: dict[str, Any] = field(default_factory=dict)
    actions: list[Any] = field(default_factory=list)
    reseeds: dict[int, int] = field(default_factory=dict)
    """The steps before which the env's generator was replaced, with the seeds."""
    score: float = 0.0
    reward: float = 0.0
    reward_sizes: float = 0.0
    """The sum of the rewards' absolute values."""
    lowest_reward: float = math.inf
    lowest_step: int = 0
    terminated: bool = False
    truncated: bool = False
    notes: dict[object, Any] = field(default_factory=dict)


def _give_back(maker: Maker, envs: list[Env]) -> None:
    maker.idle += envs


class Games:
    """What a player of a Gymnasium env is given. It may read `envs`, `observe` and `action_masks`."""

    def __init__(self, maker: Maker, count: int, envs: list[Env] | None = None) -> None:
        self.maker, self.layout = maker, maker.layout
        self.envs = [maker.take() for _ in range(count)] if envs is None else envs
        self.episodes = [Episode(0) for _ in range(count)]
        self.now = np.zeros(count, self.layout.columns())
        """Each env's present observation and mask."""
        self._columns = [(leaf, self.now[leaf.name]) for leaf in self.layout.observations]
        self._action_bounds = self.layout.action.bounds()
        if envs is None:
            weakref.finalize(self, _give_back, maker, self.envs)

    def __len__(self) -> int:
        return len(self.episodes)

    def observe(self, rows: np.ndarray) -> Any:
        """Return the observations at `rows`, batched as by one of Gymnasium's vector envs."""
        space, found = self.maker.observation_space, [self.episodes[row].observation for row in rows]
        room: Any = create_empty_array(space, len(found))
        return concatenate(space, found, room)

    def action_masks(self, rows: np.ndarray) -> np.ndarray:
        """Return (B, choices) flags for the legal actions. All are set if the env has no masks."""
        if self.layout.masked:
            return np.asarray(self.now[MASK][rows])
        return np.ones((len(rows), sum(self.layout.action.counts)), np.bool_)

    def arrays(self, rows: np.ndarray) -> Arrays:
        """Return the columns that a network reads."""
        return {name: self.now[name][rows] for name in self.now.dtype.names or ()}

    def rngs(self, rows: np.ndarray) -> list[np.random.Generator]:
        """Return a generator for each episode's player, so that its draws do not depend on the batch."""
        episodes = [self.episodes[row] for row in rows]
        for episode in episodes:
            if "rng" not in episode.notes:
                episode.notes["rng"] = np.random.default_rng([episode.seed, 1])
        return [episode.notes["rng"] for episode in episodes]

    def seats(self, rows: np.ndarray) -> list[Seat]:
        """Return the envs at `rows`, as a script meets them."""
        found = []
        for row in rows:
            episode = self.episodes[row]
            last = episode.actions[-1] if episode.actions else None
            extras = {"env": self.envs[row], "info": episode.info, "last_action": last}
            found.append(Seat(episode.observation, extras, episode.notes))
        return found

    def as_actions(self, choices: Any, who: str) -> np.ndarray:
        """Return a player's answers as one array, or raise an error for the user that names `who`."""
        leaf = self.layout.action
        try:
            actions = np.array(choices).reshape(len(choices), *leaf.shape)
            stored = actions.astype(leaf.dtype) if np.isfinite(actions).all() else None
        except (TypeError, ValueError):
            stored = None
        if stored is not None and (
            leaf.kind != "choices" or ((stored == actions).all() and not outside(leaf, stored).any())
        ):
            return stored
        for choice in choices if isinstance(choices, list | np.ndarray) and len(choices) > 1 else ():
            self.as_actions([choice], who)
        shown = choices[0] if isinstance(choices, list | np.ndarray) and len(choices) == 1 else choices
        raise HeadwayError(f"{who} gave {shown!r:.60}; return an action of {self.maker.action_space}")

    def for_the_env(self, actions: np.ndarray) -> list[Any]:
        """Return a batch of actions as the env takes them. Continuous ones are clipped to their bounds."""
        if self.layout.action.kind == "numbers":
            actions = np.clip(actions, *self._action_bounds)
        elif not self.layout.action.shape:
            return list(actions.tolist())
        return list(actions.astype(self.maker.action_space.dtype))

    def reset(self, row: int, seed: int) -> None:
        """Begin an episode. Like `step`, it must be called inside `calling`."""
        self.episodes[row] = episode = Episode(seed)
        episode.observation, episode.info = self.envs[row].reset(seed=seed)
        self.show(row)

    def step(self, row: int, action: Any) -> Episode:
        """Take an action from `for_the_env`, and enforce the time limit."""
        episode, maker = self.episodes[row], self.maker
        episode.actions.append(action)
        result = self.envs[row].step(action if isinstance(action, int) else copy.copy(action))
        episode.observation, reward, episode.terminated, truncated, episode.info = result
        episode.reward = reward = reward if type(reward) is float else float(np.asarray(reward).item())
        if not math.isfinite(reward):
            raise HeadwayError(
                f"{maker.who} gave a reward of {reward} in step {len(episode.actions)}; correct it"
            )
        episode.score += reward
        episode.reward_sizes += abs(reward)
        if reward < episode.lowest_reward:
            episode.lowest_reward, episode.lowest_step = reward, len(episode.actions)
        late = len(episode.actions) >= maker.limit
        if late and not (maker.stated_limit or truncated or episode.terminated):
            maker.say_once(
                f"it has no time limit, so episodes stop after {maker.limit:,} steps; see max_steps"
            )
        episode.truncated = (truncated or late) and not episode.terminated
        return episode

    def show(self, row: int) -> None:
        """Copy an env's latest observation and mask into `now`."""
        episode = self.episodes[row]
        for leaf, column in self._columns:
            try:
                value = part_of(episode.observation, leaf)
                if getattr(value, "shape", () if isinstance(value, int) else None) != leaf.shape:
                    value = np.reshape(value, leaf.shape)
                column[row] = value
            except (KeyError, IndexError, TypeError, ValueError, OverflowError):
                raise HeadwayError(
                    f"{self.maker.who} gave an {leaf.name} that does not fit its space; correct it"
                ) from None
        if self.layout.masked:
            over = episode.terminated
            self.now[MASK][row] = True if over else self.maker.mask_of(self.envs[row], episode.info)

    def check(self, rows: np.ndarray) -> None:
        """Raise an error for the user if what these envs now show could not be played or learned from."""
        try:
            check_observations(self.layout, now := self.now[rows])
        except ValueError as error:
            raise HeadwayError(f"{self.maker.who} gave an {' that '.join(error.args)}; correct it") from None
        if self.layout.masked and len(rows):
            firsts = np.cumsum([0, *self.layout.action.counts[:-1]])
            for row in rows[~np.logical_or.reduceat(now[MASK], firsts, 1).all(1)]:
                if not self.episodes[row].truncated:
                    raise HeadwayError(
                        f"{self.maker.who} masked every action in mid-episode; leave one legal"
                    )
                self.now[MASK][row] = True

    def calling(self) -> Any:
        """Return the context in which to reset and step."""
        return calling(self.maker.who)
