"""What a format cannot hold."""

from collections import Counter
from collections.abc import Collection

from physplug.formats.native.writer import defaults_of
from physplug.model.description import Color, Description, PropertyValue
from physplug.model.errors import InvalidValueError
from physplug.model.scene import Scene


class Losses:
    """A writer says which fields it holds, so one that the model gains is reported, not dropped."""

    def __init__(self) -> None:
        self._counts = Counter[tuple[str, str]]()

    def add(self, what: str, noun: str) -> None:
        self._counts[what, noun] += 1

    def beyond(self, held: Collection[str], description: Description, noun: str) -> None:
        for field, default in defaults_of(type(description)):
            if field not in held and getattr(description, field) != default:
                self.add(f"the {field.replace('_', ' ')}", noun)

    def phrases(self) -> list[str]:
        return [
            f"{what} of the scene"
            if noun == "scene"
            else f"{what} of {count:,} {noun}{'s' * (count > 1)}"
            for (what, noun), count in self._counts.items()
        ]


def refuse_3d(scene: Scene, format_name: str) -> None:
    if scene.dimensions != 2:
        raise InvalidValueError(
            f"{format_name} is a 2D format, and the scene is 3D. Save it as .json or .toml."
        )


def property_type(value: PropertyValue) -> str | None:
    """What the 2D formats call the type of a custom property. They have none for a 3D vector."""
    if isinstance(value, str):
        return "string"
    if isinstance(value, int | float):
        return "bool" if isinstance(value, bool) else "int" if isinstance(value, int) else "float"
    return "color" if isinstance(value, Color) else "vec2" if len(value) == 2 else None
