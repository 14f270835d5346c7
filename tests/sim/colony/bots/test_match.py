"""What a bot gets from its host, and the watch that is kept on it."""

import json
from types import SimpleNamespace

import pytest
from bot_scenes import write_bot
from colony_games import ONLY, open_map
from colony_rule_scenes import needs_node

from headway.sim.colony.bots import match
from headway.sim.colony.bots.match import BotMatch, start_for_a_bot
from headway.sim.colony.engine.names import Kind
from headway.sim.colony.envs import ColonyEnvs
from headway.sim.colony.official.envs import OfficialEnvs
from headway.sim.colony.official.process import OfficialEngine
from headway.sim.colony.settings import ColonySettings
from headway.store import HeadwayError

pytestmark = pytest.mark.slow
WALL_AND_SWAMP = {(x, 30): "#" for x in range(20, 31)} | {(x, 20): "~" for x in range(1, 49)}


def seated(bot, seed=0):
    game = ColonyEnvs(ColonySettings(map=open_map(WALL_AND_SWAMP), start="seed_full"), [0]).states[0]
    return BotMatch(bot, OfficialEngine(), 0, start_for_a_bot(game), seed)


def told(bot, ticks, seed=0):
    """What the bot passes to `tell`, on any tick."""
    playing = seated(bot, seed)
    notes = [each["message"] for _ in range(ticks) for each in playing.play()["intents"].get("notify", ())]
    assert not playing.exceptions
    return [json.loads(each) for each in notes]


TELL = "const tell = value => Game.notify(JSON.stringify(value));"


@needs_node
def test_memory_segments_flags_and_events_last_from_tick_to_tick(tmp_path):
    loop = """
        Memory.count = (Memory.count || 0) + require('./step');
        if (time === 1) { RawMemory.setActiveSegments([7]); spawn.pos.createFlag('here'); }
        if (time === 2) { RawMemory.segments[7] = 'kept'; creep.drop('energy'); }
        if (time === 3) spawn.spawnCreep([MOVE], 'new');
        if (time === 4) creep.pickup(creep.room.find(FIND_DROPPED_RESOURCES)[0]);
        if (time === 5) creep.transfer(spawn, 'energy', 7);
        if (time === 6) tell([Memory.count, RawMemory.segments[7], Game.flags.here.pos.x,
            Object.keys(Game.rooms), creep.room.getEventLog()[0].data.amount, Game.map.describeExits('W1N1'),
            Game.creeps.new.id.length, creep.room.find(FIND_MINERALS).length]);
    """
    bot = write_bot(tmp_path, TELL + loop, step="module.exports = 2;")
    assert told(bot, 6) == [[12, "kept", 25, ["W1N1"], 7, {"1": "W1N2"}, 24, 1]]


@needs_node
def test_the_pathfinder_keeps_to_the_official_costs_and_options(tmp_path):
    loop = """
        const at = (x, y, room = 'W1N1') => new RoomPosition(x, y, room);
        const closed = new PathFinder.CostMatrix();
        for (let x = 0; x < 50; x++) closed.set(x, 22, 255);
        const search = (goal, options, from = at(25, 25)) => {
            const {path, cost, incomplete} = PathFinder.search(from, goal, {heuristicWeight: 1, ...options});
            return [path.length, cost, incomplete];
        };
        tell([
            search(at(25, 15)), search(at(25, 15), {swampCost: 20, plainCost: 2}),
            search([at(5, 5), {pos: at(25, 15), range: 3}]), search(at(25, 35)),
            search(at(25, 47, 'W1N2')), search(at(25, 47, 'W1N2'), {maxRooms: 1}),
            search(at(25, 47, 'W1N2'), {roomCallback: name => name === 'W1N1'? undefined : false}),
            search(at(25, 15), {roomCallback: () => closed}), search(at(25, 15), {maxCost: 3}),
            search({pos: at(25, 25), range: 4}, {flee: true}), search(at(27, 0), {}, at(25, 0)),
        ]);
    """
    assert told(write_bot(tmp_path, TELL + loop), 1)[0] == [
        [10, 14, False],  # one swamp
        [10, 38, False],
        [7, 11, False],  # the nearer goal
        [12, 12, False],  # round the wall
        [28, 32, False],  # with both edges' tiles
        [25, 29, True],
        [25, 29, True],
        [2, 2, True],
        [3, 3, True],
        [4, 4, False],
        [2, 2, False],  # inwards and out again, since no step runs along an edge
    ]


@needs_node
def test_chance_follows_the_seed_and_a_bot_that_works_until_its_limit_stops(tmp_path):
    bot = write_bot(tmp_path, TELL + "while (Game.cpu.getUsed() < Game.cpu.limit); tell(Math.random());")
    first, again, other = (told(bot, 1, seed) for seed in (1, 1, 2))
    assert first == again != other


@needs_node
def test_thrown_and_logged_exceptions_are_counted_by_their_place(tmp_path, caplog):
    loop = """
        creep.move(TOP);
        try { require('broken'); } catch (error) { if (time === 1) console.log('caught', error.stack); }
        require('helper').fail();
    """
    helper = "\n\nexports.fail = () => null.x;"
    playing = seated(write_bot(tmp_path, loop, helper=helper, broken="\nlet let = (;"))
    assert all(playing.play()["intents"] for _ in range(3))  # what came before the exception still counts
    (thrown, times), (logged, once) = playing.exceptions.most_common()
    assert (times, once) == (3, 1)
    assert thrown.startswith("TypeError")
    assert thrown.endswith("(helper.js, line 3)")
    assert logged.startswith("SyntaxError")
    playing.report()
    assert "4 exceptions in 3 ticks" in caplog.text
    assert thrown in caplog.text


@needs_node
@pytest.mark.parametrize(
    ("code", "words"), [("for (;;);", "hung for over 2 seconds"), ("process.exit();", "ended its own thread")]
)
def test_a_bot_that_cannot_go_on_is_stopped(tmp_path, monkeypatch, code, words):
    monkeypatch.setattr(match, "MOST_SECONDS", 2)
    playing = seated(write_bot(tmp_path, f"if (time === 2) {code}"))
    playing.play()
    with pytest.raises(HeadwayError, match=f"{words} on tick 2"):
        playing.play()


@needs_node
def test_a_bot_has_rules_that_the_colony_lacks_and_the_record_follows_what_it_can(tmp_path):
    loop = """
        if (time === 1) spawn.room.createConstructionSite(24, 24, STRUCTURE_WALL);
        if (time === 1) spawn.room.createConstructionSite(24, 23, STRUCTURE_ROAD);
        if (time === 2) creep.build(spawn.room.lookForAt(LOOK_CONSTRUCTION_SITES, 24, 24)[0]);
        if (time === 3 && spawn.room.lookForAt(LOOK_STRUCTURES, 24, 24).length) creep.suicide();
    """
    envs = OfficialEnvs(ColonySettings(map=open_map(), start="seed_full", ticks=5), [0])
    envs.states["world"]["rooms"]["level"][0, 0] = 2
    envs.step(ONLY, envs.ask(write_bot(tmp_path, loop), ONLY))
    counts = envs.states[0]["world"]["counts"]
    assert counts[[Kind.CREEP, Kind.TOMBSTONE, Kind.SITE]].tolist() == [0, 1, 1]
    assert [envs.summary(ONLY)[key][0] for key in ("intents", "exceptions", "spent_on_building")] == [4, 0, 1]


@pytest.mark.parametrize(
    ("ticks", "fault"),
    [
        ("." * 40 + "x" * 40, ""),  # it has no creep yet
        ("c" + "x" * 30 + "." * 29 + "x", ""),
        ("c" + "x" * 99 + "." * 30 + "x", "fell_silent"),
        ("c" + "x" * 99 + "s" * 30, "fell_silent"),  # talk is no sign of life
        ("cx" + "x." * 20, ""),
        ("c." + "x." * 20, "mostly_silent"),
    ],
)
def test_liveness(ticks, fault):
    intents = {"x": {"a": {"move": {}}}, "s": {"a": {"say": {}}, "notify": [{}]}}
    replies = iter(
        {"intents": intents.get(sign, {}), "exceptions": [], "changed": [{"type": "creep"}] * (sign == "c")}
        for sign in f".{ticks}"
    )
    engine = SimpleNamespace(ask=lambda _: next(replies))
    playing = BotMatch(SimpleNamespace(origin="bot", modules={}), engine, 0, {}, 0)
    for _ in ticks:
        playing.play()
    assert playing.fault() == fault
