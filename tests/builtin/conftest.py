import hashlib

import pytest

import physplug as pp


@pytest.fixture(scope="session")
def builtin():
    return pp.system("builtin")


@pytest.fixture(scope="session")
def state_hash():
    """Every bit of a world's poses, velocities and sleep."""

    def of(world):
        state = world.state()
        columns = state.positions, state.rotations, state.velocities, state.angular_velocities
        return hashlib.sha256(b"".join(c.tobytes() for c in (*columns, state.sleeping))).hexdigest()

    return of
