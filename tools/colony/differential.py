"""The differential test: random crowded games in both engines, with every object compared on every tick.

python -m headway.tools.colony.differential --ticks 200000 --seed 0
"""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from ...sim.colony.engine.names import MAX_CREEPS, Intent, Kind
from ...sim.colony.engine.world import Record
from ...sim.colony.official.process import OfficialEngine
from ...sim.colony.official.world import OfficialWorld
from ...sim.colony.scenario.documents import first_difference, live_slots
from ...sim.colony.scenario.format import FORMAT
from ...sim.colony.scenario.match import Match
from ...sim.colony.scenario.mirror import load_world
from ...store.atomic import write_text
from ...store.errors import HeadwayError
from ...store.progress import Progress
from .crowds import Crowd

_GAMES_PER_SEED = 1_000_000
_COMPARED = {
    "": "time gcl owned_rooms last_serial totals counts ends ground thing_at creep_at",
    "rooms": "controller level progress downgrade_time reserved_until spawn_energy spawn_capacity counts "
    "site_counts layout",
    "things": "serial kind room x y tile next_here energy capacity hits hits_max due progress progress_total "
    "builds off hatching unset",
    "creeps": "fatigue spawning counts body",
}


def record_difference(ours: Record, mirrored: Record) -> str | None:
    """The first field in which two worlds differ, apart from the engine's bookkeeping."""
    slots = live_slots(ours)
    rows: dict[str, Any] = {"rooms": slice(None), "things": slots, "creeps": slots[slots < MAX_CREEPS]}
    for table, fields in _COMPARED.items():
        a, b = (w[table][rows[table]] if table else w for w in (ours, mirrored))
        for field in fields.split():
            if a[field].tobytes() != b[field].tobytes():
                return f"the mirror's {table or 'world'}.{field} is not the engine's"
    return None


def step_and_count(match: Match, rows: list[list[Any]], events: Counter[str]) -> None:
    """Play a tick, and count what happens in it, to show what the test has covered."""
    w = match.w
    before, levels = w["things"][["serial", "kind", "room"]].copy(), w["rooms"]["level"].copy()
    w["orders"]["done"] = 0
    match.step(rows)
    after = w["things"]
    changed = before["serial"] != after["serial"]
    for happening, things in (("gone", before), ("made", after)):
        kinds = things["kind"][changed & (things["serial"] != 0)].tolist()
        events.update(f"{Kind(kind).name.lower()} {happening}" for kind in kinds)
    done = np.count_nonzero(w["orders"]["done"][:, None] >> np.arange(len(Intent)) & 1, axis=0)
    events.update({intent.name.lower(): int(done[intent]) for intent in Intent})
    events["crossing"] += int(np.sum(~changed & (after["serial"] != 0) & (before["room"] != after["room"])))
    events["level gained"] += int(np.sum(w["rooms"]["level"] > levels))
    events["level lost"] += int(np.sum(w["rooms"]["level"] < levels))


def play_crowd(engine: OfficialEngine, game: int, most_ticks: int, events: Counter[str]) -> dict[str, Any]:
    """Play one game in both engines, and return its recording. A difference raises `HeadwayError`."""
    crowd = Crowd(game)
    match, mirrored = Match(crowd.world), OfficialWorld(load_world(crowd.world).w, engine, crowd.world)
    official, ticks, length = mirrored.match, [], min(crowd.ticks, most_ticks)
    for tick in range(length):
        ticks.append(crowd.rows(list(official.objects.values())))
        step_and_count(match, ticks[-1], events)
        official.step(ticks[-1])
        mirrored.follow()
        # The mirror holds every official object, and records compare much faster than documents do.
        difference = record_difference(match.w, mirrored.w)
        if difference or tick == length - 1:
            difference = first_difference(match.result(), official.result()) or difference
        if difference:
            raise HeadwayError(f"game {game} differs after tick {tick}: {difference}")
        events["objects compared"] += len(official.objects)
    scenario = {"format": FORMAT, "rules": "colony", "world": crowd.world, "ticks": ticks}
    return {"scenario": scenario, "expected": official.result()}


def compare_engines(ticks: int, seed: int) -> dict[str, Any]:
    """Play games for this many ticks in all, and return how often each kind of event happened."""
    events: Counter[str] = Counter()
    played = games = 0
    with OfficialEngine() as engine, Progress("ticks", ticks) as progress:
        while played < ticks:
            recording = play_crowd(engine, seed * _GAMES_PER_SEED + games, ticks - played, events)
            length = len(recording["scenario"]["ticks"])
            played, games = played + length, games + 1
            progress.advance(length)
    return {"seed": seed, "games": games, "ticks": played, "events": dict(sorted(events.items()))}


def main(
    ticks: Annotated[int, typer.Option(min=1, help="How many ticks to compare.")] = 200_000,
    seed: Annotated[int, typer.Option(min=0, help="Picks the games.")] = 0,
    record: Annotated[
        Path | None, typer.Option(help="Instead, write the seed's first game here, for `headway replay`.")
    ] = None,
) -> None:
    """Compare the colony's engine with the official one, and stop at the first difference."""
    try:
        if record is None:
            print(json.dumps(compare_engines(ticks, seed), indent=2))
            return
        with OfficialEngine() as engine:
            recording = play_crowd(engine, seed * _GAMES_PER_SEED, ticks, Counter())
        write_text(record, json.dumps(recording, separators=(",", ":")))
    except HeadwayError as error:
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    typer.run(main)
