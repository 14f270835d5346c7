"""Slow, obvious checks that the colony's masks, its orders and its engine agree on what is legal."""

import numpy as np

from ...sim.colony.actions.legal import MOST_LITTER
from ...sim.colony.actions.space import BUILDINGS, FACTOR_SIZES, FACTORS, USES, Factor, Verb
from ...sim.colony.engine import intents, things
from ...sim.colony.engine.names import CAPACITY, MAX_BODY, MAX_CREEPS, PARTS, ROOM_TILES, SIDE, Intent, Kind
from ...sim.colony.engine.rules import MAX_RESERVATION, PART_COST, STRUCTURE_LIMIT
from ...sim.colony.engine.tick import tick
from ...sim.colony.engine.world import Record, body_of
from ...sim.protocol import Arrays


def mask_allows(seen: Arrays, unit: int, action: np.ndarray) -> bool:
    """Return whether one game's observation allows a unit's action, as a network would read its masks."""
    verb, target = int(action[Factor.VERB]), action[Factor.TARGET]
    if not seen["verb_mask"][unit, verb]:
        return False
    if USES[verb, Factor.TARGET]:
        return bool(target < seen["entity_count"] and seen["target_mask"][unit, target] >> verb & 1)
    if verb == Verb.MOVE:
        return bool(seen["direction_mask"][unit, action[Factor.DIRECTION]])
    if verb == Verb.CONSTRUCT:
        return bool(
            seen["site_mask"][unit, action[Factor.Y], action[Factor.X]] >> action[Factor.BUILDING] & 1
        )
    counts = action[Factor.COUNTS : Factor.RANKS].astype(np.int64)
    return verb == Verb.NONE or bool(
        0 < counts.sum() <= MAX_BODY and counts @ PART_COST <= seen["budgets"][unit]
    )


def any_action(seen: Arrays, unit: int, rng: np.random.Generator) -> np.ndarray:
    """Draw an action with no regard for the masks, but of a sort that the unit could take."""
    action, kind = rng.integers(FACTOR_SIZES, size=FACTORS), seen["kinds"][unit]
    action[Factor.TARGET] = rng.integers(seen["entity_count"])
    action[Factor.COUNTS : Factor.RANKS] = rng.poisson(0.3, PARTS)
    if kind != Kind.CREEP and rng.random() < 0.9:
        action[Factor.VERB] = {Kind.CONTROLLER: Verb.CONSTRUCT, Kind.SPAWN: Verb.SPAWN}.get(kind, Verb.REPAIR)
    return np.asarray(action)


def _is_arguable(w: Record, actor: int, verb: Verb, slot: int) -> bool:
    """Return whether a goal is one of those on which the masks differ from a bare intent by design."""
    me, target = w["things"][actor], w["things"][slot]
    room = w["rooms"][target["room"]]
    crowded = w["counts"][[Kind.PILE, Kind.TOMBSTONE, Kind.RUIN]].sum() >= MOST_LITTER
    kind = target["kind"]
    inactive = (
        Kind.SPAWN <= kind <= Kind.STORAGE and room["counts"][kind] > STRUCTURE_LIMIT[kind, room["level"]]
    )
    match verb:
        case Verb.HARVEST:  # it may wait at an empty source, and a full creep is done
            return bool(crowded or target["energy"] == 0 or 0 < me["capacity"] <= me["energy"])
        case Verb.WITHDRAW:  # the player API refuses these
            return bool(inactive or target["energy"] == 0 or target["kind"] == Kind.CREEP)
        case Verb.TRANSFER:
            return bool(inactive or slot == actor)
        case Verb.DROP:  # a goal says where to drop, and an intent does not
            return bool(crowded or slot != actor)
        case Verb.BUILD:  # it waits for the tile to be clear
            return bool(w["creep_at"][target["tile"]] >= 0)
        case Verb.RESERVE:
            return bool(room["reserved_until"] >= w["time"] + MAX_RESERVATION - MAX_BODY)
    return bool(verb == Verb.DISMANTLE and (crowded or w["counts"][Kind.RUIN] == CAPACITY[Kind.RUIN]))


def _goal_takes_effect(w: Record, actor: int, verb: Verb, slot: int) -> bool:
    me, target = w["things"][actor], w["things"][slot]
    if me["kind"] == Kind.CREEP and slot != actor and not w["creeps"]["spawning"][actor]:
        things.relocate(w, actor, int(target["tile"]) + (1 if target["x"] < SIDE // 2 else -1))
    intents.submit(w, actor, Intent[verb.name].value, slot, 1)
    tick(w)
    return bool(w["orders"]["done"][actor] >> Intent[verb.name] & 1)


def engine_accepts(game: Record, unit: int, action: np.ndarray) -> bool | None:
    """Try an action's raw intent on a copy of the world, with the creep put beside its target.

    It returns None where there is nothing to compare with the masks, which may be the stricter there.
    """
    w = np.frombuffer(bytearray(game["world"].tobytes()), game["world"].dtype)[0]
    verb, actor = Verb(action[Factor.VERB]), int(game["roster"]["slots"][unit])
    kind, room = w["things"]["kind"][actor], w["things"]["room"][actor]
    if verb == Verb.CONSTRUCT and kind == Kind.CONTROLLER:
        before, building = w["rooms"]["site_counts"][room].sum(), int(BUILDINGS[action[Factor.BUILDING]])
        unseen = w["rooms"]["level"][room] == 0 and w["rooms"]["counts"][room, Kind.CREEP] == 0
        planned = w["counts"][building] + w["rooms"]["site_counts"][:, building].sum()
        if (
            unseen
            or planned + room >= CAPACITY[building]
            or w["counts"][Kind.SITE] + room >= CAPACITY[Kind.SITE]
        ):
            return None
        intents.submit_site(
            w, int(room) * ROOM_TILES + int(action[Factor.Y]) * SIDE + int(action[Factor.X]), building
        )
        tick(w)
        return bool(w["rooms"]["site_counts"][room].sum() > before)
    if verb == Verb.SPAWN and kind == Kind.SPAWN:
        parts = np.repeat(np.arange(PARTS), action[Factor.COUNTS : Factor.RANKS]).tolist()
        if not parts or w["counts"][Kind.CREEP] + w["counts"][Kind.SPAWN] > MAX_CREEPS:
            return None
        intents.submit_spawn(w, actor, body_of(parts))
        tick(w)
        return bool(w["orders"]["done"][actor])
    if not USES[verb, Factor.TARGET] or not (
        kind == Kind.CREEP or (kind == Kind.TOWER and verb == Verb.REPAIR)
    ):
        return None
    slot = int(game["roster"]["slots"][action[Factor.TARGET]])
    return None if _is_arguable(w, actor, verb, slot) else _goal_takes_effect(w, actor, verb, slot)
