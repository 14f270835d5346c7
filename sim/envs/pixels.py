"""The `classic` game through a player's own eyes and hands."""

import operator
from typing import Any, cast

import gymnasium
import numpy as np

from ...store.hashing import hash_json
from ..metro.pixels.hand import PROFILES, SCREEN, ActionKind, Desk
from ..metro.pixels.paint import frame_of
from ..metro.pointer.pace import TICKS_A_SECOND
from ..metro.scenario.format import Scenario
from ..metro.scenario.match import Match
from ..metro.settings import GameSettings
from .spaces import next_seed

REWARD_MODES = ("deliveries", "display_score_delta")
_MOST_TICKS = 3600
_LONGEST_SECONDS = 1_000_000
_PROTOCOL = {
    "version": 1,
    "kinds": [kind.name for kind in ActionKind],
    "screen": SCREEN,
    "profiles": PROFILES,
}


class PlayerPixelEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    """`Headway/Pixels-v1`: only frames in, and only pointer and key events out.

    ## Actions
    `MultiDiscrete([8, width, height])`: an `ActionKind`, and a place that `MOTION`, `DOWN` and `UP` use.
    Press on a station, drag over others and let go on the last, or on the first for a loop. A line's button
    removes it or buys it. `SPACE` pauses, and the keys set the speed to 1, 2 and 4.

    ## Observations
    The frame with its cursor, as bytes: (3, 108, 192), or (3, 180, 320) with `render_profile="fidelity"`.

    ## Rewards
    The step's deliveries, or with `reward_mode="display_score_delta"` its change in credits.

    ## Start
    Three stations and no line, with the cursor in the middle. `reset(seed=n)` plays test game n.

    ## End
    Terminated when passengers are overdue; truncated after `max_episode_steps`.

    ## Arguments
    A step lasts `fixed_ticks` sixtieths of a second.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(
        self,
        *,
        render_mode: str | None = None,
        render_profile: str = "fast",
        fixed_ticks: int = 6,
        reward_mode: str = "deliveries",
        max_episode_steps: int = 36_000,
    ) -> None:
        for name, value, choices in (
            ("render_mode", render_mode, (None, "rgb_array")),
            ("render_profile", render_profile, tuple(PROFILES)),
            ("reward_mode", reward_mode, REWARD_MODES),
        ):
            if value not in choices:
                raise ValueError(f"expected a {name} of {' or '.join(map(str, choices))}, got {value!r}")
        self.fixed_ticks, self.max_episode_steps = (
            operator.index(fixed_ticks),
            operator.index(max_episode_steps),
        )
        if not 1 <= fixed_ticks <= _MOST_TICKS or max_episode_steps < 1:
            raise ValueError(
                f"expected fixed_ticks from 1 to {_MOST_TICKS} and max_episode_steps from 1, "
                f"got {fixed_ticks} and {max_episode_steps}"
            )
        self.render_mode, self.reward_mode = render_mode, reward_mode
        self.metadata = self.metadata | {"render_fps": TICKS_A_SECOND / fixed_ticks}
        width, height = self._grid = PROFILES[render_profile]
        self.observation_space = gymnasium.spaces.Box(0, 255, (3, height, width), np.uint8)
        self.action_space = gymnasium.spaces.MultiDiscrete([len(ActionKind), width, height])
        self._settings = GameSettings(rules="classic", max_seconds=_LONGEST_SECONDS)
        task = [
            self._settings.rules_version,
            render_profile,
            reward_mode,
            self.fixed_ticks,
            self.max_episode_steps,
        ]
        self._about = {
            "protocol_fingerprint": hash_json(_PROTOCOL),
            "task_fingerprint": hash_json([_PROTOCOL, task]),
            "reward_mode": reward_mode,
            "render_profile": render_profile,
        }
        self._begin(0)

    def _begin(self, seed: int) -> None:
        self.desk = Desk(Match(Scenario.fresh(self._settings, seed)), self._grid)
        """The game itself, for teachers and tests. A policy must not look."""
        self._decision, self._ending = 0, cast(str | None, None)

    def _observe(self) -> tuple[np.ndarray, dict[str, Any]]:
        desk = self.desk
        return frame_of(desk), self._about | {
            "decision": self._decision,
            "cursor": (int(desk.pointer.pixel.real), int(desk.pointer.pixel.imag)),
            "pointer_down": bool(desk.hand["down"]),
            "termination_reason": self._ending,
        }

    def _earned(self) -> int:
        match = self.desk.match
        return match.score if self.reward_mode == "deliveries" else int(match.state["classic"]["credits"])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._begin(next_seed(seed, self.np_random))
        return self._observe()

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if self._ending:
            raise gymnasium.error.ResetNeeded("the game has ended; call reset")
        if (action := np.asarray(action)).dtype.kind not in "iu" or action.astype(
            np.int64
        ) not in self.action_space:
            raise ValueError(f"expected an action in {self.action_space}, got {action!r}")
        match, before = self.desk.match, self._earned()
        self.desk.act(*action.tolist())
        self.desk.let_pass(self.fixed_ticks)
        self._decision += 1
        if match.finished or self._decision == self.max_episode_steps:
            self._ending = "game_over" if match.lost else "horizon"
        frame, info = self._observe()
        if self._ending:
            info["game_episode"] = {
                "deliveries": match.score,
                "display_score": int(match.state["classic"]["credits"]),
                "seed": match.start.seed,
                "simulation_time_ms": match.time_ms,
            }
        return (
            frame,
            float(self._earned() - before),
            self._ending == "game_over",
            self._ending == "horizon",
            info,
        )

    def render(self) -> Any:
        """The window's picture, (1080, 1920, 3), with the cursor."""
        from ..metro.pixels.screen import draw_screen  # pygame, which frames do without

        return draw_screen(self.desk)
