"""An env that a worker can import at once, as it needs no torch."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time

import gymnasium
import numpy as np
from gymnasium import spaces

PRIZE = 1


def _wait(ready):
    ready.set()
    time.sleep(600)


class Walk(gymnasium.Env):
    """From seed 1000 on it meets its `fault`, which is after the episodes that a worker is tried on."""

    observation_space, action_space = spaces.Box(-9, 9, (2,)), spaces.Box(-1, 1, (2,))

    def __init__(self, fault=None):
        self.fault = fault
        if fault == "input" and sys.argv[0].endswith("shares.py"):
            assert sys.stdin.readline() == ""

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.faulty = np.zeros(2, np.float32), seed >= 1000
        return self.place, {}

    def step(self, action):
        if self.faulty and self.fault == "error":
            raise ZeroDivisionError("no way")
        if self.faulty and self.fault == "exit":
            os._exit(3)
        if self.faulty and self.fault == "noise":
            os.write(1, b"from C\n")
        if self.faulty and self.fault == "children":
            program = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
            fork = multiprocessing.get_context("fork").Process(
                target=_wait, args=[ready := multiprocessing.Event()]
            )
            fork.start()
            ready.wait()
            for child in (program, fork):
                child.terminate()
            fork.join()
            assert program.wait() == fork.exitcode == -signal.SIGTERM
        self.place = self.place + action + self.np_random.normal(size=2).astype(np.float32)
        info = {"far": float(self.place[0]), "events": self.place[1] > 1, "unpicklable": lambda: 0}
        return self.place, PRIZE * float(self.place[0]), bool(abs(self.place).max() > 3), False, info
