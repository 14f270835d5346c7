"""An exported policy of a Gymnasium env as a player. It runs on onnxruntime, and loads no torch."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ...sim.gym.games import Games
from ...sim.gym.spaces import Layout
from ...store.errors import HeadwayError
from ...store.manifest import CHECKPOINT_PLAYER

SPACES, MEMORY, NEXT_MEMORY = "headway.spaces", "memory", "next_memory"


def is_for_an_env(session: Any) -> bool:
    """Return whether an onnxruntime session is that of a Gymnasium env's policy."""
    with suppress(UnicodeError):
        return SPACES in session.get_modelmeta().custom_metadata_map
    return False


class EnvOnnxPlayer:
    """Plays a file that `headway export` wrote. `metadata` holds what the file says about itself."""

    def __init__(self, path: Path, session: Any) -> None:
        self._path, self._session = path, session
        self.metadata: dict[str, str] = session.get_modelmeta().custom_metadata_map
        try:
            self._layout = Layout.parse(json.loads(self.metadata[SPACES]), str(path), stored=True)
            self.origin = CHECKPOINT_PLAYER + self.metadata["headway.checkpoint"]
        except (KeyError, json.JSONDecodeError):
            raise HeadwayError(f"{path} is not a Headway policy; write one with `headway export`") from None
        self._shapes = {each.name: each.shape for each in session.get_inputs()}

    def act(self, games: Games, rows: np.ndarray) -> np.ndarray:
        """Return an action for each of the envs at `rows`."""
        games.layout.check_is(self._layout, str(self._path))
        inputs, notes, outputs = games.arrays(rows), [games.episodes[row].notes for row in rows], ["action"]
        if MEMORY in self._shapes:
            blank = np.zeros(self._shapes[MEMORY][1], np.float32)
            inputs[MEMORY], outputs = (
                np.stack([each.get(self, blank) for each in notes]),
                [*outputs, NEXT_MEMORY],
            )
        try:
            actions, *memories = self._session.run(outputs, {name: inputs[name] for name in self._shapes})
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise HeadwayError(
                f"{self._path} failed to run ({error}); export its checkpoint again"
            ) from error
        for each, memory in zip(notes, *memories, strict=True) if memories else ():
            each[self] = memory
        return np.asarray(actions)
