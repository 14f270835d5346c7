"""The messages of `headway.proto`, and arrays to and from them."""

import functools
import math
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import grpc
import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from grpc_tools import protoc

from ...sim.metro.contract import contract, fingerprint
from ...sim.metro.engine.names import MAX_STATIONS, NONE
from ...sim.metro.observe.features import LIMIT
from ...sim.metro.observe.observation import Observation
from ...store.errors import HeadwayError

PROTO = Path(__file__).with_name("headway.proto")
_RANGES = {"float32": (-LIMIT, LIMIT), "int8": (NONE, MAX_STATIONS - 1), "bool": (0, 1)}
_SPARE_BYTES = 64
"""A message needs this much for each game, beside the observation."""


class Refused(HeadwayError):
    """The server turns a request down, and answers with this gRPC status."""

    def __init__(self, reason: str, status: Any = grpc.StatusCode.INVALID_ARGUMENT) -> None:
        super().__init__(reason)
        self.status = status


@functools.cache
def schema() -> Any:
    """Return the descriptor of `headway.proto`, compiled on first use so that no generated code goes stale.

    Its pool is private, so a user's own generated module can load in the same process.
    """
    with tempfile.TemporaryDirectory() as folder:
        # protoc splits a search path at colons, which the package's own path may hold.
        (Path(folder) / PROTO.name).write_bytes(PROTO.read_bytes())
        compiled = Path(folder) / "compiled"
        protoc.main(["protoc", f"--proto_path={folder}", f"--descriptor_set_out={compiled}", PROTO.name])
        [file] = descriptor_pb2.FileDescriptorSet.FromString(compiled.read_bytes()).file
    return descriptor_pool.DescriptorPool().AddSerializedFile(file.SerializeToString())


@functools.cache
def messages() -> SimpleNamespace:
    """Return a namespace that holds each message's class under its name."""
    kinds = schema().message_types_by_name
    return SimpleNamespace(**{name: message_factory.GetMessageClass(kinds[name]) for name in kinds})


def contract_message() -> Any:
    """Describe the observation's arrays and the actions as a `Contract` message."""
    terms = contract()
    actions = [
        {"verb": terms["verbs"][verb], "line": line, "station": station, "option": option}
        for verb, line, station, option in terms["actions"]
    ]
    # protobuf 5 takes a dict for an item of a list, but not for a value of a map.
    arrays = {name: messages().ArraySpec(**spec) for name, spec in terms["arrays"].items()}
    return messages().Contract(fingerprint=fingerprint(), arrays=arrays, actions=actions)


def check_fingerprint(theirs: str) -> None:
    """Refuse a request unless its fingerprint is that of this Headway's observation contract."""
    if not theirs:
        raise Refused("the request has no fingerprint; send the one that Info gives")
    if theirs != fingerprint():
        raise Refused(
            f"the client's observation contract is {theirs:.40} and the server's is {fingerprint()}, "
            "so their features or actions differ; use one version of Headway on both sides",
            grpc.StatusCode.FAILED_PRECONDITION,
        )


def games_that_fit(message_bytes: int) -> int:
    """Count the games whose observations fit in one message of this size."""
    arrays = contract()["arrays"].values()
    each = sum(math.prod(array["shape"]) * np.dtype(array["dtype"]).itemsize for array in arrays)
    return int(message_bytes // (each + _SPARE_BYTES)) - 1


def to_tensor(array: np.ndarray) -> Any:
    """Encode an array as a little-endian `Tensor` message."""
    data = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
    return messages().Tensor(dtype=array.dtype.name, shape=array.shape, data=data)


def to_tensors(observation: Observation) -> dict[str, Any]:
    """Encode each array of an observation as a `Tensor` message."""
    return {name: to_tensor(array) for name, array in observation.items()}


def from_tensor(name: str, tensor: Any, dtype: str, shape: tuple[int, ...]) -> np.ndarray:
    """Decode a `Tensor` message, and refuse it unless it has this dtype and shape, and values in range."""
    if (tensor.dtype, tuple(tensor.shape)) != (dtype, shape):
        given = f"{tensor.dtype:.20} {tuple(tensor.shape[:8])}"
        raise Refused(f"{name} is {given}; send {dtype} {shape}")
    stored, data = np.dtype("uint8" if dtype == "bool" else dtype).newbyteorder("<"), tensor.data
    if len(data) != (size := math.prod(shape) * stored.itemsize):
        raise Refused(f"{name} has {len(data)} bytes; send the {size} that its shape needs")
    array, (low, high) = np.frombuffer(data, stored).reshape(shape), _RANGES[dtype]
    if not low <= array.min() <= array.max() <= high:
        raise Refused(f"{name} is out of range or not a number; keep it from {low} to {high}")
    return array.astype(dtype)


def from_tensors(tensors: Any, max_batch: int) -> Observation:
    """Decode a batch of observations, and refuse it unless it keeps the contract."""
    arrays = contract()["arrays"]
    if set(tensors) != set(arrays):
        raise Refused(f"the observation has other arrays than the contract's; send {', '.join(arrays)}")
    count = next(iter(tensors["action_mask"].shape), 0)
    if not 1 <= count <= max_batch:
        raise Refused(f"the observation is of {count} games; send from 1 to {max_batch}")
    observation = {
        name: from_tensor(name, tensors[name], array["dtype"], (count, *array["shape"]))
        for name, array in arrays.items()
    }
    if not observation["action_mask"].any(1).all():
        raise Refused("a game's action_mask allows nothing; send the mask that the env gave")
    return observation
