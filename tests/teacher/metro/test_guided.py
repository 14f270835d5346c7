"""`search:PLAYER`."""

from pathlib import Path

import numpy as np
import pytest
from cli_scenes import refusal_of, result_of
from stage_scenes import BUSY, some_games

from headway.corpus import Corpus
from headway.eval import EvalConfig, evaluate
from headway.policy.checkpoint import load_checkpoint
from headway.policy.metro.decider import NetworkDecider
from headway.policy.shipped import checkpoint_path
from headway.sim.compiled.records import columns
from headway.teacher.metro.guided import DeciderGuide, GuidedSearch
from headway.tools import load_player
from headway.tools.metro.search_names import guide_named
from headway.tools.video.showcase import teacher_label

pytestmark = pytest.mark.slow


def test_it_overrules_the_network_with_legal_moves_and_never_sees_the_future():
    games, rows, search = some_games(20), np.arange(20), load_player("Search:best:20")
    before, chosen = games.snapshot().tobytes(), search.act(games, rows)
    assert games.snapshot().tobytes() == before
    assert games.observe(rows)["action_mask"][rows, chosen].all()
    assert (chosen != load_player("best").act(games, rows)).any()
    for column in columns(games.states["future"]).values():
        column += 12_345
    np.testing.assert_array_equal(search.act(games, rows[::-1]), chosen[::-1])


def test_it_beats_its_network():
    result = evaluate(["best", "search:best:20"], EvalConfig(game=BUSY, games=30, split="validation"))
    assert result.differences()[0]["ci95"][0] > 0
    assert result.players[1].illegal_actions == 0


def test_a_network_that_sees_only_observations_guides_it_alike():
    games, rows = some_games(10), np.arange(10)
    guide = DeciderGuide(NetworkDecider(load_checkpoint(checkpoint_path("best", "city"))))
    assert (
        np.mean(GuidedSearch(guide, 20).act(games, rows) == load_player("search:best:20").act(games, rows))
        >= 0.9
    )


@pytest.mark.parametrize("trials", [20, 60, 240, 5000])
def test_the_rounds_spend_about_the_budget(trials):
    rounds = GuidedSearch(None, trials)._rounds()
    assert sum(actions * futures for actions, futures in rounds) == pytest.approx(trials, rel=0.2)


def test_its_corpus_is_labelled_as_search_and_can_be_cloned(capsys, workplace):
    Path("short.toml").write_text("[game]\nmax_seconds = 60\n[pretrain]\nvalidation_games = 1")
    result_of(capsys, "collect --teacher search:best:9 --config short.toml --games 3 --out data")
    assert Corpus("data").config.teacher == f"search:{load_player('best').origin}:9"
    assert teacher_label(Corpus("data").config.teacher) == f"search:{load_player('best').origin:.23}:9"
    assert result_of(capsys, "pretrain data --config short.toml --epochs 1 --out clone")["epoch"] == 1


@pytest.mark.parametrize(
    ("name", "guide"),
    [
        ("search:48", None),
        ("search:runs/7:30", "runs/7"),
        ("search:C:\\runs\\a", "C:\\runs\\a"),
        ("headway:search:headway:best", "headway:best"),
        ("search:grpc://127.0.0.1:50051", "grpc://127.0.0.1:50051"),
        ("search:grpc://127.0.0.1:50051:30", "grpc://127.0.0.1:50051"),
    ],
)
def test_a_name_gives_its_network(name, guide):
    assert guide_named(name) == guide


def test_a_module_named_search_keeps_its_functions(workplace):
    Path("search").mkdir()
    assert guide_named("search:best") == "best"
    Path("search.py").write_text("def best(observation):\n    return 0\n")
    assert (guide_named("search:best"), guide_named("headway:search:best")) == (None, "best")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("eval search:planner", "needs a network"),
        ("eval search:best-pixels", "needs a network"),
        ("eval search:best --rules colony", "plays the metro from states"),
        ("eval search:best:0", "as in search:best:120"),
        ("eval search:runs/none", "runs/none does not exist"),
        ("serve search:best", "give best"),
    ],
)
def test_a_mistake_gets_one_line(capsys, command, words, workplace):
    assert words in refusal_of(capsys, command)
