"""What Gymnasium's environments rely on. Each program runs on the real pybox2d and on ours."""

import math

import pytest

import physplug as pp

DT = 1 / 50


def run(world, steps):
    for _ in range(steps):
        world.Step(DT, 180, 60)


def box(b2, world, size=(0.5, 0.5), density=1.0, **body):
    fixture = b2.b2FixtureDef(shape=b2.b2PolygonShape(box=size), density=density)
    return world.CreateDynamicBody(fixtures=fixture, **body)


def floor(b2, world):
    return world.CreateStaticBody(shapes=b2.b2EdgeShape(vertices=[(-20, 0), (20, 0)]))


def listen(b2, world):
    """The log of begins and ends, each with the `userData` of both fixtures and both bodies."""
    log = []

    def note(what, contact):
        fixtures = contact.fixtureA, contact.fixtureB
        log.append((what, *sorted(filter(None, (f.userData or f.body.userData for f in fixtures)))))

    class Listener(b2.b2ContactListener):
        def BeginContact(self, contact):
            note("begin", contact)

        def EndContact(self, contact):
            note("end", contact)

    world.contactListener = Listener()
    return log


def legged(b2, world, height):
    """A hull with two light legs, whose joints start apart and outside their limits."""
    hull = box(b2, world, (0.55, 0.4), density=5.0, position=(0, height))
    legs = [box(b2, world, (0.07, 0.27), position=(-0.67 * s, height)) for s in (-1, 1)]
    joints = [
        world.CreateRevoluteJoint(
            bodyA=hull,
            bodyB=leg,
            localAnchorA=(0, 0),
            localAnchorB=(0.67 * side, 0.6),
            enableLimit=True,
            lowerAngle=min(-0.4 * side, -0.9 * side),
            upperAngle=max(-0.4 * side, -0.9 * side),
            enableMotor=True,
            motorSpeed=0.3 * side,
            maxMotorTorque=40,
        )
        for side, leg in zip((-1, 1), legs, strict=True)
    ]
    return hull, legs, joints


@pytest.mark.requires("chains", "sleep")
def test_a_lander_whose_motors_stall_against_their_limits_falls_asleep(both):
    def program(b2):
        world = b2.b2World()
        floor(b2, world)
        hull, _, _ = legged(b2, world, 1.0)
        run(world, 150)
        return hull.awake, hull.position.y

    (awake, height), ours = both(program)
    assert not awake
    # Box2D lets a joint rest 2° past its limit, which on these legs is 2 cm.
    assert ours == (False, pytest.approx(height, abs=0.02))


def test_joints_that_start_apart_close_in_one_step_and_add_no_velocity(both):
    def program(b2):
        world = b2.b2World(gravity=(0, 0))
        hull, legs, joints = legged(b2, world, 0.0)
        for joint in joints:
            joint.motorEnabled = False
        run(world, 1)
        return (
            max((joint.anchorA - joint.anchorB).length for joint in joints),
            max(body.linearVelocity.length for body in (hull, *legs)),
            [joint.angle for joint in joints],
        )

    theirs, ours = both(program)
    for gap, speed, _ in theirs, ours:
        assert gap < 0.005
        assert speed < 0.01
    assert ours[2] == pytest.approx(theirs[2], abs=math.radians(2))


@pytest.mark.filterwarnings("ignore:box2d slowed")
@pytest.mark.parametrize("bodies", [1, 20])
def test_speed_is_capped_at_two_metres_and_a_quarter_turn_a_step(both, backend, bodies, request):
    def program(b2):
        world = b2.b2World(gravity=(0, 0))
        cars = [box(b2, world, position=(0, 3 * i), angularVelocity=100) for i in range(bodies)]
        cars[0].linearVelocity = (150, 0)
        run(world, 5)
        return *cars[0].position, *cars[0].linearVelocity, cars[0].angularVelocity, cars[0].angle

    theirs, ours = both(program)
    assert theirs[0] == pytest.approx(10)
    assert ours[:-1] == pytest.approx(theirs[:-1], rel=2e-3, abs=1e-4)
    if backend == "rapier":
        request.applymarker(pytest.mark.xfail(reason="Rapier turns by the chord", strict=True))
    assert ours[-1] == pytest.approx(theirs[-1], rel=2e-3)


def test_a_static_body_made_a_sensor_after_creation_reports_and_pushes_nothing(both):
    def program(b2):
        world = b2.b2World(gravity=(0, 0))
        log = listen(b2, world)
        tile = world.CreateStaticBody(position=(3, 0), shapes=b2.b2PolygonShape(box=(1, 1)))
        tile.userData = "tile"
        tile.fixtures[0].sensor = True
        car = box(b2, world, linearVelocity=(5, 0), userData="car")
        run(world, 60)
        return log, round(car.position.x, 3)

    theirs, ours = both(program)
    assert ours == theirs == ([("begin", "car", "tile"), ("end", "car", "tile")], 6)


@pytest.mark.parametrize("sensor", [False, True])
def test_destroying_a_body_ends_its_contacts_at_once_and_only_once(both, sensor):
    def program(b2):
        world = b2.b2World()
        log = listen(b2, world)
        ground = world.CreateStaticBody(shapes=b2.b2PolygonShape(box=(5, 1)), userData="ground")
        ground.fixtures[0].sensor = sensor
        box(b2, world, position=(0, 1.5), userData="box")
        run(world, 3)
        world.DestroyBody(ground)
        at_once = list(log)
        run(world, 3)
        return at_once, log

    theirs, ours = both(program)
    expected = [("begin", "box", "ground"), ("end", "box", "ground")]
    assert ours == theirs == (expected, expected)


@pytest.mark.requires("chains")
def test_events_are_for_each_pair_of_fixtures(both):
    def program(b2):
        world = b2.b2World()
        log = listen(b2, world)
        ground = world.CreateStaticBody()
        ground.CreateEdgeFixture(vertices=[(-5, 0), (0, 0)], friction=0, userData="left")
        ground.CreateEdgeFixture(vertices=[(0, 0), (5, 0)], friction=0, userData="right")
        foot = box(b2, world, position=(0, 0.515))
        run(world, 2)
        foot.linearVelocity = (1, 0)
        run(world, 50)
        return sorted(log[:2]), log[2:]

    theirs, ours = both(program)
    assert ours == theirs == ([("begin", "left"), ("begin", "right")], [("end", "left")])


def test_a_fixture_keeps_its_shape_when_the_definition_is_changed_and_reused(both):
    def program(b2):
        world = b2.b2World()
        definition = b2.b2FixtureDef(shape=b2.b2PolygonShape(box=(1, 1)), categoryBits=2)
        first = world.CreateStaticBody(fixtures=definition)
        definition.shape.vertices = [(0, 0), (0, 2), (1, 0.5), (4, 0)]
        definition.categoryBits, definition.friction = 4, 0.5
        second = world.CreateStaticBody(fixtures=definition)
        fixtures = first.fixtures + second.fixtures
        return [(f.shape.vertices, f.filterData.categoryBits, f.friction > 0.3) for f in fixtures]

    theirs, ours = both(program)
    assert ours == theirs


def test_bodies_carry_attributes_and_go_in_sets(both):
    def program(b2):
        world = b2.b2World()
        wheel, other = box(b2, world), box(b2, world)
        wheel.tiles, wheel.userData = {other}, wheel
        found = wheel.fixtures[0].body
        return (
            "tiles" in found.userData.__dict__,
            "tiles" in other.__dict__,
            found == wheel,
            found in [other],
            other.fixtures[0].body in wheel.tiles,
        )

    theirs, ours = both(program)
    assert ours == theirs == (True, False, True, False, True)


def test_drawing_by_a_shapes_type_and_the_bodys_transform(both):
    def program(b2):
        world = b2.b2World()
        body = box(b2, world, (2, 1), position=(1, 2), angle=0.5)
        body.CreateCircleFixture(radius=0.5, pos=(1, 0))
        numbers = []
        for fixture in body.fixtures:
            shape = fixture.shape
            points = [shape.pos] if type(shape) is b2.b2.circleShape else shape.vertices
            numbers += [x for point in points for x in fixture.body.transform * point * 30]
        return numbers

    theirs, ours = both(program)
    assert ours == pytest.approx(theirs, abs=1e-4)


def test_a_ray_callback_skips_with_minus_one_and_clips_with_a_fraction(both):
    def program(b2):
        world = b2.b2World()
        for x, category in (6, 1), (2, 2), (4, 1), (8, 1):
            box(b2, world, position=(x, 0)).fixtures[0].filterData = b2.b2Filter(
                categoryBits=category
            )

        class Lidar(b2.b2.rayCastCallback):
            def ReportFixture(self, fixture, point, normal, fraction):
                if not fixture.filterData.categoryBits & 1:
                    return -1
                self.hit = (*point, *normal, fraction)
                return fraction

        world.RayCast(lidar := Lidar(), (0, 0), (10, 0))
        return lidar.hit

    for hit in both(program):
        assert hit == pytest.approx((3.5, 0, -1, 0, 0.35), abs=1e-5)


def test_defaults_and_the_reference_angle_from_the_starting_poses(both):
    def program(b2):
        world = b2.b2World()
        first = world.CreateDynamicBody(angle=0.25, shapes=b2.b2CircleShape(radius=1))
        second = box(b2, world, angle=1.0)
        joint = world.CreateJoint(b2.b2RevoluteJointDef(bodyA=first, bodyB=second))
        fixture = first.fixtures[0]
        numbers = fixture.friction, fixture.density, first.mass, first.inertia, *world.gravity
        return *numbers, joint.GetReferenceAngle(), joint.angle

    for numbers in both(program):
        assert numbers == pytest.approx((0.2, 0, 1, 0, 0, -10, 0.75, 0), abs=1e-6)


@pytest.mark.requires("chains")
def test_polygons_rest_a_skin_apart(both):
    def program(b2):
        world = b2.b2World()
        floor(b2, world)
        crate = box(b2, world, position=(0, 0.6))
        run(world, 50)
        return crate.position.y

    theirs, ours = both(program)
    # Nearer to Box2D's 1.5 cm than to no gap: each engine has a slop of its own.
    assert ours == pytest.approx(theirs, abs=0.0075)


def test_angles_count_whole_turns_and_so_do_the_limits_of_later_joints(both):
    def program(b2):
        world = b2.b2World(gravity=(0, 0))
        ground, wheel = world.CreateStaticBody(), box(b2, world, angle=7, angularVelocity=10)
        run(world, 50)
        turned = wheel.angle
        joint = world.CreateRevoluteJoint(
            bodyA=ground, bodyB=wheel, referenceAngle=0, enableLimit=True, upperAngle=21
        )
        run(world, 50)
        return turned, joint.angle, wheel.angle

    for angles in both(program):
        assert angles == pytest.approx((17, 21, 21), abs=0.04)


def test_turns_are_counted_though_nobody_reads_them(both):
    def program(b2):
        world = b2.b2World(gravity=(0, 0))
        wheel = box(b2, world, angularVelocity=7.0)
        run(world, 200)
        return wheel.angle

    assert both(program) == pytest.approx([7 * 200 * DT] * 2, rel=1e-3)


@pytest.mark.requires("chains")
def test_a_fast_landing_is_told_in_the_step_that_makes_it(both):
    """BipedalWalker's pilot falls over if it hears of its footfalls a step late."""

    def program(b2):
        world = b2.b2World(gravity=(0, 0))
        floor(b2, world).userData = "floor"
        box(b2, world, position=(0, 0.5 + 2.6 * 4 * DT), linearVelocity=(0, -4), userData="foot")
        log, counts = listen(b2, world), []
        for _ in range(5):
            run(world, 1)
            counts.append(len(log))
        return counts, log

    real, ours = both(program)
    assert ours == real == ([0, 0, 1, 1, 1], [("begin", "floor", "foot")])


@pytest.mark.requires("chains")
def test_a_landing_ends_if_the_body_is_taken_away_at_once(both):
    def program(b2):
        world = b2.b2World(gravity=(0, 0))
        floor(b2, world)
        foot = box(b2, world, position=(0, 0.55), linearVelocity=(0, -4))
        log = listen(b2, world)
        run(world, 1)
        foot.position = 0, 5
        run(world, 2)
        return log

    real, ours = both(program)
    assert ours == real == [("begin",), ("end",)]


def test_a_bodys_vectors_follow_it_and_change_it(both):
    def program(b2):
        world = b2.b2World(gravity=(0, 0))
        body = box(b2, world, linearVelocity=(5, 0))
        position, velocity, kept = body.position, body.linearVelocity, body.position.copy()
        velocity.y = 10
        run(world, 10)
        return [*position, *velocity, *kept]

    real, ours = both(program)
    assert ours == pytest.approx(real, abs=1e-3)


def test_a_destroyed_body_never_shows_the_state_of_the_next(install):
    b2 = install("builtin")
    world = b2.b2World()
    box(b2, world)
    gone = box(b2, world)
    position = gone.position
    world.DestroyBody(gone)
    box(b2, world, position=(3, 3))
    for read in (lambda: position.x, lambda: gone.position, lambda: gone.angle, lambda: gone.awake):
        with pytest.raises(pp.DestroyedError):
            read()


def test_an_episode_is_the_same_whatever_worlds_came_before(install, backend):
    b2 = install(backend)

    def episode(count, listens=True, iterations=180):
        world = b2.b2World()
        log = listen(b2, world) if listens else []
        world.CreateStaticBody(position=(0, -1), shapes=b2.b2PolygonShape(box=(9, 1)))
        boxes = [box(b2, world, position=(i / 5, 0.6 + i), userData=str(i)) for i in range(count)]
        for _ in range(30):
            world.Step(DT, iterations, 60)
        result = [(*each.position, each.angle) for each in boxes], list(log), world.contactCount
        world.contactListener = None
        boxes[0].ApplyForceToCenter((500, 0), True)
        for body in world.bodies:
            world.DestroyBody(body)
        return result, world._world

    deaf, first = episode(3, listens=False)[0], episode(3)[0]
    _, used = episode(5, iterations=8)
    assert episode(3) == (first, used)
    assert episode(3, listens=False)[0] == deaf
    assert episode(3)[0] == first
