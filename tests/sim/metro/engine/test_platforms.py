"""Crowding, losing and interchanges."""

import pytest
from sim_probes import timer_ms
from sim_scenes import CIRCLE, TRIANGLE, Scene, row

from headway.sim import Verb
from headway.sim.metro.city import city_names, load_city
from headway.sim.metro.engine.names import Ending, Refusal


@pytest.mark.parametrize("name", city_names())
def test_the_timer_starts_with_one_more_than_the_station_holds_and_ends_the_game_in_45_s(name):
    city = load_city(name)
    scene = Scene(row(CIRCLE, TRIANGLE), city)
    scene.arrive(0, *[TRIANGLE] * city.station_capacity)
    scene.until(100_000).arrive(0, TRIANGLE)
    assert scene.until(144_999).g["ending"] == Ending.PLAYING
    assert scene.until(200_000).g["ending"] == Ending.OVERCROWDED
    assert scene.now == 145_000


def test_the_timer_unwinds_at_the_rate_it_ran_and_runs_on_from_there():
    scene = Scene(row(CIRCLE, TRIANGLE))
    scene.arrive(0, *[TRIANGLE] * 7)
    scene.until(15_000).draw(0, [0, 1])  # the first passenger boards at 20 s
    assert timer_ms(scene.until(20_000).g, 0) == 20_000
    scene.until(22_000).move(Verb.REMOVE_LINE, 0)
    assert timer_ms(scene.until(28_000).g, 0) == 12_000
    scene.arrive(0, *[TRIANGLE] * 6)
    assert scene.until(100_000).now == 28_000 + 33_000


def test_the_timer_unwinds_no_further_than_zero():
    scene = Scene(row(CIRCLE, TRIANGLE))
    scene.arrive(0, *[TRIANGLE] * 7)
    scene.draw(0, [0, 1])
    assert timer_ms(scene.until(50_000).g, 0) == 0


def test_the_first_timer_to_run_out_ends_the_game():
    scene = Scene(row(CIRCLE, TRIANGLE))
    scene.arrive(1, *[CIRCLE] * 7)
    scene.until(10_000).arrive(0, *[TRIANGLE] * 20)
    assert scene.until(100_000).now == 45_000


def test_a_queue_of_60_ends_the_game_at_once():
    scene = Scene(row(CIRCLE, TRIANGLE))
    scene.arrive(0, *[TRIANGLE] * 59)
    assert scene.g["ending"] == Ending.PLAYING
    scene.arrive(0, TRIANGLE)
    assert scene.g["ending"] == Ending.QUEUE_FULL
    assert scene.until(1000).now == 0
    assert scene.try_draw(0, [0, 1]) == Refusal.THE_GAME_IS_OVER


def test_riders_who_get_off_can_fill_a_queue_and_none_is_lost():
    scene = Scene(row(CIRCLE, CIRCLE, TRIANGLE))
    scene.arrive(0, *[TRIANGLE] * 6)
    scene.arrive(1, *[TRIANGLE] * 58)
    scene.draw(0, [0, 1, 2])
    scene.until(7000).move(Verb.REMOVE_LINE, 0)
    assert scene.until(20_000).g["ending"] == Ending.QUEUE_FULL
    assert (len(scene.queue(1)), scene.trains[0]["load"]) == (60, 4)


def test_an_interchange_holds_three_times_as_many():
    scene = Scene(row(CIRCLE, TRIANGLE))
    scene.give(interchanges=1)
    scene.arrive(0, *[TRIANGLE] * 18)
    scene.until(40_000).move(Verb.INTERCHANGE, station=0)
    assert scene.until(100_000).g["ending"] == Ending.PLAYING
    scene.arrive(0, TRIANGLE)
    assert scene.until(200_000).now == 145_000


def test_boarding_at_an_interchange_takes_50_ms_a_passenger():
    scene = Scene(row(CIRCLE, TRIANGLE))
    scene.give(interchanges=1)
    scene.move(Verb.INTERCHANGE, station=0)
    scene.arrive(0, *[TRIANGLE] * 4)
    scene.draw(0, [0, 1])
    assert scene.until(6000).trains[0]["departed_ms"] == 5200


def test_an_interchange_needs_stock_and_a_station_that_is_not_one():
    scene = Scene(row(CIRCLE, TRIANGLE))
    assert scene.try_move(Verb.INTERCHANGE, station=0) == Refusal.NO_INTERCHANGE_LEFT
    scene.give(interchanges=2)
    scene.move(Verb.INTERCHANGE, station=0)
    assert scene.try_move(Verb.INTERCHANGE, station=0) == Refusal.ALREADY_AN_INTERCHANGE
    assert scene.stock["interchanges"] == 1
