"""docs/results.md and its charts, from the result files."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np

from headway.eval import over_seeds as seeds_and_games
from headway.eval.statistics import ci95
from headway.store.atomic import write_text
from headway.tools.report import canvas

from . import plan
from .colony import VARIANTS
from .envs import ENVS
from .plan import Result

if TYPE_CHECKING:  # matplotlib is loaded by the report's package, which sets it up first
    from matplotlib.axes import Axes

CURVES, SEARCH_CHART = "media/curves.svg", "media/search.svg"


def _mean(values: Any, sign: str = "", decimals: int | None = None) -> str:
    values = np.asarray(values)
    form = f"{sign}z,.{int(abs(values.mean()) < 100 and not sign) if decimals is None else decimals}f"
    low, high = ci95(values)
    return f"{values.mean():{form}} [{low:{form}}, {high:{form}}]"


def _paired(player: Result, baseline: Result) -> np.ndarray:
    """Return both players' scores as (2, games), on the games that both played."""
    return np.transpose(list(zip(player["scores"], baseline["scores"], strict=False)))


def score(player: Result, decimals: int | None = None) -> str:
    """Format a player's mean score and its 95% interval, with "at least" if any game was cut short."""
    return "at least " * bool(player.get("truncated")) + _mean(player["scores"], "", decimals)


def less(player: Result, baseline: Result, decimals: int | None = None) -> str:
    """Format the mean paired difference, `player` minus `baseline`, and its 95% interval."""
    return _mean(np.subtract(*_paired(player, baseline)), "+", decimals)


def times(player: Result, baseline: Result) -> str:
    """Format the ratio of `player`'s mean score to `baseline`'s, on the games that both played."""
    return f"{np.divide(*_paired(player, baseline).mean(1)):.2f}"


def outcome(player: Result, baseline: Result) -> str:
    """Say how `player` does against `baseline`, by the 95% interval of their paired difference."""
    low, high = ci95(np.subtract(*_paired(player, baseline)))
    return "wins" if low > 0 else "loses" if high < 0 else "draws"


def over_seeds(runs: list[Result], name: str = "ppo") -> Result:
    """Merge runs into one player, whose score in each game is the mean of the runs' scores."""
    players = [run["players"][name] for run in runs]
    scores = np.mean([player["scores"] for player in players], axis=0)
    return {"scores": scores, "truncated": sum(player["truncated"] for player in players)}


def estimate(value: float, interval: Sequence[float], decimals: int, sign: str = "") -> str:
    """Format a figure and its interval."""
    form = f"{sign}z,.{decimals}f"
    return f"{value:{form}} [{interval[0]:{form}}, {interval[1]:{form}}]"


def less_over_seeds(
    runs: dict[int, Result], baseline: Any, decimals: int = 0, rival: str = "ppo", games: int | None = None
) -> str:
    """Format PPO's lead as `headway compare` would. `baseline` is one player, or runs with the same seeds."""
    rivals = [baseline] if "scores" in baseline else [baseline[seed]["players"][rival] for seed in runs]
    ours, theirs = [run["players"]["ppo"]["scores"] for run in runs.values()], [p["scores"] for p in rivals]
    games = games or min(len(ours[0]), len(theirs[0]))
    found = seeds_and_games.difference(
        np.array(ours)[:, :games], np.array(theirs)[:, :games], same_seeds=len(rivals) > 1
    )
    return estimate(*found, decimals, "+")


@canvas.chart
def _curves(axes: "Axes", groups: dict[str, list[Result]], planner: float) -> None:
    colours = (canvas.colour(name) for name in ("ppo", "clone", "greedy", "clone_sampled", "random"))
    for (title, runs), colour in zip(groups.items(), colours, strict=False):
        for run in runs:
            axes.plot(
                *np.transpose(run["curve"]), color=colour, lw=1.2, label=title if run is runs[0] else None
            )
    axes.axhline(planner, color=canvas.colour("planner"), ls="--", lw=1.2, label="planner")
    axes.set_ylabel("deliveries")
    axes.set_ylim(bottom=0)
    axes.legend(loc="lower right")
    canvas.count_along(axes, "decisions")


def a_game(call: Result, player: Result) -> float:
    """Return the CPU seconds that an `eval` of one player took for each game."""
    return float(call.get("cpu_seconds", call["seconds"] * call["threads"]) / len(player["scores"]))


@canvas.chart
def _against_time(axes: "Axes", results: dict[str, Result], searches: dict[int, Result]) -> None:
    def draw(points: dict[str, tuple[Result, str]], colour: str) -> None:
        players = [run["players"][key] for run, key in points.values()]
        seconds = [a_game(run["calls"][0], run["players"][key]) for run, key in points.values()]
        means = np.array([np.mean(each["scores"]) for each in players])
        errors = np.abs(np.transpose([ci95(np.array(each["scores"])) for each in players]) - means)
        axes.errorbar(seconds, means, errors, color=colour, marker="o", ms=4, lw=1.2)
        for name, x, y in zip(points, seconds, means, strict=True):
            axes.annotate(name, (x, y), (5, -12), textcoords="offset points", color=colour, size=9)

    guided = {f"search:best:{trials}": (run, "search") for trials, run in searches.items()}
    draw({"best": (results["best"], "london")} | guided, canvas.colour("ppo"))
    if "search" in results:
        draw({"search": (results["search"], "search")}, canvas.colour("search"))
    planner = np.mean(results["teachers"]["players"]["planner"]["scores"])
    axes.axhline(planner, color=canvas.colour("planner"), ls="--", lw=1.2, label="planner")
    axes.set(xscale="log", xlim=(None, 40), xlabel="CPU seconds a game", ylabel="deliveries")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.legend(loc="upper left")


def render(results: dict[str, Result]) -> tuple[str, dict[str, str]]:
    """Return the text of the page, and that of each chart by its path."""

    def runs_of(prefix: str) -> dict[int, Result]:
        names = {seed: f"{prefix}-{seed}" for seed in plan.SEEDS}
        return {seed: results[name] for seed, name in names.items() if name in results}

    quick = runs_of("quick")
    ablations = {name: runs for name in plan.ABLATIONS if (runs := runs_of(f"ablation-{name}"))}
    drawn = {"the default": quick} if quick else {}
    drawn |= {
        name.replace("_", " "): ablations[name] for name in ("plain", "no_teacher") if name in ablations
    }
    names = {trials: f"search-best-{trials}" for trials in plan.SEARCH_BUDGETS}
    searches = {trials: results[name] for trials, name in names.items() if name in results}
    charts: dict[str, str] = {}
    if searches and {"best", "teachers"} <= results.keys():
        charts[SEARCH_CHART] = _against_time(results, searches)
    if drawn and "teachers" in results:
        planner = float(np.mean(results["teachers"]["players"]["planner"]["scores"]))
        charts[CURVES] = _curves({title: list(runs.values()) for title, runs in drawn.items()}, planner)

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        each.__name__: each
        for each in (
            np.mean,
            a_game,
            score,
            less,
            times,
            outcome,
            over_seeds,
            estimate,
            less_over_seeds,
        )
    }
    page = environment.get_template("page.md").render(
        results=results,
        quick=quick,
        envs={name: runs for name in ENVS if (runs := runs_of(f"env-{name}"))},
        subjects=ENVS,
        colonies={name: runs_of(f"colony-{name}") for name in VARIANTS} | {"default": runs_of("colony")},
        ablations=ablations,
        chart=CURVES in charts and CURVES,
        searches=searches,
        search_chart=SEARCH_CHART,
        plan=plan,
        missing=[name for name in plan.ALONE | plan.SIDE_BY_SIDE if name not in results],
        illegal=sum(
            p.get("illegal_actions", 0) for each in results.values() for p in each["players"].values()
        ),
    )
    return page.rstrip() + "\n", charts


def read_results(docs: Path) -> dict[str, Result]:
    """Return the contents of each file in `docs/results`, by its experiment's name."""
    return {path.stem: json.loads(path.read_bytes()) for path in sorted(docs.glob("results/*.json"))}


def write_page(docs: Path) -> None:
    """Write `results.md` and its charts in `docs`, from the result files there."""
    page, charts = render(read_results(docs))
    for path, text in {"results.md": page, **charts}.items():
        write_text(docs / path, text)
