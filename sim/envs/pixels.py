"""The `classic` game through a player's own eyes and hands."""

from typing import Any, TypeVar

import gymnasium
import numpy as np

from ...store.hashing import hash_json
from ..metro.pixels.game import PixelGame
from ..metro.pixels.hand import PROFILES, SCREEN, ActionKind, Desk, Gesture
from ..metro.pixels.task import CONTROLS, PixelTask
from ..metro.pointer.pace import TICKS_A_SECOND
from ..metro.settings import GameSettings
from .spaces import next_seed

REWARD_MODES = ("deliveries", "display_score_delta")
_LONGEST_SECONDS = 1_000_000
_PROTOCOL = {"kinds": [kind.name for kind in ActionKind], "screen": SCREEN, "profiles": PROFILES}

T = TypeVar("T")


class NotPlaying(gymnasium.error.ResetNeeded, RuntimeError):
    """The env has no game in play. Gymnasium's programs catch one base, and python_mini_metro's the other."""


def _choice(name: str, value: object, choices: tuple[T, ...]) -> T:
    if value not in choices:
        kind = ValueError if isinstance(value, str | type(choices[0])) or None in choices else TypeError
        raise kind(f"expected a {name} of {' or '.join(map(str, choices))}, got {value!r}")
    return choices[choices.index(value)]


def _count(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise TypeError(f"expected a whole number as {name}, got {value!r}")
    if value < 1:
        raise ValueError(f"expected a {name} of 1 or more, got {value}")
    return int(value)


class PlayerPixelEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    """`Headway/Pixels-v1`: only frames in, and only pointer and key events out.

    ## Actions
    `MultiDiscrete([8, width, height])`: an `ActionKind`, and a place that `MOTION`, `DOWN` and `UP` use.
    Press on a station, drag over others and let go on the last, or on the first for a loop. A line's button
    removes it or buys it. `SPACE` pauses and resumes, and the keys set the speed to 1, 2 and 4. So do the
    buttons at the bottom left.

    ## Observations
    The frame with its cursor, as bytes: (3, 108, 192), or (3, 180, 320) with `render_profile="fidelity"`.

    ## Rewards
    The step's deliveries, or with `reward_mode="display_score_delta"` its change in credits.

    ## Start
    Three stations and no line, with the cursor in the middle. `reset(seed=n)` plays test game n.

    ## End
    Terminated when passengers are overdue; truncated after `max_episode_steps`.

    ## Arguments
    A step lasts `fixed_ticks` sixtieths of a second. `controls` is the version of the mouse and the keys:
    2 follows python_mini_metro, and 1 is for networks that were trained with it.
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
        controls: int = CONTROLS[-1],
    ) -> None:
        self.render_mode = _choice("render_mode", render_mode, (None, "rgb_array"))
        self.reward_mode = _choice("reward_mode", reward_mode, REWARD_MODES)
        self.fixed_ticks = _count("fixed_ticks", fixed_ticks)
        self.max_episode_steps = _count("max_episode_steps", max_episode_steps)
        profile: Any = _choice("render_profile", render_profile, tuple(PROFILES))
        # The upper limits of a `PixelTask` are for what the stages hold in memory, so they do not apply here.
        self.task = task = PixelTask.model_construct(
            render_profile=profile,
            fixed_ticks=self.fixed_ticks,
            max_episode_steps=self.max_episode_steps,
            controls=_choice("controls", _count("controls", controls), CONTROLS),
        )
        self.metadata = self.metadata | {"render_fps": TICKS_A_SECOND / task.fixed_ticks}
        width, height = PROFILES[task.render_profile]
        self.observation_space = gymnasium.spaces.Box(0, 255, (3, height, width), np.uint8)
        self.action_space = gymnasium.spaces.MultiDiscrete([len(ActionKind), width, height])
        self._settings = GameSettings(rules="classic", max_seconds=_LONGEST_SECONDS)

        protocol = _PROTOCOL | {"version": task.controls}
        choices = [task.render_profile, self.reward_mode, task.fixed_ticks, task.max_episode_steps]
        self.protocol_fingerprint = hash_json(protocol)
        """A hash of what actions and frames mean, which follows `controls`."""
        self.task_fingerprint = hash_json([protocol, [self._settings.rules_version, *choices]])
        """A hash of the protocol, the rules and every argument but `render_mode`."""
        self.game = PixelGame.fresh(self._settings, 0, task)
        """The game itself, for teachers and tests. A policy must not look."""
        self._is_reset = False

    @property
    def desk(self) -> Desk:
        """The present game's mouse and keys."""
        return self.game.desk

    def _info(self) -> dict[str, Any]:
        game, match, pixel = self.game, self.game.match, self.desk.pointer.pixel
        info: dict[str, Any] = {
            "protocol_fingerprint": self.protocol_fingerprint,
            "task_fingerprint": self.task_fingerprint,
            "reward_mode": self.reward_mode,
            "render_profile": self.task.render_profile,
            "decision": len(game.gestures),
            "cursor": (int(pixel.real), int(pixel.imag)),
            "pointer_down": bool(self.desk.hand["down"]),
            "termination_reason": None,
        }
        if game.over:
            info["termination_reason"] = "game_over" if match.lost else "horizon"
            info["game_episode"] = {
                "deliveries": match.score,
                "display_score": int(match.state["classic"]["credits"]),
                "seed": match.start.seed,
                "simulation_time_ms": match.time_ms,
            }
        return info

    def _earned(self) -> int:
        match = self.game.match
        return match.score if self.reward_mode == "deliveries" else int(match.state["classic"]["credits"])

    def _gesture(self, action: Any) -> Gesture:
        values = np.asarray(action, object)  # as plain numbers, a bool among integers would go unnoticed
        whole = all(isinstance(each, int | np.integer) and not isinstance(each, bool) for each in values.flat)
        if whole and values.shape == (3,):
            (kind, x, y), (width, height) = map(int, values), self.desk.grid
            if 0 <= kind < len(ActionKind) and 0 <= x < width and 0 <= y < height:
                return kind, x, y
        raise ValueError(f"expected an action in {self.action_space}, as three integers, got {action!r}")

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Start the game of `seed`, or without one a training game, and return its first frame and info."""
        super().reset(seed=seed)
        self.game = PixelGame.fresh(self._settings, next_seed(seed, self.np_random), self.task)
        self._is_reset = True
        return self.game.frame(), self._info()

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        """Make one gesture and let `fixed_ticks` pass."""
        if not self._is_reset or self.game.over:
            raise NotPlaying(f"{'the game has ended' if self._is_reset else 'no game has begun'}; call reset")
        before = self._earned()
        self.game.step(self._gesture(action))
        reward, info = float(self._earned() - before), self._info()
        ending = info["termination_reason"]
        return self.game.frame(), reward, ending == "game_over", ending == "horizon", info

    def render(self) -> Any:
        """Return the window's picture with the cursor, (1080, 1920, 3), or None without a `render_mode`."""
        if self.render_mode is None:
            return None
        if not self._is_reset:
            raise NotPlaying("no game has begun; call reset")
        from ..metro.pixels.screen import draw_screen  # pygame, which frames do without

        return draw_screen(self.desk)

    def close(self) -> None:
        """End the game. The env can be reset again."""
        self._is_reset = False
