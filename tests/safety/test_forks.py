"""A forked child, as `multiprocessing` makes on Linux, has none of its parent's threads."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import gc, os, signal, sys, warnings
import physplug as pp
warnings.simplefilter("ignore")

def falling():
    world = pp.system(sys.argv[1]).create_world(gravity=(0, -10), threads=2)
    world.create_dynamic_actor(pp.Circle(0.5))
    world.run(steps=30)
    return world

stepped, dropped, kept_to_the_end, changed = (falling() for _ in range(4))
if os.fork():
    sys.exit(os.wait()[1] != 0)
signal.alarm(60)
del dropped
gc.collect()
changed.threads = 1
for world in (stepped, changed, falling()):
    world.run(steps=30)
    print(round(world.actors[0].velocity.y, 2))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.requires("threads")
def test_child_steps_drops_and_outlives_worlds_that_had_threads(backend):
    done = subprocess.run([sys.executable, "-c", PROGRAM, backend], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (0, ["-10.0"] * 3), done.stderr
