"""The 3D benchmark scenes in other engines, called directly, on one thread and without sleep.

These build only what those scenes hold. `passes` is the number of sub-steps, which PhysX and
Rapier call solver iterations.
"""

import math
import warnings

import numpy as np

from physplug.bench.quality import Poses
from physplug.geometry.solids import BoxPiece, CapsulePiece, HullPiece, SpherePiece, solids_of
from physplug.model.joints import Revolute
from physplug.model.vectors import Quaternion

X_TO_Y = Quaternion.from_axis_angle((0, 0, 1), math.pi / 2)
Z_TO_Y = Quaternion.from_axis_angle((1, 0, 0), -math.pi / 2)
UNTURNED = Quaternion(0, 0, 0, 1)


class Peer:
    def load(self, scene):
        self.bodies = [self.add_body(actor, list(self.shapes(actor))) for actor in scene.actors]
        for entry in scene.joints:
            # A joint's axis is x in both engines, and x or y in the scenes.
            turn = X_TO_Y if entry.joint.local_axis == (0, 1, 0) else UNTURNED
            frames = [self.pose(anchor, turn) for anchor in entry.joint.local_anchors]
            self.add_joint(self.bodies[entry.first], self.bodies[entry.second], frames, entry.joint)

    def shapes(self, actor):
        for shape in actor.shapes:
            for piece in solids_of(shape.geometry):
                yield self.shape(piece, shape.material, collides=shape.filter.group >= 0)

    def run(self, steps):
        for _ in range(steps):
            self.step()


class Sapien(Peer):
    """PhysX 5 through SAPIEN, with its temporal Gauss-Seidel solver.

    SAPIEN cannot limit a joint's swing, so a hinge or a cone takes a second joint.
    """

    def __init__(self, scene, passes=4):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # it looks for Vulkan
            import sapien

        self.sapien, self.physx, self.passes = sapien, sapien.physx, passes
        self.engine = self.physx.PhysxEngine(tolerance_length=1.0, tolerance_speed=10.0)
        self.physx.set_scene_config(gravity=tuple(scene.gravity), cpu_workers=0, enable_tgs=True)
        self.system = self.physx.PhysxCpuSystem()
        self.system.timestep = scene.time_step
        self.scene, self.step, self.hulls = sapien.Scene([self.system]), self.system.step, {}
        self.load(scene)

    def pose(self, position, rotation):
        x, y, z, w = rotation or UNTURNED
        return self.sapien.Pose(tuple(position), (w, x, y, z))

    def shape(self, piece, material, collides):
        physx, turn = self.physx, piece.rotation
        surface = physx.PhysxMaterial(material.friction, material.friction, material.restitution)
        match piece:
            case SpherePiece():
                made = physx.PhysxCollisionShapeSphere(piece.radius, surface)
            case CapsulePiece():
                made = physx.PhysxCollisionShapeCapsule(piece.radius, piece.half_length, surface)
                turn = turn * X_TO_Y
            case BoxPiece():
                made = physx.PhysxCollisionShapeBox(tuple(piece.half_size), surface)
            case HullPiece(form=hull):
                vertices = hull.vertices.astype(np.float32)
                made = physx.PhysxCollisionShapeConvexMesh(vertices, (1, 1, 1), surface)
            case _:
                arrays = piece.form.vertices.astype(np.float32), piece.form.triangles.astype("u4")
                made = physx.PhysxCollisionShapeTriangleMesh(*arrays, (1, 1, 1), surface)
        made.local_pose, made.density = self.pose(piece.position, turn), material.density
        made.set_collision_groups((int(collides), int(collides), 0, 0))
        return made

    def add_body(self, actor, shapes):
        dynamic = actor.kind == "dynamic"
        physx, entity = self.physx, self.sapien.Entity()
        body = physx.PhysxRigidDynamicComponent() if dynamic else physx.PhysxRigidStaticComponent()
        for shape in shapes:
            body.attach(shape)
        entity.add_component(body)
        entity.pose = self.pose(actor.position, actor.rotation)
        self.scene.add_entity(entity)
        if dynamic:
            body.angular_damping = body.sleep_threshold = 0
            body.solver_position_iterations, body.solver_velocity_iterations = self.passes, 1
            body.linear_velocity = tuple(actor.velocity)
        return body

    def add_joint(self, first, second, frames, joint):
        def part(kind, reach_a, reach_b):
            made = kind(second)
            made.parent = first
            second.entity.add_component(made)
            made.pose_in_parent = frames[0] * self.pose((reach_a, 0, 0), None)
            made.pose_in_child = frames[1] * self.pose((reach_b, 0, 0), None)
            return made

        core = part(self.physx.PhysxDriveComponent, 0, 0)
        core.set_limit_x(0, 0), core.set_limit_y(0, 0), core.set_limit_z(0, 0)
        if joint.limits:
            core.set_limit_twist(*joint.limits)
        if isinstance(joint, Revolute):
            lever = part(self.physx.PhysxDriveComponent, 0, 1000)
            lever.set_limit_y(0, 0), lever.set_limit_z(0, 0)
        elif joint.swing_limit:
            chord = part(self.physx.PhysxDistanceJointComponent, 30, 30)
            chord.set_limit(0, 60 * math.sin(joint.swing_limit / 2))

    def poses(self):
        poses = [body.entity.pose for body in self.bodies]
        turns = np.roll([pose.q for pose in poses], -1, axis=1)
        return Poses(np.array([pose.p for pose in poses], float), turns)


class Rapier(Peer):
    def __init__(self, scene, passes=4):
        import rapier3d

        self.rapier, self.world = rapier3d, rapier3d.PhysicsWorld(gravity=tuple(scene.gravity))
        self.world.set_num_threads(1)
        self.world.integration_parameters.dt = scene.time_step
        self.world.integration_parameters.num_solver_iterations = passes
        self.step = self.world.step
        self.load(scene)

    def pose(self, position, rotation):
        x, y, z, w = rotation or UNTURNED
        return self.rapier.Isometry3(tuple(position), self.rapier.Rotation3(w, x, y, z))

    def shape(self, piece, material, collides):
        rapier = self.rapier
        match piece:
            case SpherePiece():
                made = rapier.Collider.ball(piece.radius)
            case CapsulePiece():
                made = rapier.Collider.capsule(piece.half_length, piece.radius)
            case BoxPiece():
                made = rapier.Collider.cuboid(*piece.half_size)
            case HullPiece(form=hull):
                made = rapier.Collider.convex_hull(hull.vertices.astype(np.float32))
            case _:
                arrays = piece.form.vertices.astype(np.float32), piece.form.triangles.astype("u4")
                made = rapier.Collider.trimesh(*arrays, rapier.TriMeshFlags.FIX_INTERNAL_EDGES)
        if not collides:
            made = made.collision_groups(rapier.InteractionGroups.none())
        made = made.position(self.pose(piece.position, piece.rotation))
        return (
            made.density(material.density)
            .friction(material.friction)
            .restitution(material.restitution)
        )

    def add_body(self, actor, shapes):
        kinds = {"static": "fixed", "movable": "kinematic_velocity_based", "dynamic": "dynamic"}
        body = getattr(self.rapier.RigidBody, kinds[actor.kind])()
        body = body.angvel(tuple(actor.angular_velocity or (0, 0, 0)))
        body = body.position(self.pose(actor.position, actor.rotation)).can_sleep(False)
        return self.world.add_body(body.linvel((*actor.velocity, 0)[:3]), shapes)

    def add_joint(self, first, second, frames, joint):
        mask, axis = self.rapier.JointAxesMask, self.rapier.JointAxis
        hinged = isinstance(joint, Revolute)
        locked = mask.LOCKED_REVOLUTE_AXES if hinged else mask.LOCKED_SPHERICAL_AXES
        made = self.rapier.GenericJointBuilder(locked).contacts_enabled(False)
        made = made.local_frame1(frames[0]).local_frame2(frames[1])
        if joint.limits:
            made = made.limits(axis.ANG_X, *joint.limits)
        if not hinged and joint.swing_limit:
            made = made.coupled_axes(mask.ANG_Y | mask.ANG_Z).limits(
                axis.ANG_Y, 0, joint.swing_limit
            )
        self.world.impulse_joints.insert(first, second, made.build())

    def poses(self):
        bodies = [self.world.rigid_bodies[handle] for handle in self.bodies]
        turns = [(q.i, q.j, q.k, q.w) for q in (body.rotation for body in bodies)]
        return Poses(np.array([tuple(body.translation) for body in bodies]), np.array(turns))


class MuJoCo:
    """By conjugate gradients with few iterations: Newton's method takes seconds on a large pile.

    It has no restitution. A movable actor turns on a hinge whose armature nothing can slow.
    """

    def __init__(self, scene, passes=4):
        import mujoco

        self.mj, self.passes, self.spec, self.meshes = mujoco, passes, mujoco.MjSpec(), {}
        option = self.spec.option
        option.timestep, option.gravity = scene.time_step / passes, scene.gravity
        option.solver, option.iterations = mujoco.mjtSolver.mjSOL_CG, 10
        self.spec.memory = 1 << 30
        speeds = [speed for actor in scene.actors for speed in self.add_body(actor)]
        self.model = self.spec.compile()
        self.data = mujoco.MjData(self.model)
        self.data.qvel[:] = speeds

    def add_body(self, actor):
        """Returns the speeds of its degrees of freedom."""
        body = self.spec.worldbody.add_body(pos=actor.position, quat=self.quat(actor.rotation))
        for shape in actor.shapes:
            for piece in solids_of(shape.geometry):
                turn = (
                    piece.rotation * Z_TO_Y if isinstance(piece, CapsulePiece) else piece.rotation
                )
                # Only dynamic actors look for contacts, and those are as stiff as the step allows.
                geom = body.add_geom(pos=piece.position, quat=self.quat(turn), **self.form(piece))
                geom.contype, geom.solref = (
                    actor.kind == "dynamic",
                    (2 * self.spec.option.timestep, 1),
                )
                geom.density, geom.friction[0] = shape.material.density, shape.material.friction
        if actor.kind == "movable":
            body.add_joint(axis=actor.angular_velocity, armature=1e12)
            return [actor.angular_velocity.length]
        if actor.kind == "dynamic":
            body.add_freejoint()
            return [*actor.velocity, 0, 0, 0]
        return []

    @staticmethod
    def quat(rotation):
        return np.roll(tuple(rotation or UNTURNED), 1)

    def form(self, piece):
        types = self.mj.mjtGeom
        match piece:
            case SpherePiece():
                return {"type": types.mjGEOM_SPHERE, "size": (piece.radius, 0, 0)}
            case CapsulePiece():
                return {"type": types.mjGEOM_CAPSULE, "size": (piece.radius, piece.half_length, 0)}
            case BoxPiece():
                return {"type": types.mjGEOM_BOX, "size": piece.half_size}
        if piece.form not in self.meshes:
            name = self.meshes[piece.form] = str(len(self.meshes))
            self.spec.add_mesh(name=name, uservert=piece.form.vertices.ravel())
        return {"type": types.mjGEOM_MESH, "meshname": self.meshes[piece.form]}

    def run(self, steps):
        self.mj.mj_step(self.model, self.data, steps * self.passes)

    def poses(self):
        return Poses(self.data.xpos[1:].copy(), np.roll(self.data.xquat[1:], -1, axis=1))
