"""One game as a Gymnasium env."""

from typing import Any

import gymnasium
import numpy as np

from ..metro.actions.space import ACTIONS
from ..metro.games import Games
from ..metro.observe.observation import Observation, Observer
from ..metro.settings import GameSettings
from .spaces import as_space_types, next_seed, observation_space
from .viewer import RENDER_FPS, RENDER_MODES, Viewer, check_render_mode


class MetroEnv(gymnasium.Env[Observation, np.int64]):
    """`Headway/City-v1`: build a metro, and deliver passengers until a station overcrowds.

    `Headway/Classic-v1` is the same under the `classic` rules, where `max_seconds` is 3,600 by default.

    ## Actions
    One `Discrete` over every macro action; `headway.sim.Action` converts. The legal ones are in
    `info["action_mask"]` and `action_masks()`. An illegal action acts as `wait`, or takes the first offer.

    ## Observations
    A `Dict` of padded arrays, which `observe/observation.py` lists.

    ## Rewards
    The passengers delivered during the step. Only `wait` lets time pass.

    ## Start
    Three stations and no line. `reset(seed=n)` plays the same game as `headway record --seed n`.

    ## End
    Terminated when a station overcrowds; truncated at `max_seconds`, if that is set.

    ## Arguments
    Those of `GameSettings`: `city`, `difficulty` and `max_seconds`. With `render_mode="rgb_array"`, `render`
    gives a picture, and with `"human"` a window shows each step. `timetable=False` is faster, and leaves out
    the arrays whose names end in `_ahead`.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, *, timetable: bool = True, **settings: Any) -> None:
        check_render_mode(render_mode)
        self.render_mode = render_mode
        self.observation_space = observation_space(timetable=timetable)
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)
        self.games = Games(GameSettings.parse(settings, "env"), [0])
        self._observer, self._row = Observer(1, timetable=timetable), np.zeros(1, np.int64)
        self.mask = self._observer.fill(self.games.states, self._row)["action_mask"][0]
        """The latest observation's legal actions. `action_masks` gives a copy."""
        self.viewer = Viewer(self.games.settings.city.name)

    def _observe(self) -> tuple[Observation, dict[str, Any]]:
        arrays = as_space_types(self._observer.fill(self.games.states, self._row))
        observation = {name: array[0].copy() for name, array in arrays.items()}
        state, self.mask = self.games.states[0], self._observer.arrays["action_mask"][0]
        info = {
            "action_mask": observation["action_mask"],
            "deliveries": int(state["delivered"]),
            "illegal_actions": int(state["illegal_actions"]),
        }
        if self.render_mode == "human":
            self.render()
        return observation, info

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start the game of `seed`, or without one a training game."""
        super().reset(seed=seed)
        self.games.restart([next_seed(seed, self.np_random)])
        return self._observe()

    def step(self, action: np.int64) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Play one macro action, by its index."""
        reward = float(self.games.step([int(action)])[0])
        observation, info = self._observe()
        lost = bool(self.games.lost[0])
        return observation, reward, lost, bool(self.games.finished[0]) and not lost, info

    def action_masks(self) -> np.ndarray:
        """Return the legal actions as booleans, under the name that sb3-contrib looks for."""
        return np.array(self.mask, np.bool_)

    def render(self) -> Any:
        """Return a (540, 960, 3) picture in the mode `rgb_array`, and otherwise None."""
        if self.render_mode == "human":
            self.viewer.show(self.games.states)
        return self.viewer.picture(self.games.states[0]) if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        """Close the window, if there is one."""
        self.viewer.close()
