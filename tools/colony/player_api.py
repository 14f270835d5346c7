"""The checks that the official player API makes before it passes an intent on, written plainly.

The engine's processor is laxer. An executor that keeps to these could be run as a script in Screeps itself.
"""

from collections.abc import Iterator

from ...sim.colony.engine.names import MAX_CREEPS, Intent, Kind, Part
from ...sim.colony.engine.rules import GCL_POINTS, GCL_POWER, TOWER_SHOT_COST
from ...sim.colony.engine.world import Record

_STORES = (Kind.SPAWN, Kind.TOWER, Kind.EXTENSION, Kind.STORAGE, Kind.CONTAINER)
_STRUCTURES = (*_STORES, Kind.ROAD, Kind.RAMPART)
_TARGETS = {
    Intent.TRANSFER: (Kind.CREEP, *_STORES),
    Intent.WITHDRAW: (Kind.TOMBSTONE, Kind.RUIN, *_STORES),
    Intent.PICKUP: (Kind.PILE,),
    Intent.HARVEST: (Kind.SOURCE,),
    Intent.BUILD: (Kind.SITE,),
    **dict.fromkeys((Intent.REPAIR, Intent.DISMANTLE), _STRUCTURES),
    **dict.fromkeys((Intent.UPGRADE, Intent.CLAIM, Intent.RESERVE), (Kind.CONTROLLER,)),
}
_SPENDING = (Intent.BUILD, Intent.REPAIR, Intent.UPGRADE)
_PARTS = dict.fromkeys((*_SPENDING, Intent.HARVEST, Intent.DISMANTLE), Part.WORK)
_PARTS |= {Intent.MOVE: Part.MOVE, Intent.CLAIM: Part.CLAIM, Intent.RESERVE: Part.CLAIM}


def _suits_the_target(w: Record, creep: int, intent: Intent, slot: int) -> bool:
    me, target = w["things"][creep], w["things"][slot]
    apart = max(abs(int(me[axis]) - int(target[axis])) for axis in "xy")
    if not target["serial"] or target["kind"] not in _TARGETS[intent]:
        return False
    if target["room"] != me["room"] or apart > (3 if intent in _SPENDING else 1):
        return False
    space, level = me["capacity"] - me["energy"], w["rooms"]["level"][target["room"]]
    match intent:
        case Intent.TRANSFER:
            unborn = slot < MAX_CREEPS and w["creeps"]["spawning"][slot]
            most = min(me["energy"], target["capacity"] - target["energy"])
            return not unborn and 0 < w["orders"]["amounts"][creep, intent] <= most
        case Intent.WITHDRAW:
            return bool(0 < w["orders"]["amounts"][creep, intent] <= min(space, target["energy"]))
        case Intent.PICKUP:
            return bool(space > 0)
        case Intent.HARVEST:
            return bool(target["energy"] > 0)
        case Intent.BUILD:
            solid = Kind.SPAWN <= target["builds"] <= Kind.STORAGE
            return not (solid and w["creep_at"][target["tile"]] >= 0)
        case Intent.UPGRADE | Intent.CLAIM | Intent.RESERVE:
            return bool((level > 0) == (intent == Intent.UPGRADE))
    return True


def _creep_may(w: Record, creep: int, intent: Intent) -> bool:
    body, energy = w["creeps"][creep], w["things"]["energy"][creep]
    slot = int(w["orders"]["targets"][creep, intent])
    if body["spawning"] or (intent in _PARTS and not body["counts"][_PARTS[intent]]):
        return False
    if intent == Intent.MOVE:
        return bool(body["fatigue"] == 0 and 1 <= slot <= 8)
    if intent == Intent.DROP:
        return bool(0 < w["orders"]["amounts"][creep, intent] <= energy)
    return bool(energy > 0 or intent not in _SPENDING) and _suits_the_target(w, creep, intent, slot)


def verdicts(w: Record) -> Iterator[tuple[Intent, bool]]:
    """Yield each intent that a creep or a tower has submitted, and whether the API would let it through."""
    rooms = int((w["rooms"]["level"] > 0).sum())
    for actor in w["orders"]["asked"].nonzero()[0].tolist():
        me = w["things"][actor]
        for intent in (each for each in Intent if w["orders"]["asked"][actor] >> each & 1):
            if me["kind"] == Kind.TOWER:
                yield intent, bool(intent == Intent.REPAIR and me["energy"] >= TOWER_SHOT_COST)
            elif intent == Intent.CLAIM:  # those made earlier on the tick count as won
                yield intent, _creep_may(w, actor, intent) and bool(w["gcl"] >= GCL_POINTS * rooms**GCL_POWER)
                rooms += 1
            elif me["kind"] == Kind.CREEP:
                yield intent, _creep_may(w, actor, intent)
