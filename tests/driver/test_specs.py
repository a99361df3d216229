import re
from abc import ABC
from pathlib import Path
from typing import Annotated

import pytest
from msgspec import Struct

import physplug as pp
from physplug.driver.extensions import ManySteps
from physplug.driver.groups import WorldGroups
from physplug.driver.scaled import ScaledDriver, scaled
from physplug.driver.specs import settings_of
from physplug.geometry.placement import Placement
from physplug.geometry.planar import PlanarSpace
from physplug.model.description import Description
from physplug.model.joints import JOINT_TYPES
from physplug.model.units import Length, Torque, Unit, Velocity

GUIDE = (Path(__file__).parents[2] / "docs/writing-a-backend.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", JOINT_TYPES)
def test_the_guide_names_the_settings_that_count_for_each_type(kind):
    [row] = re.findall(rf"^\| {kind} \|(.*)", GUIDE, re.MULTILINE)
    assert set(re.findall(r"`([a-z_]+)`", row)) - {"first"} == set(settings_of(kind))


def test_a_spec_shows_only_what_counts():
    world = pp.system("builtin").create_world()
    ends = [world.create_dynamic_actor(pp.Circle(1), position=(x, 0)) for x in (0, 3)]
    rope = world.create_joint(pp.Rope(), *ends)
    assert rope._record.spec.settings == {"length": 3}


def test_a_driver_in_other_units_withholds_an_extension_that_it_cannot_scale():
    class Probes(ABC):  # noqa: B024
        pass

    class Inner:
        def extension(self, protocol):
            return self

    inner = Inner()
    driver = ScaledDriver(inner, PlanarSpace(50, None))
    assert driver.extension(Probes) is driver.extension(WorldGroups) is None
    assert driver.extension(ManySteps) is inner


def test_a_new_field_is_scaled_and_placed_by_its_unit_alone():
    class Winch(Description, frozen=True):
        reach: Length
        pull: Torque
        drift: Velocity
        spin: Annotated[float, Unit(time=-1, kind="turn")]
        teeth: int

    class Holder(Struct):
        winch: Winch | None

    winch = Winch(2.0, 3.0, (1.0, 2.0), 4.0, 5)
    assert scaled(Holder(winch), 10).winch == Winch(20, 300, (10, 20), 4, 5)
    mirror = Placement(pp.Vec2(7, 7), 0.0, scale=10, mirrored=True)
    assert mirror.placed(winch) == Winch(20, 3, (-1, 2), -4, 5)
