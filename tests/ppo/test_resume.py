"""Drift: each kind is refused by name, has its own override, and is recorded."""

import copy

import pytest
from stage_scenes import SMALL, contents, train_config

from headway.policy.checkpoint import load_checkpoint
from headway.ppo import resume, train
from headway.ppo.learner import Learner
from headway.sim.metro import fingerprint as fingerprints
from headway.sim.metro.games import Games
from headway.sim.metro.pixels.game import PixelGame
from headway.sim.metro.pixels.task import PixelTask
from headway.store import HeadwayError
from headway.store.manifest import versions

pytestmark = pytest.mark.slow
KINDS = ("content", "training", "runtime")


@pytest.fixture
def out(tmp_path):
    train(train_config(network=SMALL, updates=1), tmp_path)
    return tmp_path


def carry_on(out, *allowed, **changes):
    flags = {f"allow_{kind}_drift": True for kind in allowed}
    return train(train_config(network=SMALL, **flags, **changes), out, resume=True)


def faster_trains(monkeypatch):
    changed = copy.deepcopy(fingerprints.fingerprint("city"))
    changed["rules"]["speed"] = 80
    monkeypatch.setattr("headway.sim.metro.task.fingerprint", lambda *_: changed)


def newer_torch(monkeypatch):
    monkeypatch.setattr(resume, "versions", lambda: versions() | {"torch": "9.0"})


@pytest.mark.parametrize(
    ("kind", "change", "words"),
    [
        ("content", faster_trains, "rules.speed was 72 and is now 80"),
        ("content", {"game": {"difficulty": 2}}, "game.difficulty was 0.3 and is now 2.0"),
        ("training", {"clip": 0.5}, "clip was 0.2 and is now 0.5"),
        ("training", {"optimiser": "adamw", "pull": 1}, "optimiser was muon and is now adamw"),
        ("runtime", newer_torch, "and is now 9.0"),
    ],
)
def test_only_its_own_flag_lets_a_drift_through_and_that_is_recorded(out, monkeypatch, kind, change, words):
    changes = change if isinstance(change, dict) else change(monkeypatch) or {}
    before = contents(out)
    with pytest.raises(HeadwayError, match=f"{words}.*--allow-{kind}-drift"):
        carry_on(out, *set(KINDS) - {kind}, **changes)
    assert contents(out) == before

    carry_on(out, kind, **changes)
    monkeypatch.setattr(resume, "versions", versions)
    (record,) = load_checkpoint(carry_on(out, **changes, updates=3).policy).manifest.details["allowed_drift"]
    assert (record["update"], record["kind"]) == (1, kind)
    assert words in record["changes"][0]


def test_with_other_lanes_the_games_start_anew_and_the_decisions_add_up(out, capsys):
    assert carry_on(out, "training", lanes=4).decisions == 6 * 8 + 4 * 8
    assert "start anew" in capsys.readouterr().err


def test_no_flag_changes_the_network_or_the_corpus(out, planner_corpus):
    flags = {f"allow_{kind}_drift": True for kind in KINDS}
    with pytest.raises(HeadwayError, match=r"network\.width was 8"):
        train(train_config(network=SMALL | {"width": 12}, **flags), out, resume=True)
    with pytest.raises(HeadwayError, match="corpus was"):
        train(train_config(network=SMALL, **flags), out, corpus=planner_corpus, resume=True)


def test_a_moved_run_resumes(out):
    moved = out.rename(out.with_name(f"{out.name} déplacé"))
    assert carry_on(moved).updates == 2


@pytest.mark.parametrize("rules", ["city", "classic"])
def test_the_fingerprint_follows_what_the_code_does(rules, monkeypatch):
    measure, observe, step = fingerprints.fingerprint.__wrapped__, Games.observe, Games.step
    before = measure(rules)
    assert measure(rules) == before

    def observe_otherwise(games):
        seen = observe(games)
        seen["stations"][..., 0] += 1
        return seen

    def step_otherwise(games, actions):
        games.states["delivered"] += step(games, actions).astype("int32")

    monkeypatch.setattr(Games, "observe", observe_otherwise)
    changed = {
        name
        for name, digest in measure(rules)["observations"].items()
        if digest != before["observations"][name]
    }
    assert changed == {f"stations.{fingerprints.FEATURES['stations'][0]}"}
    monkeypatch.setattr(Games, "step", step_otherwise)
    assert measure(rules)["play"] != before["play"]


def test_no_flag_turns_a_run_on_states_into_one_on_pixels(tmp_path):
    classic = {"game": {"rules": "classic"}, "reservoir": {"intake": 32}}
    train(train_config(network=SMALL, updates=1, **classic), tmp_path)
    with pytest.raises(HeadwayError, match="pixels was None"):
        carry_on(tmp_path, *KINDS, pixels={}, **classic)


def test_turning_the_curriculum_off_goes_back_to_the_games_own_difficulty(tmp_path):
    train(train_config(network=SMALL, updates=1, curriculum={"every": 10}), tmp_path)
    saved = load_checkpoint(tmp_path / "checkpoints/00000001")
    learner = Learner(train_config(network=SMALL), saved.network)
    learner.load(saved.training_state())
    assert learner.options.curriculum.difficulty == 0.3


@pytest.mark.parametrize("pattern", ["manifest.json", "*"])
def test_a_last_checkpoint_that_has_lost_files_falls_back(out, capsys, pattern):
    whole = carry_on(out)
    for path in whole.policy.glob(pattern):
        path.unlink()
    assert carry_on(out).weights_sha256 == whole.weights_sha256
    assert "manifest.json is missing, so trying 00000001" in capsys.readouterr().err


def test_the_fingerprint_of_pixels_follows_the_frames(monkeypatch):
    measure, frame = fingerprints.fingerprint.__wrapped__, PixelGame.frame
    before = measure("classic", PixelTask())
    assert measure("classic", PixelTask()) == before
    monkeypatch.setattr(PixelGame, "frame", lambda game: frame(game) // 2)
    assert measure("classic", PixelTask())["observations"]["frames"] != before["observations"]["frames"]
