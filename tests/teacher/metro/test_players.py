"""The scripted players."""

import numpy as np
import pytest
from stage_scenes import BUSY, some_games

from headway.eval.config import EvalConfig
from headway.eval.play import evaluate
from headway.sim import Games, GameSettings
from headway.sim.compiled.records import columns
from headway.sim.metro.city import city_names
from headway.sim.metro.snapshots import state_sha256
from headway.store import HeadwayError
from headway.teacher.metro.players import TEACHERS, load_teacher


@pytest.mark.parametrize("city", city_names())
@pytest.mark.parametrize("name", TEACHERS)
def test_a_teacher_plays_a_whole_game_through_the_mask_alone(name, city):
    games, rows = Games(GameSettings(city=city, difficulty=0.7), [3]), np.arange(1)
    while not games.finished[0]:
        action = TEACHERS[name].act(games, rows)
        assert games.observe()["action_mask"][0, action[0]]
        games.step(action)
    assert games.states["illegal_actions"][0] == 0


@pytest.mark.parametrize("name", TEACHERS)
def test_choosing_does_not_change_the_game(name):
    games = some_games(40)
    before = state_sha256(games.states)
    TEACHERS[name].act(games, np.arange(40))
    assert state_sha256(games.states) == before


@pytest.mark.parametrize("name", TEACHERS)
def test_a_teacher_does_not_see_the_future(name):
    games, other, rows = some_games(60), some_games(60), np.arange(60)
    for column in columns(other.states["future"]).values():
        column += 12_345
    np.testing.assert_array_equal(TEACHERS[name].act(games, rows), TEACHERS[name].act(other, rows))


@pytest.mark.parametrize("name", TEACHERS)
def test_a_choice_does_not_depend_on_the_other_games(name):
    games, rows = some_games(40), np.arange(40)[::-1]
    alone = [TEACHERS[name].act(games, np.array([row]))[0] for row in rows]
    assert TEACHERS[name].act(games, rows).tolist() == alone


def test_the_planner_ranks_distinct_legal_actions_best_first_and_plays_the_first():
    games, rows = some_games(60), np.arange(60)
    actions, scores = TEACHERS["planner"].rank(games, rows)
    np.testing.assert_array_equal(actions[:, 0], TEACHERS["planner"].act(games, rows))
    assert (actions[:, 1] >= 0).any()
    for ranked, marks, mask in zip(actions, scores, games.observe()["action_mask"], strict=True):
        used = int((ranked >= 0).sum())
        assert len(set(ranked[:used])) == used
        assert mask[ranked[:used]].all()
        assert np.isfinite(marks).all()
        assert (np.diff(marks[:used]) <= 0).all()


def test_random_reaches_every_legal_action_about_equally():
    games = Games(BUSY, [0] * 2000)
    games.states["dice"] = np.arange(2000)
    legal = np.flatnonzero(games.observe([0])["action_mask"][0])
    chosen, counts = np.unique(TEACHERS["random"].act(games, np.arange(2000)), return_counts=True)
    np.testing.assert_array_equal(chosen, legal)
    np.testing.assert_allclose(counts, 2000 / len(legal), rtol=0.2)


def test_greedy_beats_random_and_the_planner_beats_greedy():
    players = {name: TEACHERS[name] for name in ("random", "greedy", "planner")}
    gaps = evaluate(players, EvalConfig(games=20, split="validation", threads=1)).differences()
    assert [gap["ci95"][0] > 0 for gap in gaps] == [True] * 3


def test_a_name_may_have_any_case_and_an_unknown_one_gets_a_suggestion():
    assert load_teacher("Greedy") is TEACHERS["greedy"]
    with pytest.raises(HeadwayError, match="did you mean 'planner'"):
        load_teacher("planer")
