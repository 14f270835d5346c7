"""`--engine official` on the commands."""

import pytest
from cli_scenes import refusal_of, result_of
from colony_rule_scenes import needs_node

from headway.sim.colony.official.process import OfficialMatch


@pytest.fixture
def official_ticks(monkeypatch):
    """The intents of each tick that the official engine plays."""
    played, step = [], OfficialMatch.step
    monkeypatch.setattr(OfficialMatch, "step", lambda match, rows: (played.append(rows), step(match, rows)))
    return played


@needs_node
def test_eval_gives_the_same_results_in_both_engines(official_ticks, workplace, capsys):
    command = "eval planner --map W7N3 --start seed_full --ticks 150 --engine"
    ours, official = (result_of(capsys, command, engine) for engine in ("headway", "official"))
    assert len(official_ticks) == 150
    assert official["players"] == ours["players"]
    assert ours["players"][0]["scores"][0] > 0


@needs_node
def test_a_corpus_from_the_official_engine_is_read_without_node(
    official_ticks, workplace, capsys, monkeypatch
):
    result_of(capsys, "collect --engine official --teacher greedy --games 2 --ticks 60 --out data")
    assert len(official_ticks) == 120
    monkeypatch.setenv("PATH", "")
    assert result_of(capsys, "corpus verify data")


@pytest.mark.parametrize("command", ["eval planner", "collect --out data"])
def test_without_node_one_line_says_what_to_install(command, workplace, capsys, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "install Node.js 18 or later" in refusal_of(capsys, command, "--engine", "official")
