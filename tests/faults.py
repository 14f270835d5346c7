"""Kill the stages at random moments, and check that nothing is lost.

    .venv/bin/python tests/faults.py [KILLS]

After each kill, all that shows must be whole. Each rerun must end as an undisturbed run does.
"""

import json
import multiprocessing
import os
import random
import resource
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from headway.store.hashing import hash_file
from headway.tools.cli import main as headway
from headway.tools.verify import verify

SETTINGS = """
threads = 2
device = "cpu"
game.difficulty = 0.3
collect = {teacher = "greedy", games = 100}
eval.games = 2
record = {seconds = 1, size = "320x180"}
[pretrain]
epochs = 2
batch_size = 4096
validation_games = 2
checkpoint_seconds = 0
network = {width = 8, pair_width = 8, critic_width = 8, rounds = 1}
[train]
updates = 8
lanes = 16
checkpoint_every = 1
reservoir.capacity = 8
"""
COMMANDS = {
    "collect": "collect --config {home}/faults.toml --out {out}",
    "pretrain": "pretrain {home}/collect --config {home}/faults.toml --out {out}",
    "train": "train --init {home}/pretrain --corpus {home}/collect --config {home}/faults.toml --out {out} "
    "--resume",
    "record": "record greedy --seconds 1 --size 320x180 --overwrite --out {out}/video.mp4",
    "run": "run --config {home}/faults.toml --out {out}",
}
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["headway.tools.pipeline", "torch._dynamo"])  # so kills land in the work


def _child(words, log, largest_file):
    os.setsid()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.stdout = sys.stderr = Path(log).open("w", buffering=1)  # noqa: SIM115
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    sys.exit(headway(words))


def outcome(out):
    """The corpus's id, the final weights' hashes, the evaluation's id and the video's digest."""
    found = {video.stem: hash_file(video) for video in out.glob("video.mp4")}
    manifests = [
        path for path in sorted(out.rglob("manifest.json")) if "/." not in str(path.relative_to(out.parent))
    ]
    if manifests:
        verify(out)
    return found | {
        str(path.parents[1].relative_to(out)): json.loads(path.read_bytes())["id"] for path in manifests
    }


class Stages:
    def __init__(self, home):
        self.home, self.log, self.seconds, self.expected = home, home / "log.txt", {}, {}
        (home / "faults.toml").write_text(SETTINGS)
        for stage in COMMANDS:
            started = time.monotonic()
            assert self.attempt(stage, home / stage) == 0, self.log.read_text()
            self.seconds[stage], self.expected[stage] = time.monotonic() - started, outcome(home / stage)

    def attempt(self, stage, out, *, kill=None, largest_file=None):
        """Gives the exit status. `largest_file` stands in for a full disk.

        `kill` is when to send a signal, as a delay or a condition, and the signal.
        """
        words = [word.format(home=self.home, out=out) for word in COMMANDS[stage].split()]
        process = PROCESSES.Process(target=_child, args=(words, self.log, largest_file))
        process.start()
        if kill:
            while callable(kill[0]) and process.is_alive() and not kill[0]():
                process.join(0.002)
            process.join(0 if callable(kill[0]) else kill[0])
            if process.is_alive():
                os.kill(process.pid, kill[1])
        process.join(120)
        status = process.exitcode
        process.kill()
        assert status is not None, f"{stage} hung"
        if status:
            whole = outcome(out) if out.exists() else {}
            assert whole.get("video") in (None, self.expected[stage].get("video")), "half a video"
        return status

    def finish(self, stage, out):
        assert self.attempt(stage, out) == 0, self.log.read_text()
        assert outcome(out) == self.expected[stage], stage

    def kill(self, kills, seed=0):
        """Each folder suffers up to three kills. Gives how many landed in each stage."""
        rng, landed = random.Random(seed), Counter()
        while landed.total() < kills:
            stage = min(COMMANDS, key=landed.__getitem__)
            out = Path(tempfile.mkdtemp(dir=self.home))
            for _ in range(min(rng.randint(1, 3), kills - landed.total())):
                moment = rng.uniform(0.05, self.seconds[stage])
                status = self.attempt(stage, out, kill=(moment, signal.SIGKILL))
                assert status in (0, -signal.SIGKILL), self.log.read_text()
                landed[stage] += bool(status)
            self.finish(stage, out)
        return landed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        landed = Stages(Path(folder)).kill(int(sys.argv[1]) if sys.argv[1:] else 100)
    print(f"Every rerun ended as an undisturbed run does, after these kills: {dict(landed)}")
