"""Which seeds each split and each run plays."""

from typing import Annotated, Literal

from pydantic import Field

from ..store.errors import HeadwayError

Split = Literal["test", "validation", "corpus", "ppo"]
"""`corpus` and `ppo` are the two halves of the training split."""
_SPLITS: tuple[Split, ...] = ("test", "validation", "corpus", "ppo")

GAMES_PER_SPLIT = 1 << 29
_GOLDEN_STRIDE = int(GAMES_PER_SPLIT * 0.6180339887) | 1
RunSeed = Annotated[int, Field(ge=0, lt=1 << 32)]


def game_seeds(split: Split, first: int, count: int, run_seed: int = 0) -> range:
    """Return seeds that no other split or run seed shares. Test game n of run seed 0 has seed n."""
    if not 0 <= first <= first + count <= GAMES_PER_SPLIT:
        raise HeadwayError(
            f"games {first} to {first + count - 1} are not all between 0 and {GAMES_PER_SPLIT - 1}; "
            "start from another seed, or play fewer"
        )
    start = (_SPLITS.index(split) << 32 | run_seed) * GAMES_PER_SPLIT + first
    return range(start, start + count)


def small_seed(seed: int) -> int:
    """Fold a game's seed into 31 bits, which any env takes. The splits stay apart, and test game n is n.

    Each run seed starts at another place in its split, so two runs are unlikely to share a game.
    """
    run, number = divmod(seed, GAMES_PER_SPLIT)
    split, run_seed = divmod(run, 1 << 32)
    return split * GAMES_PER_SPLIT + (number + run_seed * _GOLDEN_STRIDE) % GAMES_PER_SPLIT
