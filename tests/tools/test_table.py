"""The table of players."""

from headway.eval.config import EvalConfig
from headway.eval.results import Evaluation, PlayerResult
from headway.tools.table import print_players


def test_a_row_has_the_name_the_gap_to_the_row_above_and_marks_a_lower_bound(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    players = [
        PlayerResult("[bold]a", [10, 10], [1, 1], ["overcrowded"] * 2, 0, {}, {"lost_riders": 0}),
        PlayerResult("b", [15, 15], [1, 1], ["overcrowded", "truncated"], 4, {}, {"lost_riders": 5}),
    ]
    print_players(Evaluation(EvalConfig(games=2, first_seed=5), players).to_json(), EvalConfig().game)
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[0].endswith("test games 5 to 6")
    assert "[bold]a 10.0 [10.0, 10.0] 0 0" in lines
    assert "b at least 15.0 [15.0, 15.0] +5.0 [+5.0, +5.0] 1 4" in lines
    assert lines[-1] == "riders lost a game: [bold]a 0.0, b 2.5"


def test_four_figure_scores_fit_eighty_columns(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    players = [
        PlayerResult(name, [score] * 2, [1, 1], ["overcrowded"] * 2, 0, {})
        for name, score in (("planner", 3000), ("clone_sampled", 1000))
    ]
    print_players(Evaluation(EvalConfig(games=2), players).to_json(), EvalConfig().game)
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "clone_sampled 1000 [1000, 1000] -2000 [-2000, -2000] 0 0" in lines


def test_one_game_has_no_interval(capsys):
    players = [
        PlayerResult(name, [score], [1], ["overcrowded"], 0, {}) for name, score in (("a", 3), ("b", 5))
    ]
    print_players(Evaluation(EvalConfig(games=1), players).to_json(), EvalConfig().game)
    printed = " ".join(capsys.readouterr().out.split())
    assert "b 5.0 +2.0 0 0" in printed
    assert "[" not in printed
