"""Many games as one Gymnasium vector env, with no Python for each game."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ..metro.actions.space import ACTIONS
from ..metro.games import Games
from ..metro.observe.observation import Observation, Observer
from ..metro.settings import GameSettings
from ..threads import run_all, slices
from .spaces import as_space_types, next_seed, observation_space

Info = dict[str, Any]


class MetroVectorEnv(VectorEnv[Observation, np.ndarray, np.ndarray]):
    """Gives what a `SyncVectorEnv` of `MetroEnv`s gives, in each autoreset mode.

    With `copy=False` the next call overwrites the observations and masks, so none is allocated.
    """

    def __init__(
        self,
        num_envs: int = 1,
        *,
        threads: int = 1,
        copy: bool = True,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: None = None,
        **settings: Any,
    ) -> None:
        self.num_envs, self.copy, self.render_mode = num_envs, copy, render_mode
        self.metadata = {"autoreset_mode": AutoresetMode(autoreset_mode)}
        self.single_observation_space = observation_space()
        self.single_action_space = gymnasium.spaces.Discrete(ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.games = Games(GameSettings.parse(settings, "env"), range(num_envs), threads)
        self._max_steps = max_episode_steps
        self._observer, self._rows = Observer(num_envs), np.arange(num_envs)
        self._streams = [seeding.np_random()[0] for _ in range(num_envs)]
        self._done = np.zeros(num_envs, np.bool_)

    def _restart(self, rows: np.ndarray, seeds: Sequence[int | None] | None = None) -> None:
        starts = []
        for row in rows:
            asked = None if seeds is None else seeds[row]
            seed = None if asked is None else int(asked)
            if seed is not None:
                self._streams[row] = seeding.np_random(seed)[0]
            starts.append(next_seed(seed, self._streams[row]))
        self.games.restart(starts, rows)
        self._done[rows] = False

    def _observe(self) -> Observation:
        threads, states = self.games.threads, self.games.states
        parts = [None] if threads == 1 else slices(self.num_envs, threads)
        run_all(lambda part: self._observer.fill(states, self._rows, part), parts, threads)
        arrays = as_space_types(self._observer.arrays)
        return {name: array.copy() if self.copy else array for name, array in arrays.items()}

    def _info(self, masks: np.ndarray, rows: np.ndarray | None = None) -> Info:
        """Gymnasium's layout: beside each key, `_key` says which games it is given for."""
        illegal = self.games.states["illegal_actions"].astype(np.int64)
        info = {"action_mask": masks, "deliveries": self.games.scores, "illegal_actions": illegal}
        given = np.ones(self.num_envs, np.bool_) if rows is None else rows
        if rows is not None:
            info = {key: (values.T * rows).T for key, values in info.items()}
        return info | {f"_{key}": given.copy() for key in info}

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        seeds = range(seed, seed + self.num_envs) if isinstance(seed, int | np.integer) else seed
        if seeds is not None and len(seeds) != self.num_envs:
            raise ValueError(f"expected one seed or {self.num_envs} of them, got {len(seeds)}")
        chosen = (options or {}).get("reset_mask")
        self._restart(self._rows if chosen is None else self._rows[chosen], seeds)
        observation = self._observe()
        return observation, self._info(observation["action_mask"], chosen)

    def step(self, actions: np.ndarray) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, Info]:
        mode, games = self.metadata["autoreset_mode"], self.games
        if mode == AutoresetMode.DISABLED and self._done.any():
            raise gymnasium.error.ResetNeeded("a game has ended: call reset(options={'reset_mask': done})")
        rewards = games.step(actions).astype(np.float64)
        if self._done.any():
            rewards[self._done] = 0
            self._restart(self._rows[self._done])
        terminated = games.lost
        truncated = games.finished & ~terminated
        if self._max_steps is not None:
            truncated |= games.states["decisions"] >= self._max_steps
        self._done = terminated | truncated

        final: Info = {}
        if mode == AutoresetMode.SAME_STEP and self._done.any():
            final = self._final(self._done.copy())
            self._restart(self._rows[self._done])
        observation = self._observe()
        return observation, rewards, terminated, truncated, self._info(observation["action_mask"]) | final

    def _final(self, done: np.ndarray) -> Info:
        last = as_space_types(self.games.observe(self._rows[done]))
        observations = np.full(self.num_envs, None, object)
        observations[done] = [{name: array[i] for name, array in last.items()} for i in range(done.sum())]
        masks = np.zeros((self.num_envs, ACTIONS), np.int8)
        masks[done] = last["action_mask"]
        info = self._info(masks, done)
        return {"final_obs": observations, "_final_obs": done, "final_info": info, "_final_info": done.copy()}

    def action_masks(self) -> np.ndarray:
        return self._observer.arrays["action_mask"].copy()
