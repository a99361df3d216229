"""Box2D's bodies, read in place and all at once. pybox2d takes a Python call for each number.

A *word* is an index into memory seen as one array of 32-bit floats, which starts at address 4.
`check_layout` refuses a build in which the offsets here are wrong.
"""

import ctypes
import math
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from physplug_box2d.engine import address, b2

Records: TypeAlias = NDArray[np.float32]
"""The start of some bodies' records, a row each."""

FLAGS, ORIGIN, CENTER, ANGLE, VELOCITY, SPIN, FORCE, SIZE = 1, 3, 11, 14, 16, 18, 19, 22
_AWAKE = 2


@cache
def _memory() -> tuple[Any, Any]:
    # Only bound methods leave here: printing this array would read unmapped memory.
    memory: Any = (ctypes.c_float * (1 << 54)).from_address(4)
    floats = np.frombuffer(memory, np.float32)
    rows = sliding_window_view(floats, SIZE)
    return rows.__getitem__, floats.__setitem__


def word_of(native: Any) -> int:
    return (address(native) >> 2) - 1


def read_records(words: NDArray[np.int64]) -> Records:
    return _memory()[0](words)  # type: ignore[no-any-return]


def write_state(word: int, record: Records) -> None:
    """The pose, the velocity and the force."""
    _memory()[1](slice(word + ORIGIN, word + SIZE), record[ORIGIN:])


def floats_of(native: Any) -> Any:
    """One record, to index by field. It does not keep the record alive."""
    return ctypes.cast(address(native), ctypes.POINTER(ctypes.c_float))


def are_awake(records: Records) -> NDArray[np.bool_]:
    return records.view(np.uint32)[:, FLAGS] & _AWAKE != 0  # type: ignore[no-any-return]


class JointFields(NamedTuple):
    """What joints have no setter for."""

    rest: int
    """A weld's reference angle, or a wheel's first anchor."""
    spring_impulse: int
    motor_impulse: int
    """Of a revolute or prismatic joint."""


@cache
def joint_fields(slides: bool) -> JointFields:
    """Found by their values, in joints that have been stepped."""
    world, mark = b2.b2World(gravity=(0, 0)), 1.625
    body = world.CreateDynamicBody()
    body.CreateCircleFixture(radius=1, density=1)
    ends = {"bodyA": world.CreateStaticBody(), "bodyB": body}
    running = {"enableMotor": True, "motorSpeed": 9.0}
    if slides:
        spring = world.CreateWheelJoint(**ends, localAnchorA=(mark, 0), localAxisA=(1, 0))
        motor = world.CreatePrismaticJoint(**ends, **running, maxMotorForce=11)
    else:
        spring = world.CreateWeldJoint(**ends, referenceAngle=mark, frequencyHz=2)
        motor = world.CreateRevoluteJoint(**ends, **running, maxMotorTorque=11)
    world.Step(0.03, 1, 0)
    pulled = spring.GetReactionForce(1).x if slides else spring.GetReactionTorque(1)
    driven = motor.GetMotorForce(1) if slides else motor.GetMotorTorque(1)
    wanted = (spring, mark), (spring, pulled), (motor, driven)
    return JointFields(*(floats_of(joint)[:48].index(value) for joint, value in wanted))


@cache
def check_layout() -> None:
    if ctypes.sizeof(ctypes.c_void_p) != 8 or not _layout_is_known():
        raise ImportError(
            f"pybox2d {b2.__version__} lays out its bodies in a way that physplug does not know. "
            "It needs a 64-bit build of pybox2d 2.3.10."
        )


def _layout_is_known() -> bool:
    world = b2.b2World()
    body = world.CreateDynamicBody(position=(1, 2), angle=3, linearVelocity=(4, 5))
    body.angularVelocity = 6
    body.ApplyForceToCenter((7, 8), True)
    sleeper = world.CreateDynamicBody(awake=False)
    records = read_records(np.array([word_of(body), word_of(sleeper)]))
    expected = {ORIGIN: 1, CENTER + 1: 2, ANGLE: 3, VELOCITY: 4, SPIN: 6, FORCE + 1: 8}
    return are_awake(records).tolist() == [True, False] and all(
        math.isclose(records[0, field], value) for field, value in expected.items()
    )
