"""The report's charts. Colour is never the only sign of who is who."""

import itertools
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ...eval.results import PlayerResult
from .canvas import INK, SOFT_INK, chart, colour, count_along, label
from .scalars import Curve
from .scores import Gap, Score

_FEW_POINTS = 20
_MOST_DOTS = 500
_LABEL_GAP = 0.065
"""The least share of a plot's height between two labels."""
_DASHES = ((1, 1.5), (5, 2), (6, 1.5, 1, 1.5), (2.5, 1.5), (9, 1.5))


def running_mean(values: np.ndarray, reach: int) -> np.ndarray:
    """Average each value with up to `reach` on either side, evenly, so a trend is not bent at its ends."""
    index, sums = np.arange(len(values)), np.concatenate([[0], np.cumsum(values)])
    side = np.minimum(reach, np.minimum(index, index[::-1]))
    return np.asarray((sums[index + side + 1] - sums[index - side]) / (2 * side + 1))


def _trace(axes: Axes, curve: Curve, player: str) -> None:
    if len(curve.steps) <= _FEW_POINTS:
        axes.plot(*curve, "o-", color=colour(player), linewidth=2, markersize=5, clip_on=False)
        return
    axes.plot(*curve, color=colour(player), linewidth=1, alpha=0.3)
    smooth = running_mean(curve.values, len(curve.steps) // _FEW_POINTS)
    axes.plot(curve.steps, smooth, color=colour(player), linewidth=2)


def _span(values: Sequence[float], margin: float) -> tuple[float, float]:
    """Return the ends of an axis that shows these values and zero."""
    low, high = min(0, *values), max(0, *values)
    room = margin * (high - low or 1)
    return low - room * (low < 0), high + room


def _rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [label(name) for name in names], color=INK)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(False, axis="y")
    axes.xaxis.set_major_locator(MaxNLocator(5))


@chart
def learning(axes: Axes, curve: Curve, player: str, unit: str, teachers: Sequence[Score], score: str) -> None:
    """Plot a score during training, against a band for each teacher."""
    _trace(axes, curve, player)
    bottom, top = _span([*curve.values, *(end for teacher in teachers for end in teacher.ci95)], 0.08)
    height = -np.inf
    for teacher in sorted(teachers, key=lambda teacher: teacher.mean):
        axes.axhspan(*teacher.ci95, color=colour(teacher.name), alpha=0.12, linewidth=0)
        axes.axhline(teacher.mean, color=colour(teacher.name), linewidth=1.3, dashes=(5, 3))
        height = max(teacher.mean, height + _LABEL_GAP * (top - bottom))
        name = label(teacher.name) + (" (at least)" if teacher.truncated else "")
        axes.text(1.015, height, name, transform=axes.get_yaxis_transform(), va="center")
    axes.set(ylim=(bottom, top), xlim=(0, 1.04 * max(1, curve.steps[-1])), ylabel=score)
    count_along(axes, unit)


@chart
def loss(axes: Axes, curve: Curve, player: str, unit: str, held_out: Curve | None = None) -> None:
    """Plot a training loss, with points for the held-out games if there are any."""
    _trace(axes, curve, player)
    if held_out:
        axes.plot(*held_out, "D", color=INK, markersize=5, label="held-out games")
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1))  # inside, its marker would pass for a point
    count_along(axes, unit)


@chart
def distributions(axes: Axes, players: Sequence[PlayerResult], score: str) -> None:
    """Plot each player's scores as dots, under a box of their quartiles."""
    for row, player in enumerate(players):
        scores, cut = np.array(player.scores[:_MOST_DOTS]), np.array(player.endings[:_MOST_DOTS])
        heights = row + np.random.default_rng(0).uniform(-0.3, 0.3, len(scores))
        for marker, which in (("o", cut != "truncated"), (">", cut == "truncated")):
            dots = scores[which], heights[which]
            axes.plot(*dots, marker, color=colour(player.name), markersize=4, alpha=0.55, markeredgewidth=0)
        low, median, high = np.percentile(player.scores, [25, 50, 75])
        axes.barh(row, high - low, 0.7, low, fill=False, edgecolor=INK, linewidth=0.9)
        axes.vlines(median, row - 0.35, row + 0.35, color=INK, linewidth=2)
    _rows(axes, [player.name for player in players])
    axes.use_sticky_edges = False
    axes.set_xlabel(score)


@chart
def game_by_game(axes: Axes, player: PlayerResult, rival: PlayerResult, score: str) -> None:
    """Plot one player's score against a rival's, with a dot for each seed."""
    dots = rival.scores[:_MOST_DOTS], player.scores[:_MOST_DOTS]
    axes.plot(*dots, "o", color=colour(player.name), markersize=5, alpha=0.55, markeredgewidth=0)
    axes.axline((0, 0), slope=1, color=SOFT_INK, linewidth=1, dashes=(5, 3))
    reach = _span([*dots[0], *dots[1]], 0.05)
    axes.set(xlim=reach, ylim=reach)
    axes.set(xlabel=f"{score} by {label(rival.name)}", ylabel=f"{score} by {label(player.name)}")


@chart
def differences(axes: Axes, gaps: Sequence[Gap], score: str) -> None:
    """Plot one player's lead over each of several baselines, with its interval."""
    axes.axvline(0, color=INK, linewidth=1)
    for row, gap in enumerate(gaps):
        axes.plot(gap.ci95, (row, row), color=colour(gap.baseline), linewidth=4, solid_capstyle="round")
        axes.plot(gap.mean, row, "o", color=INK, markerfacecolor="white" if gap.bound else INK)
    _rows(axes, [gap.baseline for gap in gaps])
    axes.set_xlabel(f"{score} by {label(gaps[0].player)}, less each player's")


@chart
def survival(axes: Axes, players: Sequence[PlayerResult], in_seconds: bool) -> None:
    """Plot the share of each player's games that are still going, against game time or steps."""
    lines = []
    for player, dashes in zip(players, itertools.cycle(_DASHES)):
        minutes = np.array(player.seconds) / (60 if in_seconds else 1)
        lost = np.sort(minutes[~np.isin(player.endings, ["truncated", "time_limit"])])
        alive = 1 - np.arange(len(lost) + 1) / len(minutes)
        steps = [0, *lost, minutes.max()], [*alive, alive[-1]]
        pattern = () if player is players[-1] else dashes
        lines += axes.step(*steps, where="post", color=colour(player.name), linewidth=1.8, dashes=pattern)
    names = [label(player.name) for player in players]
    axes.legend(lines, names, loc="lower center", bbox_to_anchor=(0.45, 1), ncols=3, columnspacing=1.2)
    axes.set(ylim=(0, 1.03), ylabel="games not yet lost" if in_seconds else "games still going")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    count_along(axes, "minutes of game time" if in_seconds else "steps")
