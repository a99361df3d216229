"""A link's <collision> and <visual> elements."""

from pathlib import Path
from typing import Any

from physplug.formats.faults import Fault, at
from physplug.formats.robots.elements import EXPAND_XACRO, Element
from physplug.formats.robots.reading import Reading
from physplug.formats.robots.surfaces import THICKNESS, scaling, style_of, thickened
from physplug.formats.robots.tree import DENSITY, Y_TO_Z, Frame
from physplug.geometry.meshes.forms import MESH_SUFFIXES, objects_in, triangles_in
from physplug.model import checks
from physplug.model.actors import ShapeDef
from physplug.model.appearance import Style, Visual
from physplug.model.errors import FileError
from physplug.model.geometry import AnyGeometry, Box, Capsule, Cylinder, Mesh, Plane, Sphere
from physplug.model.joints import X, Y, Z
from physplug.model.materials import ALL_CATEGORIES, DEFAULT_MATERIAL, Filter, MaterialDef
from physplug.model.vectors import Quaternion

_ZEROS = (0.0, 0.0, 0.0)


def origin_of(holder: Element) -> Frame:
    origin = holder.first("origin")
    position, angles = origin.numbers("xyz", 3, _ZEROS), origin.numbers("rpy", 3, _ZEROS)
    parts = origin.numbers("quat_xyzw", 4, ())
    with at(origin.place):
        roll, pitch, yaw = map(Quaternion.from_axis_angle, (X, Y, Z), checks.vec3(angles, "rpy"))
        rotation = checks.quaternion(parts, "quat_xyzw") if parts else yaw * pitch * roll
        return Frame(checks.vec3(position, "xyz"), rotation)


class Shapes:
    def __init__(self, robot: Element, reading: Reading) -> None:
        self._reading = reading
        self._folders: list[Path] = []
        if meshdir := robot.first("mujoco").first("compiler").attributes.get("meshdir"):
            self._folders.append(reading.folder / meshdir)
        # A material that one link spells out may be named by any other.
        self._styles: dict[str, Style] = {}
        for material in (*robot.all("material"), *robot.walk()):
            if material.tag == "material" and (style := _own_style(material)):
                self._styles.setdefault(material.attributes.get("name", ""), style)
        self._styles.pop("", None)

    def colliding(self, link: Element, group: int, *, static: bool) -> list[ShapeDef]:
        contact = link.first("contact")
        friction = contact.first("lateral_friction").number("value", DEFAULT_MATERIAL.friction)
        restitution = contact.first("restitution").number("value", 0.0)
        with at(contact.place):
            material = MaterialDef(density=DENSITY, friction=friction, restitution=restitution)
        shapes = []
        for collision in link.all("collision"):
            # Bullet's word for an exact surface.
            concave = (link.attributes | collision.attributes).get("concave", "no")
            if geometry := self._geometry(collision, static, concave not in ("no", "false")):
                # Bullet's own, whose -1 is all.
                category, mask = (
                    int(checks.number(collision.number(key, usual), key)) & ALL_CATEGORIES
                    for key, usual in (("group", 1), ("mask", -1))
                )
                layers = Filter(category=category, mask=mask, group=group)
                name = collision.attributes.get("name")
                shapes.append(ShapeDef(geometry, material, layers, name=name))
        return shapes

    def visuals(self, link: Element) -> list[Visual]:
        visuals = []
        for visual in link.all("visual"):
            if geometry := self._geometry(visual, static=True, concave=True):
                holders = (visual, visual.first("geometry"), link)
                styles = (self._style(holder.first("material")) for holder in holders)
                visuals.append(Visual(geometry, next(filter(None, styles), None)))
        return visuals

    def _style(self, material: Element) -> Style | None:
        return _own_style(material) or self._styles.get(material.attributes.get("name", ""))

    def _geometry(self, holder: Element, static: bool, concave: bool) -> AnyGeometry | None:
        forms = [form for form in holder.first("geometry").children if form.tag != "material"]
        if not forms:
            self._reading.warn(f"line {holder.line}", f"a <{holder.tag}> has no geometry.")
            return None
        form, frame = forms[0], origin_of(holder)
        if len(forms) > 1:
            self._reading.warn(f"line {form.line}", "of several geometries, only the first counts.")
        kind = form.tag.removeprefix("drake:")
        if kind == "mesh":
            return self._mesh(form, holder, frame, static, concave)
        if kind not in _SIZES or (kind == "plane" and not static):
            if form.tag.startswith("xacro:"):
                raise Fault(EXPAND_XACRO, form.place)
            self._cannot(holder, form, f"a <{form.tag}> as <{holder.tag}>")
            return None
        sizes = [n for key, count in _SIZES[kind].items() for n in form.numbers(key, count)]
        if sizes and min(sizes) == 0 and not (kind == "capsule" and sizes[0]):
            if kind == "sphere" or sizes.count(0) > 1 or not sizes[0] + (kind == "box"):
                self._reading.skip(f"line {form.line}", f"a <{kind}> of no size")
                return None
            self._reading.warn(f"line {form.line}", f"a flat <{kind}> is made 1 mm thick.")
            sizes = [size or THICKNESS for size in sizes]
        upright = frame.inner(Frame(rotation=Y_TO_Z)).placing()
        normal = form.numbers("normal", 3, Z)
        with at(form.place):
            match kind:
                case "box":
                    return Box(sizes, **frame.placing())
                case "sphere":
                    return Sphere(sizes[0], **frame.placing())
                case "cylinder":
                    return Cylinder(sizes[0], sizes[1], **upright)
                case "capsule":
                    return Capsule(sizes[0], sizes[1] + 2 * sizes[0], **upright)
            return Plane(normal, **frame.placing())

    def _cannot(self, holder: Element, form: Element, what: str) -> None:
        if holder.tag == "collision":
            self._reading.lack("geometry", f"line {form.line}", what)
        else:
            self._reading.warn(f"line {form.line}", f"{what} is not drawn.")

    def _mesh(
        self, form: Element, holder: Element, frame: Frame, static: bool, concave: bool
    ) -> AnyGeometry | None:
        name, solid = form.text("filename"), holder.tag == "collision"
        if "${" in name:
            raise Fault(EXPAND_XACRO, form.place)
        count = 1 if form.attributes.get("scale", "").strip().replace(".", "").isdigit() else 3
        factors = form.numbers("scale", count, (1.0, 1.0, 1.0)) * (3 // count)
        if (suffix := Path(name).suffix.lower()) not in MESH_SUFFIXES:
            self._cannot(holder, form, f"a mesh that ends in {suffix!r:.20}")
            return None
        with at(form.place):
            if (path := self._reading.find(name, self._folders)) is None:
                self._missing(form, name, solid)
                return None
            fields: Any = {**scaling(factors), **frame.placing()}
            mesh = Mesh(self._reading.name_of(path), **fields)
            if not solid:
                return mesh
            try:
                points, apart = triangles_in(path).vertices * factors, objects_in(path)
            except FileError as error:
                raise Fault(str(error)) from None
            slab = thickened(points)
            if static and (slab or concave):
                return mesh
            if concave and not (slab or apart):
                self._reading.warn(f"line {form.line}", "a concave mesh that moves is its hull.")
            if slab:
                self._reading.warn(f"line {form.line}", "a flat mesh is made 1 mm thick.")
                return slab.replace(**frame.placing())
            return mesh.replace(convex="objects" if apart else "hull")

    def _missing(self, form: Element, name: str, solid: bool) -> None:
        remedy = " Name the folder of its package with --packages, or packages=." * ("://" in name)
        if solid and "geometry" not in self._reading.options.waived:
            raise Fault(f"the collision mesh {name!r:.200} is not there.{remedy}")
        kind = "collision" if solid else "visual"
        cause = f"a {kind} mesh is not there, and is left out.{remedy}"
        self._reading.warn(f"line {form.line}, {name!r:.200}", cause)


_SIZES: dict[str, dict[str, int]] = {
    "box": {"size": 3},
    "sphere": {"radius": 1},
    "cylinder": {"radius": 1, "length": 1},
    "capsule": {"radius": 1, "length": 1},
    "plane": {},
}


def _own_style(material: Element) -> Style | None:
    color = material.first("color")
    count = 3 if len(color.attributes.get("rgba", "").split()) == 3 else 4
    parts = (*color.numbers("rgba", count, ()), 1.0)[:4]
    if len(parts) < 4:
        return None
    # Some count to 255.
    return style_of([part / 255 for part in parts[:3]] + [1.0] if max(parts) > 2 else parts)
