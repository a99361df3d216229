"""From a scene to its sketch: which colour each thing gets, and what is drawn over what."""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from physplug.formats.images import problems_with_images, read_image
from physplug.model.actors import ActorDef, ShapeDef
from physplug.model.affectors import Buoyancy
from physplug.model.appearance import Image, Label, Mosaic, Style
from physplug.model.errors import BackendUnavailableError, FileError, warn
from physplug.model.file_names import is_withheld
from physplug.model.geometry import Mesh, Tiles
from physplug.model.scene import Scene
from physplug.model.vectors import Vec2, Vec3
from physplug.render.extras import require
from physplug.render.sketch import colors
from physplug.render.sketch.colors import Paint
from physplug.render.sketch.figures import figure_of, figures_of_tiles
from physplug.render.sketch.linkage import extent_of, figures_of_joint
from physplug.render.sketch.parts import ALWAYS, Array, Bitmap, Figure, Sketch, Solid
from physplug.render.sketch.poses import padded
from physplug.render.sketch.solids import detail_for, shaded_solids, wires_of
from physplug.render.sketch.visuals import TRIANGLES, allowance, mesh_solids

_PAINT_OF_KIND = {"static": "ground", "movable": "#8fa3bf"}
_SENSOR, _ZONE, _WATER = "#e0b03c38", "#a584db26", "#3f9be045"
_OVER_IMAGE = "#80808070"
_PLAIN = Style()
# No planet pulls this hard, so such a gravity is in pixels even where the scene does not say so.
_PIXEL_GRAVITY = 50.0


def in_pixels(scene: Scene[Any]) -> bool:
    return scene.dimensions == 2 and (
        scene.units_per_meter > 1 or scene.gravity[1] > _PIXEL_GRAVITY
    )


def sketch_of(
    scene: Scene[Any],
    lives: Mapping[int, tuple[float, float]] | None = None,
    *,
    joints: bool = True,
    triangles: int = TRIANGLES,
) -> Sketch:
    """`lives` has the times between which a joint is there, by its index, if not always."""
    fixed = [actor.kind == "static" for actor in scene.actors] + [True] * (len(scene.zones) + 1)
    sketch = Sketch(scene.dimensions, np.array(fixed), _up(scene), [a.name for a in scene.actors])
    jointed = {end for e in scene.joints if e.joint.type != "gear" for end in (e.first, e.second)}
    sketch.bases = [
        i for i, a in enumerate(scene.actors) if fixed[i] and a.visuals and i in jointed
    ]
    images = _images(scene, sketch) if scene.dimensions == 2 else []
    pictured = {figure.pins[0][0] for figure in images}
    shapes = _Shapes(scene, sketch, triangles)
    for row in sorted(range(len(scene.actors)), key=lambda row: not fixed[row]):
        shapes.add_actor(row, pictured=row in pictured)
    linkage = [
        figure._replace(life=(lives or {}).get(index, ALWAYS))
        for index, joint in enumerate(scene.joints if joints else ())
        for figure in figures_of_joint(scene, joint, sketch.world_row)
    ]
    scenery = [figure for figure in sketch.figures if fixed[figure.pins[0][0]]]
    sketch.figures = [
        *images,
        *scenery,
        *(figure for figure in linkage if figure.kind != "dot"),
        *sketch.figures[len(scenery) :],
        *(figure for figure in linkage if figure.kind == "dot"),
    ]
    shapes.add_zones()
    for row, actor in enumerate(scene.actors):
        sketch.figures += [_label(label, row, sketch) for label in actor.labels]
    sketch.figures += [_label(label, sketch.world_row, sketch) for label in scene.labels]
    return sketch


def _up(scene: Scene[Any]) -> Array:
    if scene.dimensions == 2:
        return np.array([0.0, -1.0 if in_pixels(scene) and scene.gravity[1] >= 0 else 1.0])
    # The nearest axis, so that a gravity tilted to stand for a slope leaves the floor level.
    down, named = scene.gravity, scene.properties.get("up")
    if not any(down):
        down = -named if isinstance(named, Vec3) and any(named) else (0.0, -1.0, 0.0)
    axis = int(np.argmax(np.abs(down)))
    up: Array = np.eye(3)[axis] * (-1.0 if down[axis] > 0 else 1.0)
    return up


class _Shapes:
    """Adds a scene's shapes to its sketch."""

    def __init__(self, scene: Scene[Any], sketch: Sketch, triangles: int) -> None:
        self._scene, self._sketch = scene, sketch
        self._detail = detail_for(scene)
        self._allowance = allowance(scene, triangles)

    def add_actor(self, row: int, *, pictured: bool) -> None:
        """A `pictured` actor has an image, which its shapes must not hide."""
        actor = self._scene.actors[row]
        own, usual = actor.style or _PLAIN, _PAINT_OF_KIND.get(actor.kind) or self._paint_for(actor)
        for shape in self._after_meshes(row):
            style = shape.style or _PLAIN
            default = None if pictured else _SENSOR if shape.sensor else usual
            fill = colors.parse(style.fill or own.fill, default)
            edge = _OVER_IMAGE if pictured else colors.edge_of(fill or usual)
            stroke = colors.parse(style.stroke or own.stroke, edge)
            width = own.stroke_width if style.stroke_width is None else style.stroke_width
            self._add(shape, row, fill, None if width == 0 else stroke, width)
        if "trail" in actor.tags:
            self._sketch.trails.append((row, colors.parse(own.fill, usual) or usual))

    def _after_meshes(self, row: int) -> Sequence[ShapeDef]:
        """Add an actor's visual meshes, and return what else of it is to be drawn."""
        scene, actor = self._scene, self._scene.actors[row]
        if not actor.visuals:
            return actor.shapes
        solids: list[Solid] = []
        others = [shape for shape in actor.shapes if shape.sensor]
        for visual in actor.visuals:
            mesh, fill = (
                visual.geometry,
                (visual.style or _PLAIN).fill or (actor.style or _PLAIN).fill,
            )
            if not isinstance(mesh, Mesh) or mesh.convex:
                others.append(ShapeDef(mesh, style=visual.style))
            # The wires of a see-through mesh would hide more than the mesh does.
            elif (paint := colors.parse(fill, "ground")) and paint[7:] != "00":
                given = fill and paint[:7]
                try:
                    solids += mesh_solids(mesh, row, given, scene.folder, self._allowance)
                except (FileError, BackendUnavailableError) as error:
                    warn(f"Not drawn: {error}")
                    self._sketch.undrawn.append(str(error))
                    if actor.shapes:
                        return actor.shapes
        self._sketch.solids += solids
        return others

    def add_zones(self) -> None:
        scene = self._scene
        flooded = {entry.zone for entry in scene.affectors if isinstance(entry.affector, Buoyancy)}
        for index, zone in enumerate(scene.zones):
            row, fill = len(scene.actors) + index, _WATER if index in flooded else _ZONE
            for region in zone.regions:
                self._add(ShapeDef(region, sensor=True), row, fill, fill[:7] + "90", None)

    def _paint_for(self, actor: ActorDef) -> Paint:
        likeness = (actor.name or "").rstrip("0123456789_- ")
        if actor.shapes:
            # Editors number all bodies alike, so the form counts too: its type and rough size.
            size = float(np.ptp(extent_of(self._scene, actor), axis=0).max())
            likeness += f"{type(actor.shapes[0].geometry).__name__}{math.frexp(1.07 * size)[1]}"
        return colors.paint_for(likeness)

    def _add(
        self,
        shape: ShapeDef,
        row: int,
        fill: Paint | None,
        stroke: Paint | None,
        width: float | None,
    ) -> None:
        sketch = self._sketch
        if isinstance(shape.geometry, Tiles):
            sketch.figures += figures_of_tiles(shape.geometry, row, fill, stroke, width)
            return
        if sketch.dimensions == 2:
            spoke = not (sketch.fixed[row] or shape.sensor)
            sketch.figures.append(figure_of(shape.geometry, row, fill, stroke, width, spoke=spoke))
            return
        for solid in shaded_solids(
            shape.geometry, row, fill or "", self._scene.folder, self._detail
        ):
            if fill and (fill == "ground" or colors.channels(fill)[3] == 255) and not shape.sensor:
                sketch.solids.append(solid)
            elif stroke:
                sketch.figures += wires_of(solid, stroke)


def _label(label: Label, row: int, sketch: Sketch) -> Figure:
    center = padded(label.position, sketch.dimensions)
    along = padded(Vec2(label.size, 0.0).rotated(label.rotation), sketch.dimensions)
    pins = [(row, center.tolist()), (row, (center + along).tolist())]
    return Figure("text", pins, colors.parse(label.color, "ink"), text=label.text)


def _images(scene: Scene[Any], sketch: Sketch) -> list[Figure]:
    read = functools.cache(lambda name: read_image(name, scene.folder))

    sketch.undrawn = list(problems_with_images(scene))
    for problem in sketch.undrawn:
        warn(f"Not drawn: {problem}")
    figures = []
    for image in sorted(scene.images, key=lambda image: image.render_order):
        if not is_withheld(image.file) and (file := read(image.file)):
            if image.mosaic:
                file = _assembled(file, image.mosaic)
            row = sketch.world_row if image.actor is None else image.actor
            opacity = min(max(image.opacity, 0.0), 1.0)
            red, green, blue, alpha = (part / 255 for part in image.tint)
            bitmap = Bitmap(
                *file, (red, green, blue, alpha * opacity), square=len(image.corners) != 4
            )
            pins = [(row, point) for point in _placement(image, sketch.up[1])]
            figures.append(Figure("image", pins, bitmap=bitmap))
    return figures


def _assembled(file: tuple[bytes, str], mosaic: Mosaic) -> tuple[bytes, str]:
    """A damaged file stays as it is, for the painter to report."""
    require("Drawing tiles", "PIL")
    from physplug.render.sketch.mosaics import assembled

    content = assembled(file[0], mosaic)
    return file if content is None else (content, "image/png")


def _placement(image: Image, upward: float) -> Iterator[Vec2]:
    if len(image.corners) == 4:
        lower_left, lower_right, upper_right, _ = (Vec2(*corner) for corner in image.corners)
        center = (lower_left + upper_right) / 2
        right, up = (lower_right - lower_left) / 2, (upper_right - lower_right) / 2
    else:
        center = Vec2(*image.center)
        right = Vec2(image.scale * image.aspect_scale / 2, 0.0).rotated(image.rotation)
        up = Vec2(0.0, float(upward) * image.scale / 2).rotated(image.rotation)
    yield from (center, center - right if image.flip else center + right, center + up)
