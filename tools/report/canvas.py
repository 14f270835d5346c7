"""The charts' shared look, and turning one into SVG that a page can hold."""

import functools
import io
import warnings
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

P = ParamSpec("P")

INK, SOFT_INK, FAINT = "#2d2a30", "#6b6667", "#e9e5dd"
# Okabe and Ito's colours, and Paul Tol's indigo for any other player.
_COLOURS = {
    "random": "#8a8586",
    "greedy": "#e69f00",
    "planner": "#009e73",
    "clone_sampled": "#56b4e9",
    "clone": "#0072b2",
    "ppo": "#d55e00",
}
_OTHER = "#332288"
_LONGEST_LABEL = 18
_INCHES = (5.2, 3.3)
_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",  # text stays text, which matplotlib escapes
    "svg.hashsalt": "headway",  # the same run gives the same bytes
    "text.parse_math": False,  # a name may hold dollar signs
    "font.size": 10.5,
    "text.color": INK,
    "axes.edgecolor": SOFT_INK,
    "axes.labelcolor": SOFT_INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "xtick.color": SOFT_INK,
    "ytick.color": SOFT_INK,
    "ytick.major.size": 0,
    "legend.frameon": False,
    "legend.fontsize": 10,
}


def colour(player: str) -> str:
    """Return the colour that stands for a player in every chart."""
    return _COLOURS.get(player, _OTHER)


def label(name: str) -> str:
    """Cut a name to one short line, so that it cannot squeeze the plot out."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= _LONGEST_LABEL else name[: _LONGEST_LABEL - 1] + "\u2026"


def count_along(axes: Axes, unit: str) -> None:
    """Make the x axis a count of `unit` from zero, with ticks such as 20k."""
    axes.set_xlabel(unit)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 2.5, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(False, axis="x")


def chart(draw: Callable[Concatenate[Axes, P], None]) -> Callable[P, Markup]:
    """Turn a function that draws on axes into one that gives an `<svg>` element."""

    @functools.wraps(draw)
    def drawn(*args: P.args, **kwargs: P.kwargs) -> Markup:
        text = io.StringIO()
        # "default" sets aside the user's matplotlibrc, which might ask for LaTeX.
        with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw the text
            figure = Figure(_INCHES, layout="constrained")
            draw(figure.subplots(), *args, **kwargs)
            unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            figure.savefig(text, format="svg", metadata=unsigned, transparent=True)
        svg = text.getvalue()
        return Markup(svg[svg.index("<svg") :])

    return drawn
