"""A pygame surface with smooth shapes.

pygame cannot anti-alias a thick path or place one between pixels, so Agg, the rasteriser inside
matplotlib, draws the shapes straight into the surface's memory.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, cast

import numpy as np
import pygame

from . import theme
from .agg import Affine2D, Path, RendererAgg
from .camera import Box, Camera
from .lettering import CAP_HEIGHT, Lettering
from .shapes import arc, rounded_box
from .theme import Colour

Paths = np.ndarray | Sequence[np.ndarray]
"""One path, a list of paths, or an array with a path in each row."""
Align = Literal["left", "centre", "right"]

_SHARE_TO_THE_LEFT = {"left": 0.0, "centre": 0.5, "right": 1.0}


def _compound(paths: Paths, closed: bool) -> Path:
    if isinstance(paths, np.ndarray):
        rows = np.atleast_2d(paths)
        rows = np.concatenate([rows, rows[:, :1]], axis=1) if closed else rows
        points, ends = rows.ravel(), np.arange(1, len(rows) + 1) * rows.shape[1]
    else:
        parts = [np.append(path, path[0]) for path in paths] if closed else paths
        points, ends = np.concatenate(parts), np.cumsum([len(part) for part in parts])
    codes = np.full(len(points), Path.LINETO, np.uint8)
    codes[0] = codes[ends[:-1]] = Path.MOVETO
    if closed:
        codes[ends - 1] = Path.CLOSEPOLY
    path = Path(np.ascontiguousarray(points, complex).view(float).reshape(-1, 2), codes)
    path.should_simplify = False
    return path


def _for_agg(colour: Colour, opacity: float) -> tuple[float, float, float, float]:
    """Agg believes that the bytes are RGBA. They are BGRA, which displays take without conversion."""
    return colour[2] / 255, colour[1] / 255, colour[0] / 255, opacity


class Canvas:
    """A picture to draw on. Positions and sizes are pixels, or map units in `with canvas.through(camera)`."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        self._agg = cast(Any, RendererAgg)(*size, dpi=72)
        self.pixels = np.asarray(self._agg.buffer_rgba())
        """(height, width, 4) bytes: blue, green, red and 255."""
        self.surface = pygame.image.frombuffer(self.pixels.data, size, "BGRA")
        self._pen = self._agg.new_gc()
        self._pen.set_snap(False)
        self._pen.set_joinstyle("round")
        self._lettering = Lettering()
        self._veil: pygame.Surface | None = None
        self._kept: dict[Box, tuple[object, np.ndarray]] = {}
        self._look(Camera())

    def _look(self, camera: Camera) -> None:
        self._camera = camera
        zoom, x, y = camera.zoom, camera.origin.real, self.size[1] - camera.origin.imag
        self._transform = Affine2D.from_values(zoom, 0, 0, -zoom, x, y)

    @contextmanager
    def through(self, camera: Camera) -> Iterator[None]:
        """Take positions and sizes in `camera`'s map units for the length of a `with` block."""
        before = self._camera
        self._look(camera)
        try:
            yield
        finally:
            self._look(before)

    def rgb(self) -> np.ndarray:
        """Return a copy of the picture, as (height, width, 3) bytes."""
        return self.pixels[..., 2::-1].copy()

    def copy_to(self, screen: pygame.Surface) -> None:
        """Copy the picture onto a window's surface."""
        # A second surface over the same bytes: without blending, pygame would zero the alpha that Agg reads.
        opaque = pygame.image.frombuffer(self.pixels.data, self.size, "BGRA")
        opaque.set_alpha(None)
        screen.blit(opaque)

    def fill(
        self, paths: Paths, colour: Colour, edge: Colour | None = None, width: float = 0, opacity: float = 1
    ) -> None:
        """Fill polygons, and outline them `width` wide if there is an `edge` colour."""
        if len(paths):
            self._pen.set_linewidth(width * self._camera.zoom if edge else 0)
            self._pen.set_foreground(_for_agg(edge or colour, opacity), isRGBA=True)
            self._agg.draw_path(self._pen, _compound(paths, True), self._transform, _for_agg(colour, opacity))

    def stroke(
        self, paths: Paths, colour: Colour, width: float, opacity: float = 1, round_ends: bool = True
    ) -> None:
        """Draw open paths with a pen of this width."""
        if len(paths):
            self._pen.set_linewidth(width * self._camera.zoom)
            self._pen.set_foreground(_for_agg(colour, opacity), isRGBA=True)
            self._pen.set_capstyle("round" if round_ends else "butt")
            self._agg.draw_path(self._pen, _compound(paths, False), self._transform)

    def disc(self, centre: complex, radius: float, colour: Colour, opacity: float = 1) -> None:
        """Fill a circle."""
        self.fill(arc(centre, radius), colour, opacity=opacity)

    def plate(
        self, box: Box, radius: float, colour: Colour = theme.PAPER, edge: Colour | None = None
    ) -> None:
        """Draw a box with rounded corners and a thin edge, as the ground for controls or text."""
        self.fill(rounded_box(box, radius), colour, edge or theme.FAINT, 1.2)

    def veil(self, opacity: float) -> None:
        """Fade all that is drawn so far towards the ground's colour."""
        if self._veil is None:
            self._veil = pygame.Surface(self.size, pygame.SRCALPHA)
        self._veil.fill((*theme.GROUND, round(255 * opacity)))
        self.surface.blit(self._veil)

    def paste(self, picture: np.ndarray, left: int, top: int) -> None:
        """Copy in another canvas's `pixels`."""
        place = self.pixels[top : top + picture.shape[0], left : left + picture.shape[1]]
        place[...] = picture[: place.shape[0], : place.shape[1]]

    def keep(self, box: Box, contents: object, draw: Callable[[], None]) -> None:
        """Call `draw` to fill an opaque `box`, or reuse its last pixels if `contents` is the same."""
        start, end = self._camera.to_screen(box.corner), self._camera.to_screen(box.corner + box.size)
        left, top = max(0, int(start.real)), max(0, int(start.imag))
        if box in self._kept and self._kept[box][0] == contents:
            self.paste(self._kept[box][1], left, top)
        else:
            draw()
            self._kept[box] = contents, self.pixels[top : int(end.imag) + 1, left : int(end.real) + 1].copy()

    def text_width(self, text: str, size: float, room: float = np.inf) -> float:
        """Return how wide `text` would be drawn, once it is cut to fit `room`."""
        return self._lettering.fitted(text, size, room)[1]

    def text(
        self,
        text: str,
        at: complex,
        size: float,
        colour: Colour = theme.INK,
        align: Align = "left",
        room: float = np.inf,
    ) -> None:
        """Draw one line, with the middle of its capitals level with `at`. It is cut short to fit `room`."""
        shown, width = self._lettering.fitted(text, size, room)
        if width:
            image, above = self._lettering.image(shown, max(1, size * self._camera.zoom), colour)
            baseline = self._camera.to_screen(at + 0.5j * size * CAP_HEIGHT)
            x = baseline.real - image.width * _SHARE_TO_THE_LEFT[align]
            self.surface.blit(image, (round(x), round(baseline.imag) - above))
