"""One colony game as a Gymnasium env."""

from typing import Any, cast

import gymnasium
import numpy as np

from ..colony.actions.space import FACTOR_SIZES, MAX_ENTITIES, MAX_UNITS, VERBS
from ..colony.engine.names import KINDS, SIDE
from ..colony.observe.features import LIMIT
from ..colony.seats import one_action
from ..colony.settings import ColonySettings
from ..colony.task import ColonyTask
from ..protocol import Arrays
from .spaces import next_seed
from .viewer import RENDER_FPS, RENDER_MODES, Viewer, check_render_mode, draw_colony

_BOUNDS: dict[str, tuple[float, float]] = {
    "colony": (-LIMIT, LIMIT),
    "entities": (-LIMIT, LIMIT),
    "unit_count": (0, MAX_UNITS),
    "entity_count": (0, MAX_ENTITIES),
    "kinds": (0, KINDS - 1),
    "places": (0, SIDE - 1),
    "goal_verbs": (0, VERBS - 1),
    "goal_targets": (-1, MAX_ENTITIES - 1),
    **dict.fromkeys(("active", "verb_mask", "direction_mask"), (0, 1)),
}
"""The other arrays may hold anything from 0 to the most that their type can."""


class ColonyEnv(gymnasium.Env[Arrays, np.ndarray]):
    """`Headway/Colony-v1`: run a Screeps economy.

    ## Actions
    A `MultiDiscrete` with a row of factors for each unit, which `colony/actions/space.py` names. The masks
    are in the observation. An illegal action acts as `none`, under which the unit carries on.
    `step` also takes `{unit: Order}`.

    ## Observations
    A `Dict` of padded entity tables, terrain planes and masks, which `colony/observe/observation.py` lists.

    ## Rewards
    0.1 x the energy harvested, plus the controller progress, over the step's `ask_every` ticks.
    `info` has the `score` so far and its parts, `harvest` and `progress`, for each tick of the limit.

    ## Start
    A spawn, and what the `start` adds. `reset(seed=n)` plays test game n of `headway eval`.

    ## End
    Truncated after `ticks`, and terminated if no creep and no spawn is left.

    ## Arguments
    Those of `ColonySettings`, such as `start`, `map`, `ask_every` and `ticks`. With
    `render_mode="rgb_array"`, `render` returns a picture. With `"human"`, a window shows each step.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        check_render_mode(render_mode)
        self.render_mode = render_mode
        self.games = ColonyTask(ColonySettings.parse(settings, "env")).envs([0])
        self._row = np.arange(1)
        self.viewer = Viewer(self.games.settings.headline()["map"], draw_colony)
        self.action_space = gymnasium.spaces.MultiDiscrete(np.tile(FACTOR_SIZES, (MAX_UNITS, 1)))
        boxes: dict[str, gymnasium.Space[Any]] = {}
        for name, array in self._observe()[0].items():
            low, high = _BOUNDS.get(name) or (0, np.iinfo(array.dtype).max)
            boxes[name] = gymnasium.spaces.Box(low, high, array.shape, array.dtype.type)
        self.observation_space = cast(gymnasium.Space[Arrays], gymnasium.spaces.Dict(boxes))

    def _observe(self) -> tuple[Arrays, dict[str, Any]]:
        observation, summary = self.games.observe_one(0), self.games.summary(self._row)
        info = {name: float(summary[name][0]) for name in ("score", *ColonySettings.score_parts)}
        return observation, info | {"illegal_actions": int(self.games.states["illegal_actions"][0])}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, dict[str, Any]]:
        """Start the game of `seed`, or without one a training game."""
        super().reset(seed=seed)
        self.games.reset(self._row, [next_seed(seed, self.np_random)])
        if self.render_mode == "human":
            self.render()
        return self._observe()

    def step(self, action: np.ndarray) -> tuple[Arrays, float, bool, bool, dict[str, Any]]:
        """Give each unit its action, and play `ask_every` ticks."""
        step = self.games.step(self._row, one_action(action, "the agent")[None])
        if self.render_mode == "human":
            self.render()
        observation, info = self._observe()
        return observation, float(step.rewards[0]), bool(step.terminated[0]), bool(step.truncated[0]), info

    def render(self) -> Any:
        """Return a picture of the game, or in the mode `human` show it in a window."""
        if self.render_mode == "human":
            self.viewer.show(self.games.states)
        return self.viewer.picture(self.games.states[0]) if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        """Close the window, if one is open."""
        self.viewer.close()
