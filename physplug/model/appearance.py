"""How a scene is drawn. None of it changes the simulation."""

from collections.abc import Sequence

from physplug.model import checks
from physplug.model.description import Description, Named, Vector
from physplug.model.vectors import ZERO


class Style(Description, frozen=True, kw_only=True):
    """Colours are `#rgb`, `#rrggbb`, `#rrggbbaa`, a CSS name or `none`."""

    fill: str | None = None
    stroke: str | None = None
    stroke_width: float | None = None
    """In pixels of the picture."""

    def __post_init__(self) -> None:
        self._check_given(checks.non_negative, "stroke_width")


class Label(Description, frozen=True):
    """Text centred on `position`, in its actor's frame or the world's. `size` is its height."""

    text: str
    position: Vector = ZERO
    rotation: float = 0.0
    size: float = 0.25
    color: str | None = None

    def __post_init__(self) -> None:
        checks.instance(self.text, str, "a label's text")
        self._check(checks.vector, "position")
        self._check(checks.number, "rotation")
        self._check(checks.positive, "size")


class Image(Named, frozen=True, kw_only=True):
    """A picture on the actor of index `actor`, or in the world. `scale` is its height."""

    file: str = ""
    actor: int | None = None
    center: Vector = ZERO
    rotation: float = 0.0
    scale: float = 1.0
    aspect_scale: float = 1.0
    flip: bool = False
    opacity: float = 1.0
    render_order: float = 0.0
    corners: Sequence[Vector] = ()

    def __post_init__(self) -> None:
        self._check_names()
        self._check(checks.vec2, "center")
        self._check(checks.number, "rotation", "scale", "aspect_scale", "opacity", "render_order")
