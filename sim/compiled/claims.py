"""Sharing rows among threads from inside a kernel, so that none waits for another's dearer rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic


def _claim(_: Any, counter: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = context.make_array(counter)(context, builder, args[0]).data
        return builder.atomic_rmw("add", place, context.get_constant(types.int64, 1), "monotonic")

    return types.int64(counter), build


claim: Callable[[np.ndarray], int] = intrinsic(_claim)
"""Return the number in an int64 array of one, and add 1 to it. No two threads get the same number."""
