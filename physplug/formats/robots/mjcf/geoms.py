"""Geoms as shapes, and as what pictures show."""

import math
from collections.abc import Iterator
from typing import Any

import mujoco
import numpy as np

from physplug.formats.faults import at
from physplug.formats.robots.mjcf.compiling import GREY, Compiled
from physplug.formats.robots.mjcf.contacts import Contacts
from physplug.formats.robots.mjcf.survey import place_of
from physplug.formats.robots.mjcf.values import SOLIMP, SOLREF, frame, hints
from physplug.formats.robots.reading import Reading
from physplug.formats.robots.surfaces import scaling, style_of
from physplug.formats.robots.tree import DENSITY, Y_TO_Z, Frame
from physplug.geometry.polyhedra import MAX_HULL_VERTICES
from physplug.model.actors import ShapeDef
from physplug.model.appearance import Style, Visual
from physplug.model.description import PropertyValue
from physplug.model.geometry import AnyGeometry, Box, Capsule, Cylinder, Hull, Mesh, Plane, Sphere
from physplug.model.joints import Z
from physplug.model.materials import MaterialDef
from physplug.model.vectors import Vec3

_Type = mujoco.mjtGeom
_FRICTION = (1.0, 0.005, 0.0001)
_SOFTNESS: dict[str, Any] = {"solref": SOLREF, "solimp": SOLIMP, "margin": 0, "gap": 0}
_USUAL = _SOFTNESS | {"condim": 3, "priority": 0}
_USUAL_PAIR = _SOFTNESS | {"solreffriction": (0, 0), "friction": (1, 1, 0.005, 0.0001, 0.0001)}
# MuJoCo's viewer starts with the later groups hidden, so that is where collision geoms go.
_SHOWN_GROUPS = 3


class Geoms:
    def __init__(self, compiled: Compiled, contacts: Contacts, reading: Reading) -> None:
        self._model, self._files = compiled.model, compiled.mesh_files
        self._contacts, self._reading = contacts, reading

    def of_body(self, body: int, *, dynamic: bool) -> tuple[list[ShapeDef], list[Visual]]:
        """It has visuals only if what is shown is not what collides."""
        model, shapes, visuals, alike = self._model, [], [], True
        start = model.body_geomadr[body]
        for geom in range(start, start + model.body_geomnum[body]):
            solid, style = geom in self._contacts.filters, self._style(geom)
            shown = model.geom_group[geom] < _SHOWN_GROUPS and self._color(geom)[3] > 0
            with at(place_of(model, "geom", geom)):
                if solid:
                    shapes += [self._shape(geom, g, style) for g in self._solids(geom, dynamic)]
                if shown:
                    visuals += [Visual(g, style) for g in self._geometries(geom, exact=True)]
            alike &= solid == shown and model.geom_type[geom] != _Type.mjGEOM_MESH
        return shapes, [] if alike else visuals

    def _shape(self, geom: int, geometry: AnyGeometry, style: Style | None) -> ShapeDef:
        model, friction = self._model, self._contacts.frictions[geom]
        return ShapeDef(
            geometry,
            MaterialDef(density=DENSITY, friction=friction),
            self._contacts.filters[geom],
            style=style,
            name=model.geom(geom).name or None,
            properties=self._hints(geom, friction),
        )

    def _hints(self, geom: int, friction: float) -> dict[str, PropertyValue]:
        model = self._model
        given = {key: (getattr(model, f"geom_{key}")[geom], usual) for key, usual in _USUAL.items()}
        given["friction"] = model.geom_friction[geom], (friction, *_FRICTION[1:])
        if model.geom_type[geom] == _Type.mjGEOM_HFIELD:
            field = model.geom_dataid[geom]
            grid = model.hfield_nrow[field], model.hfield_ncol[field], model.hfield_size[field, 3]
            given["hfield"] = grid, None
        given["ellipsoid"] = model.geom_type[geom] == _Type.mjGEOM_ELLIPSOID, False
        for pair in np.flatnonzero(model.pair_geom1 == geom):
            for key, usual in _USUAL_PAIR.items():
                given[f"pair{pair}a:{key}"] = getattr(model, f"pair_{key}")[pair], usual
        for side, geoms in (("a", model.pair_geom1), ("b", model.pair_geom2)):
            for pair in np.flatnonzero(geoms == geom):
                given[f"pair{pair}{side}:condim"] = model.pair_dim[pair], None
        return hints(**given)

    def _color(self, geom: int) -> tuple[float, ...]:
        model = self._model
        own, material = tuple(model.geom_rgba[geom].tolist()), model.geom_matid[geom]
        return tuple(model.mat_rgba[material].tolist()) if material >= 0 and own == GREY else own

    def _style(self, geom: int) -> Style | None:
        color = self._color(geom)
        # A floor keeps our chequer, in the picture's own theme.
        plain = color == GREY or self._model.geom_type[geom] == _Type.mjGEOM_PLANE
        return None if plain or not color[3] else style_of(color)

    def _solids(self, geom: int, dynamic: bool) -> Iterator[AnyGeometry]:
        model = self._model
        kind, size = model.geom_type[geom], model.geom_size[geom]
        place = place_of(model, "geom", geom)
        if kind == _Type.mjGEOM_SDF:
            self._reading.lack("geometry", place, "a signed distance field")
        elif kind == _Type.mjGEOM_HFIELD and dynamic:
            self._reading.lack("geometry", place, "a height field on a moving body")
            return
        elif kind == _Type.mjGEOM_ELLIPSOID and size.min() != size.max():
            remark = "an ellipsoid collides as a hull, up to 4% of its radius smaller."
            self._reading.warn(place, remark)
        yield from self._geometries(geom, exact=False)

    def _geometries(self, geom: int, *, exact: bool) -> list[AnyGeometry]:
        model = self._model
        own = frame(model.geom_pos[geom], model.geom_quat[geom])
        place, upright = own.placing(), own.inner(Frame(rotation=Y_TO_Z)).placing()
        x, y, z = model.geom_size[geom].tolist()
        match _Type(model.geom_type[geom]):
            case _Type.mjGEOM_PLANE:
                return [Plane(Z, **place)]
            case _Type.mjGEOM_SPHERE:
                return [Sphere(x, **place)]
            case _Type.mjGEOM_CAPSULE:
                return [Capsule(x, 2 * (x + y), **upright)]
            case _Type.mjGEOM_CYLINDER:
                return [Cylinder(x, 2 * y, **upright)]
            case _Type.mjGEOM_BOX:
                return [Box((2 * x, 2 * y, 2 * z), **place)]
            case _Type.mjGEOM_ELLIPSOID:
                return [Sphere(x, **place) if x == y == z else Hull(_globe(x, y, z), **place)]
            case _Type.mjGEOM_HFIELD:
                return _height_field(model, model.geom_dataid[geom], own)
        return [self._mesh(model.geom_dataid[geom], own, exact)]

    def _mesh(self, mesh: int, own: Frame, exact: bool) -> AnyGeometry:
        model = self._model
        if mesh in self._files:
            # The compiler has moved the geom to the mesh's centre and principal axes.
            stored = own.inner(frame(model.mesh_pos[mesh], model.mesh_quat[mesh]).inverse())
            fields: Any = {**scaling(model.mesh_scale[mesh].tolist()), **stored.placing()}
            name = self._reading.name_of(self._files[mesh])
            return Mesh(name, convex=None if exact else "hull", **fields)
        vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]].tolist()
        if not exact:
            return Hull(vertices, **own.placing())
        faces = model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]].tolist()
        return Mesh(vertices=vertices, triangles=faces, **own.placing())


def _globe(*radii: float) -> list[list[float]]:
    """Points on an ellipsoid, with the ends of its axes among them."""
    rings = [(1, -90), (8, -67.5), (16, -45), (24, -22.5), (24, 0)]
    rings += [(count, -latitude) for count, latitude in rings[:-1]]
    points = [
        (math.cos(up) * math.cos(turn), math.cos(up) * math.sin(turn), math.sin(up))
        for count, latitude in rings
        for up in [math.radians(latitude)]
        for turn in (math.tau * (i + (abs(latitude) == 22.5) / 2) / count for i in range(count))
    ]
    assert len(points) <= MAX_HULL_VERTICES
    stretched: list[list[float]] = (np.array(points) * radii).tolist()
    return stretched


def _height_field(model: Any, field: int, own: Frame) -> list[AnyGeometry]:
    """Its surface, with sides down to the box that it stands on."""
    rows, columns = model.hfield_nrow[field], model.hfield_ncol[field]
    x, y, top, depth = model.hfield_size[field].tolist()
    heights = model.hfield_data[model.hfield_adr[field] :][: rows * columns].astype(float) * top
    across, along = np.meshgrid(np.linspace(-x, x, columns), np.linspace(-y, y, rows))
    vertices = np.column_stack([across.ravel(), along.ravel(), heights])
    grid = np.arange(rows * columns).reshape(rows, columns)
    rim = np.concatenate([grid[0, :-1], grid[:-1, -1], grid[-1, :0:-1], grid[:0:-1, 0]])
    feet = len(vertices) + np.arange(len(rim))
    quads = [
        (grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]),
        (feet, np.roll(feet, -1), np.roll(rim, -1), rim),
    ]
    triangles = [
        np.column_stack([corner.ravel() for corner in corners])
        for a, b, c, d in quads
        for corners in ((a, b, c), (a, c, d))
    ]
    surface = Mesh(
        vertices=np.concatenate([vertices, vertices[rim] * (1, 1, 0)]).tolist(),
        triangles=np.concatenate(triangles).tolist(),
        **own.placing(),
    )
    below = own.inner(Frame(Vec3(0.0, 0.0, -depth / 2)))
    return [surface, Box((2 * x, 2 * y, depth), **below.placing())]
