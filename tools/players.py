"""From a PLAYER's name to a `Player`."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from ..corpus.config import CollectConfig
from ..policy.shipped import BEST, BEST_PIXELS, checkpoint_path
from ..sim.metro.deciders import Decider
from ..sim.metro.player import Player
from ..store.errors import HeadwayError
from ..store.extras import require_extra
from ..store.manifest import read_manifest
from ..store.settings import unknown
from ..teacher.metro.players import NAMES, PIXEL_TEACHERS, is_teacher, load_teacher
from ..teacher.scripts import SCRIPT_NAME, load_script
from ..teacher.scripts import ScriptPlayer as ScriptPlayer


@runtime_checkable
class _CanSample(Protocol):
    def sampling(self) -> Player: ...


def load_player(name: str | Path, *, sample: bool = False, rules: str = "city") -> Player:
    """A teacher by name, a checkpoint, a run folder, an `.onnx` file, `module:name` or `grpc://host:port`.

    `best` is the network shipped for `rules`. With `sample`, a checkpoint samples its actions.
    """
    name = str(name.absolute()) if isinstance(name, Path) else name.strip()
    if is_teacher(name):
        return load_teacher(name)
    if name.lower().startswith("grpc://"):
        require_extra("grpc")
        from .serving.client import connect

        return connect(name)
    if (script := SCRIPT_NAME.fullmatch(name)) and not Path(name).exists():
        return load_script(script["module"], script["name"])
    path = checkpoint_path(name, rules)
    if not name or not path.exists():
        if len(path.parts) > 1 or path.suffix:
            raise HeadwayError(f"{name} does not exist; check the path")
        raise HeadwayError(
            unknown(
                "player", name, [*NAMES, BEST, BEST_PIXELS, "or the path of a checkpoint or a run folder"]
            )
        )
    if path.suffix.lower() == ".onnx" and path.is_file():
        require_extra("onnx")
        from ..policy.metro.onnx_player import OnnxPlayer

        return OnnxPlayer(path)
    from ..policy.checkpoint import load_checkpoint  # torch is slow to load, and teachers do without
    from ..policy.networks import player_of

    return player_of(load_checkpoint(path).network, sample=sample)


def rules_for(names: Iterable[str]) -> str | None:
    """`classic` if any of these plays from pixels, which a checkpoint's manifest says."""
    for name in map(str.strip, names):
        if name.lower() in (*PIXEL_TEACHERS, BEST_PIXELS):
            return "classic"
        if not is_teacher(name) and name.lower() != BEST and Path(name).is_dir():
            from ..policy.checkpoint import FORMAT, KIND, find_checkpoint

            if "pixels" in read_manifest(find_checkpoint(Path(name)), KIND, FORMAT).details:
                return "classic"
    return None


def load_players(names: Sequence[str], *, sample: bool = False, rules: str = "city") -> dict[str, Player]:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise HeadwayError(f"the player {repeated[0]!r} is named twice; name each once")
    return {name: load_player(name, sample=sample, rules=rules) for name in names}


def sampling_twins(players: Mapping[str, Player]) -> dict[str, Player]:
    """The checkpoints among them, each sampling its actions."""
    return {name: player.sampling() for name, player in players.items() if isinstance(player, _CanSample)}


def load_decider(name: str, rules: str) -> Decider:
    """A player that needs only the observation."""
    if is_teacher(name):
        raise HeadwayError(
            f"{name} reads the game's state, and a request holds only an observation; give a clone of it"
        )
    if isinstance(player := load_player(name, rules=rules), Decider):
        return player
    from ..policy.checkpoint import load_checkpoint
    from ..policy.metro.decider import NetworkDecider

    return NetworkDecider(load_checkpoint(checkpoint_path(name, rules)))


def _named(name: str, rules: str) -> tuple[Player, str]:
    player = load_player(name, rules=rules)
    return player, getattr(player, "origin", name.lower())


def load_named_players(config: CollectConfig) -> tuple[Player, Player | None, CollectConfig]:
    """The config's teacher and student, and the config with names for them that hold no path."""
    teacher, teacher_name = _named(config.teacher, config.game.rules)
    student, student_name = _named(config.student, config.game.rules) if config.student else (None, None)
    return teacher, student, config.model_copy(update={"teacher": teacher_name, "student": student_name})
