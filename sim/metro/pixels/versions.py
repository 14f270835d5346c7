"""Letting a network play a game whose controls are of another version than those that it learnt."""

from collections.abc import Callable

import numpy as np

from ....store.errors import HeadwayError
from .hand import SCREEN, ActionKind, Gesture
from .mouse import SPEED_BUTTONS, SPEED_HEIGHT, SPEED_LEFT, SPEED_PITCH, SPEED_TOP
from .paint import FAINT, GROUND, INK, PALETTE

Answer = Callable[[np.ndarray], Gesture]


def _speed_buttons(frame: np.ndarray) -> np.ndarray:
    """Return a view of the part of a frame where version 2 draws its speed buttons, the pause first."""
    scale = frame.shape[2] / SCREEN[0]
    left, top = round(SPEED_LEFT * scale), round(SPEED_TOP * scale)
    width, height = len(SPEED_BUTTONS) * SPEED_PITCH * scale, SPEED_HEIGHT * scale
    return frame[:, top - 1 : top + int(height) + 1, left - 1 : left + int(width)]


def _has(part: np.ndarray, colour: int) -> np.ndarray:
    return np.asarray((PALETTE[colour] == part.T).all(-1).T)


def controls_shown(frame: np.ndarray) -> int:
    """Return the version of the controls that a game's first frame shows: only 2 has speed buttons."""
    return 2 if _has(_speed_buttons(frame), FAINT).any() else 1


def _on_second_controls(answer: Answer) -> Answer:
    """Hide the speed buttons, and follow a speed key with the space bar where it would have ended a pause."""
    speed_key = int(ActionKind.KEY_1)

    def translated(frame: np.ndarray) -> Gesture:
        nonlocal speed_key
        buttons = _speed_buttons(frame := frame.copy())
        paused = _has(buttons[..., : buttons.shape[2] // len(SPEED_BUTTONS)], INK).mean() > 0.25
        buttons[:, _has(buttons, INK) | _has(buttons, FAINT)] = np.array(PALETTE[GROUND])[:, None]
        kind, x, y = answer(frame)
        if kind >= ActionKind.KEY_1:
            speed_key, kind = kind, ActionKind.SPACE if paused and kind == speed_key else kind
        return int(kind), x, y

    return translated


def for_any_controls(answer: Answer, known: int) -> Answer:
    """Adapt one game's `answer`, from a network that knows version `known`, to what its first frame shows."""
    chosen: list[Answer] = []

    def adapted(frame: np.ndarray) -> Gesture:
        if not chosen:
            if (shown := controls_shown(frame)) < known:
                raise HeadwayError(
                    f"the network was trained with version {known} of the pixel controls, and this game has "
                    f"{shown}; give PlayerPixelEnv controls={known}, or set pixels.controls to {known}"
                )
            chosen.append(answer if shown == known else _on_second_controls(answer))
        return chosen[0](frame)

    return adapted
