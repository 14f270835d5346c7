"""A client made from `headway.proto` alone, with nothing of Headway imported. It plays one whole game.

Start a server, and give its address:

    headway serve examples/own_teacher.py:nearest_line
    python examples/grpc_client.py 127.0.0.1:50051 [SEED]
"""

import queue
import sys
from pathlib import Path

import grpc
import numpy as np

# This compiles the file on the spot. `python -m grpc_tools.protoc` would write the same two modules.
sys.path.append(str(Path(__file__).parents[1] / "tools" / "serving"))
messages, services = grpc.protos_and_services("headway.proto")

# Left alone, gRPC sends even a call to this machine through any proxy that http_proxy names.
local = sys.argv[1].lower().startswith(("127.", "localhost:", "[::1]:", "0.0.0.0:", "[::]:"))
with grpc.insecure_channel(sys.argv[1], [("grpc.enable_http_proxy", int(not local))]) as channel:
    env, policy = services.EnvStub(channel), services.PolicyStub(channel)
    contract = env.Info(messages.InfoRequest()).contract
    key, seed = contract.fingerprint, int(sys.argv[2]) if sys.argv[2:] else 0

    step = env.Reset(messages.ResetRequest(fingerprint=key, seeds=[seed]))
    requests = (
        queue.SimpleQueue()
    )  # one stream for the whole game is faster than a call to Step for each move
    steps = env.StepStream(iter(requests.get, None))
    while not (step.terminated[0] or step.truncated[0]):
        mask = step.observation["action_mask"]
        legal = np.frombuffer(mask.data, mask.dtype).reshape(mask.shape)[0]
        # Choose among `legal` yourself, or ask the server's policy.
        [action] = policy.Act(messages.ActRequest(fingerprint=key, observation=step.observation)).actions
        print(contract.actions[action].verb, "of", legal.sum(), "legal actions")
        requests.put(messages.StepRequest(fingerprint=key, batch=step.batch, actions=[action]))
        step = next(steps)

    requests.put(None)
    env.Close(messages.CloseRequest(batch=step.batch))
    print("deliveries", step.deliveries[0])
