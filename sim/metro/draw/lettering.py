"""Text as pictures, in the typeface that comes with pygame."""

import functools

import pygame
import pygame.freetype

from .theme import Colour

CAP_HEIGHT = 0.73
"""Of a capital letter, as a share of the size."""
_MEASURING_SIZE = 200


class Lettering:
    """Renders text large and then shrinks it, since at its own size hinting would space letters unevenly."""

    def __init__(self) -> None:
        pygame.freetype.init()
        self._font = pygame.freetype.Font(None)
        self.fitted = functools.lru_cache(maxsize=256)(self._fitted)
        self.image = functools.lru_cache(maxsize=256)(self._image)

    def _width(self, text: str, size: float) -> float:
        return self._font.get_rect(text, size=_MEASURING_SIZE).width * size / _MEASURING_SIZE

    def _fitted(self, text: str, size: float, room: float) -> tuple[str, float]:
        """As much of `text` as fits in `room`, and its width. A path says most at its ends, so they stay."""
        whole = shown = "".join(letter if letter.isprintable() else " " for letter in text)
        kept = min(len(whole), 200)
        while (width := self._width(shown, size)) > room and kept > 2:
            kept -= 1
            shown = f"{whole[: kept - kept // 2]}…{whole[-(kept // 2) :]}"
        return shown, width

    def _image(self, text: str, pixels: float, colour: Colour) -> tuple[pygame.Surface, int]:
        """The picture, and how far its top is above the baseline."""
        scale = 4 if pixels < 40 else 2
        bounds = self._font.get_rect(text, size=pixels * scale)
        above = -(-bounds.y // scale)
        size = bounds.width // scale + 1, above + (bounds.height - bounds.y) // scale + 1
        large = pygame.Surface((size[0] * scale, size[1] * scale), pygame.SRCALPHA)
        self._font.render_to(large, (0, above * scale - bounds.y), text, colour, size=pixels * scale)
        image = pygame.transform.smoothscale(large, size)
        # Shrinking mixes in the black of the clear pixels, so only the opacity is kept.
        image.fill((0, 0, 0), special_flags=pygame.BLEND_RGB_MULT)
        image.fill(colour, special_flags=pygame.BLEND_RGB_ADD)
        return image, above
