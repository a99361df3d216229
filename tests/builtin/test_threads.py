"""The engine's threads beside Python's own, forks and Ctrl-C."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import physplug as pp
from physplug.bench import scenes

lists_threads = pytest.mark.skipif(sys.platform != "linux", reason="counts threads through /proc")


def thread_count():
    return len(list(Path("/proc/self/task").iterdir()))


def in_forked_child(function):
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(function()))
    child.start()
    sender.close()
    try:
        assert receiver.poll(120), "the child hangs"
        return receiver.recv()
    finally:
        child.kill()
        child.join()


@lists_threads
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
def test_a_forked_child_starts_threads_of_its_own_and_only_when_it_needs_them(builtin, state_hash):
    small = builtin.create_world(scenes.large_pyramid(10), threads=2)
    large = builtin.create_world(scenes.large_pyramid(40), threads=2)
    large.run(steps=5)

    def go_on():
        counts = [thread_count()]
        for world in (small, large):
            world.run(steps=20)
            counts.append(thread_count())
        return counts, state_hash(large)

    (at_first, after_small, after_large), forked = in_forked_child(go_on)
    assert at_first == after_small < after_large
    assert forked == go_on()[1]


def test_python_threads_may_each_step_a_world_with_threads(builtin, state_hash):
    scene = scenes.large_pyramid(66)
    alone, *worlds = (builtin.create_world(scene, threads=n) for n in (1, 2, 2, 3))
    alone.run(steps=25)
    with ThreadPoolExecutor(len(worlds)) as pool:
        list(pool.map(lambda world: [world.step() for _ in range(25)], worlds))
    assert {state_hash(world) for world in worlds} == {state_hash(alone)}


def test_python_runs_during_a_step_and_is_kept_out_of_that_world(builtin):
    world = builtin.create_world(scenes.large_pyramid(40))
    box, refused = world.actors[-1], threading.Event()

    def step():
        for _ in range(2000):
            if not refused.is_set():
                world.step()

    stepper = threading.Thread(target=step)
    stepper.start()
    # Only the engine refuses this, and only while it steps: that cannot be seen under the GIL.
    while stepper.is_alive():
        try:
            world.native.pose(1)
        except pp.StateError:
            refused.set()
    assert refused.is_set()
    assert box.position.y == pytest.approx(39.5, abs=0.3)


def test_run_stays_in_native_code_until_a_hook_needs_python(builtin, state_hash):
    def python_calls(world):
        calls = []
        sys.setprofile(lambda frame, event, _: calls.append(event))
        try:
            world.run(steps=2000)
        finally:
            sys.setprofile(None)
        return calls.count("call")

    plain, hooked = (builtin.create_world(scenes.large_pyramid(2)) for _ in range(2))
    hooked.after_step(lambda _: None)
    assert python_calls(plain) < 1000 < python_calls(hooked)
    assert state_hash(plain) == state_hash(hooked)


INTERRUPTED = """
import physplug as pp
from physplug.batch import Batch
from physplug.bench.scenes import large_pyramid

scene = large_pyramid(30)
world, twin = (pp.system("builtin").create_world(scene, threads=2) for _ in range(2))
batch = Batch(large_pyramid(3), 64, backend="builtin", threads=2)
for endless in (lambda: world.run(steps=10**9), lambda: batch.step(10**9)):
    try:
        print("running", flush=True)
        endless()
    except KeyboardInterrupt:
        pass
world.step(), batch.step()
twin.run(steps=world.steps)
print((twin.state().positions == world.state().positions).all())
"""


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
def test_ctrl_c_ends_a_long_run_between_two_steps():
    with subprocess.Popen(
        [sys.executable, "-c", INTERRUPTED],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        try:
            for _ in range(2):
                assert child.stdout.readline() == "running\n"
                with pytest.raises(subprocess.TimeoutExpired):
                    child.wait(0.3)
                child.send_signal(signal.SIGINT)
            assert child.wait(60) == 0
            assert child.stdout.read() == "True\n"
        finally:
            child.kill()
