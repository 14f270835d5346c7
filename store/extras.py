"""Optional dependencies, and what to say when one is missing."""

import importlib.util

from .errors import HeadwayError

_MODULES = {
    "grpc": ("grpc", "grpc_health", "grpc_tools"),
    "minari": ("minari", "h5py"),
    "onnx": ("onnx", "onnxruntime", "onnxscript"),
    "sb3": ("sb3_contrib",),
}


def require_extra(extra: str) -> None:
    """Say how to install an extra that is missing. Call this before importing anything from it."""
    for module in _MODULES[extra]:
        if importlib.util.find_spec(module) is None:
            raise HeadwayError(
                f"this needs {module}, which is not installed; "
                f"in Headway's checkout, run: pip install '.[{extra}]'"
            )
