"""The examples run, and do what they say."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from cli_scenes import EXAMPLES, check_promised_keys, result_of

pytestmark = pytest.mark.usefixtures("workplace")


@pytest.fixture
def run(capsys, monkeypatch):
    def lines(name, *args):
        """What it prints, by each line's first word."""
        monkeypatch.setattr(sys, "argv", [name, *args])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return {line.split()[0]: line.split()[1:] for line in capsys.readouterr().out.splitlines() if line}

    return lines


def test_the_one_line_script_outscores_a_line_that_is_never_redrawn(run):
    [mean] = run("one_line.py", "5")
    assert float(mean) > 50


def test_your_own_teacher_and_its_clone_beat_random_play(run):
    scores = {name: float(words[0]) for name, words in run("own_teacher.py").items()}
    assert min(scores["mine"], scores["clone"]) > 3 * scores["random"]


def test_your_own_network_and_loss_take_ppo_past_a_poor_teacher(run):
    means = {name: float(words[0]) for name, words in run("gym/own_network.py").items()}
    assert means["ppo:"] > 2 * means["teacher:"]


def test_your_own_city_is_played_and_drawn(run):
    assert float(run("own_city.py")["planner"][0]) > 100
    assert Path("lakeside.png").read_bytes().startswith(b"\x89PNG")


def test_maskable_ppo_trains_and_plays_only_legal_actions(run):
    assert run("maskable_ppo.py", "256")["maskable_ppo"][1:] == ["with", "0", "illegal", "actions"]


def test_the_grpc_client_scores_what_the_same_player_scores_locally(capsys):
    player = f"{EXAMPLES / 'own_teacher.py'}:nearest_line"
    command = [sys.executable, "-m", "headway.tools", "serve", player, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            about = json.loads(server.stdout.readline())
            address = about["address"]
            client = [sys.executable, "-X", "importtime", EXAMPLES / "grpc_client.py", address, "7"]
            played = subprocess.run(client, capture_output=True, text=True, check=True, timeout=120)
        finally:
            server.terminate()
    assert (server.returncode, address.split(":")[0]) == (0, "127.0.0.1")
    check_promised_keys(about, "serve")
    assert "headway." not in played.stderr
    [local] = result_of(capsys, "eval --games 1 --first-seed 7", player)["players"]
    assert played.stdout.splitlines()[-1] == f"deliveries {local['scores'][0]}"


def test_each_example_fits_on_a_page():
    assert max(len(path.read_bytes().splitlines()) for path in EXAMPLES.rglob("*.py")) <= 60
