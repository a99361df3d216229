"""Text and images as patches of pixels, for both the painters that work in pixels."""

import io
import math
from functools import lru_cache

from PIL import Image, ImageDraw, ImageFont

from physplug.model.errors import warn
from physplug.render.projection.marks import Point, Size, Sprite, Text
from physplug.render.sketch.colors import Rgba
from physplug.render.sketch.parts import Bitmap

# pillow's own font has little beyond ASCII.
_WIDER_FONTS = ("DejaVuSans.ttf", "Arial Unicode.ttf", "segoeui.ttf")
_MOST_TEXT_PIXELS = 12_000


def patch_of(mark: Text | Sprite, size: Size) -> tuple[Image.Image, Size] | None:
    """The mark's pixels and their corner, if it shows in a picture of this size."""
    if isinstance(mark, Sprite):
        image = decoded(mark.bitmap)
        if image is None:
            return None
        widen = image.width / image.height if mark.bitmap.square else 1.0
        right = (mark.right[0] * widen, mark.right[1] * widen)
        return _warped(image, mark.center, right, mark.up, size)
    text = " ".join(mark.text.encode(errors="replace").decode().splitlines())
    image = _lettering(text[: int(_MOST_TEXT_PIXELS / mark.size)], round(mark.size, 1), mark.color)
    (x, y), across, down = mark.position, image.width / 2, image.height / 2
    if abs(mark.angle) < 1e-3:
        return image, (round(x - mark.align * image.width), round(y - down))
    cos, sin = math.cos(mark.angle), math.sin(mark.angle)
    return _warped(image, (x, y), (across * cos, across * sin), (down * sin, -down * cos), size)


@lru_cache(maxsize=256)
def _lettering(text: str, size: float, color: Rgba) -> Image.Image:
    font = _font(size, plain=text.isascii())
    shape = (math.ceil(font.getlength(text)) + 2, math.ceil(1.5 * size))
    image = Image.new("RGBA", shape, (*color[:3], 0))
    ImageDraw.Draw(image).text((1, shape[1] / 2), text, color, font, anchor="lm")
    return image


@lru_cache(maxsize=32)
def _font(size: float, *, plain: bool) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in () if plain else _WIDER_FONTS:
        try:
            return ImageFont.truetype(name, size)
        except OSError:
            continue
    return ImageFont.load_default(size)


@lru_cache(maxsize=128)
def decoded(bitmap: Bitmap) -> Image.Image | None:
    try:
        image = Image.open(io.BytesIO(bitmap.content)).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        warn("An image of the scene is damaged, and is not drawn.")
        return None
    return image.point([round(level * share) for share in bitmap.tint for level in range(256)])


def _warped(
    image: Image.Image, center: Point, right: Point, up: Point, size: Size
) -> tuple[Image.Image, Size] | None:
    reach = [abs(right[axis]) + abs(up[axis]) for axis in (0, 1)]
    left, top = (max(math.floor(center[axis] - reach[axis]), 0) for axis in (0, 1))
    end, bottom = (min(math.ceil(center[axis] + reach[axis]), size[axis]) for axis in (0, 1))
    area = right[0] * up[1] - right[1] * up[0]
    if left >= end or top >= bottom or abs(area) < 0.01:
        return None
    if (
        excess := int(min(image.width / math.hypot(*right), image.height / math.hypot(*up)) / 2)
    ) > 1:
        image = image.reduce(excess)
    # pillow wants the map back, from a pixel of the patch to one of the image.
    across, down = image.width / 2, image.height / 2
    a, b = across * up[1] / area, -across * up[0] / area
    d, e = down * right[1] / area, -down * right[0] / area
    x, y = left - center[0], top - center[1]
    back = (a, b, across + a * x + b * y, d, e, down + d * x + e * y)
    shape = (end - left, bottom - top)
    patch = image.transform(shape, Image.Transform.AFFINE, back, Image.Resampling.BILINEAR)
    return patch, (left, top)
