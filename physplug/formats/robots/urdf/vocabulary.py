"""What of a URDF is read. All else is listed as skipped, or refused if it would move the robot."""

from collections.abc import Mapping

from physplug.formats.faults import Fault
from physplug.formats.robots.elements import EXPAND_XACRO, Element
from physplug.formats.robots.reading import Reading
from physplug.model.errors import suggestion

# Each element's attributes, and its children.
_READ: Mapping[str, tuple[str, str]] = {
    "robot": ("name version", "link joint material"),
    "link": ("name concave", "inertial visual collision contact material"),
    "inertial": ("", "origin mass inertia"),
    "visual": ("name", "origin geometry material"),
    "collision": ("name concave group mask", "origin geometry material"),
    "material": ("name", "color"),
    "contact": ("", "lateral_friction restitution"),
    "joint": ("name type", "origin parent child axis limit dynamics mimic"),
    "origin": ("xyz rpy quat_xyzw", ""),
    "inertia": ("ixx ixy ixz iyy iyz izz", ""),
    "limit": ("lower upper effort velocity twist", ""),
    "dynamics": ("damping friction armature spring_stiffness spring_reference", ""),
    "mimic": ("joint multiplier offset", ""),
    "mass": ("value", ""),
    "axis": ("xyz", ""),
}
_SINGLE = {"inertial", "origin", "mass", "inertia", "geometry", "contact"}
_SINGLE |= {"parent", "child", "axis", "limit", "dynamics", "mimic"}
_LACKING = {
    "deformable": "deformables",
    "reduced_deformable": "deformables",
    "loop": "equalities",
    "loop_joint": "equalities",
    "constraint": "equalities",
    "drake:ball_constraint": "equalities",
    "drake:linear_bushing_rpy": "equalities",
    "drake:joint": "equalities",
    "drake:tendon_constraint": "tendons",
    "drake:linear_spring_damper": "tendons",
}
# Near to a word of ours in spelling, and no slip.
_OTHERS = {"joint_properties", "inertia_scaling", "rolling_friction", "spinning_friction"}
_OTHERS |= {"coulomb_friction", "collision_checking", "self_collision_checking"}


def survey(element: Element, reading: Reading) -> None:
    attributes, children = (words.split() for words in _READ[element.tag])
    for key in element.attributes:
        if key not in attributes and not key.startswith(("xmlns", "xsi:")):
            _pass_over(f"{key} of <{element.tag}>", key, attributes, element, reading)
    seen = set()
    for child in element.children:
        if child.tag.startswith("xacro:"):
            raise Fault(EXPAND_XACRO, child.place)
        if child.tag in _LACKING:
            reading.lack(_LACKING[child.tag], f"line {child.line}", f"<{child.tag}>")
        elif child.tag not in children:
            _pass_over(f"<{child.tag}>", child.tag, children, child, reading)
        elif child.tag in seen and child.tag in _SINGLE:
            reading.warn(f"line {child.line}", f"of several <{child.tag}>, only the first counts.")
        elif child.tag in _READ:
            survey(child, reading)
        seen.add(child.tag)


def _pass_over(what: str, word: str, known: list[str], element: Element, reading: Reading) -> None:
    alike = [each for each in known if abs(len(each) - len(word)) <= 2 and word not in _OTHERS]
    if hint := suggestion(word.lower(), [each for each in alike if each[0] == word[0].lower()]):
        reading.warn(f"line {element.line}", f"{what} is not URDF, and is skipped.{hint}")
    else:
        reading.skip(f"line {element.line}", what)
