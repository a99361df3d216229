"""In a crowd, joints are left to the soft solver, and must conform there too."""

import pytest

import physplug as pp
from physplug.testing import conformance

CASES = [
    case
    for case in conformance.cases()
    if any(feature.endswith("_joint") for feature in case.needs)
    and not (case.dimensions == 3 and "motor_joint" in case.needs)
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_joint_conforms_in_a_crowd(case):
    [result] = conformance.run("builtin:direct_joints=0", [case])
    assert result.ok, result.note


@pytest.mark.parametrize("count", [-1, 2.5, "many", True])
def test_the_number_of_direct_joints_must_be_a_count(builtin, count):
    with pytest.raises(pp.InvalidValueError, match="direct_joints"):
        builtin.create_world(backend_options={"builtin": {"direct_joints": count}})
