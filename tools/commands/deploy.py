"""The commands that put a policy, or the game, at the service of other programs."""

import contextlib
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from ...store.errors import HeadwayError
from ...store.extras import require_extra
from ...store.paths import is_clutter, user_path
from .common import (
    City,
    Json,
    Network,
    Overwrite,
    Rules,
    Threads,
    check_folder,
    check_output,
    given,
    name_own_code,
    show,
)

app = typer.Typer()
_FORMATS = ("onnx", "checkpoint")


def _export_checkpoint(path: Path, out: Path, overwrite: bool) -> dict[str, object]:
    """Even with `overwrite`, only an earlier export is replaced, and never a run's own checkpoint."""
    from ...policy.checkpoint import check_checkpoint, find_checkpoint
    from ...policy.shipped import copy_for_playing
    from ...store.manifest import MANIFEST

    if out.suffix.lower() == ".onnx":
        raise HeadwayError(f"a checkpoint is a folder; leave .onnx out of {out}, or leave out --format")
    source, place = find_checkpoint(path), out.resolve()
    if place.is_relative_to(source.resolve()) or place.parent.name == "checkpoints":
        raise HeadwayError(f"{out} is among the checkpoints themselves; choose another --out")
    if place.is_dir() and (held := {each.name for each in place.iterdir() if not is_clutter(each.name)}):
        if held != {MANIFEST, "weights.safetensors"}:
            raise HeadwayError(f"{out} holds other files; choose a new folder as --out")
        if not overwrite:
            raise HeadwayError(f"{out} already exists; choose another name, or pass --overwrite")
    else:
        check_folder(out)
    manifest = check_checkpoint(source)
    copy_for_playing(source, manifest, place)
    size = sum(each.stat().st_size for each in place.iterdir())
    return {"path": out, "bytes": size, "checkpoint": manifest.id}


@app.command()
def export(
    player: Annotated[str, typer.Argument(help="A network: best, a checkpoint or a run folder.")],
    out: Annotated[Path, typer.Option(help="The .onnx file, or the checkpoint's folder, to write.")],
    kind: Annotated[
        str, typer.Option("--format", help="onnx, or checkpoint for a small folder to play or fine-tune.")
    ] = "onnx",
    rules: Annotated[str, typer.Option(help="Whose `best` to take.")] = "city",
    network: Network = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Write a policy as one ONNX file or as a small checkpoint. Either is itself a PLAYER."""
    from ...policy.shipped import checkpoint_path
    from ...sim.games import parse_game
    from ...store.settings import unknown

    out, kind = user_path(out), kind.strip().lower()
    if kind not in _FORMATS:
        raise HeadwayError(unknown("format", kind, _FORMATS))
    if kind == "onnx":
        if out.suffix.lower() != ".onnx":
            raise HeadwayError(f"cannot write {out}; end --out in .onnx, or add --format checkpoint")
        check_output(out, overwrite)
    path = checkpoint_path(player, parse_game({"rules": rules}, "flags").rules)
    if not player or not path.is_dir():
        raise HeadwayError(f"{player!r} is not a network; give best, a checkpoint or a run folder")
    if kind == "checkpoint":
        return show(_export_checkpoint(path, out, overwrite), as_json)
    require_extra("onnx")
    from ...policy.checkpoint import load_checkpoint
    from ...policy.gym.network import EnvNetwork

    name_own_code(network=network)
    checkpoint = load_checkpoint(path)
    about = {"checkpoint": checkpoint.manifest.id}
    if isinstance(checkpoint.network, EnvNetwork):
        from ...policy.gym.onnx_writer import write_onnx
    elif "colony" in checkpoint.network.description():
        from ...policy.colony.onnx_writer import write_onnx
    else:
        from ...policy.metro.onnx_writer import write_onnx
        from ...sim.metro.contract import fingerprint

        about["fingerprint"] = fingerprint()
    write_onnx(checkpoint, out)
    show({"path": out, "bytes": out.stat().st_size} | about, as_json)


@app.command()
def serve(
    player: Annotated[
        str,
        typer.Argument(
            help="The policy: a checkpoint, a run folder, an .onnx file or module:name.", show_default="best"
        ),
    ] = "headway:best",
    host: Annotated[
        str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[int | None, typer.Option(help="0 takes any free one.", show_default="50051")] = None,
    max_envs: Annotated[
        int | None, typer.Option(help="Games open at once, over all clients.", show_default="1024")
    ] = None,
    max_message_mb: Annotated[
        int | None, typer.Option(help="The largest message.", show_default="24")
    ] = None,
    rules: Rules = None,
    city: City = None,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Offer the env and a policy over gRPC, with no authentication, until interrupted."""
    from ...store.settings import merged
    from ..serving.config import ServeConfig

    flags = {"host": host, "port": port, "max_envs": max_envs, "max_message_mb": max_message_mb}
    config = ServeConfig.parse(
        merged({}, flags, {"threads": threads, "game": {"rules": rules, "city": city}}), "flags"
    )
    require_extra("grpc")
    from ...sim.games import metro_only, parse_game
    from ...sim.metro.contract import fingerprint
    from ..lineup import game_of_networks
    from ..players import load_decider
    from ..serving.server import serving
    from ..serving.wire import PROTO

    game = metro_only(
        parse_game(game_of_networks([player], given(rules=rules, city=city)), "flags"), "`serve`"
    )
    config = config.model_copy(update={"game": game})
    decider = load_decider(player, config.game.rules)
    with serving(config, decider) as address, contextlib.suppress(KeyboardInterrupt):
        about = {"policy": decider.origin, "fingerprint": fingerprint(), "proto": PROTO}
        show({"address": address} | about, as_json)
        sys.stdout.flush()
        while True:
            time.sleep(1)  # Ctrl-C interrupts a sleep on every system
