"""Drawing, editing and removing lines, and the tunnels that they hold."""

import pytest
from sim_scenes import CIRCLE, SQUARE, TRIANGLE, Scene, river_city, row, square

from headway.sim import Verb
from headway.sim.metro.engine.names import BACKWARD, FORWARD, Phase, Refusal


def across_the_river(tunnels):
    """0 - 1 ~~ 2 - 3"""
    return Scene(row(CIRCLE, TRIANGLE, SQUARE, CIRCLE), river_city(tunnels=tunnels))


@pytest.mark.parametrize(
    ("line", "stops", "loop", "refusal"),
    [
        (0, [0], False, Refusal.TOO_FEW_STOPS),
        (0, [0, 1], True, Refusal.TOO_FEW_STOPS),
        (0, [0, 1, 0], False, Refusal.ALREADY_ON_THE_LINE),
        (0, [0, 4], False, Refusal.NO_SUCH_STATION),
        (0, [0, -1], False, Refusal.NO_SUCH_STATION),
        (0, [], False, Refusal.NO_SUCH_LINE),
        (3, [0, 1], False, Refusal.NO_LINE_LEFT),
        (-1, [0, 1], False, Refusal.NO_LINE_LEFT),
        (0, [0, 2, 1], False, Refusal.NO_TUNNEL_LEFT),
        (0, [0, 1, 2], True, Refusal.NO_TUNNEL_LEFT),
    ],
)
def test_a_line_that_breaks_a_rule_is_refused_and_changes_nothing(line, stops, loop, refusal):
    scene = across_the_river(1)
    before = scene.sha256()
    assert scene.try_draw(line, stops, loop) == refusal
    assert scene.sha256() == before


def test_each_link_over_water_takes_a_tunnel_even_beside_another_lines():
    scene = across_the_river(4)
    scene.draw(0, [0, 1, 2], loop=True)
    scene.draw(1, [1, 2, 3])
    assert (scene.g["lines"]["tunnels_held"][:2].tolist(), scene.stock["tunnels"]) == ([2, 1], 1)


def test_a_tunnel_is_held_until_the_train_has_left_the_removed_link():
    scene = across_the_river(1)
    scene.draw(0, [0, 1, 2])
    scene.until(9000).draw(0, [0, 1])  # the train is under the river from 8 s to 11 s
    assert scene.until(10_999).try_draw(1, [1, 2]) == Refusal.NO_TUNNEL_LEFT
    assert scene.until(11_000).try_draw(1, [1, 2]) == Refusal.ALLOWED


def test_a_tunnel_is_free_at_once_when_no_train_is_on_a_removed_link():
    scene = across_the_river(1)
    scene.draw(0, [0, 1, 2])
    scene.until(6000).draw(0, [0, 1])
    assert scene.stock["tunnels"] == 1


def test_a_line_holds_the_larger_of_its_old_and_new_need_and_not_their_sum():
    scene = across_the_river(1)
    scene.draw(0, [0, 1, 2])
    scene.until(9000).draw(0, [0, 1, 3])
    assert (scene.g["lines"][0]["tunnels_held"], scene.until(20_000).stock["tunnels"]) == (1, 0)


def test_a_train_finishes_its_link_and_then_follows_the_new_track():
    scene = Scene(square(CIRCLE, TRIANGLE, SQUARE, CIRCLE))
    scene.draw(0, [0, 1, 2])
    scene.until(6000).draw(0, [0, 3, 1, 2])
    assert scene.trains[0][["stop", "due_ms"]].tolist() == (1, 8000)
    assert scene.calls(0, 4) == [2, 1, 3, 0]


def test_a_train_whose_stop_has_left_the_line_unloads_there_and_enters_again():
    scene = Scene(row(CIRCLE, TRIANGLE, SQUARE))
    scene.arrive(0, TRIANGLE, SQUARE)
    scene.draw(0, [0, 1, 2])
    scene.until(6000).draw(0, [0, 2])
    scene.until(8800)  # it came at 8.4 s
    assert (scene.delivered, scene.queue(1)) == (1, [SQUARE])
    assert scene.trains[0][["phase", "stop", "load", "due_ms"]].tolist() == (Phase.STANDING, 0, 0, 13_800)


def test_listing_a_line_backward_does_not_turn_its_train():
    scene = Scene(row(CIRCLE, TRIANGLE, SQUARE, CIRCLE))
    scene.draw(0, [0, 1, 2, 3])
    scene.until(6000).draw(0, [3, 2, 1, 0])
    assert scene.calls(0, 3) == [2, 3, 2]


def test_a_stop_added_under_a_train_on_a_small_loop_turns_no_train():
    scene = Scene(square(CIRCLE, TRIANGLE, SQUARE, CIRCLE))
    scene.draw(0, [0, 1, 2], loop=True)
    scene.move(Verb.ADD_TRAIN, 0)
    scene.move(Verb.ADD_TRAIN, 0)
    backward = scene.until(6000).trains[1]
    stops = [0, 1, 2]
    stops.insert(stops.index(backward["stop"]) + 1, 3)
    scene.draw(0, stops, loop=True)
    assert scene.trains["direction"][:3].tolist() == [FORWARD, BACKWARD, FORWARD]


def test_a_removed_line_keeps_its_riders_and_is_free_only_when_its_trains_are_back():
    scene = Scene(row(CIRCLE, TRIANGLE, SQUARE))
    scene.arrive(0, SQUARE)
    scene.draw(0, [0, 1, 2])
    scene.until(6000).draw(0, [])
    assert scene.until(11_399).try_draw(0, [0, 1]) == Refusal.ITS_TRAINS_ARE_NOT_BACK_YET
    assert (scene.queue(1), scene.stock["trains"]) == ([SQUARE], 2)
    assert scene.until(11_400).try_draw(0, [0, 1]) == Refusal.ALLOWED


def test_a_removed_line_waits_for_a_train_that_was_withdrawn_earlier():
    scene = Scene(row(CIRCLE, TRIANGLE))
    scene.draw(0, [0, 1])
    scene.until(6000).move(Verb.TAKE_TRAIN, 0)
    scene.draw(0, [])
    assert scene.try_draw(0, [0, 1]) == Refusal.ITS_TRAINS_ARE_NOT_BACK_YET
    assert scene.until(11_000).try_draw(0, [0, 1]) == Refusal.ALLOWED


def test_a_removed_line_with_no_train_is_free_at_once():
    scene = across_the_river(1)
    scene.give(trains=-3)
    scene.draw(0, [1, 2])
    scene.draw(0, [])
    assert scene.stock["tunnels"] == 1
    assert scene.try_draw(0, [0, 3]) == Refusal.ALLOWED
