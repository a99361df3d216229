"""Reading a scene's pictures. A file that is none is not read, so it is never copied anywhere."""

import re
from collections.abc import Iterator
from typing import Any

from physplug.formats.access import not_admitted, withheld_names
from physplug.model.file_names import is_withheld, path_of
from physplug.model.scene import Scene

_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n....IHDR",
    "image/jpeg": rb"\xff\xd8\xff[\xc0-\xfe]",
    "image/gif": rb"GIF8[79]a",
    # "BM" may start any text, so the size of the second header counts too.
    "image/bmp": rb"BM.{12}[\x0c\x10\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "image/webp": rb"RIFF....WEBPVP8",
}


def media_type(start: bytes) -> str | None:
    return next((kind for kind, sign in _SIGNATURES.items() if re.match(sign, start, re.S)), None)


def read_image(name: str, folder: str | None, most: int = -1) -> tuple[bytes, str] | None:
    """Its content and media type, if it is admitted, is there and is a picture."""
    path = path_of(name, folder)
    try:
        if is_withheld(name) or not path.is_file():
            return None
        with path.open("rb") as stream:
            kind = media_type(start := stream.read(32))
            return (start + stream.read(most), kind) if kind else None
    except (OSError, ValueError):
        return None


def problems_with_images(scene: Scene[Any]) -> Iterator[str]:

    if outside := withheld_names(scene):
        yield f"the image {not_admitted(outside[0], scene.folder)}" + (
            f" There are {len(outside):,} such images." * (len(outside) > 1)
        )
    names = {image.file for image in scene.images if image.file and not is_withheld(image.file)}
    if missing := sorted(name for name in names if not read_image(name, scene.folder, most=0)):
        more = f" and {len(missing) - 1:,} more" * (len(missing) > 1)
        yield f"there is no such image file: {missing[0]!r}{more}."
