"""Means and paired differences, each with the games and the interval that it rests on."""

from dataclasses import dataclass

from ...eval.results import Evaluation
from ...eval.statistics import ci95
from ...sim.metro.settings import GameSettings
from .folder import RunFolder


@dataclass(frozen=True)
class Score:
    """A player's mean score, with its 95% interval and the games that it rests on."""

    name: str
    mean: float
    ci95: tuple[float, float]
    games: int
    split: str
    truncated: int
    """With any, the mean is a lower bound."""


@dataclass(frozen=True)
class Gap:
    """The mean of `player`'s score less `baseline`'s, taken seed by seed."""

    player: str
    baseline: str
    mean: float
    ci95: tuple[float, float]
    games: int
    player_cut: bool
    baseline_cut: bool

    @property
    def bound(self) -> str:
        """Words that qualify the gap, since games that were cut short hide deliveries."""
        if self.player_cut and self.baseline_cut:
            return "both cut short:"
        return "at least" if self.player_cut else "at most" if self.baseline_cut else ""


def scores_of(evaluation: Evaluation) -> list[Score]:
    """Return each player's score, in the evaluation's order."""
    games, split = evaluation.config.games, evaluation.config.split
    return [
        Score(player.name, player.mean, player.to_json()["ci95"], games, split, player.truncated)
        for player in evaluation.players
    ]


def gaps_of(evaluation: Evaluation) -> list[Gap]:
    """Return the evaluation's paired differences."""
    cut = {player.name: player.truncated > 0 for player in evaluation.players}
    games = evaluation.config.games
    return [
        Gap(**gap, games=games, player_cut=cut[gap["player"]], baseline_cut=cut[gap["baseline"]])
        for gap in evaluation.differences()
    ]


def _teaches(score: Score) -> bool:
    return score.name not in ("clone_sampled", "clone", "ppo")


def teachers_of(run: RunFolder, scores: list[Score]) -> list[Score]:
    """Return the evaluation's teachers, and the corpus's own if that is missing and played its games."""
    teachers = [score for score in scores if _teaches(score)]
    if (
        run.corpus
        and not run.corpus.config.student
        and not any(run.corpus.config.teacher.startswith(score.name) for score in teachers)
    ):
        name, played = run.corpus.config.teacher, run.corpus.games["score"]
        cut = int(run.corpus.games["truncated"].sum()) * isinstance(run.corpus.config.game, GameSettings)
        teachers.append(Score(name, float(played.mean()), ci95(played), len(played), "training", cut))
    return teachers


def rivals_of(scores: list[Score]) -> list[Score]:
    """Return what the last player has to beat: the best teacher, and the best of the other networks."""
    groups = ([score for score in scores[:-1] if _teaches(score) == kind] for kind in (True, False))
    return [max(group, key=lambda score: score.mean) for group in groups if group]
