"""Your own city: score two teachers in `lakeside.toml`, and draw the planner's final map.

Every command that plays takes the same file:

    headway play --city examples/lakeside.toml
"""

from pathlib import Path

from headway.eval import EvalConfig, evaluate
from headway.sim import GameSettings
from headway.tools import RecordConfig, load_player, record

game = GameSettings(city=Path(__file__).with_name("lakeside.toml"))
players = {name: load_player(name) for name in ("greedy", "planner")}

for result in evaluate(players, EvalConfig(game=game, games=10)).players:
    print(result.name, result.mean)
record({"planner": players["planner"]}, RecordConfig(game=game, size=(960, 540)), "lakeside.png")
