"""The pictograms of the stock, and of a line."""

import numpy as np

from . import theme
from .camera import Box
from .canvas import Canvas
from .shapes import arc, rounded, rounded_box
from .theme import Colour


def draw_icon(canvas: Canvas, name: str, centre: complex, radius: float, colour: Colour = theme.INK) -> None:
    """Draw a white pictogram on a disc. `name` is one of `layout.STOCK`, or "lines"."""

    def fill(points: np.ndarray, paint: Colour = theme.PAPER) -> None:
        canvas.fill(centre + radius * points, paint)

    def stroke(points: np.ndarray, width: float) -> None:
        canvas.stroke(centre + radius * points, theme.PAPER, width * radius, round_ends=False)

    canvas.disc(centre, radius, colour)
    if name in ("trains", "carriages"):
        nose = 0.3 if name == "trains" else 0.62
        fill(rounded([-0.62 - 0.38j, nose - 0.38j, 0.64 + 0.02j, 0.64 + 0.24j, -0.62 + 0.24j], 0.14))
        for x in (-0.36, -0.02) if name == "trains" else (-0.35, 0.01, 0.37):
            fill(rounded_box(Box.around(x - 0.13j, 0.24 + 0.22j), 0.04), colour)
        fill(np.stack([arc(x + 0.4j, 0.11, points=16) for x in (-0.34, 0.34)]))
    elif name == "tunnels":
        stroke(np.concatenate([[-0.44 + 0.46j], -1j * arc(0, 0.44, 0.5), [0.44 + 0.46j]]), 0.2)
        stroke(np.array([[-0.16 + 0.46j, -0.06 - 0.02j], [0.16 + 0.46j, 0.06 - 0.02j]]), 0.08)
    elif name == "interchanges":
        stroke(arc(0, 0.52, 1.02), 0.15)
        fill(arc(0, 0.24))
    else:
        stroke(np.array([-0.56 + 0.26j, -0.24 + 0.26j, 0.24 - 0.26j, 0.56 - 0.26j]), 0.17)
        stroke(np.array([[-0.56 + 0.02j, -0.56 + 0.5j], [0.56 - 0.5j, 0.56 - 0.02j]]), 0.15)
