"""What ten times the work costs, job by job, on every backend.

    python benchmarks/growth.py [--backends builtin,ode] [--size 300] [--pile 800] [job ...]

A job builds a world of size `n`, and returns the work to be timed: `n` like calls, or a few calls
whose cost should not depend on `n`. Times are of the process's CPU.
"""

import argparse
import gc
import math
import time
import warnings

import physplug as pp

BALL = pp.Circle(0.2)
JOBS, FLAT = {}, set()


def job(build):
    JOBS[build.__name__] = build
    return build


def flat(build):
    FLAT.add(build.__name__)
    return job(build)


def each(call, items):
    return lambda: [call(item) for item in items]


def place(i):
    return i % 100, i // 100


def tile(i):
    return pp.Box((1, 1), offset=place(i))


def balls(world, n):
    return [
        world.create_dynamic_actor(BALL, position=place(i), name=f"a{i}", tags="ball")
        for i in range(n)
    ]


def row_on_floor(world, n):
    floor = world.create_static_actor(pp.Box((n + 2, 1)), position=(0, -0.5))
    positions = [(i - n / 2, 0.199) for i in range(n)]
    return floor, world.create_dynamic_actors(BALL, positions=positions)


def destroy(handle):
    handle.destroy()


@job
def look_up_names(world, n):
    return each(world.actor, [ball.name for ball in balls(world, n)])


@job
def find_rename_and_destroy(world, n):
    def visit(name):
        world.actor(name).name = "doomed"
        world.find_actors(name="doomed")[0].destroy()

    return each(visit, [ball.name for ball in balls(world, n)])


@job
def named_materials(world, n):
    def make(i):
        material = pp.MaterialDef(name=f"m{i}")
        world.create_static_actor(BALL, position=place(i), material=material)
        world.material(f"m{i}")

    return each(make, range(n))


@job
def handlers_by_name(world, n):
    return each(lambda ball: world.on(pp.ContactBegin, id, ball.name), balls(world, n))


@job
def handlers_by_pair(world, n):
    floor, resting = row_on_floor(world, n)

    def work():
        subscriptions = [floor.on(pp.ContactBegin, id, ball) for ball in resting]
        world.step()
        for subscription in subscriptions:
            subscription.cancel()

    return work


@job
def handlers_by_tag_and_actor(world, n):
    return each(lambda ball: world.on(pp.ContactBegin, id, "ball", ball.name), balls(world, n))


@job
def step_hooks(world, n):
    for _ in range(10 * n):
        world.after_step(id)
    return world.step


@job
def add_shapes_to_dynamic(world, n):
    return each(world.create_dynamic_actor().create_shape, list(map(tile, range(n))))


@job
def destroy_shapes_of_dynamic(world, n):
    return each(destroy, world.create_dynamic_actor(*map(tile, range(n))).shapes)


@job
def destroy_tiles(world, n):
    return each(destroy, world.create_static_actor(*map(tile, range(n))).shapes)


@job
def destroy_tiles_near_a_sleeper(world, n):
    tiles = world.create_static_actor(*map(tile, range(n))).shapes
    world.create_dynamic_actor(BALL, position=(-9, -9), sleeping=True)
    world.step()
    return each(destroy, tiles)


@job
def destroy_pushed_actors(world, n):
    pushed = balls(world, n)
    world.add_forces((1, 0))
    for ball in pushed:
        ball.add_force((1, 0))
    return lambda: (each(destroy, pushed)(), world.step())


@job
def destroy_actors_in_a_sensor(world, n):
    world.create_static_actor(pp.Box((500, 500)), sensor=True).on(pp.SensorLeave, id)
    sensed = balls(world, n)
    world.step()
    return lambda: (each(destroy, sensed)(), world.step())


@job
def destroy_resting_actors(world, n):
    _, resting = row_on_floor(world, n)
    world.step()
    return each(destroy, resting)


@job
def destroy_followed_actors(world, n):
    followed = balls(world, n)
    for ball in followed:
        world.add_affector(pp.Drag(), zone=world.create_zone(BALL, follow=ball))
    return each(destroy, [*followed, *world.zones])


@job
def destroy_a_hub_of_joints(world, n):
    hub = world.create_dynamic_actor(BALL, position=(-5, 0))
    for ball in balls(world, n):
        world.create_joint(pp.Distance(), hub, ball)
    return hub.destroy


@job
def put_to_sleep(world, n):
    _, resting = row_on_floor(world, n)
    return each(lambda ball: setattr(ball, "sleeping", True), resting)


@job
def touching(world, n):
    floor, resting = row_on_floor(world, n)
    floor.on(pp.ContactBegin, id)
    world.run(steps=2)
    return each(lambda ball: ball.touching, resting)


@job
def touching_in_a_sensor(world, n):
    world.create_static_actor(pp.Box((500, 500)), sensor=True)
    sensed = balls(world, n)
    world.step()
    return each(lambda ball: ball.touching, sensed)


def level(world, n):
    for i in range(n):
        world.create_static_actor(tile(i))
    world.create_dynamic_actor(BALL, position=(3, -9), can_sleep=False)
    world.step(elapsed=1 / 60)


@flat
def frames_among_static_actors(world, n):
    level(world, n)
    return each(lambda _: world.step(elapsed=1 / 60), range(20))


@flat
def shots_among_static_actors(world, n):
    def frame(_):
        shot = world.create_dynamic_actor(BALL, position=(9, -9))
        world.step(elapsed=1 / 60)
        shot.destroy()

    level(world, n)
    return each(frame, range(20))


@flat
def queries_on_a_chain(world, n):
    def ask(_):
        assert world.ray_cast((3, 5), (3.1, -5)) and world.shapes_overlapping(BALL, (math.pi, 0))

    world.create_static_actor(pp.Chain([(i / 2, math.sin(i / 2) / 9) for i in range(n)]))
    world.step()
    ask(0)
    return each(ask, range(20))


def seconds(backend, build, n):
    work = build(pp.system(backend).create_world(gravity=(0, -9.81)), n)
    gc.collect()
    gc.disable()
    start = time.process_time()
    work()
    taken = time.process_time() - start
    gc.enable()
    return taken


def pile(backend, n):
    """The first step finds all the pairs, and the second only solves them."""
    world = pp.system(backend).create_world()
    world.create_dynamic_actors(pp.Circle(0.1), positions=[(0, 0)] * n)
    times = [time.process_time()]
    for _ in range(2):
        world.step()
        times.append(time.process_time())
    print(f"{backend}: {times[1] - times[0]:.2f} s, then {times[2] - times[1]:.2f} s", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS))
    parser.add_argument(
        "--backends", default=",".join(b.name for b in pp.backends() if b.available)
    )
    parser.add_argument("--size", type=int, default=300)
    parser.add_argument("--pile", type=int, help="time only this many circles made at one point")
    options = parser.parse_args()
    warnings.simplefilter("ignore", pp.PhysplugWarning)
    backends, n = options.backends.split(","), options.size
    if options.pile:
        for backend in backends:
            pile(backend, options.pile)
        return
    print("| job | should be |", " | ".join(backends), "|")
    print("|---" * (2 + len(backends)) + "|")
    for name in options.jobs:
        cells = []
        for backend in backends:
            small = min(seconds(backend, JOBS[name], n) for _ in range(2))
            large = seconds(backend, JOBS[name], 10 * n)
            cells.append(f"{large / small:.0f}× ({1000 * large:.0f} ms)")
        ideal = "1×" if name in FLAT else "10×"
        print(f"| {name.replace('_', ' ')} | {ideal} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
