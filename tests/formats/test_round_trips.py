"""Seeded random scenes, written and read again."""

import json
import math
import random

import jsonschema
import pytest

import physplug as pp
from physplug.formats import load, native, save
from physplug.formats.native.schema import schema
from physplug.model import affectors, geometry, joints
from physplug.model.actors import ACTOR_KINDS, ActorDef, ShapeDef
from physplug.model.appearance import Image, Label, Style
from physplug.model.avatars import AvatarDef
from physplug.model.joints import JointDef, Motor, Spring
from physplug.model.materials import Filter, MaterialDef
from physplug.model.scene import Scene
from physplug.model.triggers import Trigger

pytestmark = pytest.mark.filterwarnings("ignore:.*cannot hold")

SEEDS = range(40)
NAMES = ("a", "a", "ground", "window", "body0", "1,2", 'é "级" <&>\n\\\x7f')


class Dice(random.Random):
    """Makes scenes. With `in_rube` they hold only the physics that R.U.B.E has."""

    in_rube = False

    def some(self, **fields):
        return {name: value for name, value in fields.items() if self.random() < 0.5}

    def size(self):
        return self.uniform(0.2, 2)

    def signed(self):
        return self.uniform(-3, 3)

    def point(self):
        return self.signed(), self.signed()

    def pair(self):
        return self.point(), self.point()

    def names(self):
        properties = self.some(n=3, f=2.0, s="x", b=True, v=self.point(), c=(1, 2, 3, 4))
        return self.some(
            name=self.choice(NAMES), path="p/q", tags=("t", "u"), properties=properties
        )

    def shape(self):
        placed = self.some(offset=self.point(), rotation=self.signed())
        turns = [i * math.tau / 11 for i in range(11)]
        star = [pp.Vec2(self.size(), 0).rotated(turn) for turn in turns]
        form = self.choice(
            [
                geometry.Circle(self.size(), **placed),
                geometry.Box((self.size(), self.size()), **self.some(radius=0.05), **placed),
                geometry.Capsule(0.1, self.size(), **placed),
                geometry.Polygon(star, **placed),
                geometry.Segment(*self.pair(), **self.some(radius=0.1)),
                geometry.Chain(star, **self.some(closed=True, radius=0.1)),
            ]
        )
        material = MaterialDef(**self.some(density=self.size(), friction=0.0, restitution=0.15))
        layers = Filter(**self.some(category=self.getrandbits(16), mask=0, group=-2))
        return ShapeDef(
            form,
            material,
            Filter(mask=0) if self.in_rube else layers,
            **self.some(sensor=True, style=Style(stroke="#123", stroke_width=2)),
            **self.names(),
        )

    def actor(self, kind):
        return ActorDef(
            kind=kind,
            shapes=[self.shape() for _ in range(self.randrange(3))],
            position=self.point(),
            **self.some(rotation=3 * self.signed(), velocity=self.point(), bullet=True),
            **self.some(angular_velocity=self.signed(), mass=self.size(), inertia=self.size()),
            **self.some(center_of_mass=self.point(), linear_damping=0.5, angular_damping=0.5),
            **self.some(gravity_scale=0.5, fixed_rotation=True, can_sleep=False),
            **self.some(style=Style(fill="red"), labels=[Label("hi", self.point(), size=1)]),
            **self.some(triggers=[Trigger("impulse", "end", "a", "other", self.point())]),
            **self.names(),
        )

    def joint(self):
        at = self.choice([{}, {"anchor": self.point()}, {"local_anchors": self.pair()}])
        between = self.choice([{}, {"anchors": self.pair()}, {"local_anchors": self.pair()}])
        axis = self.choice([{}, {"axis": self.point()}, {"local_axis": self.point()}])
        springs = [Spring(self.size(), 0.5), Spring(0), Spring(stiffness=self.size(), damping=0.5)]
        spring = self.some(spring=self.choice(springs))
        motor = self.some(motor=Motor(self.signed(), self.size(), self.random() < 0.5))
        driven = motor | self.some(limits=(-self.size(), self.size()), limits_enabled=False)
        driven |= self.some(reference_angle=self.signed()) | ({} if self.in_rube else spring)
        # R.U.B.E's rigid wheel is a hinge, which differs on the way together from far apart.
        wheel_at = self.some(anchor=self.point()) if self.in_rube and not spring else at
        length, caps = self.some(length=self.size()), {"max_force": 2.0, "max_torque": 1.0}
        return self.choice(
            [
                joints.Revolute(**at, **driven),
                joints.Prismatic(**at, **axis, **driven),
                joints.Wheel(**wheel_at, **axis, **spring, **motor),
                joints.Weld(**at, **spring),
                joints.Distance(**between, **length, **spring),
                joints.Rope(**between, **length),
                joints.Pulley(**between, ground_anchors=((0, 30), (5, 30)), ratio=self.size()),
                joints.FrictionJoint(**at, **caps),
                joints.MotorJoint(**self.some(offset=self.point(), angle=self.signed()), **caps),
                joints.Mouse(**at, **self.some(point=self.point()), **spring, max_force=9.0),
            ]
        )

    def scene(self):
        """Each joint has a dynamic actor of its own, so that no scene is chaotic."""
        actors, entries = [self.actor(self.choice(ACTOR_KINDS[:2]))], []
        for _ in range(6):
            joint = self.joint()
            first = None if joint.type == "mouse" else self.choice([None, 0])
            entries.append(JointDef(joint, first, len(actors), **self.names()))
            actors.append(self.actor("dynamic"))
        hinges = [i for i, e in enumerate(entries) if e.joint.type in ("revolute", "prismatic")]
        if len(hinges) > 1:
            entries.append(JointDef(joints.Gear(ratio=self.size()), *hinges[:2]))
        settings = self.some(gravity=self.point(), time_step=1 / 100, sleep=False, skin=0.01)
        return Scene(actors=actors, joints=entries, **settings, **self.names())

    def whole_scene(self):
        scene, wood = self.scene(), MaterialDef(density=0.5, name="wood")
        shapes = [self.shape().replace(material=m) for m in (wood, wood.replace(friction=1))]
        wind = affectors.Drag(linear=1, wind=self.point())
        plugged = affectors.PluginAffector("swirl", {"rate": 2.0, "axes": [1, 2]})
        return scene.replace(
            materials=self.choice([[wood], [wood, wood.replace(density=2), MaterialDef()]]),
            actors=[*scene.actors, ActorDef(shapes=shapes, avatar=AvatarDef(), sleeping=True)],
            zones=[affectors.ZoneDef([geometry.Circle(1)], follow=1, **self.names())],
            affectors=[affectors.AffectorDef(wind, zone=0, mask=3), affectors.AffectorDef(plugged)],
            images=[Image(file="a.png", actor=0, tint=(1, 2, 3, 4), corners=self.pair())],
            labels=[Label("hi", color="#fff")],
            **self.some(bounds=((-9, -9), (9, 9)), window=((0, 0), (1, 1)), substeps=3),
            **self.some(backend_options={"box2d": {"sub_stepping": True}}, category_names=["a"]),
        )


def again(scene, path, format=None):
    lost = save(scene, path, format=format)
    return load(path).replace(folder=None), lost


def leaves(data, place=""):
    if not isinstance(data, dict | list):
        return {place: float(f"{data:.10g}") if isinstance(data, float) else data}
    items = data.items() if isinstance(data, dict) else enumerate(data)
    return {k: v for key, item in items for k, v in leaves(item, f"{place}/{key}").items()}


@pytest.mark.parametrize("extension", ["json", "toml"])
def test_our_format_holds_everything_exactly(tmp_path, extension):
    for seed in SEEDS:
        scene = Dice(seed).whole_scene()
        back, lost = again(scene, tmp_path / f"scene.{extension}")
        assert (back, lost) == (scene, []), seed
        assert repr(back) == repr(native.from_data(json.loads(json.dumps(native.to_data(scene)))))


def test_what_we_write_meets_the_schema():
    validator = jsonschema.Draft202012Validator(schema())
    for seed in SEEDS[:8]:
        validator.validate(native.to_data(Dice(seed).whole_scene()))


def test_physix_holds_actors_and_joints_but_for_the_rounding_of_degrees(tmp_path):
    for seed in SEEDS:
        scene = Dice(seed).scene()
        back, lost = again(scene, tmp_path / "scene.physix")
        assert lost == []
        assert leaves(native.to_data(back)) == leaves(native.to_data(scene)), seed


def after_some_steps(scene):
    world = pp.system("builtin").create_world(scene)
    world.run(steps=10)
    return world.state().positions


@pytest.mark.parametrize("units_per_meter", [1, 4])
def test_rube_holds_the_motion(tmp_path, units_per_meter):
    for seed in SEEDS:
        dice = Dice(seed)
        dice.in_rube = True
        scene = dice.scene().replace(units_per_meter=units_per_meter)
        back, _ = again(scene, tmp_path / "scene.json", "rube")
        expected = after_some_steps(scene) / units_per_meter
        assert after_some_steps(back) == pytest.approx(expected, abs=2e-3), seed
