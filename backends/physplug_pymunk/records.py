"""Chipmunk's C records, read and written in place.

pymunk's setters wake whatever they touch, it reports a joint's impulse without its direction, and
a Python call for each body costs more than the step. So the adapter goes to the records, many at
once through numpy. A *word* is an index into memory seen as one array of 8-byte items, which starts
at address 8 since numpy takes no null pointer. The classes below are offsets in
words. `check_layout` refuses a build of Chipmunk in which they are wrong.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import pymunk
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from pymunk import _chipmunk_cffi

ffi: Any = vars(_chipmunk_cffi)["ffi"]
lib: Any = vars(_chipmunk_cffi)["lib"]

Words: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
Pointer: TypeAlias = Any


class BodyField:
    INVERSE_MASS, INVERSE_INERTIA = 3, 5
    CENTER, VELOCITY, FORCE = 8, 10, 12
    ANGLE, SPIN, TORQUE = 14, 15, 16
    ROTATION, ORIGIN = 17, 21
    PUSH, PUSH_SPIN = 24, 26
    """A velocity that moves the body in the next sub-step only, and carries no momentum."""
    ARBITERS, SLEEP_ROOT, IDLE_TIME = 29, 31, 33


class ShapeField:
    BOX, HASH_ID = 8, 23


class SpaceField:
    LAST_STEP, SLEEPING_ISLANDS, ARBITERS = 11, 15, 20


class ConstraintField:
    """`IMPULSE` is on the second body in the last sub-step, along `NORMAL` where there is one."""

    CLASS = 0
    NORMAL = {pymunk.PinJoint: 22, pymunk.SlideJoint: 23, pymunk.DampedSpring: 28}
    IMPULSE = {
        pymunk.PivotJoint: 25,
        pymunk.PinJoint: 25,
        pymunk.SlideJoint: 26,
        pymunk.DampedSpring: 30,
        pymunk.DampedRotarySpring: 20,
        pymunk.GearJoint: 18,
        pymunk.SimpleMotor: 15,
    }


class MotorField:
    MAX_FORCE, RATE, PIN_BIAS = 6, 13, 26


class DamperField:
    OF = {pymunk.DampedRotarySpring: (17, 18, 19), pymunk.DampedSpring: (21, 22, 27)}
    """The speed that it damps towards, the share of the difference that it takes, and the mass."""


class SlideField:
    ARMS_Y, NORMAL, MASS, BIAS = (20, 22), 23, 25, 27


def _offsets(record: str, fields: str) -> list[int]:
    return [ffi.offsetof(f"struct {record}", field) // 8 for field in fields.split()]


class ArbiterField:
    RESTITUTION, FRICTION, SHAPES, BODIES, COUNT, CONTACTS, NORMAL = _offsets(
        "cpArbiter", "e u a body_a count contacts n"
    )


class ContactField:
    ARMS, BOUNCE, IMPULSE, FRICTION = _offsets("cpContact", "r1 bounce jnAcc jtAcc")
    SIZE = ffi.sizeof("struct cpContact") // 8


def _accessors() -> tuple[Any, ...]:
    # Only bound methods leave here: printing one of these arrays would read unmapped memory.
    memory = ffi.buffer(ffi.cast("char *", 8), 1 << 56)
    floats, integers = np.frombuffer(memory, np.float64), np.frombuffer(memory, np.int64)
    arbiters = sliding_window_view(integers, ArbiterField.NORMAL + 2)
    contacts = sliding_window_view(floats, ContactField.IMPULSE + 1)
    readers = floats, integers, arbiters, contacts
    return *(each.__getitem__ for each in readers), floats.__setitem__


read_floats: Callable[[Words], NDArray[np.float64]]
read_integers: Callable[[Words], Words]
write_floats: Callable[[Words, NDArray[np.float64] | float], None]
read_arbiters: Callable[[Words], Words]
read_contacts: Callable[[Words], NDArray[np.float64]]
"""These two give the start of each record, as a row."""
read_floats, read_integers, read_arbiters, read_contacts, write_floats = _accessors()


def _list_reader() -> Callable[[int, int], list[int]]:
    memory = memoryview(ffi.buffer(ffi.cast("char *", 8), 1 << 56)).cast("q")
    return lambda word, count: memory[word : word + count].tolist()


read_list = _list_reader()


def scale_floats(words: Words, factor: float) -> None:
    """A word that is listed twice is scaled once."""
    write_floats(words, read_floats(words) * factor)


def word_of(pointer: Pointer) -> int:
    return (int(ffi.cast("uintptr_t", pointer)) >> 3) - 1


def words_at(addresses: Words) -> Words:
    return (addresses >> 3) - 1


def floats_of(pointer: Pointer) -> Pointer:
    """One record, to index by field. It does not keep the record alive."""
    return ffi.cast("double *", pointer)


def pointers_of(pointer: Pointer) -> Pointer:
    return ffi.cast("void **", pointer)


def array_in(space: pymunk.Space, field: int) -> Pointer:
    return ffi.cast("cpArray *", pointers_of(space._space)[field])


def words_in(array: Pointer) -> Words:
    return words_at(np.frombuffer(ffi.buffer(array.arr, 8 * array.num), np.int64))


class Callbacks:
    """Keeps what a callback raises until the engine returns, as cffi would only print it.

    Chipmunk reaches ours through the C functions that pymunk was compiled with. `ffi.callback`
    needs memory that is both writable and executable, which hardened systems forbid.
    """

    def __init__(self) -> None:
        self.raised: list[BaseException] = []

    def wrap(self, function: Callable[..., None]) -> Callable[..., Any]:
        raised = self.raised

        def callback(*arguments: object) -> float:
            try:
                function(*arguments)
            except BaseException as error:
                raised.append(error)
            return 0.0  # for the C functions that expect a number

        return callback


@cache
def check_layout() -> None:
    if ffi.sizeof("void *") != 8 or not _layout_is_known():
        raise ImportError(
            f"pymunk {pymunk.version} lays out its records in a way that physplug does not know. "
            "It needs a 64-bit build of pymunk 7.4."
        )


def _layout_is_known() -> bool:
    space = pymunk.Space()
    space.sleep_time_threshold, space.idle_speed_threshold = 10.0, 100.0
    body = pymunk.Body(2, 4)
    body.position, body.velocity, body.angular_velocity = (1, 2), (3, 4), 5
    disc, floor = pymunk.Circle(body, 9), pymunk.Circle(space.static_body, 1)
    ends = (space.static_body, body)
    pivot = pymunk.PivotJoint(*ends, (0, 0), (1, 0))
    pin = pymunk.PinJoint(*ends, (0, 1), (1, 1))
    space.add(body, floor, disc, pivot, pin)
    space.step(0.25)
    body.force, body.torque = (6, 7), 8
    record, field = floats_of(body._body), BodyField
    impulse, pivot_record = ConstraintField.IMPULSE, floats_of(pivot._constraint)
    pivot_impulse = complex(*pivot_record[impulse[type(pivot)] : impulse[type(pivot)] + 2])
    pairs = [
        (record[field.INVERSE_INERTIA], 1 / body.moment),
        (record[field.VELOCITY], body.velocity.x),
        (record[field.TORQUE], body.torque),
        (record[field.ORIGIN], body.position.x),
        (floats_of(space.static_body._body)[field.IDLE_TIME] == float("inf"), True),
        (floats_of(disc._shape)[ShapeField.BOX], disc.bb.left),
        (ffi.cast("uintptr_t *", disc._shape)[ShapeField.HASH_ID], disc._hashid),
        (
            ffi.cast("uintptr_t *", space._space)[SpaceField.SLEEPING_ISLANDS + 1],
            lib.cpSpaceGetShapeIDCounter(space._space),
        ),
        (floats_of(space._space)[SpaceField.LAST_STEP], 0.25),
        (abs(pivot_impulse), pivot.impulse),
        (abs(floats_of(pin._constraint)[impulse[type(pin)]]), pin.impulse),
    ]
    return all(abs(found - expected) < 1e-9 for found, expected in pairs) and (
        array_in(space, SpaceField.ARBITERS).num == 1
    )
