"""Many games as one Gymnasium vector env, with no Python for each game."""

from collections.abc import Callable, Sequence
from copy import copy as shallow_copy
from copy import deepcopy
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ..metro.actions.moves import step_games
from ..metro.actions.space import ACTIONS
from ..metro.games import Games, one_each
from ..metro.observe.observation import Observation, Observer, observe, room_for_surveys
from ..threads import available_cores
from .single import MetroEnv
from .spaces import as_space_types, next_seed
from .viewer import RENDER_MODES, check_render_mode

Info = dict[str, Any]
_GAMES_A_THREAD = 16


def _step_limit(max_episode_steps: int | None) -> int | None:
    """Read the limit as `gymnasium.make` does, where -1 means none."""
    if max_episode_steps is None or max_episode_steps == -1:
        return None
    if not isinstance(max_episode_steps, int | np.integer):
        raise TypeError(f"expected a whole number as max_episode_steps, got {max_episode_steps!r}")
    if max_episode_steps < 1:
        raise ValueError(
            f"expected a max_episode_steps of 1 or more, or -1 for none, got {max_episode_steps}"
        )
    return max_episode_steps


def _reset_mask(options: dict[str, Any] | None, num_envs: int) -> np.ndarray | None:
    """Return the games that a reset is for, or None for all. It refuses what `SyncVectorEnv` refuses."""
    if "reset_mask" not in (options := options or {}):
        return None
    mask, expected = options["reset_mask"], f"expected a NumPy array of {num_envs} booleans as reset_mask"
    if not isinstance(mask, np.ndarray):
        raise TypeError(f"{expected}, got a {type(mask).__name__}")
    if mask.shape != (num_envs,):
        raise ValueError(f"{expected}, got shape {mask.shape}")
    if mask.dtype != np.bool_:
        raise TypeError(f"{expected}, got {mask.dtype}")
    if not mask.any():
        raise ValueError(f"{expected}, with one or more True, got none")
    return mask


class MetroVectorEnv(VectorEnv[Observation, np.ndarray, np.ndarray]):
    """Many games that give what a `SyncVectorEnv` of `MetroEnv`s gives, in each autoreset mode.

    By default it uses a thread for each 16 games, up to the number of cores. Results do not depend on that.
    With `copy=False` the next call overwrites the observations and masks, so none is allocated.
    `disable_env_checker` is taken as `gymnasium.make` takes it, but no checker runs here in any case.
    """

    def __init__(
        self,
        num_envs: int = 1,
        *,
        threads: int | None = None,
        copy: bool = True,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,
        render_mode: str | None = None,
        timetable: bool = True,
        **settings: Any,
    ) -> None:
        if num_envs < 1:
            raise ValueError(f"expected a num_envs of 1 or more, got {num_envs}")
        check_render_mode(render_mode, (*RENDER_MODES, "rgb_array_list"))
        first = MetroEnv(render_mode and render_mode.removesuffix("_list"), timetable=timetable, **settings)
        self.num_envs, self.copy, self.render_mode = num_envs, copy, render_mode
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = deepcopy(first.metadata) | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space, self.single_action_space = first.observation_space, first.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        threads = min(available_cores(), max(1, num_envs // _GAMES_A_THREAD)) if threads is None else threads
        self.games = Games(first.games.settings, range(num_envs), threads)
        self._max_steps, self._viewer = _step_limit(max_episode_steps), first.viewer
        self._observer, self._rows = Observer(num_envs, timetable=timetable), np.arange(num_envs)
        self._timetable, self._surveys = timetable, room_for_surveys(num_envs)
        self._envs = [shallow_copy(first) for _ in range(num_envs)]
        """Each holds its game's rng, and whatever `set_attr` gave it. Stepping goes round them."""
        self._done, self._is_reset = np.zeros(num_envs, np.bool_), False
        self._frames: dict[int, list[np.ndarray]] = {}

    @property
    def envs(self) -> list[MetroEnv]:
        """Each game as a `MetroEnv`, whose state is a view of its row in the batch."""
        # They are pointed at their rows each time, because pickling turns a view into a copy.
        for row, env in enumerate(self._envs):
            env.games, env.spec = shallow_copy(env.games), self.spec
            env.games.states = self.games.states[row : row + 1]
            env.mask = self._observer.arrays["action_mask"][row]
        return self._envs

    @property  # type: ignore[misc]
    def np_random(self) -> tuple[np.random.Generator, ...]:  # type: ignore[override]
        """Each game's rng, which picks the games that follow it."""
        return tuple(env.np_random for env in self._envs)

    @property
    def np_random_seed(self) -> tuple[int, ...]:  # type: ignore[override]
        """The seed of each game's rng."""
        return tuple(env.np_random_seed for env in self._envs)

    def _restart(self, rows: np.ndarray, seeds: Sequence[int | None] | None = None) -> None:
        starts = []
        for row in rows:
            asked, env = None if seeds is None else seeds[row], self._envs[row]
            seed = int(asked) if isinstance(asked, np.integer) else asked
            gymnasium.Env.reset(env, seed=seed)  # this only seeds its rng
            starts.append(next_seed(seed, env.np_random))
            self._frames.pop(row, None)
        self.games.restart(starts, rows)
        self._done[rows] = False

    def _require_reset(self) -> None:
        if not self._is_reset:
            raise gymnasium.error.ResetNeeded("no game has begun: call reset")

    def _show(self, rows: np.ndarray) -> None:
        """Draw the games that have changed, in the render modes that do so unasked."""
        if self.render_mode == "human":
            self._viewer.show(self.games.states)
        elif self.render_mode == "rgb_array_list":
            for row in rows.tolist():
                self._frames.setdefault(row, []).append(self._viewer.picture(self.games.states[row]))

    def _observe(self, prepare: Callable[[slice], None] | None = None) -> None:
        if self.copy:  # filling new arrays is faster than filling old ones and copying those
            self._observer = Observer(self.num_envs, timetable=self._timetable)
        self._observer.fill(self.games.states, self._rows, self.games.threads, self._surveys, prepare)

    def _observation(self) -> Observation:
        arrays = as_space_types(self._observer.arrays)
        return arrays | {"action_mask": arrays["action_mask"].copy()} if self.copy else arrays

    def _info(self, masks: np.ndarray, rows: np.ndarray | None = None) -> Info:
        """This is Gymnasium's layout: beside each key, `_key` says which games it is given for."""
        illegal = self.games.states["illegal_actions"].astype(np.int64)
        info = {"action_mask": masks, "deliveries": self.games.scores, "illegal_actions": illegal}
        given = np.ones(self.num_envs, np.bool_) if rows is None else rows
        if rows is not None:
            info = {key: (values.T * rows).T for key, values in info.items()}
        return info | {f"_{key}": given.copy() for key in info}

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        """Restart every game, or those in `options["reset_mask"]`. One seed n means n, n + 1 and so on."""
        seeds = range(int(seed), int(seed) + self.num_envs) if isinstance(seed, int | np.integer) else seed
        if seeds is not None and len(seeds) != self.num_envs:
            raise ValueError(f"expected one seed or {self.num_envs} of them, got {len(seeds)}")
        chosen = _reset_mask(options, self.num_envs)
        rows = self._rows if chosen is None else self._rows[chosen]
        self._restart(rows, seeds)
        self._is_reset = True
        self._show(rows)
        self._observe()
        observation = self._observation()
        return observation, self._info(observation["action_mask"], chosen)

    def _play(self, actions: np.ndarray) -> np.ndarray:
        """Restart the games that had ended, step the rest, observe all, and return the rewards."""
        rewards, playing = np.zeros(self.num_envs), ~self._done
        if self._done.any():
            self._restart(self._rows[self._done])

        def step_part(part: slice) -> None:
            rows = self._rows[part][playing[part]]
            step_games(self.games.states, rows, actions[rows], delivered := np.empty(len(rows), np.int64))
            rewards[rows] = delivered

        self._observe(step_part)
        return rewards

    def step(self, actions: np.ndarray) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, Info]:
        """Play one macro action in each game, and restart those that end as `autoreset_mode` says."""
        self._require_reset()
        mode, games = self.autoreset_mode, self.games
        if mode == AutoresetMode.DISABLED and self._done.any():
            raise gymnasium.error.ResetNeeded("a game has ended: call reset(options={'reset_mask': done})")
        rewards = self._play(one_each(actions, self._rows))
        terminated = games.lost
        truncated = games.finished & ~terminated
        if self._max_steps is not None:
            truncated |= games.states["decisions"] >= self._max_steps
        self._done = terminated | truncated

        final: Info = {}
        if mode == AutoresetMode.SAME_STEP and self._done.any():
            final = self._final(self._done.copy())
            self._restart(ended := self._rows[self._done])
            for name, array in observe(games.states, ended, timetable=self._timetable).items():
                self._observer.arrays[name][ended] = array
        self._show(self._rows)
        observation = self._observation()
        return observation, rewards, terminated, truncated, self._info(observation["action_mask"]) | final

    def _final(self, done: np.ndarray) -> Info:
        last = as_space_types({name: array[done] for name, array in self._observer.arrays.items()})
        observations = np.full(self.num_envs, None, object)
        observations[done] = [{name: array[i] for name, array in last.items()} for i in range(done.sum())]
        masks = np.zeros((self.num_envs, ACTIONS), np.int8)
        masks[done] = last["action_mask"]
        info = self._info(masks, done)
        return {"final_obs": observations, "_final_obs": done, "final_info": info, "_final_info": done.copy()}

    def action_masks(self) -> np.ndarray:
        """Return each game's legal actions as booleans."""
        return self._observer.arrays["action_mask"].copy()

    def render(self) -> tuple[Any, ...] | None:
        """Return each game's picture, or with `rgb_array_list` its pictures since the last call or reset.

        In the mode `human`, and without a mode, return None.
        """
        if self.render_mode is None:
            return None
        self._require_reset()
        if self.render_mode == "human":
            self._viewer.show(self.games.states)
            return None
        if self.render_mode == "rgb_array":
            return tuple(self._viewer.picture(state) for state in self.games.states)
        return tuple(self._frames.pop(row, []) for row in range(self.num_envs))

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Call a method of each game's env, or read an attribute, and return the results."""
        if name == "render":
            return self.render() or (None,) * self.num_envs
        found = (getattr(env, name) for env in self.envs)
        results = tuple(each(*args, **kwargs) if callable(each) else each for each in found)
        if name in ("reset", "step"):
            self._is_reset = True
            self._observe()
        return results

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Return an attribute of each game's env."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute of each game's env: to one value, or to its own from a list or a tuple."""
        values = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(values) != self.num_envs:
            raise ValueError(f"expected one value or {self.num_envs} of them, got {len(values)}")
        for env, value in zip(self._envs, values, strict=True):
            setattr(env, name, value)

    def close_extras(self, **kwargs: Any) -> None:
        """Close the window, if there is one."""
        self._viewer.close()
