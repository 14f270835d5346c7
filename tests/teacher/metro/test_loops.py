"""The teacher for pixels."""

import numpy as np
import pytest

from headway.eval.config import EvalConfig
from headway.eval.play import play
from headway.sim import GameSettings, PlayerPixelEnv
from headway.sim.metro.pixels.game import HandPilot, PixelGame, played_by_hand
from headway.sim.metro.pixels.hand import ActionKind
from headway.sim.metro.pixels.task import PixelTask
from headway.sim.metro.scenario.drivers import replay
from headway.sim.metro.scenario.format import Scenario
from headway.sim.metro.scenario.match import Match
from headway.teacher import load_teacher
from headway.teacher.metro.slips import slipped

pytestmark = pytest.mark.slow
CLASSIC, LOOPS = GameSettings(rules="classic"), load_teacher("loops")


@pytest.mark.parametrize("controls", [1, 2])
def test_whatever_slips_it_rests_only_with_every_line_through_every_station(controls):
    game, stream, rests, slips = (
        PixelGame.fresh(CLASSIC, 1, PixelTask(controls=controls)),
        np.random.default_rng(0),
        0,
        0,
    )
    choose, state = LOOPS.sit_at(game), game.match.state
    while not game.over:
        if (meant := choose())[0] == ActionKind.NOOP:
            rests += 1
            assert (state["lines"]["length"][: state["line_count"]] == state["station_count"]).all()
        game.step(slipped(game.desk, meant, 0.2, stream))
        slips += game.gestures[-1] != meant
    assert rests > 50
    assert slips > 5


def test_it_beats_one_line_and_random_gestures_deliver_next_to_nothing():
    config = EvalConfig(game=CLASSIC, games=12, split="validation", threads=1)
    assert play("", LOOPS, config).mean > 110
    assert play("", load_teacher("random-pixels"), config).mean < 2


def test_the_env_the_window_and_a_scenario_all_give_the_evaluated_game():
    start = Scenario.fresh(CLASSIC, 3)
    game, _ = played_by_hand(LOOPS, start)
    env, pilot = PlayerPixelEnv(fixed_ticks=game.task.fixed_ticks), HandPilot(Match(start), LOOPS)
    env.reset(seed=3)
    frames, rewards, *_ = zip(*(env.step(np.array(gesture)) for gesture in game.gestures), strict=True)
    while not pilot.game.over:
        pilot.tick()
    assert sum(rewards) == replay(game.match.scenario()).deliveries == game.match.score > 0
    assert pilot.game.gestures == game.gestures
    np.testing.assert_array_equal(frames[-1], game.frame())
