"""An exported file as a `Player`. It runs on onnxruntime, and loads no torch."""

import json
from pathlib import Path
from typing import Any

from ...sim.metro.contract import contract
from ...sim.metro.deciders import Decisions, ExplainingDecider
from ...sim.metro.observe.observation import Observation
from ...store.errors import HeadwayError
from ...store.manifest import CHECKPOINT_PLAYER
from ...store.paths import user_path
from ..onnx_files import open_session

OUTPUTS = ("action", "probabilities", "value")


def _columns(theirs: dict[str, Any]) -> dict[str, list[int]]:
    """Return where the file's features are today, for arrays that have gained some since it was written.

    Raises KeyError or ValueError if it reads something that this Headway does not observe.
    """
    ours, columns = json.loads(json.dumps(contract())), {}
    if (theirs["verbs"], theirs["actions"]) != (ours["verbs"], ours["actions"]):
        raise ValueError("other actions")
    for name, array in theirs["arrays"].items():
        if array != ours["arrays"][name]:
            columns[name] = [ours["arrays"][name]["features"].index(each) for each in array["features"]]
    return columns


class OnnxPlayer(ExplainingDecider):
    """Plays a file that `headway export` wrote. `metadata` holds what the file says about itself."""

    def __init__(self, path: str | Path, session: Any = None) -> None:
        self._path = path = user_path(path)
        self._session = session or open_session(path)
        try:
            self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
            theirs, checkpoint = self.metadata["headway.contract"], self.metadata["headway.checkpoint"]
        except (KeyError, UnicodeError):
            raise HeadwayError(f"{path} is not a Headway policy; write one with `headway export`") from None
        self.origin = CHECKPOINT_PLAYER + checkpoint
        try:
            self._columns = _columns(json.loads(theirs))
        except (KeyError, TypeError, ValueError):
            raise HeadwayError(
                f"{path} was made for other features or actions; upgrade Headway, or export it again"
            ) from None
        self._inputs = [each.name for each in self._session.get_inputs()]

    def decide(self, observation: Observation) -> Decisions:
        """Run the file on a batch of observations, less any features that it is too old to know."""
        older = {name: observation[name][..., columns] for name, columns in self._columns.items()}
        try:
            outputs = self._session.run(OUTPUTS, {name: (observation | older)[name] for name in self._inputs})
        except Exception as error:
            raise HeadwayError(
                f"{self._path} failed to run ({error}); export its checkpoint again"
            ) from error
        return Decisions(*outputs)
