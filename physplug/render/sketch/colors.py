"""Colours: those a scene names, those we choose, and the light and dark themes."""

import zlib
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib import resources
from typing import NamedTuple, TypeAlias

Rgba: TypeAlias = tuple[int, int, int, int]
Paint: TypeAlias = str
"""`#rrggbb`, `#rrggbbaa`, or a role such as `ground`, whose colour is the theme's."""

_ACTOR_PAINTS = (
    "#ee7c5b",
    "#f2b84b",
    "#4db6a0",
    "#5b93e0",
    "#a584db",
    "#e986ad",
    "#8dbf5f",
    "#5cc0dc",
)


class Theme(NamedTuple):
    roles: Mapping[str, str]

    def __call__(self, paint: Paint) -> Rgba:
        return channels(self.roles.get(paint, paint))


LIGHT = Theme(
    {
        "background": "#f7f6f2",
        "ground": "#d3d3cc",
        "ground-edge": "#9a9b96",
        "terrain": "#73777c",
        "ink": "#262a31",
        "faint": "#6a707a",
        "joint": "#4c535e",
        "rule": "#dddcd5",
    }
)
DARK = Theme(
    {
        "background": "#171a20",
        "ground": "#3a404b",
        "ground-edge": "#59616f",
        "terrain": "#8b94a3",
        "ink": "#e8eaee",
        "faint": "#9aa2af",
        "joint": "#c3c9d3",
        "rule": "#2d323b",
    }
)


@lru_cache(maxsize=4096)
def channels(paint: str) -> Rgba:
    red, green, blue, alpha = bytes.fromhex(paint[1:].ljust(8, "f"))
    return red, green, blue, alpha


def paint_for(likeness: str) -> Paint:
    """Actors that are alike get one colour, which stays when others come and go."""
    return _ACTOR_PAINTS[zlib.crc32(likeness.encode(errors="replace")) % len(_ACTOR_PAINTS)]


def edge_of(fill: Paint) -> Paint:
    if fill == "ground":
        return "ground-edge"
    *color, alpha = channels(fill)
    return "#" + bytes([*(round(part * 0.66) for part in color), min(255, 3 * alpha)]).hex()


def parse(color: str | None, default: Paint | None) -> Paint | None:
    """A description's colour as a paint, or None for `none`."""
    if color is None:
        return default
    if color == "none":
        return None
    if not color.startswith("#"):
        return "#" + _css_colors()[color]
    return "#" + "".join(2 * digit for digit in color[1:]) if len(color) == 4 else color


def asset(name: str) -> str:
    return (resources.files("physplug.render") / "assets" / name).read_text(encoding="utf-8")


@cache
def _css_colors() -> dict[str, str]:
    return dict(entry.split("=") for entry in asset("css-colors.txt").split())
