"""The rest of the covered names. Each program runs on the real pybox2d and on ours."""

import pytest

import physplug as pp

DT = 1 / 60
# In a second Box2D falls g * dt / 2 too far, and an engine that moves first as much too little.
STEP_ERROR = 10 * DT


def run(world, steps):
    for _ in range(steps):
        world.Step(DT, 8, 3)
        world.ClearForces()


def crate(world, **body):
    made = world.CreateDynamicBody(**body)
    made.CreatePolygonFixture(box=(0.5, 0.5), density=2, friction=0.5)
    return made


def floor(world):
    ground = world.CreateStaticBody(position=(0, -1))
    ground.CreatePolygonFixture(box=(20, 1), friction=0.5)
    return ground


JOINTS = {
    "Revolute": {"anchor": (0, 0), "enableMotor": True, "motorSpeed": 1, "maxMotorTorque": 1e3},
    "Prismatic": {"anchor": (1, 0), "axis": (1, 1), "enableLimit": True, "lowerTranslation": -1},
    "Distance": {"anchorA": (1, 2), "anchorB": (1, 0), "frequencyHz": 1, "dampingRatio": 1},
    "Wheel": {"anchor": (1, 0), "axis": (0, 1), "frequencyHz": 1},
    "Weld": {"anchor": (0.5, 0)},
    "Rope": {"anchorA": (1, 1), "anchorB": (1, 0), "maxLength": 2},
    "Friction": {"anchor": (1, 0), "maxForce": 18, "maxTorque": 1},
    "Motor": {"linearOffset": (2, 1), "angularOffset": 1, "maxForce": 500, "maxTorque": 500},
    "Mouse": {"target": (1, 0), "maxForce": 1e3, "frequencyHz": 1},
}


@pytest.mark.requires("joint_loads")
@pytest.mark.parametrize(
    "kind", [pytest.param(k, marks=pytest.mark.requires(f"{k.lower()}_joint")) for k in JOINTS]
)
def test_each_joint_holds_a_crate_where_box2d_does(both, kind):
    def program(b2):
        world = b2.b2World()
        ground, body = world.CreateStaticBody(), crate(world, position=(1, 0))
        joint = getattr(world, f"Create{kind}Joint")(bodyA=ground, bodyB=body, **JOINTS[kind])
        run(world, 60)
        assert type(joint).__name__ == f"b2{kind}Joint"
        assert [(edge.other, edge.joint) for edge in body.joints] == [(ground, joint)]
        return (*body.position, body.angle), joint.GetReactionForce(1 / DT).length

    (pose, force), (our_pose, our_force) = both(program)
    assert our_pose == pytest.approx(pose, abs=0.02)
    assert our_force == pytest.approx(force, rel=0.05)


@pytest.mark.requires("gear_joint", "pulley_joint")
def test_gear_and_pulley_keep_their_ratios(both):
    def program(b2):
        world = b2.b2World()
        ground = world.CreateStaticBody()
        a, b, c, d = (crate(world, position=(3 * i, 0)) for i in range(4))
        hinges = [
            world.CreateRevoluteJoint(bodyA=ground, bodyB=x, anchor=x.position) for x in (a, b)
        ]
        world.CreateGearJoint(bodyA=a, bodyB=b, joint1=hinges[0], joint2=hinges[1], ratio=2)
        hinges[0].motorEnabled, hinges[0].motorSpeed, hinges[0].maxMotorTorque = True, 2, 1e3
        definition = b2.b2PulleyJointDef()
        definition.Initialize(c, d, (6, 5), (9, 5), c.position, d.position, 2)
        world.CreateJoint(definition)
        run(world, 60)
        return a.angle, b.angle, c.position.y, d.position.y

    theirs, ours = both(program)
    assert ours == pytest.approx(theirs, abs=0.4 * STEP_ERROR)  # The pulley falls at 0.4 g.


@pytest.mark.requires("joint_loads", "mouse_joint")
def test_joint_settings_change_while_running(both):
    def program(b2):
        world = b2.b2World(gravity=(0, 0))
        ground, slider, held = world.CreateStaticBody(), crate(world), crate(world, position=(0, 5))
        rail = world.CreatePrismaticJoint(bodyA=ground, bodyB=slider, anchor=(0, 0), axis=(1, 0))
        mouse = world.CreateMouseJoint(bodyA=ground, bodyB=held, target=(0, 5), maxForce=1e3)
        run(world, 40)
        rail.motorEnabled, rail.motorSpeed, rail.maxMotorForce = True, 2, 50
        rail.limitEnabled, rail.limits = True, (0, 1)
        mouse.target = (2, 6)
        run(world, 45)
        return rail.translation, rail.GetMotorForce(1 / DT) / 50, *held.position

    for numbers in both(program):
        assert numbers == pytest.approx((1, 1, 2, 6), abs=0.02)


def test_mass_follows_fixtures_until_set_and_density_waits_for_a_reset(both):
    def program(b2):
        world = b2.b2World()
        body = crate(world)
        numbers = []

        def weigh():
            numbers.extend((body.mass, body.inertia, *body.localCenter))

        wing = body.CreatePolygonFixture(vertices=[(1, 0), (3, 0), (1, 2)], density=1)
        weigh()
        wing.density = 3
        weigh()
        body.ResetMassData()
        weigh()
        numbers.extend((wing.massData.mass, wing.massData.I, *wing.shape.centroid))
        body.massData = b2.b2MassData(mass=5, center=(1, 0), I=7)
        weigh()
        body.DestroyFixture(wing)
        weigh()
        return numbers

    theirs, ours = both(program)
    assert ours == pytest.approx(theirs, abs=1e-4)


def test_forces_impulses_and_damping_give_box2ds_velocities(both):
    def program(b2):
        world = b2.b2World(gravity=(0, 0))
        pushed = crate(world, position=(0, 5))
        damped = crate(world, linearDamping=6, angularDamping=3, angularVelocity=4)
        damped.linearVelocity.x = 10
        pushed.ApplyForce((60, 0), (0, 5.5), True)
        pushed.ApplyLinearImpulse((0, 2), pushed.worldCenter, True)
        run(world, 10)
        pushed.ApplyTorque(100, True)
        world.ClearForces()
        run(world, 1)
        return [
            x for body in (pushed, damped) for x in (*body.linearVelocity, body.angularVelocity)
        ]

    theirs, ours = both(program)
    assert ours == pytest.approx(theirs, rel=1e-3, abs=1e-5)


@pytest.mark.requires("sleep")
def test_a_push_without_waking_leaves_a_sleeper_alone(both):
    def program(b2):
        world = b2.b2World()
        body = world.CreateDynamicBody(
            awake=False, fixtures=b2.b2FixtureDef(shape=b2.b2CircleShape(radius=1), density=1)
        )
        body.ApplyForceToCenter((100, 0), False)
        body.ApplyLinearImpulse((1, 0), (0, 0), False)
        run(world, 5)
        return body.awake, tuple(body.position)

    assert both(program) == ((False, (0, 0)),) * 2


def test_a_static_body_is_moved_and_then_set_free(both):
    def program(b2):
        world = b2.b2World()
        body = world.CreateStaticBody(gravityScale=0.5)
        body.CreateCircleFixture(radius=1, density=1)
        body.position += (2, 3)
        body.angle = 4
        run(world, 5)
        body.type = b2.b2_dynamicBody
        run(world, 60)
        return *body.position, body.angle, body.mass

    theirs, ours = both(program)
    assert ours == pytest.approx(theirs, abs=STEP_ERROR)


@pytest.mark.requires("pre_contact")
def test_pre_solve_vetoes_and_drives_a_belt(both):
    def program(b2):
        class Listener(b2.b2ContactListener):
            def PreSolve(self, contact, old):
                contact.enabled = ghost not in (contact.fixtureA.body, contact.fixtureB.body)
                contact.tangentSpeed = 1

        world = b2.b2World(contactListener=Listener())
        floor(world)
        ghost, rider = crate(world, position=(-5, 0.515)), crate(world, position=(0, 0.515))
        run(world, 60)
        return ghost.position.y, rider.linearVelocity.x

    theirs, ours = both(program)
    assert ours == pytest.approx(theirs, abs=STEP_ERROR)


@pytest.mark.requires("pre_contact")
def test_a_contact_filter_takes_the_place_of_the_bits(both):
    def program(b2):
        class OnlyMarked(b2.b2ContactFilter):
            def ShouldCollide(self, a, b):
                return bool(a.body.userData or b.body.userData)

        world = b2.b2World(contactFilter=OnlyMarked())
        floor(world).fixtures[0].filterData = b2.b2Filter(maskBits=0)
        bodies = [crate(world, position=(3 * i, 0.515), userData=i) for i in range(2)]
        run(world, 60)
        return [body.position.y for body in bodies]

    theirs, ours = both(program)
    assert ours == pytest.approx(theirs, abs=STEP_ERROR)


def test_a_resting_contact_has_box2ds_order_normal_and_impulse(both):
    def program(b2):
        seen = []

        class Listener(b2.b2ContactListener):
            def PostSolve(self, contact, impulse):
                manifold = contact.worldManifold
                seen[:] = *manifold.normal, sum(impulse.normalImpulses)

        world = b2.b2World(contactListener=Listener())
        ball = world.CreateDynamicBody(position=(0, 0.505))
        ball.CreateCircleFixture(radius=0.5, density=1)
        ground = floor(world)
        run(world, 20)
        (edge,) = ball.contacts
        assert (edge.other, edge.contact.fixtureA.body) == (ground, ground)
        assert [contact.touching for contact in world.contacts] == [True]
        return seen

    theirs, ours = both(program)
    assert ours == pytest.approx(theirs, abs=0.003)


def test_a_box_query_finds_what_is_under_a_point_until_told_to_stop(both):
    def program(b2):
        world = b2.b2World()
        for x in 0, 0.2, 0.4, 5:
            crate(world, position=(x, 0))

        class Query(b2.b2QueryCallback):
            def ReportFixture(self, fixture):
                found.append(fixture.TestPoint((0.1, 0.1)))
                return len(found) < most

        results = []
        for most in 9, 2:  # noqa: B007
            found = []
            world.QueryAABB(Query(), b2.b2AABB(lowerBound=(0, 0), upperBound=(0.2, 0.2)))
            results.append(found)
        return results

    assert both(program) == ([[True] * 3, [True] * 2],) * 2


def test_destroying_a_body_says_goodbye_to_its_joints_and_fixtures(both):
    def program(b2):
        gone = []

        class Listener(b2.b2DestructionListener):
            def SayGoodbye(self, doomed):
                gone.append(isinstance(doomed, b2.b2Joint))

        world = b2.b2World(destructionListener=Listener())
        first, second = crate(world), crate(world)
        world.CreateWeldJoint(bodyA=first, bodyB=second)
        world.DestroyBody(first)
        return gone, world.bodyCount, world.jointCount, second.joints

    assert both(program) == (([True, False], 1, 0, []),) * 2


def test_vector_arithmetic(real, install):
    def program(b2):
        v = b2.b2Vec2(3, 4)
        w = (2 * v - (1, 1)) / 2 + -v
        w += v
        w[0] *= 2
        frame = b2.b2Transform((1, 2), b2.b2Rot(0.5))
        vectors = w, v.skew, b2.b2Cross(2.0, v), b2.b2Mul(frame, v), b2.b2MulT(frame, v)
        return [*(x for each in vectors for x in each), v.dot(w), v.cross(w), v.Normalize(), *v]

    assert program(install("builtin")) == pytest.approx(program(real), abs=1e-5)


def test_what_would_crash_pybox2d_is_an_error(install):
    b2 = install("builtin")
    world = b2.b2World()
    body = crate(world)
    world.DestroyBody(body)
    with pytest.raises(pp.DestroyedError):
        world.DestroyBody(body)
    with pytest.raises(pp.DestroyedError):
        body.position  # noqa: B018
    with pytest.raises(pp.InvalidValueError, match="needs a shape"):
        world.CreateDynamicBody(fixtures=b2.b2FixtureDef())
    assert world.bodies == []
