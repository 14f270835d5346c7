import numpy as np
import pytest
from colony_games import ONLY, play_out

from headway.sim.colony.actions.space import Factor, Verb
from headway.sim.colony.engine.names import MAX_CREEPS, Kind, Part
from headway.sim.colony.envs import ColonyEnvs
from headway.sim.colony.settings import ColonySettings
from headway.sim.seeds import game_seeds
from headway.teacher.colony.players import TEACHERS

pytestmark = pytest.mark.slow
SEEDS, EVERY = game_seeds("validation", 0, 5), np.arange(5)
PLANNER = TEACHERS["planner"]


@pytest.fixture(scope="module")
def planned():
    return play_out(PLANNER, ColonySettings(start="all"), SEEDS)


def test_planner_scores_over_50_from_every_start(planned):
    summary = planned.summary(EVERY)
    assert summary["score"].min() > 50
    assert summary["progress"].min() > 18
    assert summary["level"].min() >= 3


def test_planner_builds_and_holds_the_second_room(planned):
    worlds = planned.states["world"]
    assert (worlds["counts"][:, Kind.EXTENSION] == 10).all()
    assert (worlds["counts"][:, Kind.CONTAINER] >= 3).all()
    assert worlds["counts"][:, Kind.ROAD].sum() > 20
    remote, claimer = worlds["rooms"][:, 1], [planned.settings.start_of(s) == "seed_claimer" for s in SEEDS]
    assert (remote["level"] > 0).tolist() == claimer
    assert (remote["reserved_until"] > 0).tolist() == np.logical_not(claimer).tolist()


def test_planner_has_miners_haulers_and_workers_well_within_the_capacity(planned):
    for w in planned.states["world"]:
        bodies = w["creeps"]["counts"][w["things"]["serial"][:MAX_CREEPS] > 0]
        works, carries = bodies[:, Part.WORK], bodies[:, Part.CARRY]
        assert ((works >= 5) & (carries == 0)).sum() >= 4
        assert ((works == 0) & (carries >= 6)).sum() >= 4
        assert ((works >= 5) & (carries > 0)).sum() >= 3
        assert len(bodies) < MAX_CREEPS / 2


def test_planner_replaces_its_miners_before_they_die():
    envs = play_out(PLANNER, ColonySettings(), SEEDS[:1], steps=900)
    before = envs.summary(ONLY)["harvested"][0]
    for _ in range(600):
        envs.step(ONLY, envs.ask(PLANNER, ONLY))
    assert envs.summary(ONLY)["harvested"][0] - before > 0.98 * 40 * 6000


@pytest.mark.parametrize(
    ("first", "steps", "progress"), [("greedy", 600, 10), ("random", 5, 15), ("random", 40, 2)]
)
def test_planner_takes_over_another_players_colony(first, steps, progress):
    """After 40 steps, `random` has used up the room's containers, and there can be no depot."""
    envs = play_out(TEACHERS[first], ColonySettings(), SEEDS[:3], steps=steps)
    has_a_spawn = envs.states["world"]["counts"][:, Kind.SPAWN] > 0  # `random` may have dismantled it
    assert has_a_spawn.sum() >= 2
    for _ in range(2000 - steps):
        assert not envs.step(EVERY[:3], envs.ask(PLANNER, EVERY[:3])).illegal.any()
    assert envs.summary(EVERY[:3])["progress"][has_a_spawn].min() > progress


def test_greedy_keeps_plain_workers_at_home_and_upgrades():
    envs = play_out(TEACHERS["greedy"], ColonySettings(start="all", ticks=8000), SEEDS)
    assert envs.summary(EVERY)["progress"].min() > 1
    for w in envs.states["world"]:
        bodies = w["creeps"]["counts"][w["things"]["serial"][:MAX_CREEPS] > 0]
        assert (bodies[:, Part.WORK] == bodies[:, Part.CARRY]).all()
        assert w["counts"][Kind.EXTENSION] > 0


def test_random_tries_every_verb():
    envs, verbs = ColonyEnvs(ColonySettings(start="all"), range(25)), set()
    for _ in range(150):
        actions = envs.ask(TEACHERS["random"], np.arange(25))
        assert not envs.step(np.arange(25), actions).illegal.any()
        verbs |= set(np.unique(actions[..., Factor.VERB]).tolist())
    assert verbs == set(Verb)
