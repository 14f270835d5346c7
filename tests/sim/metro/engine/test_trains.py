"""How trains run and board. A new line's train stands at its first stop until 5 s."""

import pytest
from sim_scenes import CIRCLE, SQUARE, TRIANGLE, Scene, row, square

from headway.sim import Verb
from headway.sim.metro.city import City
from headway.sim.metro.engine.names import BACKWARD, FORWARD, Phase, Signal


def test_each_passenger_takes_200_ms_to_board_and_200_ms_to_get_off():
    scene = Scene(row(CIRCLE, TRIANGLE))
    scene.arrive(0, *[TRIANGLE] * 3)
    scene.draw(0, [0, 1])
    assert [scene.until(20_000, Signal.DELIVERY).now for _ in range(3)] == [8600, 8800, 9000]
    assert scene.until(10_000).trains[0]["departed_ms"] == 9200
    assert scene.delivered == 3


def test_an_open_line_shuttles_and_calls_at_every_stop():
    scene = Scene(row(CIRCLE, TRIANGLE, SQUARE))
    scene.draw(0, [0, 1, 2])
    assert scene.calls(0, 6) == [1, 2, 1, 0, 1, 2]
    assert scene.now == 5000 + 5 * 3000


def test_a_loops_first_train_goes_round_one_way_and_its_second_the_other():
    scene = Scene(square(CIRCLE, TRIANGLE, SQUARE, CIRCLE))
    scene.draw(0, [0, 1, 2, 3], loop=True)
    scene.move(Verb.ADD_TRAIN, 0)
    assert scene.calls(1, 5) == [1, 0, 3, 2, 1]
    assert scene.calls(0, 5) == [2, 3, 0, 1, 2]


def test_a_loops_trains_alternate_after_one_is_added_or_withdrawn():
    scene = Scene(square(CIRCLE, TRIANGLE, SQUARE, CIRCLE))
    scene.give(trains=1)
    scene.draw(0, [0, 1, 2, 3], loop=True)
    for _ in range(3):
        scene.move(Verb.ADD_TRAIN, 0)
    assert scene.trains["direction"][:4].tolist() == [FORWARD, BACKWARD, FORWARD, BACKWARD]
    for left in (3, 2, 1):
        scene.move(Verb.TAKE_TRAIN, 0)
        serving = scene.trains[:4][~scene.trains[:4]["withdrawn"]]
        assert (len(serving), (serving["direction"] == BACKWARD).sum()) == (left, left // 2)


@pytest.mark.parametrize("seats", [4, 6])
def test_a_train_takes_as_many_as_it_has_seats(seats):
    scene = Scene(row(CIRCLE, TRIANGLE), City(name="Dry", seats=seats))
    scene.arrive(0, *[TRIANGLE] * 10)
    scene.draw(0, [0, 1])
    assert (scene.until(8000).trains[0]["load"], len(scene.queue(0))) == (seats, 10 - seats)


def test_platforms_board_first_come_first_served():
    scene = Scene(row(CIRCLE, TRIANGLE, SQUARE), City(name="Dry", seats=3))
    scene.arrive(0, SQUARE, TRIANGLE, SQUARE, TRIANGLE, SQUARE, SQUARE)
    scene.draw(0, [0, 1, 2])
    assert scene.until(7000).queue(0) == [TRIANGLE, SQUARE, SQUARE]


def test_a_passenger_who_cannot_use_the_train_keeps_their_place_and_blocks_nobody():
    scene = Scene(row(CIRCLE, TRIANGLE, SQUARE), City(name="Dry", seats=1))
    scene.arrive(0, SQUARE, TRIANGLE, SQUARE, TRIANGLE)
    scene.draw(0, [0, 1])
    assert scene.until(7000).queue(0) == [SQUARE, SQUARE, TRIANGLE]


def test_riders_get_off_before_others_board():
    scene = Scene(row(CIRCLE, TRIANGLE))
    scene.arrive(0, *[TRIANGLE] * 2)
    scene.arrive(1, CIRCLE)
    scene.draw(0, [0, 1])
    assert (scene.until(8799).delivered, scene.queue(1)) == (2, [CIRCLE])
    assert scene.until(8800).queue(1) == []


def test_a_passenger_who_comes_while_the_train_is_boarding_catches_it():
    scene = Scene(row(CIRCLE, TRIANGLE))
    scene.arrive(0, TRIANGLE)
    scene.draw(0, [0, 1])
    scene.until(5100).arrive(0, TRIANGLE)
    train = scene.until(5400).trains[0]
    assert (train["phase"], train["load"]) == (Phase.RUNNING, 2)
