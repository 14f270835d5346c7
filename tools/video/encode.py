"""From frames to a file. Frames stream through ffmpeg, so memory does not grow with their number."""

import contextlib
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import imageio_ffmpeg

from ...store.errors import HeadwayError

# Untagged, a player guesses the colour matrix from the picture's size, and the lines change hue.
_H264 = (
    "-vf scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd+full_chroma_int,format=yuv420p,"
    "setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1 "
    "-c:v libx264 -preset veryfast -crf 19 -movflags +faststart -f mp4"
)
_LOSSLESS = "-c:v libx264rgb -preset ultrafast -qp 0 -f matroska"
_PALETTE = "-vf palettegen=max_colors=192:stats_mode=diff -update 1"
_GIF = "-lavfi paletteuse=dither=none:diff_mode=rectangle -loop 0 -f gif"


def _ffmpeg(arguments: Sequence[str | Path], frames: Iterable[memoryview] = ()) -> None:
    """imageio-ffmpeg's own writer ignores ffmpeg's exit status, so a full disk would pass for a video."""
    try:
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-y", "-loglevel", "error", *arguments]
    except RuntimeError:
        raise HeadwayError("ffmpeg is missing; install it, or set IMAGEIO_FFMPEG_EXE to its path") from None
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log)
        assert process.stdin
        try:
            with contextlib.suppress(BrokenPipeError), process.stdin:
                for frame in frames:
                    process.stdin.write(frame)
        except BaseException:
            process.kill()
            raise
        finally:
            process.wait()
        if process.returncode:
            log.seek(0)
            reason = log.readline().decode(errors="replace").strip() or f"status {process.returncode}"
            raise HeadwayError(f"ffmpeg failed: {reason}; check the disk's free space")


def _piped(size: tuple[int, int], fps: int) -> list[str]:
    return f"-f rawvideo -pix_fmt bgr0 -s {size[0]}x{size[1]} -r {fps} -i -".split()


def write_mp4(frames: Iterable[memoryview], size: tuple[int, int], fps: int, threads: int, out: Path) -> None:
    """Encode frames of BGR0 pixels as H.264."""
    _ffmpeg([*_piped(size, fps), "-threads", str(threads), *_H264.split(), out.absolute()], frames)


def write_gif(frames: Iterable[memoryview], size: tuple[int, int], fps: int, threads: int, out: Path) -> None:
    """Encode frames as a GIF. Its palette depends on them all, so they wait on the disk meanwhile."""
    with tempfile.TemporaryDirectory() as folder:
        film, palette = Path(folder, "film.mkv"), Path(folder, "palette.png")
        _ffmpeg([*_piped(size, fps), "-threads", str(threads), *_LOSSLESS.split(), film], frames)
        _ffmpeg(["-i", film, *_PALETTE.split(), palette])
        _ffmpeg(["-i", film, "-i", palette, *_GIF.split(), out.absolute()])
