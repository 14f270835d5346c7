"""An evaluation as a table in the terminal."""

from collections.abc import Mapping
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text


def _interval(figure: Mapping[str, Any], sign: str = "") -> str:
    low, high = figure["ci95"]
    form = f"{sign}.{int(abs(figure['mean']) < 100)}f"  # large figures go without decimals, to fit 80 columns
    return f"{figure['mean']:{form}} [{low:{form}}, {high:{form}}]"


def print_players(results: Mapping[str, Any]) -> None:
    """`results` is `Evaluation.to_json()`."""
    figures = ("deliveries [95%]", "less the row above", "cut\nshort", "illegal")
    table = Table(
        Column("player", overflow="fold"),
        *(Column(title, justify="right", no_wrap=True) for title in map(Text, figures)),
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )
    gaps = {(gap["baseline"], gap["player"]): gap for gap in results["differences"]}
    above = None
    sampled = [each | {"name": f"{each['name']}, sampled"} for each in results.get("sampled", ())]
    for player in (*results["players"], *sampled):
        gap = gaps.get((above, player["name"]))
        mean = ("at least " if player["truncated"] else "") + _interval(player)
        cells = (
            player["name"],
            mean,
            _interval(gap, "+") if gap else "",
            player["truncated"],
            player["illegal_actions"],
        )
        table.add_row(*(Text(str(cell)) for cell in cells))
        above = player["name"]
    first, games = results["first_seed"], results["games"]
    eased = f", difficulty {results['difficulty']:g}" * (results["difficulty"] != 1)
    where = f"{results['city']}{eased}, {results['rules']}"
    print(f"{where}, {results['split']} games {first} to {first + games - 1}")
    Console().print(table)
    if any(player["lost_riders"] for player in results["players"]):
        lost = (f"{player['name']} {player['lost_riders'] / games:.1f}" for player in results["players"])
        print("riders lost a game:", ", ".join(lost))
