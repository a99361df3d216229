"""The benchmark scenes in other engines, called directly and not through physplug's adapters.

These build only what those scenes hold: convex shapes, loops, filters and hinges.
"""

import math

import numpy as np

from physplug.bench.cues import Steer
from physplug.bench.quality import Poses
from physplug.geometry.pieces import pieces_of
from physplug.model.geometry import Chain

KINDS = {"static": "static", "movable": "kinematic", "dynamic": "dynamic"}


def outline(shape):
    (piece,) = pieces_of(shape.geometry)
    return [tuple(vertex) for vertex in piece.vertices], piece.radius


class Peer:
    lacks = ()
    """The scenes that it is not given, as what they hold is not built here."""

    def load(self, scene, ground):
        self.scene, self.dt = scene, scene.time_step
        self.bodies = [self.add_body(actor) for actor in scene.actors]
        for entry in scene.joints:
            first = ground if entry.first is None else self.bodies[entry.first]
            anchors = [tuple(anchor) for anchor in entry.joint.local_anchors]
            self.add_hinge(first, self.bodies[entry.second], anchors, entry.joint)

    def run(self, steps):
        for _ in range(steps):
            self.step()

    def follow(self, cue):
        if isinstance(cue, Steer):
            self.steer(self.bodies[cue.actor], cue.velocity)
            return
        for row in cue.actors:
            self.drop(self.bodies[row], tuple(self.scene.actors[row].position))

    def poses(self):
        rows = np.array([(b.position.x, b.position.y, b.angle) for b in self.bodies])
        return Poses(rows[:, :2], rows[:, 2])


class Pyb2d3(Peer):
    """Box2D 3, with 4 sub-steps."""

    def __init__(self, scene):
        import pyb2d3

        self.b2 = pyb2d3
        self.world = pyb2d3.World(gravity=tuple(scene.gravity))
        self.world.sleeping_enabled = scene.sleep
        self.load(scene, self.world.create_static_body())

    def add_body(self, actor):
        b2 = self.b2
        body = self.world.create_body(
            type=getattr(b2.BodyType, KINDS[actor.kind].upper()),
            position=tuple(actor.position),
            rotation=b2.make_rot(actor.rotation),
            linear_velocity=tuple(actor.velocity),
            angular_velocity=actor.angular_velocity,
            is_awake=not actor.sleeping,
            is_enabled=actor.enabled,
            enable_sleep=actor.can_sleep,
        )
        for shape in actor.shapes:
            vertices, radius = outline(shape)
            friction, restitution = shape.material.friction, shape.material.restitution
            material = b2.surface_material(friction=friction, restitution=restitution)
            if isinstance(shape.geometry, Chain):
                points = np.array(vertices, np.float32)
                body.create_chain(b2.chain_def(points=points, is_loop=True, materials=[material]))
                continue
            if len(vertices) == 1:
                geometry = b2.circle(vertices[0], radius)
            elif len(vertices) == 2:
                geometry = b2.capsule(*vertices, radius) if radius else b2.segment(*vertices)
            else:
                geometry = b2.polygon(vertices, radius=radius)
            definition = b2.shape_def(
                density=shape.material.density,
                material=material,
                filter=b2.make_filter(
                    category_bits=shape.filter.category,
                    mask_bits=shape.filter.mask,
                    group_index=shape.filter.group,
                ),
                enable_contact_events=False,
                enable_sensor_events=False,
            )
            body.create_shape(definition, geometry)
        return body

    def add_hinge(self, first, second, anchors, hinge):
        settings = {"local_anchor_a": anchors[0], "local_anchor_b": anchors[1]}
        if hinge.limits:
            lower, upper = hinge.limits
            settings.update(enable_limit=True, lower_angle=lower, upper_angle=upper)
        if motor := hinge.motor:
            settings.update(
                enable_motor=True, motor_speed=motor.speed, max_motor_torque=motor.max_effort
            )
        if spring := hinge.spring:
            settings.update(
                enable_spring=True, hertz=spring.frequency, damping_ratio=spring.damping_ratio
            )
        self.world.create_revolute_joint(body_a=first, body_b=second, **settings)

    def steer(self, body, velocity):
        body.linear_velocity = velocity

    def drop(self, body, position):
        body.set_transform(position, self.b2.make_rot(0.0))
        body.enabled, body.awake = True, True
        body.linear_velocity, body.angular_velocity = (0, 0), 0

    def step(self):
        self.world.step(self.dt, 4)


class Pybox2d(Peer):
    """Box2D 2.3, with 8 velocity and 3 position iterations."""

    lacks = ("rain", "spinner", "mixer")

    def __init__(self, scene):
        import Box2D

        self.b2 = Box2D
        self.world = Box2D.b2World(gravity=tuple(scene.gravity))
        self.world.SetAllowSleeping(scene.sleep)
        self.load(scene, self.world.CreateStaticBody())

    def add_body(self, actor):
        b2 = self.b2
        body = self.world.CreateBody(
            type=getattr(b2, f"b2_{KINDS[actor.kind]}Body"),
            position=tuple(actor.position),
            angle=actor.rotation,
            linearVelocity=tuple(actor.velocity),
            angularVelocity=actor.angular_velocity,
            awake=not actor.sleeping,
        )
        for shape in actor.shapes:
            vertices, radius = outline(shape)
            if len(vertices) == 1:
                geometry = b2.b2CircleShape(pos=vertices[0], radius=radius)
            elif len(vertices) == 2 and not radius:
                geometry = b2.b2EdgeShape(vertices=vertices)
            else:
                geometry = b2.b2PolygonShape(vertices=self.without_rounding(vertices, radius))
            material, group = shape.material, shape.filter.group
            body.CreateFixture(
                shape=geometry,
                density=material.density,
                friction=material.friction,
                restitution=material.restitution,
                groupIndex=group,
            )
        return body

    @staticmethod
    def without_rounding(vertices, radius):
        """It has no capsule, so an upright one becomes an octagon."""
        if not radius:
            return vertices
        turns = [math.pi * i / 3 for i in range(4)]
        (_, low), (_, high) = vertices
        return [
            (side * radius * math.cos(a), y + side * radius * math.sin(a))
            for side, y in ((1, high), (-1, low))
            for a in turns
        ]

    def add_hinge(self, first, second, anchors, hinge):
        settings = {"localAnchorA": anchors[0], "localAnchorB": anchors[1]}
        if hinge.limits:
            lower, upper = hinge.limits
            settings.update(enableLimit=True, lowerAngle=lower, upperAngle=upper)
        if motor := hinge.motor:
            settings.update(
                enableMotor=True, motorSpeed=motor.speed, maxMotorTorque=motor.max_effort
            )
        self.world.CreateRevoluteJoint(bodyA=first, bodyB=second, **settings)

    def steer(self, body, velocity):
        body.linearVelocity = velocity

    def step(self):
        self.world.Step(self.dt, 8, 3)


class Pymunk(Peer):
    """Chipmunk, with one step of 10 iterations."""

    lacks = ("rain", "spinner")

    def __init__(self, scene):
        import pymunk

        self.pm = pymunk
        self.space = pymunk.Space()
        self.space.gravity = tuple(scene.gravity)
        self.space.collision_slop = 0.005  # the default is meant for pixels
        if scene.sleep:
            self.space.sleep_time_threshold, self.space.idle_speed_threshold = 0.5, 0.02
        self.load(scene, self.space.static_body)
        for actor, body in zip(scene.actors, self.bodies, strict=True):
            if actor.sleeping:
                body.sleep()

    def add_body(self, actor):
        pm = self.pm
        body = pm.Body(body_type=getattr(pm.Body, KINDS[actor.kind].upper()))
        body.position, body.angle = tuple(actor.position), actor.rotation
        body.velocity, body.angular_velocity = tuple(actor.velocity), actor.angular_velocity
        self.space.add(body)
        for shape in actor.shapes:
            vertices, radius = outline(shape)
            if len(vertices) == 1:
                made = pm.Circle(body, radius, vertices[0])
            elif len(vertices) == 2:
                made = pm.Segment(body, *vertices, radius)
            else:
                made = pm.Poly(body, vertices, radius=radius)
            made.density, made.friction = shape.material.density, math.sqrt(shape.material.friction)
            made.elasticity = math.sqrt(shape.material.restitution)
            made.filter = pm.ShapeFilter(group=-shape.filter.group)
            self.space.add(made)
        return body

    def add_hinge(self, first, second, anchors, hinge):
        pm = self.pm
        if pm.Body.DYNAMIC not in (first.body_type, second.body_type):
            return
        parts = [pm.PivotJoint(first, second, *anchors)]
        if hinge.limits:
            parts.append(pm.RotaryLimitJoint(first, second, *hinge.limits))
        if hinge.motor:
            parts.append(pm.SimpleMotor(first, second, -hinge.motor.speed))
            parts[-1].max_force = hinge.motor.max_effort
        parts[0].collide_bodies = False
        self.space.add(*parts)

    def steer(self, body, velocity):
        body.velocity = velocity

    def step(self):
        self.space.step(self.dt)


PEERS = {"pyb2d3": Pyb2d3, "pybox2d": Pybox2d, "pymunk": Pymunk}
