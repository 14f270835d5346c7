"""The frames of a time lapse: games side by side, then the score card."""

import bisect
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ...sim.metro.draw import theme
from ...sim.metro.draw.canvas import Canvas
from ...sim.metro.draw.cards import Standing, draw_score_card, score_card_box
from ...sim.metro.draw.hud import draw_outcome, outcome
from ...sim.metro.draw.layout import interface, layout_of
from ...sim.metro.draw.scene import draw_game
from ...sim.metro.pixels.game import Touch
from ...sim.metro.pixels.screen import draw_touch
from ...sim.metro.scenario.drivers import Playback
from ...sim.metro.scenario.format import Scenario

_CLOSING_SECONDS = 4.0
_CAMERA_MOVES = 5
_MOST_TOUCHES_BEHIND = 16


def panel_grid(size: tuple[int, int], count: int) -> list[tuple[int, int, int, int]]:
    """Return each panel's left, top, width and height, in the grid that leaves the maps largest.

    The last row may have panels to spare.
    """
    width, height = size
    # Two abreast compare better than two stacked, so a panel counts as a little narrower than its map.
    columns = max(range(1, count + 1), key=lambda n: min(width / n / 1.2, height / math.ceil(count / n)))
    rows = math.ceil(count / columns)
    xs, ys = [width * i // columns for i in range(columns + 1)], [height * i // rows for i in range(rows + 1)]
    cells = itertools.product(itertools.pairwise(ys), itertools.pairwise(xs))
    return [(left, top, right - left, bottom - top) for (top, bottom), (left, right) in cells]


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
        self.canvas, self._trails = Canvas(size), trails or {}
        self._playbacks = {name: Playback(scenario) for name, scenario in scenarios.items()}
        self._captions = captions
        self._shown: dict[str, int] = {}
        self._end_ms = max(scenario.until_ms for scenario in scenarios.values())
        self._grid = panel_grid(size, len(scenarios))
        alone = len(scenarios) == 1
        self._panels = [
            self.canvas if alone else Canvas((width, height)) for _, _, width, height in self._grid
        ]

    def draw(self, time_ms: int, camera_ms: float, scoreboard: bool = True) -> None:
        """Draw the games at a time no earlier than the last. The `scoreboard` takes a spare panel."""
        for (name, playback), panel in zip(self._playbacks.items(), self._panels, strict=False):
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
        spare = self._panels[len(self._playbacks) :]
        for panel in spare:
            panel.surface.fill(theme.GROUND)
        if spare and scoreboard:
            self._draw_card(spare[-1])
        for panel, (left, top, _, _) in zip(self._panels, self._grid, strict=True):
            if panel is not self.canvas:
                self.canvas.paste(panel.pixels, left, top)
        rule = max(1, self.canvas.size[1] // 400)
        for left, top, width, height in self._grid:
            if left:
                self.canvas.surface.fill(theme.FAINT, (left, top, rule, height))
            if top:
                self.canvas.surface.fill(theme.FAINT, (left, top, width, rule))

    def draw_end(self) -> None:
        """Draw every game as it ended."""
        self.draw(self._end_ms, self._end_ms)

    def _draw_card(self, canvas: Canvas, shown: float = 1) -> None:
        """The card rises into place as `shown` goes from 0 to 1."""
        standings = [
            Standing(name, playback.match.score, outcome(playback.match.state).lower())
            for name, playback in self._playbacks.items()
        ]
        camera, size = interface(canvas.size)
        box = score_card_box(size, len(standings))
        box = box._replace(corner=box.corner + 1j * (1 - shown) ** 3 * (size.imag - box.corner.imag))
        subtitle = " / ".join(dict.fromkeys(self._captions.values()))
        with canvas.through(camera):
            draw_score_card(canvas, box, "Passengers delivered", subtitle, standings)

    def frames(self, count: int, fps: int, still_camera: bool = False) -> Iterator[memoryview]:
        """Yield `count` frames, each in the memory of the last.

        A GIF stores only the pixels that change, so with `still_camera` the view widens in a few short moves.
        """
        closing = min(round(_CLOSING_SECONDS * fps), math.ceil(count / 4))
        times = game_times(count - closing, self._end_ms) if count > closing else []
        ahead = self._stepped(times, max(1, fps // 4)) if still_camera else times
        for time_ms, camera_ms in zip(times, ahead, strict=True):
            self.draw(time_ms, camera_ms)
            yield self.canvas.pixels.data
        pause, rise = closing // 5, 1 if still_camera else max(1, closing // 8)
        for frame in range(closing):
            if frame == 0 and pause:
                self.draw_end()
            elif pause <= frame < pause + rise:
                shown = (frame - pause + 1) / rise
                self.draw(self._end_ms, self._end_ms, scoreboard=False)
                self.canvas.veil(0.6 * shown)
                self._draw_card(self.canvas, shown)
            yield self.canvas.pixels.data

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
