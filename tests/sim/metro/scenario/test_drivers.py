import numpy as np
import pytest
from show_scenes import town, whole_game

from headway.eval.config import EvalConfig
from headway.eval.play import play
from headway.sim.metro.scenario.drivers import Pilot, Playback, played_by, replay
from headway.sim.metro.scenario.format import Scenario
from headway.sim.metro.scenario.match import Match
from headway.sim.metro.settings import GameSettings
from headway.sim.metro.snapshots import state_sha256
from headway.store.errors import HeadwayError
from headway.teacher.metro.players import load_teacher

LINE = {"type": "set_line", "line": 0, "stops": [0, 1, 2]}


class Lawless:
    def act(self, games, rows):
        return np.full(len(rows), -5)


@pytest.mark.parametrize("teacher", ["random", "greedy", "planner"])
def test_a_pilot_plays_the_game_that_an_evaluation_does_and_it_replays(teacher):
    match, result = whole_game(teacher), play(teacher, load_teacher(teacher), EvalConfig(games=1))
    assert (match.score, match.time_ms / 1000) == (result.scores[0], result.seconds[0])
    assert match.state["illegal_actions"] == 0
    outcome = replay(match.scenario())
    assert outcome.state_sha256 == state_sha256(match.games.states)
    assert (outcome.game_over, outcome.refused) == (True, [])
    assert len(outcome.delivery_times_ms) == outcome.deliveries == match.score


@pytest.mark.parametrize("driver", ["pilot", "playback"])
def test_cutting_time_into_frames_changes_nothing(driver):
    whole = whole_game()
    run = (
        Pilot(Match(whole.start), load_teacher("greedy")) if driver == "pilot" else Playback(whole.scenario())
    )
    for time_ms in range(0, whole.time_ms + 250, 250):
        run.advance(time_ms)
    assert state_sha256(run.match.games.states) == state_sha256(whole.games.states)
    assert run.match.delivery_times_ms == whole.delivery_times_ms


def test_a_game_of_illegal_actions_replays():
    match = played_by(Lawless(), town())
    assert match.state["week"] > 1
    assert replay(match.scenario()).state_sha256 == state_sha256(match.games.states)


def test_a_time_limit_is_not_a_loss():
    match = played_by(load_teacher("greedy"), Scenario.fresh(GameSettings(max_seconds=60), 0))
    outcome = replay(match.scenario())
    assert (outcome.time_ms, outcome.game_over) == (60_000, False)
    assert outcome.state_sha256 == state_sha256(match.games.states)


def test_given_stations_are_the_only_ones_and_until_ms_is_absolute():
    playback = Playback(town(operations=[{"action": LINE, "dtMs": 20_000}], until_ms=70_000, line_slots=1))
    playback.advance(59_000)
    assert playback.match.state["line_count"] == 1
    playback.advance()
    assert (playback.match.time_ms, playback.match.state["station_count"]) == (70_000, 8)
    assert not playback.match.choosing
    assert playback.match.score > 0


def test_a_station_in_the_water_is_refused():
    sites = [{"x": 500, "y": y, "shape": "star"} for y in (300, 470)]
    with pytest.raises(HeadwayError, match=r"stations\.1 is in Town's water"):
        replay(town(stations=sites))


def test_a_refused_operation_is_listed_and_changes_nothing():
    actions = [LINE | {"stops": [0, 99]}, LINE | {"line": -1}, {"type": "add_train", "line": 40}]
    outcome = replay(town(operations=[{"action": action} for action in actions]))
    assert outcome.refused == [
        "operations.0 (set_line): no such station",
        "operations.1 (set_line): no line left",
        "operations.2 (add_train): no such line",
    ]
    assert outcome.state_sha256 == replay(town()).state_sha256


def test_an_unmet_expectation_names_its_operation():
    operation = {"name": "two crossings", "action": LINE | {"stops": [3, 6, 4]}, "expectedActionOk": True}
    with pytest.raises(HeadwayError, match=r"two crossings.*no tunnel left"):
        replay(town(operations=[operation]))
    assert replay(town(operations=[operation | {"expectedActionOk": False}])).time_ms == 0
