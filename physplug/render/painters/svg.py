"""The SVG painter."""

import base64
import html
import math
import re
from collections.abc import Sequence

from physplug.render.projection.marks import Area, Disc, Line, Mark, Picture, Point, Sprite, Text
from physplug.render.sketch.colors import Rgba
from physplug.render.sketch.parts import Bitmap

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def escaped(text: object) -> str:
    """Anything as text for XML or HTML."""
    return html.escape(_NOT_XML.sub("\ufffd", str(text)))


def data_address(bitmap: Bitmap) -> str:
    return f"data:{bitmap.media_type};base64,{base64.b64encode(bitmap.content).decode()}"


def svg_of(picture: Picture, title: str) -> str:
    width, height = picture.size
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" font-family="system-ui, sans-serif" '
        'stroke-linejoin="round" stroke-linecap="round">',
        f"<title>{escaped(title)}</title>",
        f'<rect width="100%" height="100%"{_paint("fill", picture.background)}/>',
    ]
    for (x, y), (width, height), background, marks in picture.panels:
        lines.append(f'<svg x="{x}" y="{y}" width="{width}" height="{height}">')
        lines.append(f'<rect width="{width}" height="{height}"{_paint("fill", background)}/>')
        lines += map(_element, marks)
        lines.append("</svg>")
    return "\n".join([*lines, "</svg>\n"])


def _element(mark: Mark) -> str:
    match mark:
        case Area(points, fill, stroke, width):
            return f'<polygon points="{_points(points)}"{_style(fill, stroke, width)}/>'
        case Disc((x, y), radius, fill, stroke, width):
            style = _style(fill, stroke, width)
            return f'<circle cx="{x:.2f}" cy="{y:.2f}" r="{radius:.2f}"{style}/>'
        case Line(points, color, width):
            return f'<polyline points="{_points(points)}"{_style(None, color, width)}/>'
        case Text(text, (x, y), size, color, angle, align):
            anchor = ("start", "middle", "end")[round(2 * align)]
            return (
                f'<text transform="translate({x:.2f} {y:.2f}) rotate({math.degrees(angle):.2f})" '
                f'font-size="{size:.2f}" text-anchor="{anchor}" dominant-baseline="central"'
                f"{_paint('fill', color)}>{escaped(text)}</text>"
            )
        case Sprite(bitmap, center, right, up):
            matrix = " ".join(f"{part:.3f}" for part in (*right, -up[0], -up[1], *center))
            tinting, tinted = _tint(bitmap.tint)
            # In a frame far wider than any image, the image keeps its own proportions.
            reach, fit = (100, "xMidYMid") if bitmap.square else (1, "none")
            return (
                f'{tinting}<image transform="matrix({matrix})" x="{-reach}" y="-1" '
                f'width="{2 * reach}" height="2" preserveAspectRatio="{fit}" {tinted} '
                f'href="{data_address(bitmap)}"/>'
            )
    raise AssertionError(mark)


def _tint(tint: Sequence[float]) -> tuple[str, str]:
    """An element to put before an image, and the image's attributes."""
    red, green, blue, alpha = (f"{part:.3g}" for part in tint)
    if min(tint[:3]) == 1:
        return "", f'opacity="{alpha}"'
    name = f"tint-{red}-{green}-{blue}"
    return (
        f'<filter id="{name}" color-interpolation-filters="sRGB"><feColorMatrix '
        f'values="{red} 0 0 0 0 0 {green} 0 0 0 0 0 {blue} 0 0 0 0 0 1 0"/></filter>',
        f'opacity="{alpha}" filter="url(#{name})"',
    )


def _points(points: Sequence[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _style(fill: Rgba | None, stroke: Rgba | None, width: float) -> str:
    outline = f'{_paint("stroke", stroke)} stroke-width="{width:.3g}"' if stroke else ""
    return _paint("fill", fill) + outline


def _paint(role: str, color: Rgba | None) -> str:
    if color is None:
        return f' {role}="none"'
    opacity = f' {role}-opacity="{color[3] / 255:.2f}"' if color[3] < 255 else ""
    return f' {role}="#{bytes(color[:3]).hex()}"{opacity}'
