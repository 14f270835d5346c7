"""The game: rules and state, macro actions, observations and Gymnasium envs.

Importing this package registers `Headway/City-v1`, `Headway/Classic-v1`, `Headway/Pixels-v1` and
`Headway/Colony-v1`. The public names are listed in `__init__.pyi` and load on first use.
"""

import gymnasium
import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

for _rules in ("city", "classic"):
    gymnasium.register(
        f"Headway/{_rules.title()}-v1",
        entry_point=f"{__name__}.envs.single:MetroEnv",
        vector_entry_point=f"{__name__}.envs.vector:MetroVectorEnv",
        kwargs={"rules": _rules},
    )
gymnasium.register("Headway/Pixels-v1", entry_point=f"{__name__}.envs.pixels:PlayerPixelEnv")
gymnasium.register("Headway/Colony-v1", entry_point=f"{__name__}.envs.colony:ColonyEnv")
