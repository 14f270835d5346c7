"""`search`."""

import numpy as np
import pytest
from stage_scenes import BUSY, some_games

from headway.eval import EvalConfig, evaluate
from headway.sim.compiled.records import columns
from headway.store import HeadwayError
from headway.teacher import load_teacher
from headway.teacher.metro.players import is_teacher

pytestmark = pytest.mark.slow


def test_it_reorders_the_planners_actions_without_seeing_the_future():
    games, rows, search = some_games(20), np.arange(20), load_teacher("Search:12")
    proposed, ranked = load_teacher("planner").rank(games, rows), search.rank(games, rows)
    np.testing.assert_array_equal(np.sort(ranked.actions), np.sort(proposed.actions))
    assert (ranked.actions != proposed.actions).any()
    for column in columns(games.states["future"]).values():
        column += 12_345
    np.testing.assert_array_equal(search.act(games, rows[::-1]), ranked.actions[::-1, 0])


def test_it_beats_the_planner():
    players = {name: load_teacher(name) for name in ("planner", "search:24")}
    result = evaluate(players, EvalConfig(game=BUSY, games=20, split="validation"))
    assert result.differences()[0]["ci95"][0] > 0
    assert result.players[1].illegal_actions == 0


@pytest.mark.parametrize("name", ["search:", "search:0", "search:-3", "search:1.5", "search:" + "9" * 5000])
def test_a_budget_that_is_no_count_is_refused(name):
    with pytest.raises(HeadwayError, match="as in search:48"):
        load_teacher(name)


def test_a_function_in_a_module_named_search_is_left_to_the_user():
    assert not is_teacher("search:act")
