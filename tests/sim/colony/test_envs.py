import gymnasium
import numpy as np
import pytest
from colony_games import ONLY, Scene, open_map, play_out
from gymnasium.utils.env_checker import check_env

from headway.sim.colony.actions.space import FACTORS, Verb
from headway.sim.colony.engine.names import KINDS, Kind, Part
from headway.sim.colony.envs import ColonyEnvs
from headway.sim.colony.observe.features import FEATURES, Plane
from headway.sim.colony.settings import STARTS, ColonySettings
from headway.sim.colony.task import ColonyTask
from headway.store.hashing import hash_arrays
from headway.teacher.colony.players import TEACHERS

PLANNER, NO_ORDERS = TEACHERS["planner"], np.zeros((1, 0, FACTORS), np.uint8)


def test_all_takes_the_five_published_starts_in_turn():
    envs = ColonyEnvs(ColonySettings(start="all", map=open_map({(22, 2): "O"})), range(10, 15))
    found = {}
    for start, w in zip(STARTS, envs.states["world"], strict=True):
        creeps = [(w["things"][slot], w["creeps"][slot]["body"]) for slot in range(w["counts"][Kind.CREEP])]
        found[start] = [
            (
                "".join(Part(part).name[:2] for part in body["parts"][: body["size"]]),
                it["x"],
                it["y"],
                it["energy"],
            )
            for it, body in creeps
        ]
        assert (w["rooms"]["spawn_energy"][0], *w["rooms"]["level"][:2]) == (300, 1, 0)
        assert w["counts"][Kind.CONTAINER] == (start == "seed_outpost")
    assert found == {
        "empty": [],
        "seed_creep": [("WOCAMOMO", 25, 24, 0)],
        "seed_full": [("WOCAMOMO", 25, 24, 50)],
        "seed_claimer": [("CLMO", 25, 24, 0)],
        "seed_outpost": [("WOCAMOMO", 25, 24, 0), ("WOCAMOMO", 22, 2, 0)],
    }


def test_the_reward_is_a_tenth_of_the_harvest_and_all_of_the_progress():
    scene = Scene()
    miner, worker = scene.creep("WW", 11, 10), scene.creep("WC", 38, 10, 50)
    orders = {
        miner: scene.action(Verb.HARVEST, scene.source),
        worker: scene.action(Verb.UPGRADE, scene.controller),
    }
    step = scene.envs.step(ONLY, scene.actions(orders))
    assert (step.rewards[0], step.elapsed[0]) == (0.1 * 40 + 10, 1)
    summary = scene.envs.summary(ONLY)
    assert (summary["score"][0], summary["progress"][0]) == (50 / 20_000, 10 / 20_000)


def test_the_limit_truncates_a_game_to_the_tick_and_it_then_stays_as_it_is():
    envs = ColonyEnvs(ColonySettings(ticks=25), [0])
    steps = [envs.step(ONLY, NO_ORDERS) for _ in range(4)]
    assert [(step.elapsed[0], step.truncated[0]) for step in steps] == [(1, 0), (1, 0), (0.5, 1), (0, 1)]
    assert not any(step.terminated[0] for step in steps)


def test_a_colony_with_no_creep_and_no_spawn_has_died_out():
    scene = Scene()
    vandal = scene.creep("W" * 20, 25, 24)
    scene.things["due"][vandal] = 9
    step = scene.envs.step(ONLY, scene.actions({vandal: scene.action(Verb.DISMANTLE, scene.spawn)}))
    assert (step.terminated[0], step.truncated[0], scene.envs.summary(ONLY)["ending"][0]) == (
        1,
        0,
        "died_out",
    )


def test_a_game_is_the_same_in_any_batch():
    settings = ColonySettings(start="all", ticks=1500)
    for player in TEACHERS.values():
        together, alone = play_out(player, settings, [3, 4, 5]), play_out(player, settings, [4])
        assert together.summary(np.array([1])) == alone.summary(ONLY)


def test_a_restored_game_plays_on_as_the_original_whatever_routes_were_cached():
    settings = ColonySettings(ticks=3000)
    task, original = ColonyTask(settings), play_out(PLANNER, settings, [1], steps=100)
    packed = task.pack(np.array([[original.snapshot(ONLY)[0], 0]], object))
    snapshots = task.unpack(packed)
    assert (snapshots.shape, snapshots[0, 1]) == ((1, 2), 0)
    assert len(original.snapshot(ONLY)[0].changes) < 10_000
    assert hash_arrays(task.view(snapshots[0]).observe(ONLY)) == hash_arrays(original.observe(ONLY))

    other = play_out(PLANNER, settings, [2], steps=50)
    other.restore(ONLY, snapshots[0, :1], None)
    for _ in range(200):
        for envs in (original, other):
            envs.step(ONLY, envs.ask(PLANNER, ONLY))
    assert hash_arrays(other.observe(ONLY)) == hash_arrays(original.observe(ONLY))

    packed["bytes"] = packed["bytes"][::-1]
    with pytest.raises(ValueError, match="damaged"):
        task.unpack(packed)


def test_stepping_tick_by_tick_comes_to_the_same():
    whole, by_ticks = (ColonyEnvs(ColonySettings(ticks=395), [1]) for _ in range(2))
    clocks = []
    for _ in range(40):
        whole.step(ONLY, whole.ask(PLANNER, ONLY))
        clocks += [by_ticks.clock(ONLY)[0] for _ in by_ticks.step_by_ticks(0, by_ticks.ask(PLANNER, ONLY))]
    assert clocks == list(range(1, 396))
    assert hash_arrays(by_ticks.observe(ONLY)) == hash_arrays(whole.observe(ONLY))


def test_each_event_comes_when_it_should():
    envs, clocks = ColonyEnvs(ColonySettings(), [0]), {name: [] for name in ColonyTask.events}
    for _ in range(600):
        envs.step(ONLY, envs.ask(PLANNER, ONLY) if envs.clock(ONLY)[0] < 4000 else NO_ORDERS)
        for event in np.flatnonzero(envs.events(ONLY)[0]):
            clocks[ColonyTask.events[event]].append(envs.clock(ONLY)[0])
    assert clocks["clock"] == list(range(500, 6001, 500))
    assert len(clocks["remote"]) == 1
    assert len(clocks["level"]) == envs.summary(ONLY)["level"][0] - 1
    assert len(clocks["building"]) >= 5
    assert 4000 < clocks["dying"][0] < 5500


def test_an_observation_shows_the_entities_their_goals_and_the_ground():
    scene = Scene(home={(5, 6): "~"})
    worker, site = scene.creep("WWCM", 11, 10), scene.site(Kind.CONTAINER, 7, 8, progress=1250)
    scene.tell(worker, Verb.HARVEST, scene.source)
    seen, rows = scene.seen(), {slot: scene.row(slot) for slot in (worker, site, scene.source)}

    def feature(slot, name):
        return seen["entities"][rows[slot], FEATURES["entities"].index(name)]

    kinds = [Kind.CONTROLLER] * 2 + [Kind.SPAWN, Kind.CREEP] + [Kind.SOURCE] * 2 + [Kind.SITE]
    assert (seen["kinds"].tolist(), seen["unit_count"]) == (kinds, 4)
    assert seen["places"][rows[site]].tolist() == [0, 7, 8]
    assert seen["goal_targets"][rows[worker]].tolist() == [rows[scene.source], -1]
    assert feature(worker, "fullness") == pytest.approx(40 / 50)
    assert feature(worker, "work_parts") == feature(scene.source, "claimed_work") == pytest.approx(2 / 5)
    assert feature(site, "progress") == 0.25
    assert feature(scene.source, "from_spawn") == pytest.approx(14 / 50)
    planes = seen["planes"][0]
    assert (planes[Plane.TERRAIN, 6, 5], planes[Plane.CREEP, 10, 11]) == (2, 1 + Verb.HARVEST)
    assert (planes[Plane.BUILT, 25, 25], planes[Plane.BUILT, 8, 7]) == (
        1 + Kind.SPAWN,
        1 + KINDS + Kind.CONTAINER,
    )


def test_every_feature_is_used_and_the_fingerprint_names_it():
    envs, seen = ColonyEnvs(ColonySettings(start="all"), range(5)), {name: [] for name in FEATURES}
    for step in range(1200):
        rows = np.arange(5 if step < 100 else 4)
        envs.step(rows, envs.ask(TEACHERS["random"], rows) if step < 10 else envs.ask(PLANNER, rows))
        for name, array in envs.observe(rows).items() if step % 9 == 0 else ():
            seen.get(name, []).append(array.reshape(-1, array.shape[-1]))
    for name, features in FEATURES.items():
        varies = np.ptp(np.concatenate(seen[name]), axis=0) > 0
        assert [feature for feature, flag in zip(features, varies, strict=True) if not flag] == []
    assert "entities.fullness" in ColonyTask(ColonySettings()).fingerprint()["observations"]


def test_the_gymnasium_env_passes_the_checker_and_plays_the_game_of_its_seed(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env = gymnasium.make("Headway/Colony-v1", start="all", ticks=500).unwrapped
    check_env(env)
    env.reset(seed=7)
    for _ in range(50):
        observation, _, terminated, truncated, info = env.step(PLANNER.act(env.games, ONLY)[0])
    assert observation in env.observation_space
    assert (terminated, truncated, info["illegal_actions"]) == (False, True, 0)
    assert info["score"] == play_out(PLANNER, env.games.settings, [7]).summary(ONLY)["score"][0] > 0
