import numpy as np
import pytest

from headway.sim.colony.engine.intents import submit_move
from headway.sim.colony.envs import ColonyEnvs
from headway.sim.colony.settings import ColonySettings
from headway.store import HeadwayError
from headway.tools.colony.soak import play_checked


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("random", {"ticks": 3000}),
        ("random", {"ticks": 400, "ask_every": 1, "rooms": 4}),
        ("planner", {"ticks": 5000}),
    ],
)
def test_no_legal_action_is_refused_and_no_illegal_one_is_offered(name, settings):
    counts = play_checked(name, ColonySettings(start="all", **settings), range(5))
    assert min(counts["legal_tried"], counts["illegal_tried"], counts["intents"]) > 40


def test_an_intent_that_the_player_api_refuses_is_caught(monkeypatch):
    def move_however_tired(game, routes):
        for creep in np.flatnonzero(game["world"]["creeps"]["fatigue"]).tolist():
            submit_move(game["world"], creep, 1)

    monkeypatch.setattr("headway.tools.colony.soak.steer", move_however_tired)
    with pytest.raises(HeadwayError, match="the player API takes each `move`"):
        play_checked("planner", ColonySettings(ticks=1000), range(1))


@pytest.mark.parametrize("wrong", [np.zeros_like, lambda masks: masks | 0x7F])
def test_a_mask_that_hides_or_adds_an_action_is_caught(monkeypatch, wrong):
    observe = ColonyEnvs.observe

    def observe_wrongly(envs, rows):
        seen = observe(envs, rows)
        return seen | {"site_mask": wrong(seen["site_mask"])}

    monkeypatch.setattr(ColonyEnvs, "observe", observe_wrongly)
    with pytest.raises(
        HeadwayError, match=r"the masks allow .* \(random, 2 rooms, ask_every 10, seeds from 4\)"
    ):
        play_checked("random", ColonySettings(ticks=500), range(4, 6))
