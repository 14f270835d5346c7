"""What surrounds the map: the title, score, week clock and stock, and the weekly choice."""

import numpy as np

from ..engine.names import Ending, Shape, Upgrade
from . import theme
from .camera import Box, is_classic
from .canvas import Canvas
from .icons import draw_icon
from .layout import BUTTON_RADIUS, Layout
from .shapes import arc, outlines

_DAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")
OFFERS = {
    Upgrade.LINE: ("lines", "Line", "One more to draw"),
    Upgrade.CARRIAGE: ("carriages", "Carriage", "More seats on a train"),
    Upgrade.TUNNELS: ("tunnels", "Tunnels", "More ways across water"),
    Upgrade.INTERCHANGE: ("interchanges", "Interchange", "A larger, quicker station"),
}
"""Each upgrade's icon, name and promise."""


def _clock(state: np.void) -> str:
    minutes, seconds = divmod(int(state["time_ms"]) // 1000, 60)
    return f"{minutes}:{seconds:02}"


def outcome(state: np.void) -> str:
    """Say how a game stands, in a few words."""
    if is_classic(state):
        return f"{'Still running' if state['ending'] == Ending.PLAYING else 'Overdue'} at {_clock(state)}"
    words = {Ending.PLAYING: "Still running", Ending.OVERCROWDED: "Overcrowded", Ending.QUEUE_FULL: "Swamped"}
    return f"{words[Ending(state['ending'])]} in week {state['week']}"


def draw_header(canvas: Canvas, state: np.void, layout: Layout, title: str, subtitle: str) -> None:
    """Draw the titles at the top left, and the score and the clock at the top right."""
    right = layout.size.real
    canvas.text(title, 26 + 33j, 28, room=right - 370)
    canvas.text(subtitle, 26 + 61j, 16, theme.SOFT_INK, room=right - 330)

    classic = is_classic(state)
    week_ms = 60_000 if classic else int(state["rules"]["week_ms"])
    share, clock = state["time_ms"] % week_ms / week_ms, right - 50 + 44j
    canvas.fill(arc(clock, 24), theme.PAPER, theme.FAINT, 4.5)
    canvas.stroke(arc(clock, 24, share), theme.INK, 4.5, round_ends=False)
    canvas.text(_clock(state) if classic else _DAYS[int(share * len(_DAYS))], clock, 13, align="centre")
    credits = int(state["classic"]["credits"])
    note = f"{credits:,} credit{'s' * (credits != 1)}" if classic else f"week {state['week']}"
    canvas.text(note, right - 90 + 61j, 16, theme.SOFT_INK, "right")
    score = f"{state['delivered']:,}"
    canvas.text(score, right - 90 + 33j, 34, align="right")
    badge = right - 90 - canvas.text_width(score, 34) - 19 + 33j
    riders = badge + np.array([-5.5j, -6.5 + 6j, 6.5 + 6j])[:, None]
    canvas.fill(riders + 4.6 * outlines(24)[[Shape.TRIANGLE, Shape.CIRCLE, Shape.SQUARE]], theme.SOFT_INK)


def draw_outcome(canvas: Canvas, state: np.void) -> None:
    """Draw how the game stands, in a lozenge under the title."""
    text, colour = outcome(state), theme.INK if state["ending"] == Ending.PLAYING else theme.ALARM
    box = Box(26 + 80j, complex(canvas.text_width(text, 15) + 28, 30))
    canvas.plate(box, 15, colour, colour)
    canvas.text(text, box.centre, 15, theme.PAPER, "centre")


def draw_tray(canvas: Canvas, state: np.void, layout: Layout) -> None:
    """Draw the stock, then a button for each line: full if drawn, a ring if free, a dot if not yet won."""
    canvas.plate(layout.tray, 27)
    if is_classic(state):
        _draw_classic_buttons(canvas, state, layout)
        return
    lines = state["lines"][["length", "trains", "closing"]].tolist()
    contents = (state["stock"].item(), int(state["line_count"]), lines)
    inside = Box.around(layout.tray.centre, layout.tray.size - (20 + 17j))
    canvas.keep(inside, contents, lambda: _draw_buttons(canvas, state, layout))


def _draw_classic_buttons(canvas: Canvas, state: np.void, layout: Layout) -> None:
    """A line that is not bought yet shows its price, and takes its colour once the credits are there."""
    for k, centre in enumerate(layout.lines):
        price, colour = int(state["rules"]["classic"]["prices"][k]), theme.LINES[k]
        if k >= state["line_count"]:
            for_sale = k == state["line_count"] and state["classic"]["credits"] >= price
            canvas.fill(arc(centre, 20), theme.GROUND, colour if for_sale else theme.FAINT, 3)
            canvas.text(str(price), centre, 14, theme.INK if for_sale else theme.SOFT_INK, "centre")
        elif state["lines"][k]["length"]:
            canvas.disc(centre, BUTTON_RADIUS + 1, colour)
        else:
            canvas.fill(arc(centre, 13), theme.PAPER, colour, 5)


def _draw_buttons(canvas: Canvas, state: np.void, layout: Layout) -> None:
    for name, centre in layout.stock.items():
        count = int(state["stock"][name])
        draw_icon(canvas, name, centre, BUTTON_RADIUS, theme.INK if count else theme.FAINT)
        canvas.text(str(count), centre + 24, 19, theme.INK if count else theme.SOFT_INK)
    canvas.stroke(layout.lines[0] - 31 + np.array([-15j, 15j]), theme.FAINT, 1.5)
    for k, centre in enumerate(layout.lines):
        line, colour = state["lines"][k], theme.LINES[k]
        if k >= state["line_count"]:
            canvas.disc(centre, 5, theme.FAINT)
        elif line["length"]:
            canvas.disc(centre, BUTTON_RADIUS - 1, colour)
            canvas.text(str(line["trains"]), centre, 16, theme.PAPER, "centre")
        else:
            canvas.fill(arc(centre, 10), theme.PAPER, theme.FAINT if line["closing"] else colour, 4.5)


def draw_offers(canvas: Canvas, state: np.void, layout: Layout, pointed_at: int | None = None) -> None:
    """Draw the week's choice of upgrades over the map, and mark the one that is `pointed_at`."""
    canvas.veil(0.55)
    canvas.plate(layout.dialog, 18)
    top = layout.dialog.centre - 0.5j * layout.dialog.size.imag
    canvas.text(f"Week {state['week']}", top + 48j, 32, align="centre")
    canvas.text("You have a new train. Choose one more thing.", top + 86j, 16, theme.SOFT_INK, "centre")
    for i, box in enumerate(layout.offers):
        icon, name, promise = OFFERS[Upgrade(state["offers"][i])]
        canvas.plate(box, 14, theme.GROUND, theme.INK if i == pointed_at else None)
        colour = theme.LINES[state["line_count"]] if icon == "lines" else theme.INK
        draw_icon(canvas, icon, box.centre - 28j, 46 if i == pointed_at else 42, colour)
        name = f"{state['rules']['tunnels_per_upgrade']} tunnels" if icon == "tunnels" else name
        canvas.text(name, box.centre + 42j, 21, align="centre")
        canvas.text(promise, box.centre + 68j, 14, theme.SOFT_INK, "centre")


def draw_notice(canvas: Canvas, layout: Layout, text: str, colour: theme.Colour = theme.INK) -> None:
    """Draw a line of text in a lozenge, above the tray."""
    centre, room = layout.tray.centre - 56j, layout.size.real - 80
    width = canvas.text_width(text, 17, room) + 36
    canvas.plate(Box.around(centre, complex(width, 36)), 18, colour, colour)
    canvas.text(text, centre, 17, theme.PAPER, "centre", room)
