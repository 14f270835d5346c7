"""What each experiment runs. Each gives its players' scores, and one that trains gives its curve too.

PPO is always scored by its last checkpoint, so that no figure owes anything to picking the best one.
"""

import functools
import runpy
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from headway.policy.checkpoint import check_checkpoint, checkpoints_of
from headway.sim.envs.pixels import PlayerPixelEnv
from headway.sim.metro.city import city_names
from headway.sim.metro.rules import CLASSIC_MAX_SECONDS
from headway.teacher.metro.demonstrator import Demonstrator
from headway.teacher.metro.players import PIXEL_TEACHERS, load_teacher
from headway.tools.report.scalars import read_scalars

from . import bots, colony, envs, regret
from .lab import Lab

FIRST_SEED = 100_000
"""Of the test games that only these experiments play."""
FIRST_CITY_SEED = 200_000
"""Under the metro's `city` rules, whose network was designed after its scores on those were known."""
GAMES, FEWER_GAMES, PIXEL_GAMES, SEARCH_GAMES = 500, 200, 100, 50
SEEDS, TIMED_SEED = (0, 1, 2), 0
SEARCH_BUDGETS = {10: 100, 30: 200, 120: 50}
"""The games that `search:best` plays, by its trials."""
UNSEEN_CITIES = ("osaka", "saopaulo")
"""Those that the shipped `best` never trained in."""
_CURVE_POINTS = 25
_FIRST_RELEASE = "48b1bba"
NEW_CITY, NEW_CITY_GAMES, NEW_CITY_UPDATES = "osaka", 200, (32,)
RATES = "--env Acrobot-v1 --teacher acrobot:act --set train.updates=40 --grid train.learning_rate=3e-3,3e-5"
"""The sweep of the guide to experiments."""

Result = dict[str, Any]


class Ablation(NamedTuple):
    """One change to the quick preset's `train`, which starts from that run's own clone and corpus."""

    title: str
    changes: str
    """Each is a key of `[train]` with its value, and spaces part them."""
    taught: bool = True
    """If not, there is no clone and no corpus."""


ABLATIONS = {
    "plain": Ablation("plain PPO, with no coach", "coach.weight=0"),
    "no_gradient": Ablation("the coach, with no policy gradient", "policy_gradient=0"),
    "no_reservoir": Ablation(
        "no reservoir, with staggered starts", "reservoir={policy=0,teacher=0,stagger=true}"
    ),
    "no_teacher": Ablation(
        "no teacher: no clone, none of its states, and trials without its measure",
        "reservoir.teacher=0 coach.measure=0",
        taught=False,
    ),
}


def _scores(
    lab: Lab, players: dict[str, str], games: int, flags: str = "", first: int = FIRST_CITY_SEED
) -> Result:
    """`players` gives each one's PLAYER, by its name in the result."""
    found = lab.headway(f"eval {' '.join(players.values())} --games {games} --first-seed {first} {flags}")
    names = {player: name for name, player in players.items()}
    return {
        names[player["name"]] + suffix: {
            key: player[key] for key in ("scores", "truncated", "illegal_actions")
        }
        for kind, suffix in (("players", ""), ("sampled", "_sampled"))
        for player in found[kind]
    }


def _curve(run: Path) -> list[list[int]]:
    """Decisions, and the mean score of the training games that ended around then."""
    curve = read_scalars(run / "tensorboard").get("charts/episodic_return")
    if curve is None:
        return []
    parts = np.array_split(np.transpose(curve), min(_CURVE_POINTS, len(curve.steps)))
    return [part.mean(0).round().astype(int).tolist() for part in parts]


def swept(lab: Lab, flags: str, games: int) -> Result:
    """Run a sweep, and keep what `compare` says of it. The page shows that with `comparison`."""
    shutil.copytree(envs.EXAMPLES, lab.folder, dirs_exist_ok=True)
    out = lab.headway(f"sweep {flags} --out {{out}}")["out"]
    found = lab.headway(f"compare {out} --last --games {games} --first-seed {FIRST_SEED}")
    players = {group["name"]: group for group in found["groups"]}
    for group in players.values():
        group["scores"] = np.round(group["scores"], 4).tolist()
    return {"players": players, "games": games}


def teachers(lab: Lab, names: tuple[str, ...], games: int) -> Result:
    """Score each of the named teachers on the same games."""
    return {"players": _scores(lab, {name: name for name in names}, games)}


def _quick_run(lab: Lab, seed: int) -> str:
    return str(lab.headway(f"run --seed {seed} --out {{out}}")["out"])


def quick(lab: Lab, seed: int) -> Result:
    """Run the quick preset, and return the scores of its clone and last checkpoint, and its curve."""
    out = _quick_run(lab, seed)
    last = checkpoints_of(lab.folder / out / "ppo")[-1].relative_to(lab.folder)
    players = _scores(lab, {"clone": f"{out}/clone"}, GAMES, "--argmax")
    players |= _scores(lab, {"ppo": str(last)}, GAMES, "--argmax")
    decisions = check_checkpoint(lab.folder / last).details["decisions"]
    return {"players": players, "curve": _curve(lab.folder / out / "ppo"), "decisions": decisions}


def best(lab: Lab) -> Result:
    """Score the shipped policy and `planner` in each city. London's other games are in `teachers`."""
    players = _scores(lab, {"london": "best"}, GAMES, "--argmax")
    players["london_sampled"] = _scores(lab, {"london": "best"}, GAMES, "--sample")["london"]
    for city in sorted(set(city_names()) - {"london"}):
        players |= _scores(lab, {f"{city}_planner": "planner"}, FEWER_GAMES, f"--city {city}")
        players |= _scores(lab, {city: "best"}, FEWER_GAMES, f"--city {city} --argmax")
    return {"players": players}


def searched(lab: Lab, trials: int) -> Result:
    """Score a search on the shipped policy, with this many trials for each decision."""
    return {"players": _scores(lab, {"search": f"search:best:{trials}"}, SEARCH_BUDGETS[trials])}


def ablation(lab: Lab, change: Ablation, seed: int) -> Result:
    """Train with one change and one seed, and score the last checkpoint."""
    flags = " ".join(f"--set train.{each}" for each in change.changes.split())
    if change.taught:
        out = _quick_run(lab, seed)
        flags += f" --init {out}/clone --corpus {out}/corpus"
    trained = lab.headway(f"train {flags} --seed {seed} --out {{out}}")
    players = _scores(lab, {"ppo": trained["policy"]}, FEWER_GAMES, "--argmax")
    return {
        "players": players,
        "curve": _curve(lab.folder / trained["out"]),
        "decisions": trained["decisions"],
    }


def _demonstrated(seeds: range) -> Result:
    """`planner`, through the pixel env's gestures, for as long as `eval` allows a game."""
    env, scores, truncated = PlayerPixelEnv(max_episode_steps=1 << 30), [], 0
    demonstrator = Demonstrator(load_teacher("planner"), env)
    for seed in seeds:
        env.reset(seed=seed)
        while not (match := env.desk.match).finished and match.time_ms < 1000 * CLASSIC_MAX_SECONDS:
            env.step(demonstrator.act())
        scores.append(match.score)
        truncated += not match.lost
    return {"scores": scores, "truncated": truncated}


def new_city(lab: Lab, updates: int) -> Result:
    """Train `best` on in a city that it never saw, with default settings."""
    trained = lab.headway(f"train --init best --city {NEW_CITY} --updates {updates} --out {{out}}")
    flags = f"--city {NEW_CITY} --argmax"
    players = _scores(lab, {"best": "best"}, NEW_CITY_GAMES, flags)
    return {"players": players | _scores(lab, {"ppo": trained["policy"]}, NEW_CITY_GAMES, flags)}


def pixels(lab: Lab) -> Result:
    """Train the standard preset's clone, which release 0.1.0 shipped as `best-pixels`, further."""
    (lab.folder / "pixel-clone").mkdir(exist_ok=True)
    for name in ("manifest.json", "weights.safetensors"):
        stored = subprocess.check_output(["git", "show", f"{_FIRST_RELEASE}:policy/best/pixels/{name}"])
        (lab.folder / "pixel-clone" / name).write_bytes(stored)
    trained = lab.headway("train --init pixel-clone --out {out}")
    players = _scores(lab, {name: name for name in PIXEL_TEACHERS}, PIXEL_GAMES, first=FIRST_SEED)
    for name, player in {"clone": "pixel-clone", "ppo": trained["policy"]}.items():
        players |= _scores(lab, {name: player}, PIXEL_GAMES, "--argmax", FIRST_SEED)
    return {"players": players}


def classic(lab: Lab) -> Result:
    """Score the teachers, `best`, the one-line example and the demonstrator under the `classic` rules."""
    players = {name: name for name in ("random", "greedy", "planner", "best")}
    play = runpy.run_path("examples/one_line.py")["play"]
    seeds = range(FIRST_SEED, FIRST_SEED + FEWER_GAMES)
    found = {"one_line": {"scores": list(map(play, seeds))}}
    found |= _scores(lab, players, FEWER_GAMES, "--rules classic", FIRST_SEED)
    return {"players": found | {"demonstrator": _demonstrated(seeds)}}


ALONE: dict[str, Callable[[Lab], Result]] = {
    "teachers": functools.partial(teachers, names=("random", "greedy", "planner"), games=GAMES),
    "search": functools.partial(teachers, names=("search",), games=SEARCH_GAMES),
    "classic": classic,
    f"colony-{colony.TIMED_SEED}": functools.partial(
        colony.default, seed=colony.TIMED_SEED, first_seed=FIRST_SEED
    ),
    f"quick-{TIMED_SEED}": functools.partial(quick, seed=TIMED_SEED),
}
"""Each has the machine to itself, as its time is reported."""
SIDE_BY_SIDE: dict[str, Callable[[Lab], Result]] = {
    f"ablation-{name}-{seed}": functools.partial(ablation, change=change, seed=seed)
    for name, change in ABLATIONS.items()
    for seed in SEEDS
} | {
    **{f"quick-{seed}": functools.partial(quick, seed=seed) for seed in SEEDS if seed != TIMED_SEED},
    "best": best,
    **{f"search-best-{trials}": functools.partial(searched, trials=trials) for trials in SEARCH_BUDGETS},
    **{f"new_city-{count}": functools.partial(new_city, updates=count) for count in NEW_CITY_UPDATES},
    "pixels": pixels,
    "regret": regret.measure,
    "rates": functools.partial(swept, flags=RATES, games=FEWER_GAMES),
    "colony-scripts": functools.partial(colony.scripts, first_seed=FIRST_SEED),
    "colony-best": functools.partial(colony.best, first_seed=FIRST_SEED),
    **{
        f"colony-{seed}": functools.partial(colony.default, seed=seed, first_seed=FIRST_SEED)
        for seed in SEEDS
        if seed != colony.TIMED_SEED
    },
    **{
        f"colony-{name}-{seed}": functools.partial(
            colony.variant, name=name, seed=seed, first_seed=FIRST_SEED
        )
        for name, variant in colony.VARIANTS.items()
        for seed in variant.seeds
    },
    **{
        f"env-{name}-{seed}": functools.partial(envs.headway, name=name, seed=seed, first_seed=FIRST_SEED)
        for name in envs.ENVS
        for seed in SEEDS
    },
    "tooangel": functools.partial(bots.on_w7n3, first_seed=FIRST_SEED),
    "tooangel-cloned": functools.partial(bots.cloned, first_seed=FIRST_SEED),
    **{f"sb3-{name}": functools.partial(envs.sb3, name=name, first_seed=FIRST_SEED) for name in envs.ENVS},
}
"""Each has one core."""
