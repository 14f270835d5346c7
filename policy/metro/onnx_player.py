"""An exported file as a `Player`. It runs on onnxruntime, and loads no torch."""

import json
from pathlib import Path
from typing import Any

import onnxruntime

from ...sim.metro.contract import contract
from ...sim.metro.deciders import Decisions, ExplainingDecider
from ...sim.metro.observe.observation import Observation
from ...store.errors import HeadwayError
from ...store.manifest import CHECKPOINT_PLAYER

OUTPUTS = ("action", "probabilities", "value")
_FATAL_ONLY = 4


def _columns(theirs: dict[str, Any]) -> dict[str, list[int]]:
    """Where the file's features are today, for the arrays that have gained some since it was written.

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
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # callers run a batch of games on each of their own threads
        options.log_severity_level = _FATAL_ONLY
        self._path, data = path, path.read_bytes()
        try:
            self._session = onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
            metadata = self._session.get_modelmeta().custom_metadata_map
            theirs, self.origin = (
                metadata["headway.contract"],
                CHECKPOINT_PLAYER + metadata["headway.checkpoint"],
            )
        except Exception:  # onnxruntime's errors share no narrower base
            raise HeadwayError(
                f"{path} is damaged, or is not a Headway policy; write one with `headway export`"
            ) from None
        try:
            self._columns = _columns(json.loads(theirs))
        except (KeyError, TypeError, ValueError):
            raise HeadwayError(
                f"{path} was made for other features or actions; upgrade Headway, or export it again"
            ) from None
        self._inputs = [each.name for each in self._session.get_inputs()]

    def decide(self, observation: Observation) -> Decisions:
        older = {name: observation[name][..., columns] for name, columns in self._columns.items()}
        try:
            outputs = self._session.run(OUTPUTS, {name: (observation | older)[name] for name in self._inputs})
        except Exception as error:
            raise HeadwayError(
                f"{self._path} failed to run ({error}); export its checkpoint again"
            ) from error
        return Decisions(*outputs)
