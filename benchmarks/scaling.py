"""How the built-in engine's time and memory grow with the number of bodies.

    python benchmarks/scaling.py [time] [sleep] [memory]

Times are medians over turns that the two worlds of a comparison take alternately.
"""

import multiprocessing
import os
import random
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import physplug as pp
from physplug.bench import scenes
from physplug_builtin._engine import World2


def seconds_a_step(worlds, steps, turns=9):
    """Each turn starts with an untimed step, which brings that world back into the cache."""
    times = [[] for _ in worlds]
    for _ in range(turns):
        for world, count, taken in zip(worlds, steps, times, strict=True):
            world.step()
            start = time.perf_counter()
            for _ in range(count):
                world.step()
            taken.append((time.perf_counter() - start) / count)
    return [statistics.median(taken) for taken in times]


def wall(bodies):
    """One island: a brick wall 20 high."""
    width = bodies // 20
    brick = (pp.ShapeDef(pp.Box((1, 1))),)
    floor = pp.ActorDef(
        kind="static", shapes=[pp.ShapeDef(pp.Box((width + 9, 2)))], position=(0, -1)
    )
    places = [(x - width / 2 + y % 2 / 2, y + 0.5) for x in range(width) for y in range(20)]
    return pp.Scene(
        sleep=False, actors=[floor, *(pp.ActorDef(shapes=brick, position=p) for p in places)]
    )


def pyramids(bodies):
    """Islands of 55 boxes."""
    return scenes.many_pyramids(rows=bodies // 1100 + 1)


def report_time():
    for build in (pyramids, wall):
        worlds = [pp.system("builtin").create_world(build(n)) for n in (10_000, 100_000)]
        for world in worlds:
            world.run(steps=15)
        times = seconds_a_step(worlds, (20, 2))
        few, many = (1e9 * t / (len(w.actors) - 1) for t, w in zip(times, worlds, strict=True))
        print(
            f"{build.__name__}: {few:.0f} ns a body at 10,000, "
            f"{many:.0f} at 100,000: {many / few:.2f}×"
        )


def report_sleep():
    world = pp.system("builtin").create_world(pyramids(100_000))
    world.run(steps=10)
    (awake,) = seconds_a_step([world], [2], turns=5)
    world.sleep = True
    while not world.state().sleeping[1:].all():
        world.run(steps=10)
    (asleep,) = seconds_a_step([world], [1000])
    print(
        f"100,000 bodies: {1e3 * awake:.1f} ms awake, "
        f"{1e6 * asleep:.2f} µs asleep: {asleep / awake:.4%}"
    )


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def heap(column, row, chance):
    return (1.5 * column + chance.random() / 12, 1 + 1.5 * row), chance.random()


def courses(column, row, chance):
    return (column + row % 2 / 2, row + 0.5), 0


def report_memory():
    """Each in a new process, where no freed block can hide the growth."""
    for measure, layout in product((measure_whole_memory, measure_memory), (heap, courses)):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            print(pool.submit(measure, layout).result())


def measure_whole_memory(layout, columns=2500, rows=20):
    """As a program sees it. This runs on the last release too."""
    world = pp.system("builtin").create_world(gravity=(0, -10), sleep=False)
    world.create_static_actor(pp.Box((4 * columns, 2)), position=(columns, -1))
    before, chance, box = resident_bytes(), random.Random(1), pp.Box((1, 1))
    for i in range(columns * rows):
        position, angle = layout(*divmod(i, rows), chance)
        world.create_dynamic_actor(box, position=position, rotation=angle, friction=0.6)
    world.run(steps=180)
    each = (resident_bytes() - before) / (columns * rows)
    return f"{layout.__name__}, with its Python objects: {each:.0f} bytes a box"


def measure_memory(layout, columns=2500, rows=20):
    """The engine alone, without the runtime's Python objects."""

    def add_box(index, kind, position, angle, x, y):
        world.add_body(
            index,
            (kind, 1, (0, 0), 1 / 6, 0, 0, 1, False, True, True),
            position,
            angle,
            (0, 0),
            0,
            False,
        )
        corners = [(-x, -y), (x, -y), (x, y), (-x, y)]
        world.add_shape(
            index,
            index,
            [(corners, 0, False, False)],
            (0.6, 0, 1, 0xFFFF, 0, False, False, (0, 0, 0), (0, 0, 0)),
        )

    before, chance = resident_bytes(), random.Random(1)
    world = World2()
    world.configure((0, -10), 4, 1, 1, 0, 256, False, True, 0, 3, 1, 3)
    add_box(0, 0, (columns, -1), 0, 2 * columns, 1)
    for i in range(columns * rows):
        add_box(i + 1, 2, *layout(*divmod(i, rows), chance), 0.5, 0.5)
    world.step(1 / 60, 180, None)
    grown = resident_bytes() - before
    touching = len(world.touches(None)) / (columns * rows)
    return (
        f"{layout.__name__} of {columns * rows:,} boxes, {touching:.1f} contacts each: "
        f"{grown / (columns * rows):.0f} bytes a box"
    )


if __name__ == "__main__":
    for name, report in {
        "memory": report_memory,
        "time": report_time,
        "sleep": report_sleep,
    }.items():
        if name in sys.argv[1:] or not sys.argv[1:]:
            report()
