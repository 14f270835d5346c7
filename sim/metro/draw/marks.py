"""Marks over the map: track that is not laid yet, and things singled out."""

from collections.abc import Iterable

import numpy as np

from . import theme
from .canvas import Canvas
from .corridors import Link
from .network import Network
from .shapes import arc, distances
from .theme import Colour


def ring_station(canvas: Canvas, network: Network, station: int, colour: Colour, opacity: float = 1) -> None:
    """Draw a ring around a station."""
    ring = arc(network.stations[station], theme.RING_RADIUS + network.swell[station])
    canvas.stroke(ring, colour, 2.6, opacity)


def light_links(canvas: Canvas, network: Network, links: Iterable[Link]) -> None:
    """Draw a glow along links of one line."""
    if chosen := list(links):
        paths = [network.links[link] for link in chosen]
        canvas.stroke(paths, theme.LINES[chosen[0].line], 2.6 * theme.TRACK_WIDTH, 0.25)


def stretch_track(canvas: Canvas, network: Network, line: int, station: int, point: complex) -> None:
    """Draw faint track from a station to the pointer."""
    path = network.track(network.stations[station], point)
    canvas.stroke(network.water.dashed(path), theme.LINES[line], theme.TRACK_WIDTH, 0.6, round_ends=False)


def dot_links(canvas: Canvas, network: Network, links: Iterable[Link], phase: float) -> None:
    """Draw links as rows of dots, which march along as `phase` grows."""
    pitch = 1.5 * theme.TRACK_WIDTH
    for link in links:
        path = network.links[link]
        along = distances(path)
        dots = np.interp(np.arange(phase % 1 * pitch, along[-1], pitch), along, path)[:, None]
        canvas.fill(dots + arc(0, theme.TRACK_WIDTH / 2, points=16), theme.LINES[link.line], theme.GROUND, 1)
