"""The colony as a user's script meets it: one game at a time, with an `Order` for each unit."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from ...store.errors import HeadwayError
from .actions.space import (
    ACTION_DTYPE,
    AMOUNTS,
    BUILDINGS,
    FACTOR_SIZES,
    FACTORS,
    MAX_UNITS,
    USES,
    VERBS,
    Factor,
    Verb,
)
from .engine.names import PARTS, Kind, Part


class Order(NamedTuple):
    """One unit's action, by the names of its factors. Those that the verb does not use are ignored."""

    verb: Verb
    target: int = 0
    """A row of the entity table."""
    amount: int = 0
    """One of `AMOUNTS`, where 0 is all."""
    direction: int = 0
    """From 0, clockwise from the top."""
    building: Kind = Kind.EXTENSION
    x: int = 0
    y: int = 0
    body: Mapping[Part, int] | None = None
    """How many of each part, in the body's order."""

    def factors(self) -> list[int]:
        """Return the action's row. It raises `ValueError` for a value that no factor can take."""
        if self.amount not in AMOUNTS:
            raise ValueError(f"an amount is one of {AMOUNTS.tolist()}")
        if self.building not in BUILDINGS:
            raise ValueError(f"a building is one of {', '.join(Kind(each).name for each in BUILDINGS)}")
        if not isinstance(self.body, Mapping | None):
            raise ValueError("a body is a dictionary, such as {Part.WORK: 1, Part.MOVE: 1}")
        counts, ranks = [0] * PARTS, [0] * PARTS
        for rank, (part, count) in enumerate((self.body or {}).items()):
            counts[Part(part)], ranks[part] = count, rank
        amount, building = AMOUNTS.tolist().index(self.amount), BUILDINGS.tolist().index(self.building)
        row = [self.verb, self.target, amount, self.direction, building, self.x, self.y, *counts, *ranks]
        if not all(
            isinstance(each, Integral) and 0 <= int(each) < n
            for each, n in zip(row, FACTOR_SIZES, strict=True)
        ):
            raise ValueError("a factor is out of range")
        return [int(each) for each in row]


def checked_actions(actions: Any, count: int) -> np.ndarray:
    """Return actions as bytes. Where a number is out of range, the verb becomes one that does not exist."""
    given = np.asarray(actions)
    shaped = given.ndim == 3 and (len(given), given.shape[2]) == (count, FACTORS)
    if not shaped or given.shape[1] > MAX_UNITS or given.dtype.kind not in "iu":
        raise HeadwayError(
            f"colony actions must be whole numbers of shape ({count}, at most {MAX_UNITS} units, {FACTORS}), "
            f"not {given.dtype} of shape {given.shape}"
        )
    if given.dtype != ACTION_DTYPE:
        verbs = given[..., Factor.VERB].clip(0, VERBS - 1)
        strange = USES[verbs] & ((given < 0) | (given >= FACTOR_SIZES))
        given = given.astype(ACTION_DTYPE)
        given[strange.any(-1), Factor.VERB] = VERBS
    return given if given.flags.carray else given.copy()


def one_action(choice: Any, who: str) -> np.ndarray:
    """Return one game's (`MAX_UNITS`, factors) action, from an array or from a dictionary of `Order`s."""
    action = np.zeros((MAX_UNITS, FACTORS), ACTION_DTYPE)
    if isinstance(choice, Mapping):
        for unit, order in choice.items():
            try:
                if not isinstance(unit, Integral) or not 0 <= int(unit) < MAX_UNITS:
                    raise ValueError(f"units run from 0 to {MAX_UNITS - 1}")
                if not isinstance(order, Order):
                    raise ValueError("give an Order")
                action[int(unit)] = order.factors()
            except (ValueError, TypeError) as error:
                raise HeadwayError(f"{who} gave unit {unit!r:.20} {order!r:.50}; {error}") from None
        return action
    try:
        rows = checked_actions([choice], 1)[0]
    except (HeadwayError, ValueError):
        shown = " ".join(repr(choice).split())
        raise HeadwayError(
            f"{who} gave {shown:.60}; return {{unit: Order}}, or whole numbers of shape (units, {FACTORS})"
        ) from None
    action[: len(rows)] = rows
    return action
