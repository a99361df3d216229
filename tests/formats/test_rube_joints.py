"""Each R.U.B.E joint type, against the same joint made by hand in pybox2d."""

import json

import pytest

import physplug as pp

Box2D = pytest.importorskip("Box2D")

# A static frame and two turned, moving boxes that touch nothing.
BODIES = [((0, 5), 0.25, (0, 0), 0), ((1, 3), 0.5, (1, 0), 1), ((4, 3), -0.25, (0, 1), -2)]
BOX = [(-0.5, -0.25), (0.5, -0.25), (0.5, 0.25), (-0.5, 0.25)]
BOX2D_NAMES = {
    "anchorA": "localAnchorA",
    "anchorB": "localAnchorB",
    "refAngle": "referenceAngle",
    "frequency": "frequencyHz",
    "springFrequency": "frequencyHz",
    "springDampingRatio": "dampingRatio",
}
BOX2D_NAMES_BY_TYPE = {
    "revolute": {"lowerLimit": "lowerAngle", "upperLimit": "upperAngle"},
    "prismatic": {"lowerLimit": "lowerTranslation", "upperLimit": "upperTranslation"},
    "motor": {"refAngle": "angularOffset"},
    "mouse": {"anchorB": "target"},
}
APART = {"anchorA": (0.25, -0.5), "anchorB": (0.25, 0.125)}
# The second box's origin in the frame of the static body, and the first box's.
SECOND, FIRST = (3.38084, -2.92744), (0.47411, -2.18523)
MOTOR = {"enableMotor": True, "motorSpeed": 2.0}
LIMITS = {"enableLimit": True, "lowerLimit": -0.25, "upperLimit": 0.5}


def joint(kind, first=0, second=1, **fields):
    return {"type": kind, "bodyA": first, "bodyB": second, **fields}


CASES = {
    "revolute": [
        joint("revolute", anchorA=FIRST, refAngle=0.125, maxMotorTorque=5.0, **MOTOR, **LIMITS)
    ],
    "prismatic": [
        joint(
            "prismatic",
            anchorA=FIRST,
            localAxisA=(0.6, 0.8),
            refAngle=0.25,
            maxMotorForce=30.0,
            **MOTOR,
            **LIMITS,
        )
    ],
    "distance": [joint("distance", length=1.5, frequency=1.5, dampingRatio=0.25, **APART)],
    "rope": [joint("rope", maxLength=2.5, **APART)],
    "wheel": [
        joint(
            "wheel",
            anchorA=FIRST,
            localAxisA=(0.0, 1.0),
            springFrequency=1.25,
            springDampingRatio=0.25,
            maxMotorTorque=0.125,
            **MOTOR,
        )
    ],
    "weld": [joint("weld", anchorA=FIRST, refAngle=1.0, frequency=1.25, dampingRatio=0.125)],
    "friction": [joint("friction", 1, 2, maxForce=0.5, maxTorque=0.05, **APART)],
    "motor": [
        joint(
            "motor",
            linearOffset=(1.0, -1.0),
            refAngle=1.0,
            maxForce=50.0,
            maxTorque=5.0,
            correctionFactor=0.25,
        )
    ],
    "pulley": [
        joint(
            "pulley",
            1,
            2,
            groundAnchorA=(1.0, 9.0),
            groundAnchorB=(4.0, 9.0),
            lengthA=6.0,
            lengthB=6.0,
            ratio=1.5,
        )
    ],
    "gear": [
        joint("revolute", anchorA=FIRST, refAngle=0.25),
        joint("prismatic", 0, 2, anchorA=SECOND, localAxisA=(0.0, 1.0), refAngle=-0.5),
        joint("gear", 1, 2, joint1=0, joint2=1, ratio=2.0),
    ],
    "mouse": [
        joint(
            "mouse",
            target=(2.0, 4.0),
            anchorB=(1.25, 3.125),
            maxForce=100.0,
            frequency=2.0,
            dampingRatio=0.75,
        )
    ],
}


def vector(pair):
    return dict(zip("xy", pair, strict=True))


def export(joints):
    xs, ys = zip(*BOX, strict=True)
    fixture = {"density": 2, "filter-maskBits": 0, "polygon": {"vertices": {"x": xs, "y": ys}}}
    return {
        **dict.fromkeys(("warmStarting", "continuousPhysics"), True),
        "gravity": vector((0, -10)),
        "body": [
            {
                "type": 2 if index else 0,
                "awake": True,
                "position": vector(position),
                "angle": angle,
                "linearVelocity": vector(velocity),
                "angularVelocity": spin,
                "fixture": [fixture],
            }
            for index, (position, angle, velocity, spin) in enumerate(BODIES)
        ],
        "joint": [
            {key: vector(value) if type(value) is tuple else value for key, value in each.items()}
            for each in joints
        ],
    }


def in_raw_box2d(joints):
    world = Box2D.b2World(gravity=(0, -10), doSleep=False)
    bodies, made = [], []
    for index, (position, angle, velocity, spin) in enumerate(BODIES):
        create = world.CreateDynamicBody if index else world.CreateStaticBody
        body = create(position=position, angle=angle, linearVelocity=velocity, angularVelocity=spin)
        body.CreatePolygonFixture(vertices=BOX, density=2, maskBits=0)
        bodies.append(body)
    for given in joints:
        fields = dict(given)
        kind = fields.pop("type")
        target = fields.pop("target", None)
        definition = getattr(Box2D, f"b2{kind.title()}JointDef")()
        if kind not in ("motor", "gear", "mouse"):
            fields = {"anchorA": (0, 0), "anchorB": (0, 0)} | fields
        names = BOX2D_NAMES | BOX2D_NAMES_BY_TYPE.get(kind, {})
        for key, value in fields.items():
            among = bodies if key.startswith("body") else made if key.startswith("joint") else None
            assert hasattr(type(definition), names.get(key, key)), key
            setattr(definition, names.get(key, key), value if among is None else among[value])
        made.append(world.CreateJoint(definition))
        if target:
            made[-1].target = target
    for _ in range(60):
        world.Step(1 / 60, 8, 3)
    return [part for b in bodies for part in (*b.position, *b.GetWorldPoint((1, 0)))]


def in_physplug(scene):
    world = pp.system("box2d").create_world(scene)
    world.run(steps=60)
    return [
        part
        for actor in world.state().actors
        for part in (*actor.position, *(actor.position + pp.Vec2(1, 0).rotated(actor.rotation)))
    ]


@pytest.mark.parametrize("kind", CASES)
def test_a_joint_moves_as_in_raw_box2d_and_again_once_written(read, tmp_path, kind):
    expected = pytest.approx(in_raw_box2d(CASES[kind]), abs=2e-3)
    assert in_raw_box2d([]) != expected
    scene = read(export(CASES[kind]))
    assert in_physplug(scene) == expected
    assert pp.save(scene, tmp_path / "again.json", format="rube") == []
    assert in_physplug(pp.load(tmp_path / "again.json")) == expected


def test_gears_are_written_last_and_count_among_the_other_joints(tmp_path):
    world = pp.system("builtin").create_world()
    for y in (0, 5):
        wheels = [world.create_dynamic_actor(pp.Circle(0.4), position=(x, y)) for x in (0, 1)]
        hinges = [world.create_joint(pp.Revolute(), wheel) for wheel in wheels]
        world.create_joint(pp.Gear(ratio=2), *hinges)
    pp.save(world, tmp_path / "gears.json", format="rube")
    joints = json.loads((tmp_path / "gears.json").read_text())["joint"]
    assert [joint["bodyB"] for joint in joints[:4]] == [0, 1, 2, 3]
    assert [(joint["joint1"], joint["joint2"]) for joint in joints[4:]] == [(0, 1), (2, 3)]
