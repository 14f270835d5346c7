"""A bot as a player and a teacher, through the commands."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from bot_scenes import EXAMPLE, write_bot
from cli_scenes import refusal_of, result_of
from colony_games import ONLY
from colony_rule_scenes import needs_node

from headway.corpus import CollectConfig, Corpus, collect
from headway.corpus.colony import games
from headway.policy.checkpoint import load_checkpoint
from headway.policy.config import NetworkConfig
from headway.ppo.config import TrainConfig
from headway.ppo.extras.options import Options
from headway.ppo.inheritance import settled
from headway.ppo.lanes import Start
from headway.ppo.learner import Learner
from headway.ppo.reservoir import stored_games
from headway.pretrain import PretrainConfig, pretrain
from headway.sim import ColonySettings
from headway.sim.colony.envs import ColonyEnvs
from headway.sim.colony.observe.observation import observe
from headway.sim.protocol import BadColumn, Block
from headway.teacher.colony.players import TEACHERS
from headway.tools.players import load_player
from headway.tools.run_config import run_config

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("workplace")]
SAMPLE = Path(__file__).parents[2] / "samples/bot-corpus-1.zip"


@pytest.fixture
def sample():
    shutil.unpack_archive(SAMPLE, "data")
    return Corpus("data")


@needs_node
def test_a_corpus_gives_back_what_was_seen_while_the_bot_played(monkeypatch):
    seen, state_row = [], games.state_row
    monkeypatch.setattr(
        games, "state_row", lambda each: (seen.append(observe(each, ONLY)), state_row(each))[1]
    )
    corpus = collect(EXAMPLE, CollectConfig(game=ColonySettings(start="empty", ticks=250), games=1), "data")
    snapshots, rows = corpus.read_block(0)
    for row, live in enumerate(seen):
        np.testing.assert_equal(corpus.task.view(snapshots).observe(np.array([row])), live)
    info = corpus.info()
    assert len(seen) == info["rows"] >= 25
    assert info["decisions"] == info["labelled"] + sum(info["unlabelled"].values())
    assert info["labelled_share"] > 0.9
    assert (info["teacher"], info["engine"], info["exceptions"]) == ("bot:bot", "official", 0)
    assert rows["reward"].sum() == pytest.approx(250 * (0.1 * info["mean_harvest"] + info["mean_progress"]))


def test_a_stored_bots_states_are_starts_that_headways_engine_plays_on_from(sample):
    sample.verify()
    ((snapshots, rows),) = stored_games(sample, np.random.default_rng(0))
    envs = ColonyEnvs(ColonySettings(ticks=3000), [0])
    envs.restore(ONLY, snapshots[rows["strata"][:, 0]][:1], None)
    assert envs.clock(ONLY) == 500
    before = envs.summary(ONLY)["harvested"][0]
    envs.step(ONLY, np.zeros((1, 1, rows["label"].shape[-1]), np.uint8))
    assert envs.summary(ONLY)["harvested"][0] > before > 0  # the miners have the goals of their labels
    while not envs.step(ONLY, envs.ask(TEACHERS["planner"], ONLY)).truncated[0]:
        pass
    assert envs.summary(ONLY)["score"][0] > 10


def test_a_bots_corpus_is_cloned_and_feeds_the_teachers_lanes_with_no_node(sample, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("headway.sim.games.VALIDATION_TICKS", 50)
    small = PretrainConfig(network=NetworkConfig(width=16), epochs=1, validation_games=1, threads=1)
    clone = load_checkpoint(pretrain(sample, small, "clone").policy)
    assert clone.manifest.settings["held_out"] == 0
    config = settled(TrainConfig(lanes=8, threads=1), task=sample.config, init=clone.manifest)
    assert (config.coach.weight, config.game.engine, config.game.start) == (0, "headway", "empty")

    learner = Learner(config, clone.network)
    learner.begin(sample)
    taught = np.flatnonzero(learner.lanes.starts == Start.TEACHER)
    snapshots, rows = sample.read_block(0)
    bots = sample.task.view(snapshots).observe(np.flatnonzero(rows["strata"].any(1)))["colony"]
    assert len(taught) >= 4
    assert all((seen == bots).all(1).any() for seen in learner.lanes.envs.observe(taught)["colony"])


@pytest.mark.parametrize(
    ("given", "weight"), [({}, 1), ({"harvest_reward": 0.5}, 0.5), ({"coach": {"weight": 1}}, 0.1)]
)
def test_ppo_without_the_coach_is_paid_the_score(sample, given, weight):
    config = settled(TrainConfig(**given), task=sample.config)
    envs = Options(config, torch.nn.Identity()).envs(1, 1)
    earned = sum(envs.step(ONLY, envs.ask(TEACHERS["planner"], ONLY)).rewards[0] for _ in range(30))
    totals = envs.summary(ONLY)
    assert earned == pytest.approx(weight * totals["harvested"][0] + totals["upgraded"][0])
    assert earned > 0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("world.things.tile", 9999),
        ("world.things.hatching", 63),
        ("world.things.serial", 0),
        ("world.creeps.body.parts", 8),
        ("plans.goals.target", -1),
        ("plans.goals.verb", 1),
        ("plans.current", 2),
    ],
)
def test_an_impossible_state_never_reaches_a_kernel(sample, name, value):
    state, rows = sample._read("state"), sample._read("rows") | {"game": np.zeros(len(sample), int)}
    state[name][-1] = value
    with pytest.raises(BadColumn, match=name):
        sample.task.decode(
            Block(state, rows, sample.games, rows["action"][:0]), np.zeros(len(sample), object)
        )


@needs_node
def test_a_silent_game_is_dropped_and_recorded_and_a_silent_bot_is_refused(capsys):
    mining = """
        const source = spawn.pos.findClosestByRange(FIND_SOURCES);
        if (creep.harvest(source) !== OK) creep.moveTo(source);
    """
    write_bot("moody", f"if (Memory.sulks ??= creep.store.energy === 50) return; {mining}")
    flags = "--teacher moody --rules colony --start all --ticks 60 --threads 1 --games"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ColonySettings, "start_of", lambda _, seed: ["seed_full", "seed_creep"][seed % 2])
        info = result_of(capsys, f"collect {flags} 2 --out data")
        assert (info["games"], info["dropped"]["fell_silent"]) == (1, 1)
        assert "1 for fell_silent" in refusal_of(capsys, f"collect {flags} 1 --out none")


@needs_node
def test_eval_scores_a_bot_beside_a_script_and_record_films_it(capsys):
    shutil.copytree(EXAMPLE, "mine")
    bot, greedy = result_of(capsys, "eval mine greedy --ticks 120")["players"]
    assert len(bot["scores"]) == len(greedy["scores"]) == 1
    assert bot["intents"] > 100 > bot["exceptions"] == 0
    film = result_of(capsys, "record mine --ticks 120 --size 320x200 --seconds 1 --out bot.gif")
    assert film["scores"] == bot["scores"] > [0]


@pytest.mark.parametrize("game", [{}, {"rules": "colony"}])
@pytest.mark.parametrize(("preset", "count"), [("quick", 3), ("standard", 10)])
def test_no_preset_asks_a_bot_for_a_scripts_many_games(game, preset, count):
    config = run_config(preset, None, {"game": game, "collect": {"teacher": str(EXAMPLE)}}, collecting=True)
    assert load_player(EXAMPLE).suited(config.collect).games == count
    assert "games" not in config.eval.model_fields_set


def test_a_bot_is_known_by_its_code_however_that_is_saved():
    plain, marked = write_bot("a", "creep.move(TOP);\n"), Path("b/main.js")
    marked.parent.mkdir()
    marked.write_bytes(b"\xef\xbb\xbf" + Path("a/main.js").read_bytes().replace(b"\n", b"\r\n"))
    assert load_player("b").digest == plain.digest != write_bot("a", "creep.move(TOP);\n", more="").digest


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("eval package", "give package/src"),
        ("eval package/src/main.js", "give package/src"),
        ("eval package/src --rules city", "plays the colony"),
        ("eval package/src/lib", "main.js"),
        ("eval huge", "over 5 MiB"),
        (
            "collect --teacher package/src --student greedy --rules colony --start empty --out data",
            "cannot label",
        ),
        (
            "collect --student package/src --rules colony --start empty --out data",
            "can teach, or be evaluated",
        ),
    ],
)
def test_a_mistake_gets_one_line(capsys, command, words):
    Path("package").mkdir()
    write_bot("package/src", "")
    Path("package/src/lib").mkdir()
    Path("package/src/lib/jobs.js").touch()
    write_bot("huge", "")
    Path("huge/data.js").write_bytes(b" " * (6 << 20))
    assert words in refusal_of(capsys, command, "--threads", "1").replace("\\", "/")
