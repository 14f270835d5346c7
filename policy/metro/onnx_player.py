"""An exported file as a `Player`. It runs on onnxruntime, and loads no torch."""

import json
import textwrap
from pathlib import Path
from typing import Any

import onnxruntime

from ...sim.metro.contract import contract
from ...sim.metro.deciders import Decisions, ExplainingDecider
from ...sim.metro.observe.observation import Observation
from ...store.errors import HeadwayError
from ...store.manifest import CHECKPOINT_PLAYER
from ...store.paths import user_path

OUTPUTS = ("action", "probabilities", "value")
_FATAL_ONLY = 4
_MOST_CAUSE_LETTERS = 300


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


def _is_sound(data: bytes) -> bool:
    """Return whether these bytes are a whole ONNX model, whatever the installed runtime makes of it."""
    import onnx  # only a file that fails to load needs it

    try:
        model = onnx.load_from_string(data)
        [opset] = {each.version for each in model.opset_import if each.domain in ("", "ai.onnx")}
        # The checker would call a later version of the format invalid.
        if model.ir_version <= onnx.IR_VERSION and opset <= onnx.defs.onnx_opset_version():
            onnx.checker.check_model(model, full_check=True)
    except Exception:  # protobuf's and the checker's errors share no narrower base
        return False
    return True


def _open(path: Path) -> Any:
    """Load the file into an onnxruntime session, or say whether the file or the runtime is at fault."""
    options, data = onnxruntime.SessionOptions(), path.read_bytes()
    options.intra_op_num_threads = 1  # callers run a batch of games on each of their own threads
    options.log_severity_level = _FATAL_ONLY
    try:
        # With its fallback, a session that fails may print to stdout and try again.
        return onnxruntime.InferenceSession(
            data, options, providers=["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as error:  # onnxruntime's errors share no narrower base
        if not _is_sound(data):
            raise HeadwayError(
                f"{path} is damaged, or is not an ONNX file; write one with `headway export`"
            ) from None
        cause = textwrap.shorten(str(error), _MOST_CAUSE_LETTERS)
        raise HeadwayError(
            f"onnxruntime {onnxruntime.__version__} cannot load {path} ({cause}); "
            "upgrade onnxruntime, or export the checkpoint again here"
        ) from error


class OnnxPlayer(ExplainingDecider):
    """Plays a file that `headway export` wrote. `metadata` holds what the file says about itself."""

    def __init__(self, path: str | Path) -> None:
        self._path = path = user_path(path)
        self._session = _open(path)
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
