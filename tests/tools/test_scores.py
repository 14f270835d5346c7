"""`eval --csv`."""

import csv
from pathlib import Path

import pytest
from cli_scenes import refusal_of, result_of

from headway.eval import EvalConfig, evaluate
from headway.teacher import load_teacher
from headway.tools.scores import write_scores

pytestmark = pytest.mark.usefixtures("workplace")


def rows_of(name):
    with Path(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_each_game_of_each_player_has_a_row(capsys):
    players = result_of(capsys, "eval random greedy --games 3 --first-seed 7 --csv out/s.csv")["players"]
    rows = rows_of("out/s.csv")
    assert [
        (r["player"], int(r["seed"]), int(r["score"]), float(r["seconds"]), r["ending"]) for r in rows
    ] == [
        (each["name"], 7 + i, each["scores"][i], each["seconds"][i], each["endings"][i])
        for each in players
        for i in range(3)
    ]
    assert {(row["rules"], row["city"], row["split"]) for row in rows} == {("city-v1", "London", "test")}


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1"])
def test_a_name_cannot_become_a_formula(name):
    config = EvalConfig(games=1, game={"city": {"name": name}})
    write_scores(evaluate({name: load_teacher("random")}, config), Path("s.csv"))
    [row] = rows_of("s.csv")
    assert (row["player"], row["city"]) == (f"'{name}", f"'{name.strip()}")


def test_commas_quotes_and_accents_survive():
    name = 'São, "Paulo"\nline'
    write_scores(evaluate({name: load_teacher("random")}, EvalConfig(games=1)), Path("s.csv"))
    assert [row["player"] for row in rows_of("s.csv")] == [name]


def test_a_file_is_replaced_only_when_asked(capsys):
    Path("s.csv").write_text("mine", encoding="utf-8")
    assert "--overwrite" in refusal_of(capsys, "eval random --games 1 --csv s.csv")
    result_of(capsys, "eval random --games 1 --csv s.csv --overwrite")
    assert len(rows_of("s.csv")) == 1
