"""What a person sees of their own gesture."""

import numpy as np

from ..draw import theme
from ..draw.canvas import Canvas
from ..draw.corridors import Link
from ..draw.icons import draw_icon
from ..draw.layout import BUTTON_RADIUS, Layout
from ..draw.marks import light_links, ring_station, stretch_track
from ..draw.network import End, Network, network_of, routes_of
from .gestures import Pointer
from .targets import LineButton, Station, Target


def drafted_network(pointer: Pointer) -> Network:
    """Return the network as letting go would leave it."""
    state, draft = pointer.match.state, pointer.draft
    if draft is None or not draft.changed:
        return network_of(state)
    routes = list(routes_of(state))
    routes[draft.line] = draft.route
    return network_of(state, routes)


def mark_map(canvas: Canvas, pointer: Pointer, layout: Layout, network: Network, target: Target) -> None:
    """Mark the drag, or the `target` that the pointer is over. Call it through the map's camera."""
    point = layout.map.to_map(pointer.pixel)
    if draft := pointer.draft:
        for station in draft.anchors:
            if abs(network.stations[draft.anchors[0]] - point) > theme.RING_RADIUS:
                stretch_track(canvas, network, draft.line, station, point)
        for station in draft.added[-1:] or draft.anchors:
            ring_station(canvas, network, station, theme.LINES[draft.line])
        return
    match pointer.drop_target(pointer.carried, layout) if pointer.carried else target:
        case Station(station):
            ring_station(canvas, network, station, theme.INK, 0.3)
        case End(line, _, tip):
            canvas.disc(tip, 15, theme.LINES[line], 0.25)
        case Link() as link:
            light_links(canvas, network, [link])
        case LineButton(line):
            light_links(canvas, network, (link for link in network.links if link.line == line))


def mark_controls(canvas: Canvas, pointer: Pointer, layout: Layout, target: Target) -> None:
    """Mark the stock in hand, or the button under the pointer. Call it through the controls' camera."""
    if pointer.carried:
        aim = pointer.drop_target(pointer.carried, layout)
        colour = theme.LINES[aim.line] if isinstance(aim, LineButton) else theme.INK
        draw_icon(canvas, pointer.carried, layout.controls.to_map(pointer.pixel), BUTTON_RADIUS + 3, colour)
    elif isinstance(target, LineButton) and pointer.match.state["lines"][target.line]["length"]:
        centre = layout.lines[target.line]
        canvas.disc(centre, BUTTON_RADIUS + 1, theme.LINES[target.line])
        canvas.stroke(centre + 6 * np.array([[-1 - 1j, 1 + 1j], [1 - 1j, -1 + 1j]]), theme.PAPER, 3.2)
