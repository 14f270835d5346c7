import numpy as np
import pytest
from colony_games import ONLY, Scene

from headway.sim import ColonySettings
from headway.sim.colony import Order, Part
from headway.sim.colony.actions.executor import end_steps
from headway.sim.colony.actions.space import FACTORS, MAX_UNITS, Factor, Verb, in_words
from headway.sim.colony.engine import world
from headway.sim.colony.engine.names import MAX_CREEPS, MAX_SITES, Kind
from headway.sim.colony.envs import ColonyEnvs
from headway.store import HeadwayError


def verbs_of(scene, slot):
    return {Verb(verb).name for verb in np.flatnonzero(scene.seen()["verb_mask"][scene.row(slot)])}


@pytest.mark.parametrize(
    ("body", "energy", "verbs"),
    [
        ("T", 0, ""),
        ("M", 0, "MOVE"),
        ("W", 0, "HARVEST DISMANTLE"),
        ("C", 0, "WITHDRAW"),
        ("C", 50, "DROP"),
        ("WC", 50, "DROP UPGRADE DISMANTLE"),
        ("K", 0, "CLAIM RESERVE"),
    ],
)
def test_a_creep_is_offered_what_its_body_and_load_allow(body, energy, verbs):
    scene = Scene()
    assert verbs_of(scene, scene.creep(body, 20, 20, energy)) == {"NONE", *verbs.split()}


def test_a_body_must_be_affordable_and_have_a_part():
    scene = Scene()
    assert scene.allows(scene.spawn, Verb.SPAWN, counts={"W": 2, "M": 2})
    assert not scene.allows(scene.spawn, Verb.SPAWN, counts={"W": 2, "M": 2, "T": 1})
    assert not scene.allows(scene.spawn, Verb.SPAWN)


def test_a_busy_spawn_and_the_creep_inside_are_not_asked():
    scene = Scene()
    scene.tell(scene.spawn, Verb.SPAWN, counts={"T": 10, "M": 1})
    seen = scene.seen()
    assert not seen["active"][[scene.row(scene.spawn), scene.row(scene.all(Kind.CREEP)[0])]].any()


def test_two_spawns_cannot_spend_the_same_energy():
    scene = Scene(level=7)
    second = scene.structure(Kind.SPAWN, 30, 30, 300)
    assert scene.seen()["budgets"][[scene.row(scene.spawn), scene.row(second)]].tolist() == [600, 0]


def test_the_capacities_of_creeps_and_sites_are_enforced():
    scene = Scene()
    for i in range(MAX_CREEPS):
        assert scene.allows(scene.spawn, Verb.SPAWN, counts={"M": 1})
        scene.creep("M", 1 + i % 40, 30 + i // 40)
    assert verbs_of(scene, scene.spawn) == {"NONE"}
    for i in range(MAX_SITES):
        assert scene.allows(scene.controller, Verb.CONSTRUCT, at=(5, 5))
        scene.site(Kind.ROAD, 1 + i % 40, 35 + i // 40)
    assert verbs_of(scene, scene.controller) == {"NONE"}


def test_nothing_may_be_dropped_once_half_of_the_slots_for_piles_are_spoken_for():
    scene = Scene()
    miner, hauler = scene.creep("WM", 11, 10), scene.creep("CM", 20, 20, 50)
    for i in range(128):
        assert scene.allows(miner, Verb.HARVEST, scene.source)
        world.add_blank(scene.w, Kind.PILE if i % 2 else Kind.TOMBSTONE, 1505 + i % 40 + i // 40 * 50)
    assert not scene.allows(miner, Verb.HARVEST, scene.source)
    assert not scene.allows(hauler, Verb.DROP, hauler)


def test_blows_on_one_tick_leave_no_more_ruins_than_fit():
    scene = Scene()
    for i in range(63):
        scene.things["due"][world.add_blank(scene.w, Kind.RUIN, 1505 + i % 40 + i // 40 * 50)] = 500
    pairs = [(scene.creep("W", x, 20), scene.structure(Kind.ROAD, x, 21, hits=10)) for x in (10, 20)]
    scene.play({creep: scene.action(Verb.DISMANTLE, road) for creep, road in pairs})
    assert (len(scene.all(Kind.RUIN)), len(scene.all(Kind.ROAD)), scene.w["overflows"]) == (64, 1, 0)
    assert not any(scene.allows(creep, Verb.DISMANTLE, scene.all(Kind.ROAD)[0]) for creep, _ in pairs)


def test_the_capacity_of_a_structure_counts_its_sites():
    scene = Scene(level=2)
    for i in range(64):
        assert scene.allows(scene.controller, Verb.CONSTRUCT, building=Kind.RAMPART, at=(5, 5))
        (scene.site if i % 2 else scene.structure)(Kind.RAMPART, 2 + i % 40, 35 + i // 40)
    assert not scene.allows(scene.controller, Verb.CONSTRUCT, building=Kind.RAMPART, at=(5, 5))


def test_two_rooms_cannot_be_claimed_on_one_tick_with_points_for_one():
    envs = ColonyEnvs(ColonySettings(rooms=3), [0])
    w = envs.states[0]["world"]
    for room in (1, 2):
        controller = w["things"][w["rooms"]["controller"][room]]
        x, y = int(controller["x"]), int(controller["y"])
        down, across = np.argwhere(w["ground"].reshape(4, 50, 50)[room, y - 1 : y + 2, x - 1 : x + 2] == 0)[0]
        world.add_creep(w, room, x - 1 + int(across), y - 1 + int(down), [Part.CLAIM])
    end_steps(envs.states, ONLY)
    orders = {3 + room: Order(Verb.CLAIM, room) for room in (1, 2)}
    assert not envs.step(ONLY, envs.as_actions([orders], "")).illegal[0]
    assert w["rooms"]["level"][:3].tolist() == [1, 1, 0]


def test_a_room_needs_a_creep_in_it_to_get_a_site():
    scene = Scene()
    assert verbs_of(scene, scene.far_controller) == {"NONE"}
    scene.creep("M", 20, 20, room=1)
    assert scene.allows(scene.far_controller, Verb.CONSTRUCT, building=Kind.CONTAINER, at=(5, 5))
    assert not scene.allows(scene.far_controller, Verb.CONSTRUCT, building=Kind.EXTENSION, at=(5, 5))


def test_a_structure_beyond_the_levels_limit_takes_no_energy():
    scene = Scene(level=1)
    extension, hauler = scene.structure(Kind.EXTENSION, 20, 20), scene.creep("CM", 21, 20, 50)
    assert not scene.allows(hauler, Verb.TRANSFER, extension)
    scene.w["rooms"]["level"][0] = 2
    assert scene.allows(hauler, Verb.TRANSFER, extension)


def test_no_step_leads_off_the_map():
    scene = Scene(home={(49, 20): ".", (49, 21): "."})
    inland, on_edge = scene.creep("M", 48, 20), scene.creep("M", 25, 0)
    masks = scene.seen()["direction_mask"]
    assert np.flatnonzero(masks[scene.row(inland)]).tolist() == [0, 4, 5, 6, 7]
    assert np.flatnonzero(masks[scene.row(on_edge)]).tolist() == [3, 4, 5]


def test_only_worn_roads_are_entities():
    scene = Scene()
    sound, worn = scene.structure(Kind.ROAD, 5, 5, hits=2501), scene.structure(Kind.ROAD, 6, 5, hits=2500)
    assert (scene.row(sound), scene.row(worn) > 0) == (-1, True)


def test_a_full_table_keeps_every_unit_and_source():
    scene = Scene()
    for i in range(250):
        scene.things["energy"][world.add_blank(scene.w, Kind.PILE, 1505 + i % 40 + i // 40 * 50)] = 5
    creep = scene.creep("WCM", 5, 5)
    assert scene.seen()["entity_count"] == 256
    assert min(scene.row(slot) for slot in (creep, scene.source, scene.far_source)) > 0


@pytest.mark.parametrize(
    ("factor", "value"), [(Factor.VERB, 15), (Factor.VERB, -1), (Factor.TARGET, 260), (Factor.TARGET, 99)]
)
def test_an_action_out_of_range_is_counted_and_does_nothing(factor, value):
    scene = Scene()
    worker = scene.creep("WM", 11, 10)
    action = scene.action(Verb.HARVEST, scene.source)
    assert action[Factor.TARGET] == 260 % 256
    action[factor] = value
    assert scene.envs.step(ONLY, scene.actions({worker: action})).illegal[0]
    assert (scene.total("harvested"), scene.game["illegal_actions"]) == (0, 1)


def test_a_factor_that_the_verb_does_not_use_is_ignored():
    scene = Scene()
    worker, action = scene.creep("WM", 11, 10), scene.action(Verb.HARVEST, scene.source)
    action[Factor.AMOUNT :] = -7
    action[Factor.TARGET] = scene.row(scene.source)
    scene.play({worker: action})
    assert scene.total("harvested") == 20


@pytest.mark.parametrize(
    "actions",
    [np.zeros((1, 3, FACTORS)), np.zeros((1, FACTORS), int), np.zeros((1, MAX_UNITS + 1, FACTORS), int)],
)
def test_actions_of_the_wrong_shape_or_type_are_refused(actions):
    with pytest.raises(HeadwayError, match="colony actions must be whole numbers of shape"):
        Scene().envs.step(ONLY, actions)


def test_an_action_is_put_into_words():
    scene = Scene()
    assert (
        in_words(scene.action(Verb.SPAWN, counts={"M": 1, "W": 2}, ranks={"M": 1})) == "spawn 2 work, 1 move"
    )
    assert in_words(scene.action(Verb.TRANSFER, scene.spawn, amount=50)) == "transfer 50 entity 2"
    assert in_words(scene.action(Verb.CONSTRUCT, at=(3, 4))) == "construct road at (3, 4)"
