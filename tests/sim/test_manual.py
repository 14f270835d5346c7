"""The examples and figures in `docs/game.md`."""

import re
from pathlib import Path

from headway.sim import Games, GameSettings
from headway.sim.metro.actions.space import ACTIONS
from headway.sim.metro.city import City, city_names

MANUAL = (Path(__file__).parents[2] / "docs" / "game.md").read_text(encoding="utf-8")


def example(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def test_the_example_city_starts_a_game(tmp_path):
    (tmp_path / "lakeside.toml").write_text(example("toml"))
    assert Games(GameSettings(city=tmp_path / "lakeside.toml"), [0]).states["city"]["waters"] == 2


def test_the_gymnasium_example_plays_a_legal_game_to_its_end():
    names = {}
    exec(example("python"), names)
    assert (names["terminated"], names["info"]["illegal_actions"]) == (True, 0)


def test_the_manual_names_every_city_city_key_and_array_and_counts_the_actions():
    names = [*city_names(), *City.model_fields, *Games(GameSettings(), [0]).observe()]
    assert [name for name in names if f"| `{name}`" not in MANUAL] == []
    assert f"flat list of {ACTIONS:,}" in MANUAL
