from colony_games import Scene

from headway.sim.colony.actions.space import Verb
from headway.sim.colony.engine.names import Kind, Part


def test_a_goal_lasts_until_it_is_done():
    scene = Scene()
    worker = scene.creep("WCMM", 20, 10)
    scene.tell(worker, Verb.HARVEST, scene.source, steps=6)
    assert (scene.place(worker)[1], scene.energy(worker), scene.total("harvested")) == (11, 50, 50)
    assert scene.game["plans"]["idle"][worker]


def test_a_new_goal_replaces_the_old_one():
    scene = Scene()
    worker = scene.creep("WCMM", 25, 10)
    scene.tell(worker, Verb.HARVEST, scene.source)
    scene.tell(worker, Verb.HARVEST, scene.far_source, steps=6)
    assert scene.energy(scene.source) == 3000
    assert (scene.place(worker)[0], scene.energy(scene.far_source)) == (1, 1450)


def test_a_creep_goes_back_and_forth_between_its_two_goals_unasked():
    scene = Scene(home={(40, 10): ".", (20, 10): "C"})
    worker = scene.creep("WWCMMM", 11, 10)
    scene.tell(worker, Verb.HARVEST, scene.source, steps=2)
    scene.tell(worker, Verb.UPGRADE, scene.controller, steps=20)
    assert scene.total("progress") >= 200
    assert scene.game["plans"]["resumed"][worker]


def test_a_worker_beside_its_supply_never_pauses():
    scene = Scene()
    worker, box = scene.creep("WWWWWCM", 38, 10), scene.structure(Kind.CONTAINER, 37, 10, 2000)
    scene.tell(worker, Verb.WITHDRAW, box)
    scene.tell(worker, Verb.UPGRADE, scene.controller, steps=10)
    assert scene.total("progress") == 5 * 100


def test_a_miner_with_no_carry_takes_the_container_and_keeps_mining():
    scene = Scene()
    miner, box = scene.creep("WWMM", 14, 10), scene.structure(Kind.CONTAINER, 9, 10)
    scene.tell(miner, Verb.HARVEST, scene.source, steps=10)
    assert scene.place(miner) == scene.place(box)
    assert scene.energy(box) > 350


def test_a_hauler_waits_at_a_miners_pile_until_it_is_full():
    scene = Scene()
    miner, hauler = scene.creep("WWM", 11, 10), scene.creep("CCCMMM", 12, 10)
    scene.tell(miner, Verb.HARVEST, scene.source)
    scene.tell(hauler, Verb.PICKUP, scene.all(Kind.PILE)[0], steps=5)
    assert scene.energy(hauler) == 150


def test_filling_goes_on_to_extensions_nearby_and_not_to_far_ones():
    scene = Scene(level=2)
    near = [scene.structure(Kind.EXTENSION, x, 20) for x in (10, 12, 14)]
    far, hauler = scene.structure(Kind.EXTENSION, 40, 40), scene.creep("CCCCMMMM", 9, 21, 200)
    scene.tell(hauler, Verb.TRANSFER, near[0], steps=5)
    assert [scene.energy(slot) for slot in (*near, far, hauler)] == [50, 50, 50, 0, 50]


def test_building_goes_on_to_the_next_site():
    scene = Scene()
    sites = [scene.site(Kind.ROAD, x, 20, progress=280) for x in (10, 15)]
    scene.tell(scene.creep("WCMM", 9, 20, 50), Verb.BUILD, sites[0], steps=2)
    assert len(scene.all(Kind.ROAD)) == 2


def test_a_stated_amount_changes_hands_once_and_is_clipped():
    scene = Scene()
    hauler, box = scene.creep("CCMM", 10, 20), scene.structure(Kind.CONTAINER, 11, 20, 500)
    scene.tell(hauler, Verb.WITHDRAW, box, amount=25, steps=2)
    assert scene.energy(hauler) == 25
    scene.tell(hauler, Verb.TRANSFER, box, amount=1000)
    assert (scene.energy(hauler), scene.energy(box)) == (0, 500)


def test_a_drop_lands_on_the_tile_of_its_target():
    scene = Scene()
    hauler, site = scene.creep("CCMM", 10, 20, 100), scene.site(Kind.CONTAINER, 15, 22)
    scene.tell(hauler, Verb.DROP, site)
    assert [scene.place(pile) for pile in scene.all(Kind.PILE)] == [(0, 15, 22)]


def test_a_walk_lasts_one_step_and_stops_at_a_wall():
    scene = Scene()
    scout = scene.creep("M", 20, 30)
    scene.tell(scout, Verb.MOVE, direction=2, steps=2)
    assert scene.place(scout) == (0, 30, 30)
    for _ in range(2):
        scene.tell(scout, Verb.MOVE, direction=4)
    assert scene.place(scout) == (0, 30, 48)


def test_a_claimer_reserves_and_then_claims_the_next_room():
    scene = Scene()
    claimer = scene.creep("KM", 25, 5)
    scene.tell(claimer, Verb.RESERVE, scene.far_controller, steps=4)
    assert scene.w["rooms"]["reserved_until"][1] > 0
    scene.tell(claimer, Verb.CLAIM, scene.far_controller)
    assert scene.w["rooms"]["level"][1] == 1


def test_a_tower_repairs_until_its_target_is_whole():
    scene = Scene(level=3)
    tower, road = scene.structure(Kind.TOWER, 20, 20, 500), scene.structure(Kind.ROAD, 21, 21, hits=1000)
    scene.tell(tower, Verb.REPAIR, road, steps=2)
    assert (scene.things["hits"][road], scene.energy(tower)) == (5000, 450)


def test_dismantling_goes_on_until_the_structure_is_gone():
    scene = Scene()
    road = scene.structure(Kind.ROAD, 20, 20, hits=1000)
    scene.tell(scene.creep("WWM", 21, 20), Verb.DISMANTLE, road, steps=2)
    assert scene.all(Kind.ROAD) == []


def test_a_body_has_its_parts_in_groups_by_rank():
    scene = Scene()
    scene.tell(scene.spawn, Verb.SPAWN, counts={"M": 2, "W": 1, "T": 3}, ranks={"M": 5, "W": 2})
    body = scene.w["creeps"]["body"][scene.all(Kind.CREEP)[0]]
    assert body["parts"][: body["size"]].tolist() == [Part.TOUGH] * 3 + [Part.WORK] + [Part.MOVE] * 2


def test_a_new_creep_in_an_old_slot_has_no_goal():
    scene = Scene()
    old = scene.creep("WM", 11, 10)
    scene.things["due"][old] = 5
    scene.tell(old, Verb.HARVEST, scene.source)
    mined = scene.total("harvested")
    assert scene.creep("WM", 11, 10) == old
    scene.play()
    assert scene.total("harvested") == mined > 0
