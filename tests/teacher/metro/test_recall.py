"""What `planner` remembers saves it work, and never changes a ranking."""

import copy

import numpy as np
import pytest

from headway.sim import Games, GameSettings
from headway.teacher.metro import ranking
from headway.teacher.metro.ranking import Planner

ROWS = np.arange(3)


@pytest.mark.parametrize("rules", ["city", "classic"])
def test_a_ranking_is_that_of_a_planner_which_has_seen_nothing(rules):
    games = Games(GameSettings(rules=rules), ROWS)
    for step in range(220):
        if step == 200:  # the rows swap games
            games.restore(games.snapshot(ROWS[::-1]), ROWS)
        ranked = Planner().rank(games, ROWS)
        np.testing.assert_equal(ranked, Planner().rank(copy.copy(games), ROWS))
        games.step(ranked.actions[:, 0])


def test_a_network_that_it_has_just_seen_takes_no_new_estimate():
    games = Games(GameSettings(), ROWS)
    Planner().rank(games, ROWS)
    made = ranking._RECALLS[games]["latest"].copy()
    Planner().rank(games, ROWS)
    assert made.all()
    np.testing.assert_equal(ranking._RECALLS[games]["latest"], made)
