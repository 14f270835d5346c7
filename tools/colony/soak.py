"""Colony games with every law checked. `headway soak` runs them with bounds checks on."""

import itertools
import time
from collections import Counter
from typing import Any

import numpy as np

from ...sim.colony.actions.executor import give_orders, play_ticks, steer
from ...sim.colony.actions.routes import ROUTES
from ...sim.colony.actions.space import FACTORS, Factor, Verb
from ...sim.colony.actions.state import GAME
from ...sim.colony.envs import ColonyEnvs
from ...sim.colony.settings import STARTS, ColonySettings
from ...sim.colony.snapshots import as_bytes
from ...sim.seeds import game_seeds
from ...store.errors import HeadwayError
from ...store.progress import Progress
from ...teacher.colony.players import TEACHERS
from .laws import any_action, engine_accepts, mask_allows
from .player_api import verdicts

_SHARE_OF_RANDOM_ORDERS = {"random": 0, "greedy": 0.05, "planner": 0.01}
_STEPS = {"random": 300, "greedy": 500, "planner": 1000}
_TRIES_A_STEP = 3


def _tries(
    envs: ColonyEnvs, row: int, chosen: np.ndarray, rng: np.random.Generator, counts: Counter[str]
) -> list[str]:
    """Check the player's actions, and some drawn blindly, against the masks, the orders and the engine."""
    only, faults = np.array([row]), []
    seen = {name: array[0] for name, array in envs.observe(only).items()}
    if not all(np.isfinite(seen[name]).all() for name in ("colony", "entities")):
        faults.append("observations are finite")
    if not all(mask_allows(seen, unit, chosen[unit]) for unit in range(seen["unit_count"])):
        faults.append("the masks allow each teacher's action")
    for turn, unit in enumerate(rng.integers(seen["unit_count"], size=_TRIES_A_STEP).tolist()):
        alone = np.zeros((1, unit + 1, FACTORS), np.int64)
        alone[0, unit] = action = any_action(seen, unit, rng) if turn else chosen[unit]
        allowed = mask_allows(seen, unit, action)
        if envs.forbids(only, alone)[0] == allowed:
            faults.append("an order is obeyed exactly when the masks allow it")
        if (accepted := engine_accepts(envs.states[row], unit, action)) is not None:
            counts["legal_tried" if allowed else "illegal_tried"] += 1
            if accepted != allowed:
                verb = Verb(action[Factor.VERB]).name.lower()
                faults.append(f"the engine takes a `{verb}` exactly when the masks allow it")
    return faults


def _steering(envs: ColonyEnvs, row: int, chosen: np.ndarray, counts: Counter[str]) -> list[str]:
    """On a copy of a game, check the executor's raw intents for one tick of the step, each in its turn."""
    states = as_bytes(envs.states)[row].copy().view(GAME)
    give_orders(states, np.arange(1), chosen[None])
    states["ask_every"] = counts["orders"] % envs.settings.ask_every
    cache = envs.routes[row : row + 1].view(np.uint8).copy().view(ROUTES)
    play_ticks(states, cache, np.arange(1))
    steer(states[0], cache[0])
    found = list(verdicts(states[0]["world"]))
    counts["intents"] += len(found)
    return [f"the player API takes each `{intent.name.lower()}`" for intent, taken in found if not taken]


def _noisy_actions(envs: ColonyEnvs, name: str, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Noise never dismantles, or few colonies would last long enough to grow."""
    actions, noise = envs.ask(TEACHERS[name], rows), envs.ask(TEACHERS["random"], rows)
    swapped = rng.random(actions.shape[:2]) < _SHARE_OF_RANDOM_ORDERS[name]
    swapped &= noise[..., Factor.VERB] != Verb.DISMANTLE
    actions[swapped] = noise[swapped]
    return actions


def play_checked(name: str, settings: ColonySettings, seeds: range) -> Counter[str]:
    """Play a game from each seed with the teacher `name`, and count what was checked.

    It raises a `HeadwayError` that names the first fault.
    """
    envs, live, rng = ColonyEnvs(settings, seeds), np.arange(len(seeds)), np.random.default_rng(seeds.start)
    counts = Counter(games=len(seeds))
    while len(live):
        try:
            actions, watched = _noisy_actions(envs, name, live, rng), int(rng.integers(len(live)))
            faults = _tries(envs, live[watched], actions[watched], rng, counts)
            faults += _steering(envs, live[watched], actions[watched], counts)
            step = envs.step(live, actions)
            faults += ["no legal action is refused"] * bool(step.illegal.any())
            faults += ["the capacities hold"] * bool(envs.states["world"]["overflows"].any())
        except IndexError:
            faults = ["indices are in bounds"]
        if faults:
            where = f"{name}, {settings.rooms} rooms, ask_every {settings.ask_every}, seeds from {seeds[0]}"
            raise HeadwayError(
                f"the soak broke the colony's law that {faults[0]} ({where}); please report it"
            )
        counts["orders"] += int(np.count_nonzero(actions[..., Factor.VERB]))
        live = live[~(step.terminated | step.truncated)]
    return counts + Counter(ticks=int(envs.clock(np.arange(len(seeds))).sum()))


def soak(minutes: float, seed: int) -> dict[str, Any]:
    """Play checked games for `minutes`, and until each teacher has had every start. Return counts."""
    for name in TEACHERS:  # compiles, off the clock
        play_checked(name, ColonySettings(ticks=30), range(1))
    turns = itertools.cycle(itertools.product((10, 1, 25), (2, 4, 1), TEACHERS))
    counts, started, shown = Counter[str](), time.perf_counter(), 0
    with Progress("soak", round(60 * minutes)) as progress:
        while counts["games"] < len(TEACHERS) * len(STARTS) or time.perf_counter() - started < 60 * minutes:
            ask_every, rooms, name = next(turns)
            settings = ColonySettings(
                start="all", rooms=rooms, ask_every=ask_every, ticks=ask_every * _STEPS[name]
            )
            counts += play_checked(name, settings, game_seeds("corpus", counts["games"], len(STARTS), seed))
            seconds = round(time.perf_counter() - started)
            progress.advance(seconds - shown, f"{counts['games']:,} colonies")
            shown = seconds
    return dict(counts)
