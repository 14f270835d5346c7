"""Adding and withdrawing trains and carriages."""

from sim_scenes import CIRCLE, SQUARE, TRIANGLE, Scene, row

from headway.sim import Verb
from headway.sim.metro.engine.names import Refusal


def shuttle(*shapes, **pieces):
    scene = Scene(row(*shapes))
    scene.give(**pieces)
    scene.draw(0, list(range(len(shapes))))
    return scene


def test_a_new_line_takes_a_train_if_there_is_one():
    scene = shuttle(CIRCLE, TRIANGLE, trains=-2)
    scene.draw(1, [1, 0])
    assert scene.g["lines"]["trains"][:2].tolist() == [1, 0]
    assert scene.try_move(Verb.ADD_TRAIN, 1) == Refusal.NO_TRAIN_LEFT
    assert scene.try_move(Verb.TAKE_TRAIN, 1) == Refusal.THE_LINE_HAS_NO_TRAIN


def test_added_trains_enter_in_the_largest_gap_and_a_line_takes_four():
    scene = shuttle(CIRCLE, TRIANGLE, SQUARE, CIRCLE, CIRCLE, trains=2)
    for _ in range(3):
        scene.move(Verb.ADD_TRAIN, 0)
    assert scene.trains[["stop", "direction"]][:4].tolist() == [(0, 0), (4, 1), (2, 0), (2, 1)]
    assert scene.try_move(Verb.ADD_TRAIN, 0) == Refusal.THE_LINE_IS_FULL


def test_the_gap_is_measured_from_where_a_running_train_is():
    scene = shuttle(CIRCLE, TRIANGLE, SQUARE, CIRCLE, CIRCLE)
    scene.until(8100).move(Verb.ADD_TRAIN, 0)  # just past stop 1, so half a lap on is stop 3, coming back
    assert scene.trains[["stop", "direction"]][1].tolist() == (3, 1)


def test_an_added_train_boards_nobody_for_5_s():
    scene = shuttle(CIRCLE, TRIANGLE)
    scene.arrive(0, TRIANGLE)
    assert scene.until(4999).queue(0) == [TRIANGLE]
    assert scene.until(5000).queue(0) == []


def test_the_emptiest_train_is_withdrawn_unloads_at_its_next_stop_and_is_back_3_s_later():
    scene = shuttle(CIRCLE, CIRCLE, CIRCLE, TRIANGLE)
    scene.move(Verb.ADD_TRAIN, 0)
    scene.arrive(0, TRIANGLE)
    scene.arrive(3, CIRCLE, CIRCLE)
    scene.until(6000).move(Verb.TAKE_TRAIN, 0)
    assert scene.trains["withdrawn"][:2].tolist() == [True, False]
    assert scene.until(8200).queue(1) == [TRIANGLE]
    assert scene.until(11_399).stock["trains"] == 1
    assert scene.until(11_400).stock["trains"] == 2


def test_a_withdrawn_train_still_delivers_and_boards_nobody():
    scene = shuttle(CIRCLE, TRIANGLE)
    scene.move(Verb.ADD_TRAIN, 0)
    scene.arrive(0, TRIANGLE)
    scene.arrive(1, CIRCLE, CIRCLE)
    scene.until(6000).move(Verb.TAKE_TRAIN, 0)
    scene.arrive(1, CIRCLE)
    assert (scene.until(8400).trains[0]["load"], scene.queue(0), scene.queue(1)) == (0, [], [CIRCLE])


def test_a_carriage_joins_at_the_next_stop_and_adds_a_cars_seats():
    scene = shuttle(CIRCLE, TRIANGLE, carriages=1)
    scene.arrive(1, *[CIRCLE] * 14)
    scene.until(6000).move(Verb.ADD_CARRIAGE, 0)
    assert (scene.until(7999).trains[0]["carriages"], scene.stock["carriages"]) == (0, 0)
    assert scene.until(11_000).trains[0]["load"] == 12


def test_a_carriage_joins_the_shortest_train_and_leaves_the_longest():
    scene = shuttle(CIRCLE, TRIANGLE, carriages=2)
    scene.move(Verb.ADD_TRAIN, 0)
    scene.move(Verb.ADD_CARRIAGE, 0)
    scene.move(Verb.ADD_CARRIAGE, 0)
    assert scene.until(9000).trains["carriages"][:2].tolist() == [1, 1]
    scene.move(Verb.TAKE_CARRIAGE, 0)
    scene.move(Verb.TAKE_CARRIAGE, 0)
    assert scene.until(12_000).trains["carriages"][:2].tolist() == [0, 0]
    assert scene.try_move(Verb.TAKE_CARRIAGE, 0) == Refusal.THE_LINE_HAS_NO_CARRIAGE


def test_a_train_pulls_three_carriages_at_most_and_brings_them_back_with_it():
    scene = shuttle(CIRCLE, TRIANGLE)
    assert scene.try_move(Verb.ADD_CARRIAGE, 0) == Refusal.NO_CARRIAGE_LEFT
    scene.give(carriages=4)
    for _ in range(3):
        scene.move(Verb.ADD_CARRIAGE, 0)
    assert scene.try_move(Verb.ADD_CARRIAGE, 0) == Refusal.THE_LINE_IS_FULL
    scene.until(9000).move(Verb.TAKE_TRAIN, 0)
    assert scene.until(13_999).stock["carriages"] == 1
    assert scene.until(14_000).stock["carriages"] == 4


def test_surplus_riders_get_off_where_a_carriage_leaves():
    scene = shuttle(CIRCLE, CIRCLE, CIRCLE, TRIANGLE, carriages=1)
    scene.move(Verb.ADD_CARRIAGE, 0)
    scene.arrive(1, *[TRIANGLE] * 10)
    scene.until(11_000).move(Verb.TAKE_CARRIAGE, 0)  # it left stop 1 at 10 s
    assert scene.until(12_999).stock["carriages"] == 0
    scene.until(14_000)
    assert (scene.stock["carriages"], scene.trains[0]["load"], scene.queue(2)) == (1, 6, [TRIANGLE] * 4)
