"""Reading what PPO stored in earlier formats."""

import numpy as np

from ..sim.protocol import Arrays
from ..store.manifest import Manifest
from .config import TrainConfig
from .extras.migrations import lanes_of_format_1


def stored_config(manifest: Manifest) -> TrainConfig:
    """Return the settings that a checkpoint was trained with. One added since has its plain default."""
    return TrainConfig.parse(manifest.settings, "the checkpoint", stored=True)


def upgraded(state: Arrays, manifest: Manifest) -> Arrays:
    """Return a checkpoint's training state in today's format."""
    if manifest.format > 1:
        return state
    found = {"schedule/scale": np.ones(1), "schedule/predicts": np.ones(1, np.bool_)}
    found |= {key: array for key, array in state.items() if key.startswith(("optimiser/", "latest/"))}
    found |= {f"options/start.{key[6:]}": array for key, array in state.items() if key.startswith("start/")}
    found |= {"options/level": state["lanes/level"]} if "lanes/level" in state else {}
    for part in {key.partition("/")[0] for key in state if key.startswith("lanes")}:
        lanes = {key.partition("/")[2]: array for key, array in state.items() if key.startswith(f"{part}/")}
        found |= {
            f"{part}/{key}": each for key, each in lanes_of_format_1(lanes, stored_config(manifest)).items()
        }
    return found
