"""Colony games whose ticks run in the official engine."""

import numpy as np

from ...protocol import Seeds
from ..actions.executor import steer, ticks_to_play
from ..envs import ColonyEnvs
from ..settings import ColonySettings
from .process import OfficialEngine
from .world import OfficialWorld


class OfficialEnvs(ColonyEnvs):
    """`ColonyEnvs` with the official engine in place of `tick`.

    That engine's state is copied into `states` after every tick. So the masks, the executor, the observations
    and the pictures are those of any other colony game. One Node process serves the whole batch.
    """

    def __init__(self, settings: ColonySettings, seeds: Seeds) -> None:
        self.engine = OfficialEngine()
        self._worlds: dict[int, OfficialWorld] = {}
        super().__init__(settings, seeds)

    def _begin(self, rows: np.ndarray) -> None:
        for row in rows.tolist():
            self._worlds[row] = OfficialWorld(self.states[row]["world"], self.engine, number=row)

    def _advance(self, rows: np.ndarray) -> None:
        for row in rows.tolist():
            for _ in range(ticks_to_play(self.states[row])):
                steer(self.states[row], self.routes[row])
                self._worlds[row].tick()
