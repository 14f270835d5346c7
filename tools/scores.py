"""An evaluation as CSV, one row for each game of each player."""

import csv
from pathlib import Path

from ..eval.results import Evaluation
from ..store.atomic import atomic_file


def _as_text(name: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{name}" if name[:1].isspace() or name.startswith(("=", "+", "-", "@")) else name


def write_scores(evaluation: Evaluation, path: Path) -> None:
    """Write the CSV file, replacing any at `path`."""
    config = evaluation.config
    (_, rules), (place, name), *_ = config.game.headline().items()
    game = (rules, _as_text(name), config.split)
    with (
        atomic_file(path) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        # With text quoted, a spreadsheet that splits on semicolons cannot start a cell inside a name.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        outcome_titles = ("score", *evaluation.players[0].parts, config.game.time_name, "ending")
        writer.writerow(("player", "rules", place, "split", "seed", *outcome_titles))
        for player in evaluation.players:
            outcomes = zip(player.scores, *player.parts.values(), player.seconds, player.endings, strict=True)
            for seed, outcome in enumerate(outcomes, config.first_seed):
                writer.writerow((_as_text(player.name), *game, seed, *outcome))
