"""What each built-in affector adds to a `builtin` step of 10,000 awake actors in a pile.

Twin worlds are stepped in turn. The affectors are too weak to change how the pile lies, so the
engine does the same work in each.
"""

from statistics import median
from time import perf_counter

import physplug as pp

ROWS = 141  # 10,011 boxes
AFFECTORS = {
    "directional": pp.DirectionalAcceleration((0, -1e-3)),
    "spherical": pp.SphericalAcceleration((0, -1000), -1e-3),
    "attraction": pp.Attraction((0, -1000), 1000),
    "drag": pp.Drag(linear=1e-3, quadratic=1e-3),
    "buoyancy": pp.Buoyancy(density=1e-4, level=40.2),
}


def pyramid():
    world = pp.system("builtin").create_world(gravity=(0, -10), sleep=False)
    world.create_static_actor(pp.Box((400, 2)), position=(0, -1))
    places = [(i - (ROWS - row) / 2, row + 0.5) for row in range(ROWS) for i in range(ROWS - row)]
    world.create_dynamic_actors(pp.Box((1, 1)), positions=places)
    return world


def timed_step(world):
    started = perf_counter()
    world.step()
    return perf_counter() - started


def main():
    print(f"{'affector':12} {'plain step':>11} {'added':>6}")
    for name, affector in AFFECTORS.items():
        plain, affected = pyramid(), pyramid()
        affected.add_affector(affector)
        times = [(timed_step(plain), timed_step(affected)) for _ in range(200)][20:]
        added = median(with_ / without for without, with_ in times) - 1
        print(f"{name:12} {1000 * median(t for t, _ in times):8.2f} ms {added:6.0%}")


if __name__ == "__main__":
    main()
