"""A colony player of your own: `headway eval examples/own_colony.py:workers greedy --rules colony`.

Eight workers harvest at home, and then feed the spawn or upgrade the controller.
"""

import numpy as np

from headway.sim.colony import FEATURES, Kind, Order, Part, Verb

WORKER = {Part.WORK: 1, Part.CARRY: 1, Part.MOVE: 2}
IS_FULL, IDLE = (FEATURES["entities"].index(name) for name in ("is_full", "idle"))


def workers(seen):
    """Return an order for each unit that needs one. The others carry on."""
    kinds, at_home = seen["kinds"][: seen["entity_count"]], seen["places"][: seen["entity_count"], 0] == 0
    creeps, orders = np.flatnonzero(kinds == Kind.CREEP), {}

    def targets(unit, verb, kind):
        allowed = seen["target_mask"][unit, : len(kinds)] >> verb & 1 == 1
        return np.flatnonzero(allowed & at_home & (kinds == kind))

    for spawn in np.flatnonzero(kinds == Kind.SPAWN):
        if len(creeps) < 8 and seen["budgets"][spawn] >= 250:
            orders[spawn] = Order(Verb.SPAWN, body=WORKER)
    for creep in creeps:
        if seen["entities"][creep, IS_FULL]:
            hungry = targets(creep, Verb.TRANSFER, Kind.SPAWN)
            orders[creep] = Order(Verb.TRANSFER, hungry[0]) if len(hungry) else Order(Verb.UPGRADE, 0)
        elif seen["entities"][creep, IDLE] and len(sources := targets(creep, Verb.HARVEST, Kind.SOURCE)):
            orders[creep] = Order(Verb.HARVEST, sources[creep % len(sources)])
    return orders
