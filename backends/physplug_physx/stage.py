"""What is in PhysX's scene. It keeps SAPIEN's components in line with the bodies and joints."""

from collections.abc import Collection
from typing import Any

from physplug.plugin import UnsupportedFeatureError, WorldSpec
from physplug_physx import articulations, engine
from physplug_physx.articulations import Articulation
from physplug_physx.bodies import Body
from physplug_physx.engine import sapien, shim
from physplug_physx.joints import Joint
from physplug_physx.overlaps import Overlaps
from physplug_physx.pace import Pace, allows_tgs

_LOUDEST_ECHO = 0.7


class Stage:
    def __init__(self, core: shim.Scene, world: WorldSpec[Any], planar: bool) -> None:
        self._core, self._planar = core, planar
        self.beyond_tgs = False
        self.pace = Pace.of(world, world.time_step, allows_tgs(world))
        self.overlaps = Overlaps(core)
        self.bodies: dict[int, Body] = {}
        self.loose: dict[int, Body] = {}
        """Those that are not static."""
        self.joints: dict[int, Joint] = {}
        self.trees: dict[Articulation, None] = {}
        self.dozers: dict[Body, None] = {}
        """All that doze, and some that no longer do."""
        self.changed = False
        """Whether bodies or joints have changed in a way that `regroup` must see to."""
        self._tree_of: dict[Body, Articulation] = {}
        self._behind: dict[Articulation, None] = {}
        self._open(world.threads, allows_tgs(world))

    def _open(self, threads: int, temporal: bool) -> None:
        self.system, address = engine.create_system(threads, temporal)
        self.temporal = temporal
        self.scene: Any = sapien.Scene([self.system])
        self._core.enter(self.system, address, temporal)
        self.workers = engine.Workers(self.scene, threads)

    def reopen(self, threads: int, temporal: bool) -> None:
        """Move everything to a new scene."""
        for body in self.bodies.values():
            self.lift(body)
        self._open(threads, temporal)
        for body in self.bodies.values():
            self.place(body)

    def set_pace(self, pace: Pace) -> None:
        self.system.timestep = pace.substep
        passes = pace.joint_iterations
        self._core.set_timed_passes(passes / (passes + pace.velocity_iterations))
        if pace != self.pace:
            self.pace = pace
            for body in self.loose.values():
                body.tune(pace)

    def place(self, body: Body) -> None:
        """Put an enabled body in the scene, with its joints."""
        self.loose.pop(body.id, None)
        if body.spec.kind != "static":
            self.loose[body.id] = body
        if body.dozing:
            self.dozers[body] = None
        if body.spec.enabled:
            body.enter(self.scene, self.pace)
            self._join([body])

    def lift(self, body: Body) -> None:
        self.loosen(body)
        self._take_out([body] if body.actor else [])

    def loosen(self, body: Body) -> None:
        """Take apart the articulations that a body is a link or the base of."""
        self.changed |= bool(body.joints)
        for index in body.joints:
            self.loosen_joint(self.joints[index])

    def loosen_joint(self, joint: Joint) -> None:
        if not joint.articulated:
            return
        tree = self._tree_of[joint.first if joint.first.is_link else joint.second]
        del self.trees[tree]
        self._behind.pop(tree, None)
        self._take_out(tree.links)
        tree.leave()
        for link in tree.links:
            del self._tree_of[link]
            link.enter(self.scene, self.pace)
        self._join(tree.links)
        self.changed = True

    def _take_out(self, bodies: Collection[Body]) -> None:
        for body in bodies:
            for joint in body.joints:
                self.joints[joint].dismantle()
        for body in bodies:
            body.lift()
        for body in bodies:
            body.leave()
            if body.dozing:
                self.dozers[body] = None

    def take_dozers(self) -> list[Body]:
        """Those in the scene, which the caller must wake or put to sleep."""
        if not self.dozers:
            return []
        dozers = [body for body in self.dozers if body.dozing]
        self.dozers = {body: None for body in dozers if not body.live}
        return [body for body in dozers if body.live]

    def _join(self, bodies: Collection[Body]) -> None:
        for body in bodies:
            self.overlaps.suspect(body)
            for joint in body.joints:
                self.joints[joint].build()

    def note_set(self, body: Body) -> None:
        """A pose or a velocity has been set, which an articulation must follow."""
        if body.is_link:
            self._behind[self._tree_of[body]] = None

    def regroup(self) -> None:
        """Make the articulations that are missing, and bring all up to date."""
        if self.changed:
            self._grow_trees()
            self._check_gears()
            self.beyond_tgs = any(joint.is_beyond_tgs for joint in self.joints.values())
            self.changed = False
        while self._behind:
            self._behind.popitem()[0].follow(self._core)

    def _grow_trees(self) -> None:
        found = () if self._planar else articulations.find(self.bodies, self.joints)
        wanted = dict.fromkeys(found)
        for tree in list(self.trees):
            if wanted.pop(tree.branches, tree):
                self.loosen_joint(tree.joints[0])
        for branches in wanted:
            tree = Articulation(branches, self.bodies, self.joints)
            self._take_out(tree.links)
            tree.enter(self.scene, self.pace)
            self._join(tree.links)
            self._tree_of.update(dict.fromkeys(tree.links, tree))
            self.trees[tree] = self._behind[tree] = None

    def _check_gears(self) -> None:
        for joint in self.joints.values():
            if joint.spec.geared and self._core.echo(joint.id) > _LOUDEST_ECHO:
                raise UnsupportedFeatureError(
                    "physx cannot simulate a gear whose joints sit on an actor that is lighter "
                    "than what they turn, as one of PhysX's rows has only two actors."
                )
