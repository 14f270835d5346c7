"""Game settings and seeds."""

import itertools
import typing

import pytest

from headway.sim import Games, GameSettings
from headway.sim.seeds import GAMES_PER_SPLIT, Split, game_seeds
from headway.store import HeadwayError


def test_no_two_splits_or_runs_share_a_seed():
    runs = itertools.product(typing.get_args(Split), (0, 1, 2, 2**32 - 1))
    spans = sorted(
        (game_seeds(split, 0, GAMES_PER_SPLIT, run) for split, run in runs), key=lambda span: span.start
    )
    assert all(earlier.stop <= later.start for earlier, later in itertools.pairwise(spans))
    assert Games(GameSettings(), [spans[-1][-1]]).states["station_count"] == 3


def test_a_test_games_seed_is_its_number():
    assert game_seeds("test", 5, 3) == range(5, 8)


@pytest.mark.parametrize(("first", "count"), [(-1, 2), (GAMES_PER_SPLIT - 1, 2)])
def test_seeds_that_would_leave_their_split_are_refused(first, count):
    with pytest.raises(HeadwayError, match="not all between 0 and"):
        game_seeds("validation", first, count)


def test_settings_survive_a_trip_through_json_with_their_city():
    settings = GameSettings(rules=" City", city="Hong Kong", difficulty=2, max_seconds=60)
    assert GameSettings.parse(settings.model_dump(mode="json"), "saved") == settings
    assert (settings.rules_version, GameSettings().city.name) == ("city-v1", "London")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"difficulty": 0}, "difficulty"),
        ({"difficulty": float("nan")}, "difficulty"),
        ({"max_seconds": 0}, "max_seconds"),
        ({"rules": "chess"}, "rules"),
        ({"city": "londn"}, "did you mean 'london'"),
        ({"dificulty": 1}, "did you mean 'difficulty'"),
    ],
)
def test_a_bad_setting_is_named(values, message):
    with pytest.raises(HeadwayError, match=message):
        GameSettings.parse(values, "game")
