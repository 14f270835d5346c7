"""The start, new stations, passengers, weeks and offers."""

import collections
import itertools

import numpy as np
import pytest
import sim_probes
from sim_scenes import CIRCLE, DRY, NO_DEMAND, SQUARE, STAR, TRIANGLE, Scene, river_city, row

from headway.sim import Games, GameSettings, Verb
from headway.sim.metro.city import City, city_names, load_city
from headway.sim.metro.engine.clock import run_until
from headway.sim.metro.engine.names import MAX_STATIONS, Refusal, Signal, Upgrade


def quiet_games(city, count):
    """Games with no passengers, which therefore last."""
    games = Games(GameSettings(city=city), range(count))
    games.states["demand"] = NO_DEMAND
    games.states["future"]["passenger_ms"] = 60_001
    return games


def grown(city, count, seconds):
    games = quiet_games(city, count)
    for g in games.states:
        run_until(g, seconds * 1000, 0)
    return games.states


@pytest.mark.parametrize("name", city_names())
def test_a_game_starts_with_three_shapes_on_one_bank_and_the_citys_stock(name):
    states = Games(GameSettings(city=name), range(200)).states
    assert (states["station_count"] == 3).all()
    assert (states["stations"]["shape"][:, :3] == [CIRCLE, TRIANGLE, SQUARE]).all()
    assert not states["stations"]["crossings"].any()
    assert (states["line_count"] == 3).all()
    assert set(states["stock"].tolist()) == {(3, 0, load_city(name).tunnels, 0)}


def test_a_station_opens_about_every_15_seconds():
    g, times = quiet_games(DRY, 1).states[0], [0]
    for _ in range(30):
        run_until(g, 10**6, Signal.STATION.value)
        times.append(int(g["time_ms"]))
    gaps = np.diff(times)
    assert g["station_count"] == 33
    assert 12_000 <= gaps.min() < gaps.max() <= 18_000
    assert gaps.mean() == pytest.approx(15_000, abs=1000)


def test_stations_stop_opening_at_50():
    assert grown(DRY, 3, 2000)["station_count"].tolist() == [MAX_STATIONS] * 3


@pytest.mark.parametrize("name", city_names())
def test_stations_stand_on_land_on_the_map_and_70_units_apart(name):
    for g in grown(name, 3, 900):
        points = g["stations"][["x", "y"]][: g["station_count"]].tolist()
        assert len(points) > 30
        assert all(40 <= x <= 1160 and 40 <= y <= 760 and sim_probes.on_land(g, x, y, 18) for x, y in points)
        assert min(abs(complex(*a) - complex(*b)) for a, b in itertools.combinations(points, 2)) >= 70


def test_the_city_grows_from_its_centre():
    stations = grown(DRY, 20, 600)["stations"]
    reach = np.hypot((stations["x"] - 600) / 1.5, stations["y"] - 400)
    assert reach[:, :3].max() <= 130
    assert reach[:, 5:10].mean() < reach[:, 15:20].mean() < reach[:, 30:35].mean()


def test_a_station_with_no_place_is_skipped_unseen_and_a_later_one_opens():
    games = quiet_games(DRY, 1)
    g = games.states[0]
    g["rules"]["spacing"] = 5000
    assert run_until(g, 50_000, Signal.STATION.value) == 0
    assert (g["station_count"], g["last_station_ms"]) == (3, 0)
    g["rules"]["spacing"] = 70
    assert run_until(g, 68_000, Signal.STATION.value) == Signal.STATION


def test_a_restore_after_a_skipped_station_expects_the_next_one_a_gap_later():
    games = quiet_games(DRY, 1)
    games.states["rules"]["spacing"] = 5000
    run_until(games.states[0], 20_000, 0)
    games.restore(games.snapshot(), [1])
    assert 27_000 <= games.states["future"]["station_ms"][0] <= 33_000


def test_shapes_come_at_their_odds_and_rare_ones_only_after_week_2():
    states = grown(DRY, 1000, 120)
    shapes = np.concatenate([g["stations"]["shape"][3 : g["station_count"]] for g in states])
    assert np.bincount(shapes) / len(shapes) == pytest.approx([0.50 + 0.08, 0.28, 0.14], abs=0.02)


def test_each_rare_shape_opens_once_at_most():
    states = grown(DRY, 300, 900)
    counts = np.array([np.bincount(g["stations"]["shape"], minlength=7) for g in states])
    assert counts[:, 3:].max(axis=0).tolist() == [1, 1, 1, 1]
    assert (states["stations"]["shape"][:, 13:20] > SQUARE).mean() == pytest.approx(0.08, abs=0.02)


def arrivals(weeks, games=300, **options):
    """Passengers by game, week, origin and wanted shape, at a circle, a triangle, a square and a star."""
    counts = np.zeros((games, weeks, 4, 7), int)
    for seed in range(games):
        scene = Scene(row(CIRCLE, TRIANGLE, SQUARE, STAR), seed=seed, demand=0.5, **options)
        scene.g["city"]["station_capacity"] = 60
        for week in range(weeks):
            scene.until(60_000 * (week + 1))
            counts[seed, week] = [np.bincount(scene.queue(s), minlength=7) for s in range(4)]
            scene.g["stations"]["waiting"] = 0
    return counts


def test_demand_is_poisson_at_30_a_week_and_grows_by_a_quarter_each_week():
    weekly = arrivals(3).sum(axis=(2, 3))
    assert weekly.mean(axis=0) == pytest.approx([30, 37.5, 46.875], rel=0.035)
    assert weekly.var(axis=0) == pytest.approx(weekly.mean(axis=0), rel=0.25)


def test_difficulty_stretches_the_gaps_between_passengers():
    assert arrivals(2, difficulty=2).sum(axis=(2, 3)).mean(axis=0) == pytest.approx([15, 18.75], rel=0.05)


def test_passengers_start_anywhere_and_want_another_shape_on_the_map_a_rare_one_less():
    trips = arrivals(3).sum(axis=(0, 1))
    weights = np.array(
        [[0, 1, 1, 0, 0, 0.4, 0], [1, 0, 1, 0, 0, 0.4, 0], [1, 1, 0, 0, 0, 0.4, 0], [1, 1, 1, 0, 0, 0, 0]]
    )
    assert not trips[weights == 0].any()
    assert trips / trips.sum() == pytest.approx(weights / weights.sum(axis=1, keepdims=True) / 4, abs=0.006)


def test_a_week_lasts_60_seconds_and_brings_a_train_and_a_choice():
    scene = Scene(row(CIRCLE, TRIANGLE)).until(59_999)
    assert (scene.g["week"], scene.stock["trains"], scene.g["offers"].any()) == (1, 3, False)
    scene.until(60_000)
    assert (scene.g["week"], scene.stock["trains"], scene.g["offers"].all()) == (2, 4, True)


def first_offers(city, games=240, interchanges=0):
    shown = collections.Counter()
    for seed in range(games):
        scene = Scene(row(CIRCLE, TRIANGLE), city, seed)
        scene.give(interchanges=interchanges)
        shown[tuple(scene.until(60_000).g["offers"].tolist())] += 1
    return shown


def test_any_two_of_the_four_offers_are_as_likely_as_any_other_two():
    shown = first_offers(river_city(), 720)
    assert set(shown) == set(itertools.permutations(range(1, 5), 2))
    assert 35 < min(shown.values()) <= max(shown.values()) < 85


def test_tunnels_come_first_when_none_is_in_stock():
    others = (Upgrade.LINE, Upgrade.CARRIAGE, Upgrade.INTERCHANGE)
    assert set(first_offers(river_city(tunnels=0))) == {(Upgrade.TUNNELS, other) for other in others}


def test_a_carriage_is_offered_alone_when_nothing_else_is_usable():
    full_and_dry = City(name="Small", max_lines=3, tunnels=0)
    assert set(first_offers(full_and_dry, 20, interchanges=2)) == {(Upgrade.CARRIAGE, Upgrade.NOTHING)}


@pytest.mark.parametrize(
    ("upgrade", "lines", "stock"),
    [
        (Upgrade.LINE, 4, (4, 0, 3, 0)),
        (Upgrade.CARRIAGE, 3, (4, 1, 3, 0)),
        (Upgrade.TUNNELS, 3, (4, 0, 5, 0)),
        (Upgrade.INTERCHANGE, 3, (4, 0, 3, 1)),
    ],
)
def test_the_chosen_offer_is_given_once(upgrade, lines, stock):
    scene = Scene(row(CIRCLE, TRIANGLE)).until(60_000)
    scene.g["offers"][1] = upgrade
    scene.move(Verb.CHOOSE_UPGRADE, option=1)
    assert (scene.g["line_count"], scene.stock.tolist()) == (lines, stock)
    assert scene.try_move(Verb.CHOOSE_UPGRADE, option=0) == Refusal.NO_SUCH_OFFER


def test_time_that_passes_an_unanswered_offer_takes_the_first():
    scene = Scene(row(CIRCLE, TRIANGLE)).until(60_000)
    scene.g["offers"] = Upgrade.CARRIAGE, Upgrade.LINE
    scene.until(60_001)
    assert (scene.stock["carriages"], scene.g["line_count"], scene.g["offers"].any()) == (1, 3, False)
