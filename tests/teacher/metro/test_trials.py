"""Judging actions by playing on."""

import numpy as np
import pytest
from sim_scenes import CIRCLE, SQUARE, TRIANGLE, Scene, square
from stage_scenes import some_games

from headway.sim import Action, Games, GameSettings, Verb
from headway.sim.compiled.records import columns
from headway.sim.metro.actions.space import WAIT, Place
from headway.sim.metro.snapshots import raw
from headway.teacher import load_teacher
from headway.teacher.metro.trials import judge

JOIN = Action(Verb.ADD_STOP, 0, 3, Place.CHEAPEST).to_index()
REMOVE = Action(Verb.REMOVE_LINE, 0).to_index()


def merits(games, actions, seed=0, seconds=36):
    rows = np.arange(len(games))
    return judge(games.states, rows, np.array(actions), np.full((len(rows), 1), seed), seconds)


@pytest.fixture
def neglected():
    """The fourth station has a crowd, and no line."""
    scene = Scene(square(CIRCLE, TRIANGLE, SQUARE, CIRCLE), demand=0.1)
    scene.draw(0, [0, 1, 2])
    scene.arrive(3, *[TRIANGLE] * 9)
    return scene.until(20_000).games


def test_joining_a_crowded_station_beats_waiting_and_removing_the_line_loses(neglected):
    [[wait, join, remove, unused]] = merits(neglected, [[WAIT, JOIN, REMOVE, -1]])
    assert join > wait == unused == 0 > remove


def test_actions_meet_the_same_future_and_another_seed_draws_another(neglected):
    [[_, wait_again, join, join_again]] = merits(neglected, [[WAIT, WAIT, JOIN, JOIN]])
    assert (wait_again, join) == (0, join_again)
    assert merits(neglected, [[WAIT, JOIN]], seed=1)[0, 1] != join


def test_a_trial_plays_on_past_a_timer_that_would_end_the_game(neglected):
    short, long = (merits(neglected, [[WAIT, JOIN]], seconds=seconds)[0, 1] for seconds in (30, 90))
    assert long > short + 1


def classic_games():
    games = Games(GameSettings(rules="classic"), range(20))
    for _ in range(40):
        games.step(load_teacher("planner").act(games, np.arange(20)))
    return games


@pytest.mark.parametrize("make", [lambda: some_games(20), classic_games], ids=["city", "classic"])
def test_judging_neither_changes_the_games_nor_sees_their_future(make):
    games = make()
    actions, before = load_teacher("planner").rank(games, np.arange(20)).actions, raw(games.states).copy()
    found = merits(games, actions)
    assert found.any()
    assert (raw(games.states) == before).all()
    for column in columns(games.states["future"]).values():
        column += 12_345
    np.testing.assert_array_equal(merits(games, actions), found)


def test_threads_give_the_merits_that_one_does(neglected):
    rows, seeds = np.zeros(100, np.int64), np.arange(100)[:, None]
    actions = np.resize([[WAIT, JOIN], [WAIT, REMOVE], [JOIN, WAIT]], (100, 2))
    one, many = (judge(neglected.states, rows, actions, seeds, 36, threads) for threads in (1, 2))
    np.testing.assert_array_equal(many, one)
    assert one[:, 1].all()


def test_a_new_line_is_worth_its_allowance_only_with_a_train():
    scene, opening = (
        Scene(square(CIRCLE, TRIANGLE, SQUARE, CIRCLE), demand=0.1),
        Action(Verb.OPEN_LINE, station=0),
    )
    scene.draw(0, [0, 1, 2, 3], loop=True)
    assert merits(scene.games, [[WAIT, opening.to_index()]])[0, 1] > 0.03
    scene.give(trains=-2)
    assert merits(scene.games, [[WAIT, opening.to_index()]])[0, 1] < -0.03

    scene.step(opening)
    scribble, removal = Action(Verb.ADD_STOP, 1, 2, Place.CHEAPEST), Action(Verb.REMOVE_LINE, 1)
    [[_, scribbled, removed]] = merits(scene.games, [[WAIT, scribble.to_index(), removal.to_index()]])
    assert scribbled == 0 < removed


@pytest.mark.parametrize("undoing", [[Verb.REMOVE_LINE], [Verb.TAKE_TRAIN, Verb.REMOVE_LINE]])
def test_opening_a_line_and_undoing_it_earns_no_allowance(undoing):
    scene, earned = Scene(square(CIRCLE, TRIANGLE, SQUARE, CIRCLE)), 0
    scene.draw(0, [0, 1, 2, 3], loop=True)
    for action in [Action(Verb.OPEN_LINE, station=0), *(Action(verb, 1) for verb in undoing)]:
        earned += merits(scene.games, [[WAIT, action.to_index()]])[0, 1]
        scene.step(action)
    assert earned == pytest.approx(0, abs=1e-5)


def test_without_the_planners_measure_a_trial_in_which_nobody_comes_tells_nothing():
    scene = Scene(square(CIRCLE, TRIANGLE, SQUARE, CIRCLE))
    scene.draw(0, [0, 1, 2])
    asked = scene.states, np.arange(1), np.array([[WAIT, REMOVE]]), np.zeros((1, 1), int), 36
    assert judge(*asked, measure=0)[0, 1] == 0 > judge(*asked)[0, 1]
