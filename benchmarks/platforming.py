"""What an avatar costs beside a controller written on raw pymunk, and what changing a tile costs.

    python benchmarks/platforming.py [--backends builtin,pymunk]

The two of each pair run in turns, timed in CPU time.
"""

import argparse
import random
import statistics
import time

import pymunk

import physplug as pp

TILE, GRAVITY, DT, SPEED, JUMP = 32, 1400, 1 / 60, 220, 500
FRAMES, ROUNDS = 600, 7


def keys(frame):
    """It runs to and fro, and jumps every two seconds."""
    return (SPEED if frame % 200 < 100 else -SPEED), frame % 120 == 30


def our_player(backend, hills):
    world = pp.system(backend).create_world(gravity=(0, GRAVITY), units_per_meter=TILE)
    world.create_static_actor(pp.Tiles(["../#\\" * 8 if hills else "", "#" * 40], TILE))
    player = world.create_avatar(pp.Capsule(12, 44), position=(350, 10), mass=70)

    def play():
        for frame in range(FRAMES):
            speed, jump = keys(frame)
            player.move((speed, 0))
            if player.on_ground and jump:
                player.jump(JUMP)
            world.step()

    return play


def their_player(hills):
    """The least that will do: no steps, slopes, platforms, pushes or grace time."""
    space = pymunk.Space()
    space.gravity = 0, GRAVITY
    heights = [TILE * (not hills or x % 5 < 3) for x in range(41)]
    for x in range(40):
        ends = (x * TILE, heights[x]), ((x + 1) * TILE, heights[x + 1])
        space.add(pymunk.Segment(space.static_body, *ends, 0))
    body = pymunk.Body(70, float("inf"))
    body.position = 350, 10
    space.add(body, pymunk.Segment(body, (0, -10), (0, 10), 12))

    def play():
        for frame in range(FRAMES):
            (speed, jump), rises = keys(frame), []
            body.each_arbiter(lambda arbiter, rises=rises: rises.append(arbiter.normal.y))
            on_ground = any(rise > 0.7 for rise in rises)
            body.velocity = speed, -JUMP if on_ground and jump else body.velocity.y
            space.step(DT)

    return play


def digger(backend, width, height):
    dice = random.Random(1)

    def row(y):
        return "".join(dice.choices(["######", "......"], k=width // 6)) if y % 4 == 3 else ""

    world = pp.system(backend).create_world(gravity=(0, GRAVITY), units_per_meter=TILE)
    rows = [*map(row, range(height - 1)), "#" * width]
    (tiles,) = world.create_static_actor(pp.Tiles(rows, TILE)).shapes

    def dig():
        for symbol in ".#":
            for column in range(10, 20):
                tiles.set_cell(column, height - 1, symbol)

    return dig


def timed(job):
    start = time.process_time()
    job()
    return time.process_time() - start


def print_row(name, first, second, count):
    rounds = [(timed(first), timed(second)) for _ in range(ROUNDS + 1)][1:]
    one, other = (statistics.median(column) / count * 1e6 for column in zip(*rounds, strict=True))
    ratio = statistics.median(a / b for a, b in rounds)
    print(f"| {name} | {one:.0f} | {other:.0f} | {ratio:.1f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backends", default="builtin,pymunk")
    backends = parser.parse_args().backends.split(",")
    print("| a frame | avatar, µs | raw pymunk, µs | ratio |\n|---|---:|---:|---:|")
    for backend in backends:
        for hills in (False, True):
            name = f"{backend}, {'hills' if hills else 'level ground'}"
            print_row(name, our_player(backend, hills), their_player(hills), FRAMES)
    print("\n| a cell | of 240,000, µs | of 2,400, µs | ratio |\n|---|---:|---:|---:|")
    for backend in backends:
        print_row(backend, digger(backend, 600, 400), digger(backend, 60, 40), 20)


if __name__ == "__main__":
    main()
