"""The process that `headway soak` starts, with bounds checks on. It prints one JSON object."""

import faulthandler
import json
import sys
from typing import Any

from ..store.errors import HeadwayError

_COLONY_SHARE = 1 / 3


def soak(minutes: float, seed: int, games: list[str]) -> dict[str, Any]:
    """Share the time between the `metro` and the `colony`, or give it all to the one that is named."""
    result: dict[str, Any] = {}
    share = _COLONY_SHARE if len(games) > 1 else float(games == ["colony"])
    if "metro" in games:
        from .metro import soak as metro

        result |= metro.soak(minutes * (1 - share), seed)
    if "colony" in games:
        from .colony import soak as colony

        result["colony"] = colony.soak(minutes * share, seed)
    return result


if __name__ == "__main__":
    faulthandler.enable()
    try:
        print(json.dumps(soak(float(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])))
    except HeadwayError as error:
        print(json.dumps({"fault": str(error)}))
    except KeyboardInterrupt:
        sys.exit(130)
