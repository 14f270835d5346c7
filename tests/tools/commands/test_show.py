import json
import os
import subprocess
import sys

import pygame
import pytest
from show_scenes import whole_game

from headway.sim.metro.scenario.format import read_scenario, write_scenario
from headway.sim.metro.snapshots import state_sha256
from headway.tools.cli import main

SCREEN_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_", "PYGAME_")


@pytest.fixture(autouse=True)
def _no_display(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith(SCREEN_VARIABLES)]:
        monkeypatch.delenv(name)


def in_a_fresh_process(command):
    code = "import sys; from headway.tools.cli import main; sys.exit(main())"
    done = subprocess.run([sys.executable, "-c", code, *command.split()], capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_saved_game_replays_to_the_same_state_in_a_fresh_process(tmp_path):
    match = whole_game("planner")
    write_scenario(match.scenario(), tmp_path / "game.json")
    assert in_a_fresh_process("replay game.json --json") == {
        "deliveries": match.score,
        "time_ms": match.time_ms,
        "game_over": True,
        "delivery_times_ms": match.delivery_times_ms,
        "state_sha256": state_sha256(match.games.states),
        "refused": [],
        "lost_riders": 0,
    }


def test_recording_needs_no_display_and_prints_only_json():
    result = in_a_fresh_process("record greedy greedy --out a.mp4 --size 320x180 --seconds 0.2 --json")
    assert (result["video"], result["frames"], result["scores"]) == ("a.mp4", 6, [whole_game().score] * 2)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("command", ["play", "watch greedy"])
def test_with_no_display_the_window_points_to_record(command, capsys):
    assert main(command.split()) == 1
    assert "no display" in (message := capsys.readouterr().err)
    assert "headway record" in message


@pytest.mark.parametrize("player", ["greedy", "best", "loops", "best-pixels"])
def test_the_real_loop_runs_until_the_window_closes_and_saves_the_game(player, tmp_path, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    frames = iter([[]] * 8 + [[pygame.event.Event(pygame.QUIT)]])
    monkeypatch.setattr(pygame.event, "get", lambda: next(frames))
    assert main(f"watch {player} --seed 0 --speed 64 --size 500x400 --save game.json".split()) == 0
    saved = read_scenario(tmp_path / "game.json")
    assert saved.player == player
    assert saved.operations


def test_a_player_of_pixels_is_refused_the_city_rules_before_the_window_opens(monkeypatch, capsys):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    assert main(["play", "--autopilot", "loops", "--rules", "city"]) == 1
    assert "use --rules classic" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("record greedy --out old.mp4", "--overwrite"),
        ("record greedy --out .", "is a folder"),
        ("record greedy --out old.mp4/new.mp4", "not a folder"),
        ("record greedy --out new.avi", ".mp4, .gif"),
        ("record greedy --out old.mp4 --overwrite --size 641x361", "--size 642x362"),
        ("record greedy --out new.mp4 --size 4000x3000", "2560x1440"),
        ("record greedy --out new.mp4 --size large", "WIDTHxHEIGHT"),
        ("record greedy --out new.mp4 --seconds 0", "seconds"),
        ("record greedy --out new.mp4 --seconds nan", "seconds"),
        ("record greedy --out new.mp4 --seed -1", "seed"),
        ("record greedy --out new.gif --fps 30", "--fps"),
        ("record greedy --out new.mp4 --city lundon", "did you mean 'london'"),
        ("record gredy --out new.mp4", "did you mean 'greedy'"),
        ("record greedy random --out new.json", "one player"),
        ("record old.json --out new.mp4 --seed 2", "leave out --seed"),
        ("record old.json --out new.mp4 --best-of 2", "leave out --best-of"),
        ("replay missing.json", "cannot read"),
        ("replay old.mp4", "not valid JSON"),
        ("play --save old.json", "--overwrite"),
        ("play --save new.txt", "end --save in .json"),
        ("play --autopilot old.json", "not a player"),
        ("watch greedy --speed 3", "speed"),
    ],
)
def test_bad_input_gets_one_line_and_touches_nothing(command, message, tmp_path, capsys):
    files = {"old.mp4": "old", "old.json": '{"seed": 0, "operations": []}'}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert main(command.split()) == 1
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert message in error
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_overwrite_replaces_the_file(tmp_path):
    (tmp_path / "game.json").write_text("old")
    assert main(["record", "random", "--out", "game.json", "--overwrite"]) == 0
    assert read_scenario(tmp_path / "game.json").player == "random"
