"""A network for pixels as a player: one frame in and one gesture out, with nothing behind it."""

from collections.abc import Callable

import numpy as np
import torch

from ...sim.metro.pixels.game import PixelGame, PixelPlayer
from ...sim.metro.pixels.hand import Gesture
from ...sim.metro.pixels.history import FrameHistory
from ...sim.metro.pixels.versions import for_any_controls
from ...store.errors import HeadwayError
from ..weights import origin_of
from .network import PixelNetwork


class PixelNetworkPlayer(PixelPlayer):
    """Plays the argmax, unless it is told to sample."""

    def __init__(self, network: PixelNetwork, *, sample: bool = False) -> None:
        self.network, self.sample, self.task = network, sample, network.task
        self.origin = origin_of(network)
        torch.set_num_threads(1)  # callers run a game on each of their own threads

    def sampling(self) -> "PixelNetworkPlayer":
        """Return a player of the same network that samples its gestures."""
        return PixelNetworkPlayer(self.network, sample=True)

    def watching(self, seed: int = 0) -> Callable[[np.ndarray], Gesture]:
        """Return a function that turns each frame of one game, in order, into a gesture."""
        network, rng = self.network, np.random.default_rng(seed)
        history = FrameHistory(1, (3, *network.grid[::-1]), network.cnn.history)
        memory = network.blank_memory(1)

        @torch.inference_mode()
        def answer(frame: np.ndarray) -> Gesture:
            nonlocal memory
            history.push(frame[None])
            policy, _, _, memory = network.step(torch.from_numpy(history.stack()).to(network.device), memory)
            uniforms = torch.from_numpy(rng.random((1, 2))).to(network.device)
            kind, x, y = (policy.sample(uniforms) if self.sample else policy.mode())[0].tolist()
            return kind, x, y

        return for_any_controls(answer, self.task.controls)

    def sit_at(self, game: PixelGame) -> Callable[[], Gesture]:
        if game.task.render_profile != self.task.render_profile:
            raise HeadwayError(
                f"the network reads {self.task.render_profile} frames; set pixels.render_profile to that"
            )
        answer = self.watching(game.match.start.seed)
        return lambda: answer(game.frame())
