"""A server's address as a player."""

import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np
import pytest
from cli_scenes import refusal_of, result_of
from grpc_scenes import FIRST_LEGAL, Client

from headway.sim import Games, GameSettings
from headway.store import HeadwayError
from headway.tools import ScriptPlayer, load_player
from headway.tools.cli import main
from headway.tools.commands import deploy
from headway.tools.lineup import line_up
from headway.tools.players import load_decider
from headway.tools.serving import client
from headway.tools.serving.config import ServeConfig
from headway.tools.serving.server import serving

pytestmark = pytest.mark.usefixtures("workplace")


def test_a_remote_network_plays_and_explains_as_it_does_locally(start, clone):
    from stage_scenes import some_games

    me = start(load_decider(str(clone.policy), "city"), max_message_mb=1)
    remote, local = load_player(f"grpc://{me.address}"), load_player(str(clone.policy))
    games, rows = some_games(me.info.max_batch + 5), np.arange(me.info.max_batch + 5)
    np.testing.assert_array_equal(remote.act(games, rows), local.act(games, rows))
    for theirs, ours in zip(remote.explain(games, 9), local.explain(games, 9), strict=True):
        np.testing.assert_allclose(theirs, ours, rtol=1e-3, atol=1e-5)
    assert remote.origin == f"checkpoint {clone.weights_sha256}"


@pytest.mark.parametrize(
    ("trained", "flags", "served"),
    [
        ({"rules": "classic"}, "", ("classic-v1", "Classic")),
        ({"city": "tokyo", "difficulty": 0.5}, "", ("city-v1", "Tokyo")),
        ({"city": "tokyo"}, "--city paris", ("city-v1", "Paris")),
    ],
)
def test_a_served_checkpoint_keeps_its_game(monkeypatch, capsys, trained, flags, served):
    from stage_scenes import small_network

    from headway.policy.checkpoint import save_checkpoint

    game, seen = GameSettings(**trained), []
    settings = {"game": game.model_dump(mode="json")}
    save_checkpoint(
        Path("mine"), 1, small_network(), rules=game.rules_version, settings=settings, parents={}, details={}
    )

    def visit(about, as_json):
        with grpc.insecure_channel(about["address"], [("grpc.enable_http_proxy", 0)]) as channel:
            info = Client(about["address"], channel).info
        seen.extend([(info.rules, info.city), line_up({"remote": f"grpc://{about['address']}"}, {}).game])
        raise KeyboardInterrupt

    monkeypatch.setattr(deploy, "show", visit)
    assert main(f"serve mine --port 0 {flags}".split()) == 0
    assert seen == [served, game]


def test_a_served_script_or_best_leaves_the_city_to_the_client(start):
    for decider, rules in [(FIRST_LEGAL, "city"), (load_decider("best", "classic"), "classic")]:
        url = f"grpc://{start(decider).address}"
        assert line_up({"remote": url}, {}).game == GameSettings(rules=rules)


@pytest.mark.parametrize("letter", ["x", "%", "駅", "\udcff"], ids=ascii)
def test_a_long_script_error_arrives_with_its_start_and_its_place(start, letter):
    errors = []

    def script(observation):
        if errors:
            raise errors[0]
        return 0

    me = start(ScriptPlayer(script))
    errors.append(RuntimeError("it begins " + letter * 100_000))
    with pytest.raises(HeadwayError, match=r"RuntimeError: it begins .*test_client\.py, line"):
        load_player(f"grpc://{me.address}").decide(Games(GameSettings(), [0]).observe())


@pytest.mark.parametrize("variable", ["http_proxy", "https_proxy", "grpc_proxy"])
def test_calls_to_this_machine_do_not_go_through_a_proxy(start, monkeypatch, variable):
    port = start().address.split(":")[1]
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        monkeypatch.setenv(variable, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        for name in ("no_proxy", "no_grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        for host in ("127.0.0.1", "localhost", "LOCALHOST"):
            assert load_player(f"grpc://{host}:{port}").origin == FIRST_LEGAL.origin
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()


def test_only_this_machines_own_addresses_skip_the_proxy():
    ours = ["127.8.0.1", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0", "[::]", "metro.localhost"]
    assert [host for host in [*ours, "192.0.2.1", "[2001:db8::1]"] if client._is_loopback(host)] == ours


def test_an_address_is_a_player_until_its_server_stops(capsys):
    with serving(ServeConfig(port=0), FIRST_LEGAL) as address:
        [player] = result_of(capsys, f"eval grpc://{address} --games 2")["players"]
    assert player["verbs"]["wait"] > 0 == player["illegal_actions"]
    assert "does not answer" in refusal_of(capsys, f"eval grpc://{address}")


def test_bad_input_gets_one_line(capsys, start, monkeypatch):
    other = grpc.server(ThreadPoolExecutor(1))
    port = other.add_insecure_port("127.0.0.1:0")
    other.start()
    assert "offers no policy" in refusal_of(capsys, f"eval grpc://127.0.0.1:{port}")
    other.stop(None)
    failing = start(ScriptPlayer(lambda observation: 1 / 0 if observation["game"][0] else 0))
    assert "ZeroDivisionError" in refusal_of(capsys, f"eval grpc://{failing.address} --games 1")
    assert "write grpc://HOST:PORT" in refusal_of(capsys, "eval grpc://127.0.0.1")
    assert "give a clone of it" in refusal_of(capsys, "serve planner --port 0")
    assert "port" in refusal_of(capsys, "serve --port 70000")
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        assert "choose a free --port" in refusal_of(capsys, f"serve --port {taken.getsockname()[1]}")
    monkeypatch.setitem(sys.modules, "grpc_health", None)
    for command in ("serve --port 0", f"eval grpc://{failing.address}"):
        assert "pip install '.[grpc]'" in refusal_of(capsys, command)
