"""What all descriptions share: they are frozen, checked when made, and copied with changes."""

import gc
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Self, TypeAlias

import msgspec
from msgspec.structs import asdict, force_setattr

from physplug.model import checks
from physplug.model.errors import InvalidValueError, suggestion

# A description takes any sequence, and keeps a Vec2, Vec3 or Quaternion. A default of zero
# stands for zero in either dimension.
Vector: TypeAlias = Sequence[float]
Rotation: TypeAlias = float | Sequence[float]
PropertyValue: TypeAlias = bool | int | float | str | Sequence[float]


class Color(NamedTuple):
    """The value of a colour property, each part from 0 to 255."""

    red: int
    """From 0 to 255."""
    green: int
    """From 0 to 255."""
    blue: int
    """From 0 to 255."""
    alpha: int = 255
    """From 0, which is clear, to 255."""


class Description(
    msgspec.Struct,
    frozen=True,
    forbid_unknown_fields=True,
    omit_defaults=True,
    repr_omit_defaults=True,
):
    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed, checked like a new one."""
        for name in changes:
            if name not in self.__struct_fields__:
                raise InvalidValueError(
                    f"{type(self).__name__} has no {name}."
                    + suggestion(name, self.__struct_fields__)
                )
        return type(self)(**{**asdict(self), **changes})

    def _with(self, field: str, value: object) -> Self:
        """A copy with one value that is known to be good."""
        twin: Self = self.__copy__()  # type: ignore[attr-defined]
        force_setattr(twin, field, value)
        return twin

    def _check(self, check: Callable[[Any, str], object], *fields: str) -> None:
        """Replace each field by its checked value."""
        try:
            for field in fields:
                force_setattr(self, field, check(getattr(self, field), field))
        except InvalidValueError as error:
            raise InvalidValueError(f"{type(self).__name__}: {error}") from None

    def _check_given(self, check: Callable[[Any, str], object], *fields: str) -> None:
        for field in fields:
            if getattr(self, field) is not None:
                self._check(check, field)


class Named(Description, frozen=True, kw_only=True):
    """A description that a program can find again by name, tag or custom property."""

    name: str | None = None
    """What look-ups, handlers and messages call it. It need not be unique."""
    tags: Sequence[str] = ()
    """Words by which searches and handlers select it."""
    properties: Mapping[str, PropertyValue] = {}
    """Custom properties, as an editor stores them."""
    path: str | None = None
    """The folder that an editor files it under."""

    def _check_names(self) -> None:
        if self.name is not None and type(self.name) is not str:
            checks.instance(self.name, str, "name")
        if type(self.tags) is not tuple or self.tags:
            force_setattr(self, "tags", checks.tags(self.tags))
        if type(self.properties) is not dict or self.properties:
            force_setattr(self, "properties", checked_properties(self.properties))


@contextmanager
def collector_paused() -> Iterator[None]:
    """Loading makes millions of descriptions and no garbage, so collecting only costs time."""
    enabled = gc.isenabled()
    try:
        gc.disable()
        yield
    finally:
        if enabled:
            gc.enable()


def checked_properties(properties: Any) -> dict[str, PropertyValue]:
    if not isinstance(properties, Mapping):
        raise InvalidValueError(f"properties must be a mapping, not {properties!r:.60}.")
    return {
        checks.instance(name, str, "a property's name"): _property(value, f"property {name!r}")
        for name, value in properties.items()
    }


def _property(value: Any, what: str) -> PropertyValue:
    if isinstance(value, int | str):
        return value
    if not hasattr(value, "__len__"):
        return checks.number(value, what, largest=1e308)
    if len(value) == 4:
        return Color(*(round(checks.non_negative(part, what, 255)) for part in value))
    return checks.vector(value, what)
