"""The strata of start states."""

import numpy as np
from stage_scenes import BUSY

from headway.ppo.reservoir import BEFORE_LOSS, EVENTS, LEAD_MS, STRATA, Reservoir, fill_from_teacher
from headway.sim.metro.engine.state import GAME


def numbered(count):
    states = np.zeros(count, GAME)
    states["delivered"] = np.arange(count)
    return states


def drawn(reservoir, stratum):
    stream = np.random.default_rng(0)
    return {int(reservoir.draw(STRATA.index(stratum), stream)["delivered"][0]) for _ in range(100)}


def test_a_stratum_is_bounded_and_the_newest_replace_the_oldest():
    reservoir = Reservoir(4)
    for rows in np.arange(10).reshape(5, 2):
        reservoir.add("upgrade", numbered(10), rows, 2, np.random.default_rng(0))
    assert dict(zip(STRATA, reservoir.sizes, strict=True)) == dict.fromkeys(STRATA, 0) | {"upgrade": 4}
    assert drawn(reservoir, "upgrade") == {6, 7, 8, 9}


def test_a_stratum_takes_no_more_than_it_is_told_and_draws_only_what_it_took():
    reservoir = Reservoir(8)
    reservoir.add("station", numbered(20), np.arange(1, 20), 3, np.random.default_rng(0))
    assert len(drawn(reservoir, "station") - {0}) == len(drawn(reservoir, "station")) == 3


def test_a_corpus_fills_each_stratum_with_states_at_its_event(greedy_corpus):
    reservoir = Reservoir(8)
    fill_from_teacher(reservoir, BUSY, greedy_corpus, 0, np.random.default_rng(0))
    assert reservoir.sizes.tolist() == [8] * len(STRATA)
    strata = dict(zip(STRATA, reservoir.states, strict=True))
    for name, signal in EVENTS.items():
        assert (strata[name]["pause_signals"] & signal.value).all()
    assert strata["upgrade"]["offers"][:, 0].all()
    blocks = [greedy_corpus.read_block(block) for block in range(greedy_corpus.blocks)]
    ends = {
        dice: end
        for states, rows in blocks
        for dice, end in zip(states["dice"], greedy_corpus.games["end_ms"][rows["game"]], strict=True)
    }
    for state in strata[BEFORE_LOSS]:
        assert LEAD_MS <= ends[state["dice"]] - state["time_ms"] < 2 * LEAD_MS


def test_without_a_corpus_the_planner_fills_the_strata_and_a_time_limit_is_not_a_loss():
    reservoir = Reservoir(4)
    settings = BUSY.model_copy(update={"difficulty": 10.0, "max_seconds": 100})
    fill_from_teacher(reservoir, settings, None, 0, np.random.default_rng(0))
    sizes = dict(zip(STRATA, reservoir.sizes, strict=True))
    assert (sizes["station"], sizes[BEFORE_LOSS]) == (4, 0)


def test_states_with_high_odds_are_the_ones_kept_and_a_new_one_has_no_age():
    reservoir, odds = Reservoir(4), np.where(np.arange(50) % 20 == 7, 1e9, 1)
    reservoir.ages += 5
    reservoir.add("station", numbered(50), np.arange(50), 3, np.random.default_rng(0), odds)
    assert drawn(reservoir, "station") == {7, 27, 47}
    assert reservoir.ages[STRATA.index("station")].tolist() == [0, 0, 0, 5]
