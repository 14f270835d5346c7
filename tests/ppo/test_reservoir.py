"""The strata of start states."""

import numpy as np
from stage_scenes import BUSY, block_of, small_network, train_config

from headway.ppo.learner import Learner
from headway.ppo.reservoir import Reservoir
from headway.sim.metro.engine.state import GAME
from headway.sim.metro.envs import EVENTS
from headway.sim.metro.task import LEAD_MS


def add(reservoir, numbers, most, odds=None):
    """To the second of two strata."""
    flags = np.tile([False, True], (len(numbers), 1))
    reservoir.add(np.array(numbers), flags, most, np.random.default_rng(0), odds)


def drawn(reservoir):
    rng = np.random.default_rng(0)
    return {reservoir.draw(1, rng).item() for _ in range(100)}


def filled(game, corpus, capacity):
    learner = Learner(
        train_config(game=game, reservoir={"teacher": 1, "capacity": capacity}), small_network()
    )
    learner.begin(corpus)
    return learner.lanes.teachers


def test_a_stratum_is_bounded_and_the_newest_replace_the_oldest():
    reservoir = Reservoir(2, 4, int)
    for numbers in np.arange(10).reshape(5, 2):
        add(reservoir, numbers, 2)
    assert (reservoir.sizes.tolist(), drawn(reservoir)) == ([0, 4], {6, 7, 8, 9})


def test_a_stratum_takes_no_more_than_it_is_told_and_draws_only_what_it_took():
    add(reservoir := Reservoir(2, 8, int), range(1, 20), 3)
    assert len(drawn(reservoir) - {0}) == len(drawn(reservoir)) == 3


def test_a_corpus_fills_each_stratum_with_states_at_its_event(greedy_corpus):
    reservoir = filled({"difficulty": BUSY.difficulty}, greedy_corpus, 8)
    assert reservoir.sizes.tolist() == [8] * 4
    *at_events, doomed = reservoir.starts["snapshot"].copy().view(GAME)
    for states, signal in zip(at_events, EVENTS.values(), strict=True):
        assert (states["pause_signals"] & signal.value).all()
    assert at_events[1]["offers"][:, 0].all()
    ends = {
        dice: end
        for states, rows in (block_of(greedy_corpus, block) for block in range(greedy_corpus.blocks))
        for dice, end in zip(states["dice"], greedy_corpus.games["end_ms"][rows["game"]], strict=True)
    }
    for state in doomed:
        assert LEAD_MS <= ends[state["dice"]] - state["time_ms"] < 2 * LEAD_MS


def test_without_a_corpus_the_planner_fills_the_strata_and_a_time_limit_is_not_a_loss():
    sizes = filled({"difficulty": 10, "max_seconds": 100}, None, 4).sizes
    assert (sizes[0], sizes[-1]) == (4, 0)


def test_states_with_high_odds_are_the_ones_kept_and_a_new_one_has_no_age():
    reservoir = Reservoir(2, 4, int)
    reservoir.ages += 5
    add(reservoir, range(50), 3, np.where(np.arange(50) % 20 == 7, 1e9, 1))
    assert (drawn(reservoir), reservoir.ages[1].tolist()) == ({7, 27, 47}, [0, 0, 0, 5])
