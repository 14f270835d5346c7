"""An evaluation as a table in the terminal."""

from collections.abc import Mapping
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text


def _interval(metric: Mapping[str, Any], games: int, sign: str = "") -> str:
    low, high = metric["ci95"]
    form = f"{sign}z.{int(abs(metric['mean']) < 100)}f"  # large numbers have no decimals, to fit 80 columns
    return f"{metric['mean']:{form}}" + f" [{low:{form}}, {high:{form}}]" * (games > 1)


def print_players(results: Mapping[str, Any]) -> None:
    """Print the game, and a row for each player. `results` is `Evaluation.to_json()`."""
    first, games = results["first_seed"], results["games"]
    titles = ("deliveries" + " [95%]" * (games > 1), "less the row above", "cut\nshort", "illegal")
    table = Table(
        Column("player", overflow="fold"),
        *(Column(title, justify="right", no_wrap=True) for title in map(Text, titles)),
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )
    gaps = {(gap["baseline"], gap["player"]): gap for gap in results["differences"]}
    above = None
    sampled = [each | {"name": f"{each['name']}, sampled"} for each in results.get("sampled", ())]
    for player in (*results["players"], *sampled):
        gap = gaps.get((above, player["name"]))
        mean = ("at least " if player["truncated"] else "") + _interval(player, games)
        cells = (
            player["name"],
            mean,
            _interval(gap, games, "+") if gap else "",
            player["truncated"],
            player["illegal_actions"],
        )
        table.add_row(*(Text(str(cell)) for cell in cells))
        above = player["name"]
    eased = f", difficulty {results['difficulty']:g}" * (results["difficulty"] != 1)
    where = f"{results['city']}{eased}, {results['rules']}"
    print(f"{where}, {results['split']} games {first} to {first + games - 1}")
    Console().print(table)
    if any(player.get("lost_riders") for player in results["players"]):
        lost = (f"{player['name']} {player['lost_riders'] / games:.1f}" for player in results["players"])
        print("riders lost a game:", ", ".join(lost))
