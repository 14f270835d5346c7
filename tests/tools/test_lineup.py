"""A checkpoint plays its own game."""

import json
from pathlib import Path

import pygame
import pytest
from cli_scenes import refusal_of, result_of
from stage_scenes import train_config

from headway.policy.checkpoint import load_checkpoint, save_checkpoint
from headway.policy.shipped import checkpoint_path
from headway.sim import GameSettings
from headway.sim.metro.scenario.format import read_scenario
from headway.store import HeadwayError
from headway.tools import RecordConfig, load_player, record
from headway.tools.cli import main
from headway.tools.lineup import line_up

TRAINED = {
    "tokyo": {"game": {"city": "tokyo", "difficulty": 0.5, "max_seconds": 60}},
    "london": {"game": {"difficulty": 1, "max_seconds": 90}},
    "tour": {"game": {"difficulty": 0.5}, "cities": ["paris", "tokyo"]},
    "classic": {"game": {"rules": "classic", "difficulty": 1, "max_seconds": 70}},
}


@pytest.fixture(autouse=True)
def _checkpoints(workplace):
    network = load_checkpoint(checkpoint_path("best", "city")).network
    for name, changes in TRAINED.items():
        config = train_config(**changes)
        settings, rules = config.model_dump(mode="json"), config.game.rules_version
        save_checkpoint(Path(name), 1, network, rules=rules, settings=settings, parents={}, details={})


@pytest.mark.parametrize(
    ("names", "given", "game"),
    [
        ("tokyo planner best", {}, TRAINED["tokyo"]["game"]),
        ("classic best loops", {}, TRAINED["classic"]["game"]),
        ("best", {}, {}),
        ("best-pixels best", {}, {"rules": "classic"}),
        ("tokyo", {"city": "paris"}, {"city": "paris", "difficulty": 0.5, "max_seconds": 60}),
        ("tokyo", {"rules": "Classic"}, {"rules": "classic"}),
        ("classic", {"city": "paris"}, {"city": "paris"}),
        ("classic", {"difficulty": 2}, {"rules": "classic", "difficulty": 2, "max_seconds": 70}),
        ("classic tokyo", {"rules": "city"}, TRAINED["tokyo"]["game"]),
        ("london tokyo", {"city": "paris", "difficulty": 1}, {"city": "paris", "max_seconds": 90}),
        ("tour", {}, {"city": "paris", "difficulty": 0.5}),
        ("tour tokyo", {}, {"city": "tokyo", "difficulty": 0.5}),
    ],
)
def test_the_players_fill_in_what_is_not_given(names, given, game):
    assert line_up({name: name for name in names.split()}, given).game == GameSettings(**game)


def test_best_is_the_network_for_the_rules_that_come_out():
    players, _ = line_up({"best": "best", "classic": "classic"}, {})
    assert players["best"].origin == load_player("best", rules="classic").origin != load_player("best").origin


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tokyo classic", "(tokyo has city, classic has classic); choose with --rules"),
        ("tokyo loops", "choose with --rules"),
        ("tokyo london", "(tokyo has Tokyo, london has London); choose with --city"),
        ("tokyo london --city paris", "choose with --difficulty"),
    ],
)
@pytest.mark.parametrize("command", ["eval", "record --out a.png"])
def test_players_that_disagree_need_the_flag(capsys, command, arguments, message):
    assert message in refusal_of(capsys, f"{command} {arguments}")


def test_eval_plays_the_checkpoints_game_and_says_so(capsys):
    assert main(["eval", "classic", "--games", "2", "--argmax", "--json"]) == 0
    out, error = capsys.readouterr()
    assert "game: the classic rules, at most 70 s, as for classic" in error
    told = result_of(capsys, "eval classic --games 2 --argmax --rules classic --max-seconds 70")
    assert json.loads(out) == told
    assert told["rules"] == "classic-v1"


def test_a_clone_plays_its_corpuss_game(clone):
    assert line_up({"clone": clone.policy}, {}).game == GameSettings(difficulty=0.3)


def test_an_exported_file_keeps_its_game(capsys):
    result_of(capsys, "export tokyo --out tokyo.onnx")
    assert line_up({"file": "tokyo.onnx"}, {}).game == GameSettings(**TRAINED["tokyo"]["game"])


def test_a_checkpoint_teaches_its_own_game(capsys):
    assert result_of(capsys, "collect --teacher tokyo --games 1 --out data")["city"] == "Tokyo"
    assert result_of(capsys, "collect --teacher tokyo --games 1 --city paris --out data")["city"] == "Paris"


def test_record_films_the_checkpoints_game_unless_the_config_has_one(capsys):
    result_of(capsys, "record tokyo --out a.json")
    record(load_player("tokyo"), RecordConfig(), "b.json")
    record("tokyo", RecordConfig(game={"max_seconds": 9}), "c.json")
    assert [read_scenario(Path(f"{name}.json")).city.name for name in "abc"] == ["Tokyo", "Tokyo", "London"]


@pytest.mark.parametrize("command", ["watch tokyo", "play --autopilot tokyo"])
def test_the_window_opens_on_the_checkpoints_game(monkeypatch, command):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    keys = [pygame.event.Event(pygame.KEYDOWN, key=key) for key in (pygame.K_RETURN, pygame.K_s)]
    monkeypatch.setattr(pygame.event, "get", lambda: [*keys, pygame.event.Event(pygame.QUIT)])
    assert main(f"{command} --size 480x320 --save game.json".split()) == 0
    assert read_scenario(Path("game.json")).city.name == "Tokyo"


def test_a_server_offers_its_checkpoints_game(monkeypatch, capsys):
    def serving(config, _):
        raise HeadwayError(f"would serve {config.game.city.name}")

    monkeypatch.setattr("headway.tools.serving.server.serving", serving)
    assert main(["serve", "tokyo"]) == 1
    assert "would serve Tokyo" in capsys.readouterr().err
