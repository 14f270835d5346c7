import pytest
from cli_scenes import check_promised_keys, result_of

from headway.sim import Games, GameSettings
from headway.store import HeadwayError
from headway.tools.metro import soak


def test_the_command_plays_whole_games_with_bounds_checks(capsys):
    result = result_of(capsys, "soak --minutes 0.001")
    assert result["events"] > result["games"]["random"] == 256
    assert result["largest"]["stations"] > 3
    assert result["colony"]["games"] == 15
    check_promised_keys(result, "soak")


def test_a_fault_is_named_with_its_games(monkeypatch):
    step = Games.step

    def step_and_lose_count(games, *arguments):
        step(games, *arguments)
        games.states["delivered"] += 1

    monkeypatch.setattr(Games, "step", step_and_lose_count)
    with pytest.raises(HeadwayError, match=r"passengers are conserved \(greedy, Paris, .* seeds 4 to 5"):
        soak.play_checked("greedy", GameSettings(city="paris"), range(4, 6))
