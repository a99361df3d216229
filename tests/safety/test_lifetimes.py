"""Handles that are used late, twice or in the wrong world."""

import gc
import weakref

import pytest

import physplug as pp

BALL = pp.Circle(radius=0.5)
BOX = pp.Box(size=(1, 1))

USES = {
    "position": lambda actor: actor.position,
    "velocity": lambda actor: actor.velocity,
    "mass": lambda actor: actor.mass,
    "sleeping": lambda actor: actor.sleeping,
    "native": lambda actor: actor.native,
    "contacts": lambda actor: actor.contacts,
    "teleport": lambda actor: setattr(actor, "position", (1, 1)),
    "launch": lambda actor: setattr(actor, "velocity", (1, 1)),
    "disable": lambda actor: setattr(actor, "enabled", False),
    "force": lambda actor: actor.add_force((1, 0)),
    "impulse": lambda actor: actor.add_impulse((1, 0)),
    "shape": lambda actor: actor.create_shape(BALL),
    "kind": lambda actor: actor.change_kind("static"),
    "destroy": lambda actor: actor.destroy(),
}


def test_destroyed_actor_refuses_every_use_and_spares_its_successor(world):
    actor = world.create_dynamic_actor(BALL)
    world.step()
    actor.destroy()
    successor = world.create_dynamic_actor(BALL, position=(5, 5))
    before = successor.description
    for use in USES.values():
        with pytest.raises(pp.DestroyedError):
            use(actor)
    for call in (world.state, lambda actors: world.create_joint(pp.Weld(), successor, *actors)):
        with pytest.raises(pp.DestroyedError):
            call([actor])
    assert not actor.alive
    assert successor.description == before


def test_destroying_an_actor_ends_its_shapes_and_joints(world):
    first, second = (world.create_dynamic_actor(BALL, position=(x, 0)) for x in (0, 2))
    joint, shape = world.create_joint(pp.Revolute(), first, second), first.shapes[0]
    world.step()
    first.destroy()
    assert not joint.alive
    assert not shape.alive
    assert not second.joints
    for use in (joint.destroy, shape.destroy, lambda: joint.angle, lambda: joint.anchors):
        with pytest.raises(pp.DestroyedError):
            use()
    world.run(steps=59)
    assert second.velocity.y == pytest.approx(world.gravity.y, rel=1e-3)


@pytest.mark.requires("gear_joint")
@pytest.mark.parametrize("doomed", ["actor", "joint"])
def test_gear_goes_with_what_it_couples(world, doomed):
    wheels = [world.create_dynamic_actor(BALL, position=(x, 0)) for x in (0, 2)]
    hinges = [world.create_joint(pp.Revolute(), wheel) for wheel in wheels]
    gear = world.create_joint(pp.Gear(), *hinges)
    world.step()
    {"actor": wheels, "joint": hinges}[doomed][0].destroy()
    wheels[1].angular_velocity = 3
    world.run(steps=10)
    assert not gear.alive
    assert hinges[1].speed == pytest.approx(3, rel=1e-3)


def test_handles_outlive_the_last_reference_to_their_world(system):
    def build():
        world = system.create_world(gravity=(0, -10))
        actor = world.create_dynamic_actor(BALL, position=(1, 2))
        return actor, world.create_joint(pp.Revolute(), actor)

    actor, joint = build()
    gc.collect()
    others = [build() for _ in range(5)]  # would take over any memory that was freed
    actor.angular_velocity = 1
    actor.world.run(seconds=1)
    assert actor.position == pytest.approx((1, 2), abs=0.01)
    assert joint.angle == pytest.approx(1, rel=0.01)
    assert all(other.rotation == 0 for other, _ in others)


def test_dropped_world_is_freed_with_what_its_handlers_hold(system):
    class Game:
        def __init__(self):
            self.world = system.create_world()
            self.world.create_static_actor(BOX, user_data=self)
            self.world.create_dynamic_actor(BOX, position=(0, 1))
            self.world.on(pp.ContactBegin, self.handle)
            if self.world.supports("pre_contact"):
                self.world.on(pp.PreContact, self.handle)
            self.world.run(steps=5)

        def handle(self, event):
            self.last = event

    game = weakref.ref(Game())
    gc.collect()
    gc.collect()
    assert game() is None


@pytest.mark.slow("physx", "mujoco", "rapier")
def test_a_thousand_worlds_run_or_the_limit_is_a_clear_error(system):
    balls, refusal = [], None
    try:
        for i in range(1000):
            world = system.create_world(gravity=(0, -i))
            balls.append(world.create_dynamic_actor(BALL))
    except pp.PhysplugError as error:
        refusal = str(error)
    assert refusal is None or "worlds" in refusal
    for i, ball in enumerate(balls):
        ball.world.step(0.01)
        assert ball.velocity.y == pytest.approx(-i / 100, rel=1e-4)
    del balls, ball, world
    gc.collect()
    system.create_world().step()


@pytest.mark.slow("mujoco")
def test_worlds_made_and_dropped_in_a_loop_never_run_out(system):
    gc.disable()  # as if the collector just had not come round yet
    try:
        for _ in range(300):
            world = system.create_world(gravity=(0, -10))
            ball = world.create_dynamic_actor(BALL)
            world.step(0.01)
            assert ball.velocity.y == pytest.approx(-0.1)
    finally:
        gc.enable()
        gc.collect()


def test_nothing_of_another_world_is_taken(system):
    here, there = system.create_world(), system.create_world()
    ours, theirs = here.create_dynamic_actor(BALL), there.create_dynamic_actor(BALL)
    for call in (
        lambda: here.create_joint(pp.Revolute(), ours, theirs),
        lambda: here.create_joint(pp.Revolute(), theirs),
        lambda: here.state([theirs]),
        lambda: here.set_state([theirs], positions=[(1, 1)]),
        lambda: here.add_forces([(1, 1)], actors=[theirs]),
        lambda: here.on(pp.ContactBegin, print, theirs),
        lambda: here.create_zone(BALL, follow=theirs),
        lambda: here.add_affector(pp.Drag(linear=1), zone=there.create_zone(BALL)),
        lambda: here.create_dynamic_actor(BALL, material=there.create_material()),
    ):
        with pytest.raises(pp.InvalidValueError, match="world"):
            call()
    assert list(here.actors) == [ours]
    assert not here.joints
    assert ours.position == (0, 0)
