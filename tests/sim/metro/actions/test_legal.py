"""Masks against what the engine accepts."""

import numpy as np
import pytest
from sim_scenes import every_sampled_state, sampled_states

from headway.sim import Verb
from headway.sim.metro.actions.legal import mask_all
from headway.sim.metro.actions.moves import step_games
from headway.sim.metro.actions.space import ACTIONS, WAIT, factors
from headway.sim.metro.city import city_names
from headway.sim.metro.engine.names import MAX_LINES, MAX_STATIONS
from headway.sim.metro.observe.observation import observe
from headway.sim.metro.snapshots import take


def masks_of(states):
    return observe(states, np.arange(len(states)))["action_mask"]


@pytest.mark.parametrize("city", city_names())
def test_an_action_succeeds_exactly_when_its_mask_bit_is_set(city):
    states, every_action = sampled_states(city)[:-1], np.arange(ACTIONS)
    for i, mask in enumerate(masks_of(take(states))):
        copies = take(states, np.full(ACTIONS, i))
        copies["rules"]["limit_ms"] = copies["time_ms"] + 1
        step_games(copies, every_action, every_action, np.empty(ACTIONS, np.int64))
        assert ((copies["illegal_actions"] == states["illegal_actions"][i]) == mask).all()
        assert (copies["time_ms"][mask & (every_action != WAIT)] == states["time_ms"][i]).all()


def test_the_sample_has_every_verb_legal_and_has_loops_and_large_networks():
    states = every_sampled_state()
    assert set(factors()[masks_of(states).any(axis=0), 0]) == set(Verb) - {Verb.BUY_LINE}
    assert states["lines"]["loop"].any()
    assert states["station_count"].max() >= 45


def test_the_mask_alone_equals_the_observations():
    states, mask = every_sampled_state(), np.empty(ACTIONS, np.bool_)
    for g, observed in zip(states, masks_of(states), strict=True):
        mask_all(g, mask, MAX_LINES, MAX_STATIONS)
        assert (mask == observed).all()


@pytest.mark.parametrize("city", city_names())
def test_a_lost_game_allows_wait_alone(city):
    assert np.flatnonzero(masks_of(sampled_states(city))[-1]).tolist() == [WAIT]
