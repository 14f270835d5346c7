"""What each verb does, the cap on edits, and illegal actions."""

import numpy as np
import pytest
from sim_scenes import CIRCLE, SQUARE, TRIANGLE, Scene, river_city, row

from headway.sim import Action, Place, Verb
from headway.sim.metro.actions.space import ACTIONS, WAIT
from headway.sim.metro.engine.names import NONE, Refusal, Upgrade


def legal(scene):
    return [Action.from_index(index) for index in np.flatnonzero(scene.games.observe()["action_mask"][0])]


@pytest.mark.parametrize(
    ("shapes", "tunnels", "partner"),
    [
        ((CIRCLE, CIRCLE, CIRCLE, TRIANGLE), 1, 3),
        ((CIRCLE, CIRCLE, TRIANGLE, TRIANGLE), 1, 2),
        ((CIRCLE, CIRCLE, TRIANGLE, TRIANGLE), 0, 1),
    ],
    ids=["past its own shape", "the nearer", "its own shape for want of a tunnel"],
)
def test_open_line_goes_to_the_nearest_station_of_another_shape_that_stock_allows(shapes, tunnels, partner):
    scene = Scene(row(*shapes), river_city(tunnels=tunnels))
    scene.move(Verb.OPEN_LINE, station=0)
    assert scene.stops(0) == [0, partner]


def test_open_line_needs_a_free_line_and_a_way_off_the_bank():
    scene = Scene(row(CIRCLE, TRIANGLE, SQUARE), river_city(tunnels=0))
    assert scene.try_move(Verb.OPEN_LINE, station=2) == Refusal.NO_TUNNEL_LEFT
    verdicts = [scene.try_move(Verb.OPEN_LINE, station=0) for _ in range(4)]
    assert verdicts == [Refusal.ALLOWED] * 3 + [Refusal.NO_LINE_LEFT]


@pytest.mark.parametrize(
    ("before", "verb", "station", "place", "after"),
    [
        ([0, 2, 3], Verb.ADD_STOP, 1, Place.CHEAPEST, [0, 1, 2, 3]),
        ([0, 2, 3], Verb.ADD_STOP, 1, Place.HEAD, [1, 0, 2, 3]),
        ([0, 2, 3], Verb.ADD_STOP, 1, Place.TAIL, [0, 2, 3, 1]),
        ([0, 2, 3], Verb.DROP_STOP, 2, NONE, [0, 3]),
        ([1, 0, 2, 3], Verb.MOVE_STOP, 1, NONE, [0, 1, 2, 3]),
        ([0, 2, 3, 1], Verb.MOVE_STOP, 1, NONE, [0, 1, 2, 3]),
        ([0, 1, 2, 3], Verb.MOVE_STOP, 1, NONE, [1, 0, 2, 3]),
        ([0, 2, 1, 3], Verb.UNTANGLE, NONE, NONE, [0, 1, 2, 3]),
        ([0, 1], Verb.REMOVE_LINE, NONE, NONE, []),
    ],
)
def test_track_verbs_edit_a_line_along_a_row_of_stations(before, verb, station, place, after):
    scene = Scene(row(CIRCLE, TRIANGLE, SQUARE, CIRCLE))
    scene.draw(0, before)
    scene.move(verb, 0, station, place)
    assert scene.stops(0) == after


def test_toggle_loop_closes_a_line_and_opens_it_again():
    scene = Scene(row(CIRCLE, TRIANGLE, SQUARE), river_city(tunnels=2))
    scene.draw(0, [0, 1, 2])
    for loop, tunnels in [(True, 0), (False, 1)]:
        scene.move(Verb.TOGGLE_LOOP, 0)
        assert (scene.g["lines"][0]["loop"], scene.stock["tunnels"]) == (loop, tunnels)


@pytest.mark.parametrize(
    ("action", "refusal"),
    [
        (Action(Verb.BUY_LINE), Refusal.LINES_ARE_NOT_FOR_SALE),
        (Action(Verb.TOGGLE_LOOP, 0), Refusal.TOO_FEW_STOPS),
        (Action(Verb.DROP_STOP, 0, 0), Refusal.TOO_FEW_STOPS),
        (Action(Verb.DROP_STOP, 1, 0), Refusal.TOO_FEW_STOPS),
        (Action(Verb.DROP_STOP, 0, 2), Refusal.NOT_ON_THE_LINE),
        (Action(Verb.UNTANGLE, 0), Refusal.NOTHING_TO_UNTANGLE),
        (Action(Verb.ADD_STOP, 0, 1, Place.TAIL), Refusal.ALREADY_ON_THE_LINE),
        (Action(Verb.ADD_STOP, 0, 2, Place.CHEAPEST), Refusal.NO_TUNNEL_LEFT),
        (Action(Verb.ADD_STOP, 1, 3, Place.HEAD), Refusal.A_LOOP_HAS_NO_ENDS),
        (Action(Verb.ADD_STOP, 0, 4, Place.HEAD), Refusal.NO_SUCH_STATION),
        (Action(Verb.ADD_TRAIN, 2), Refusal.NO_SUCH_LINE),
    ],
    ids=str,
)
def test_a_refused_move_says_why_and_changes_nothing(action, refusal):
    scene = Scene(row(CIRCLE, TRIANGLE, SQUARE, CIRCLE), river_city(tunnels=2))
    scene.draw(0, [0, 1])
    scene.draw(1, [0, 1, 2], loop=True)
    before = scene.sha256()
    assert scene.try_move(*action) == refusal
    assert scene.sha256() == before


def at_the_cap():
    scene = Scene(row(CIRCLE, TRIANGLE, SQUARE))
    scene.draw(0, [0, 1, 2])
    for _ in range(16):
        scene.step(Action(Verb.TOGGLE_LOOP, 0))
    return scene


def test_a_program_may_make_16_edits_in_each_pause():
    scene = at_the_cap()
    assert (scene.now, scene.g["illegal_actions"], legal(scene)) == (0, 0, [Action(Verb.WAIT)])
    scene.step(Action(Verb.TOGGLE_LOOP, 0))
    assert (scene.now, scene.g["illegal_actions"], scene.g["lines"][0]["loop"]) == (10_000, 1, False)
    assert Action(Verb.TOGGLE_LOOP, 0) in legal(scene)


def test_a_person_has_no_cap():
    assert at_the_cap().try_move(Verb.TOGGLE_LOOP, 0) == Refusal.ALLOWED


def test_only_choosing_is_legal_while_an_offer_is_pending_and_it_is_no_edit():
    scene = Scene(row(CIRCLE, TRIANGLE)).until(60_000)
    assert legal(scene) == [Action(Verb.CHOOSE_UPGRADE, option=offer) for offer in (0, 1)]
    assert scene.try_draw(0, [0, 1]) == Refusal.CHOOSE_AN_UPGRADE_FIRST
    scene.step(Action(Verb.CHOOSE_UPGRADE, option=1))
    assert (scene.now, scene.g["edits"], scene.g["illegal_actions"]) == (60_000, 0, 0)


@pytest.mark.parametrize("action", [Action(Verb.ADD_TRAIN, 0).to_index(), -1, ACTIONS, 2**62])
def test_an_illegal_action_is_counted_and_acts_as_wait(action):
    scene, waiting = (Scene(row(CIRCLE, TRIANGLE), demand=0.5) for _ in range(2))
    scene.step(action)
    waiting.step(WAIT)
    assert (scene.sha256(), scene.g["illegal_actions"]) == (waiting.sha256(), 1)


def test_an_illegal_action_takes_the_first_offer_and_no_time():
    scene = Scene(row(CIRCLE, TRIANGLE)).until(60_000)
    scene.g["offers"] = Upgrade.CARRIAGE, Upgrade.LINE
    scene.step(WAIT)
    assert (scene.now, scene.stock["carriages"], scene.g["illegal_actions"]) == (60_000, 1, 1)
