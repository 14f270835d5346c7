"""The `Policy` service. Its methods are named as in `headway.proto`."""

from typing import Any

from pydantic import TypeAdapter

from ...policy.own_game import Game, games_of
from ...sim.metro.contract import fingerprint
from ...sim.metro.deciders import Decider, ExplainingDecider
from .config import ServeConfig
from .wire import check_fingerprint, contract_message, from_tensors, games_that_fit, messages, to_tensor

_GAMES = TypeAdapter(list[Game])


class PolicyService:
    """Answers observations with one policy's actions, and keeps no state between requests."""

    def __init__(self, decider: Decider, config: ServeConfig) -> None:
        self._decider, self._config = decider, config
        self._max_batch = games_that_fit(config.max_message_bytes)

    def Info(self, request: Any) -> Any:
        """Give the observation contract and the server's limits, and say which policy this is."""
        check_fingerprint(request.fingerprint or fingerprint())
        return messages().PolicyInfo(
            contract=contract_message(),
            max_batch=self._max_batch,
            max_message_bytes=self._config.max_message_bytes,
            origin=self._decider.origin,
            explains=isinstance(self._decider, ExplainingDecider),
            games=_GAMES.dump_json(list(games_of(self._decider))),
        )

    def Act(self, request: Any) -> Any:
        """Choose an action for each observation. A network gives its probabilities and values too."""
        check_fingerprint(request.fingerprint)
        actions, probabilities, values = self._decider.decide(
            from_tensors(request.observation, self._max_batch)
        )
        return messages().ActReply(
            actions=actions.tolist(),
            probabilities=None if probabilities is None else to_tensor(probabilities),
            values=None if values is None else values.tolist(),
        )
