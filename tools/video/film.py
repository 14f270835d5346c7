"""The frames of a time lapse: games side by side, then the score card."""

import bisect
import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ...sim.metro.draw.cards import Standing
from ...sim.metro.draw.hud import draw_outcome, outcome
from ...sim.metro.draw.layout import layout_of
from ...sim.metro.draw.scene import draw_game
from ...sim.metro.pixels.game import Touch
from ...sim.metro.pixels.screen import draw_touch
from ...sim.metro.scenario.drivers import Playback
from ...sim.metro.scenario.format import Scenario
from .panels import Card, Panels, closing_frames

_CAMERA_MOVES = 5
_MOST_TOUCHES_BEHIND = 16


def game_times(frames: int, end_ms: int) -> list[int]:
    """Return each frame's game time. The opening and the collapse, where the story is, run slower."""
    share = np.linspace(0, 1, max(frames, 2))
    speed = np.interp(share[1:], [0, 0.2, 0.8, 1], [0.3, 1, 1, 0.2])
    return [0, *np.rint(end_ms * speed.cumsum() / speed.sum()).astype(int).tolist()][-frames:]


def _next_touch(trail: Sequence[Touch], shown: int, time_ms: int) -> int:
    """Gestures in a pause take no game time. So the cursor goes through them one a frame, a little behind."""
    latest = bisect.bisect_right(trail, time_ms, key=lambda touch: touch.time_ms) - 1
    return min(latest, max(shown + 1, latest - _MOST_TOUCHES_BEHIND))


class Film:
    """Draws games side by side. Scenarios and captions go by player, and each ends at its `until_ms`."""

    def __init__(
        self,
        scenarios: Mapping[str, Scenario],
        captions: Mapping[str, str],
        size: tuple[int, int],
        trails: Mapping[str, Sequence[Touch]] | None = None,
    ):
        self._trails = trails or {}
        self._playbacks = {name: Playback(scenario) for name, scenario in scenarios.items()}
        self._captions = captions
        self._shown: dict[str, int] = {}
        self._end_ms = max(scenario.until_ms for scenario in scenarios.values())
        self._panels = Panels(size, len(scenarios))
        self.canvas = self._panels.canvas

    def draw(self, time_ms: int, camera_ms: float) -> None:
        """Draw the games at a time no earlier than the last."""
        for (name, playback), panel in zip(self._playbacks.items(), self._panels.each, strict=True):
            playback.advance(time_ms)
            state = playback.match.state
            layout = layout_of(state, panel.size, camera_ms)
            draw_game(panel, state, name, self._captions[name], layout)
            if (trail := self._trails.get(name)) and not playback.finished:
                shown = self._shown[name] = _next_touch(trail, self._shown.get(name, 0), time_ms)
                draw_touch(panel, state, layout, trail[shown])
            if playback.finished:
                with panel.through(layout.controls):
                    draw_outcome(panel, state)
        self._panels.join(self._card())

    def draw_end(self) -> None:
        """Draw every game as it ended."""
        self.draw(self._end_ms, self._end_ms)

    def _card(self) -> Card:
        standings = [
            Standing(name, playback.match.score, outcome(playback.match.state).lower())
            for name, playback in self._playbacks.items()
        ]
        return Card("Passengers delivered", " / ".join(dict.fromkeys(self._captions.values())), standings)

    def frames(self, count: int, fps: int, still_camera: bool = False) -> Iterator[memoryview]:
        """Yield `count` frames, each in the memory of the last.

        A GIF stores only the pixels that change, so with `still_camera` the view widens in a few short moves.
        """
        closing = closing_frames(count, fps)
        times = game_times(count - closing, self._end_ms) if count > closing else []
        ahead = self._stepped(times, max(1, fps // 4)) if still_camera else times
        for time_ms, camera_ms in zip(times, ahead, strict=True):
            self.draw(time_ms, camera_ms)
            yield self.canvas.pixels.data
        self.draw_end()
        yield from self._panels.close(self._card(), closing, at_once=still_camera)

    @staticmethod
    def _stepped(times: list[int], glide: int) -> list[float]:
        """Camera times that hold still for most frames, and are never behind the game's."""
        if not times:
            return []
        stops = np.linspace(0, len(times) - 1, _CAMERA_MOVES + 2).astype(int)[1:]
        frames = np.arange(len(times))
        moments = np.full(len(times), float(times[stops[0]]))
        for here, there in itertools.pairwise(stops):
            share = np.clip((frames - here + glide) / glide, 0, 1)
            moments += (times[there] - times[here]) * share * share * (3 - 2 * share)
        return list(moments)
