"""The HTML player: one file, with its script, styles and data inside."""

import base64
import json
import math
import zlib
from collections.abc import Mapping, Sequence
from string import Template
from typing import Any

import numpy as np

from physplug.recording.frames import distinct_names
from physplug.render.film import Film, Shot
from physplug.render.html.following import followed
from physplug.render.painters.svg import data_address, escaped
from physplug.render.projection import camera, shading
from physplug.render.projection.compose import TRAIL_SECONDS
from physplug.render.sketch import colors
from physplug.render.sketch.parts import ALWAYS, Array, Figure, Sketch

ENGINE_COLORS = 8
"""How many the style sheet has."""
_SCRIPTS = (
    "tracks.js",
    "flat.js",
    "shaded.js",
    "player.js",
    "picking.js",
    "charts.js",
    "costs.js",
    "inspector.js",
    "main.js",
)
_MOST_NUMBERS = 4_000_000
_MOST_FRAMES = 7200
_ABSENT = -(2**31)


def player_page(title: str, films: Sequence[Film], shot: Shot, *, dark: bool = False) -> str:
    labels = ", ".join(film.label for film in films)
    seconds = films[0].times[-1] - films[0].times[0]
    about = f"{round(seconds, 2):g} s on {escaped(labels)}" if labels else "As it starts"
    head = f'<header class="plain"><h1>{escaped(title)}</h1><p>{about}</p></header>'
    return page(title, head, "", player_data(films, shot), dark=dark)


def page(title: str, above: str, below: str, data: Mapping[str, Any], *, dark: bool = False) -> str:
    """`above` and `below` the player are HTML."""
    return Template(colors.asset("page.html")).substitute(
        theme=' data-theme="dark"' if dark else "",
        title=escaped(title),
        style=colors.asset("page.css"),
        above=above,
        below=below,
        undrawn=escaped(data["undrawn"]),
        # No "<" at all, so that no name can close the element or open a comment.
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
        script="\n".join(map(colors.asset, _SCRIPTS)),
    )


def player_data(films: Sequence[Film], shot: Shot) -> dict[str, Any]:
    whole, shot = shot, followed(films, shot)
    moving = [_moving_rows(film.poses) for film in films]
    times = films[0].times
    numbers = len(times) * films[0].poses.shape[2] * sum(map(len, moving))
    stride = max(math.ceil(numbers / _MOST_NUMBERS), math.ceil(len(times) / _MOST_FRAMES))
    frames = np.unique([*range(0, len(times), stride), len(times) - 1])
    grain = 1e-5 * max(float((shot.box[1] - shot.box[0]).max()), 1e-6)
    files: dict[str, int] = {}
    sketches: list[dict[str, Any]] = []
    runs = []
    for film, rows in zip(films, moving, strict=True):
        sketch = _sketch_data(film.sketch, files)
        sketch["names"] = distinct_names(film.scene.actors, "actor")
        if sketch not in sketches:
            sketches.append(sketch)
        poses = film.poses[np.minimum(frames, len(film.poses) - 1)]
        dimensions = film.sketch.dimensions
        grains = [grain] * dimensions + [1e-4] * (poses.shape[2] - dimensions)
        runs.append(
            {
                "label": film.label,
                "sketch": sketches.index(sketch),
                "rest": finite(poses[0].ravel(), 9),
                "moving": rows,
                "grains": grains,
                "track": _packed(poses[:, rows] / grains),
            }
        )
    return {
        "times": times[frames].tolist(),
        "runs": runs,
        "sketches": sketches,
        "files": list(files),
        "undrawn": " ".join(f"Not drawn: {problem}" for problem in films[0].sketch.undrawn),
        "unit": "m" if films[0].scene.units_per_meter == 1 else "units",
        "themes": {"light": colors.LIGHT.roles, "dark": colors.DARK.roles},
        "trailSeconds": TRAIL_SECONDS,
        "light": [shading.AMBIENT, shading.SKY, shading.DIRECT],
        "sun": camera.SUN.tolist(),
        "shot": {
            "box": shot.box.tolist(),
            "up": shot.up.tolist(),
            "aspect": shot.aspect,
            "follow": shot.follow,
            "start": None if shot.start is None else shot.start.tolist(),
            "angles": list(shot.angles),
            "orbit": shot.orbit,
            "whole": None if shot is whole else {"box": whole.box.tolist(), "aspect": whole.aspect},
            "fieldOfView": camera.FIELD_OF_VIEW,
        },
    }


def finite(values: Any, digits: int = 7) -> list[float | None]:
    """Numbers for JSON, which has none that is not finite."""
    numbers = np.ravel(values).tolist()
    return [float(f"{value:.{digits}g}") if math.isfinite(value) else None for value in numbers]


def _moving_rows(poses: Array) -> list[int]:
    rows: list[int] = np.flatnonzero((poses != poses[0]).any(axis=(0, 2))).tolist()
    return rows


def _packed(counts: Array) -> str:
    """Whole numbers as second differences over time, byte plane by byte plane, deflated.

    Smooth motion then is mostly zeros. The differences wrap around, and so does their sum.
    """
    whole = np.nan_to_num(np.clip(np.rint(counts), -(2**30), 2**30), nan=_ABSENT).astype("<i4")
    series = whole.reshape(len(counts), whole[0].size).T
    changes = np.diff(series, n=2, prepend=np.zeros((len(series), 2), dtype="<i4"))
    unsigned = np.ascontiguousarray((changes << 1) ^ (changes >> 31), dtype="<i4")
    planes = unsigned.view(np.uint8).reshape(-1, 4).T
    return base64.b64encode(zlib.compress(planes.tobytes())).decode()


def _sketch_data(sketch: Sketch, files: dict[str, int]) -> dict[str, Any]:
    forms: dict[str, int] = {}
    solids = []
    for solid in sketch.solids:
        form = json.dumps([finite(solid.vertices), solid.faces, solid.tints, solid.form])
        solids.append([solid.row, solid.fill, forms.setdefault(form, len(forms))])
    return {
        "fixed": sketch.fixed.astype(int).tolist(),
        "figures": [_figure_data(figure, files) for figure in sketch.figures],
        "forms": [json.loads(form) for form in forms],
        "solids": solids,
        "trails": sketch.trails,
    }


def _figure_data(figure: Figure, files: dict[str, int]) -> dict[str, Any]:
    data: dict[str, Any] = {
        "kind": figure.kind,
        "rows": [row for row, _ in figure.pins],
        "points": finite([point for _, point in figure.pins]),
        "fill": figure.fill,
        "stroke": figure.stroke,
        "width": figure.width,
        "radius": figure.radius,
    }
    if figure.text:
        data["text"] = figure.text
    if figure.life != ALWAYS:
        data["life"] = np.minimum(figure.life, 1e300).tolist()
    if bitmap := figure.bitmap:
        file = files.setdefault(data_address(bitmap), len(files))
        data |= {"file": file, "tint": bitmap.tint, "square": bitmap.square}
    return data
