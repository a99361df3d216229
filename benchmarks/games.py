"""What a game does besides stepping, in pixels, on physplug and on raw pymunk.

    python benchmarks/games.py [--backend NAME] [WORD ...]

Each row is the same job on both, in turns, timed in CPU time. Both count what they did, and a row
whose counts differ by more than a fifth says so.
"""

import argparse
import itertools
import math
import random
import statistics
import time

import numpy as np
import pymunk

import physplug as pp

TILE, GRAVITY, DT = 32, 1400, 1 / 60
GROUND, ENEMY, BULLET, PLAYER, COIN = (1 << bit for bit in range(5))
EVERYTHING = pymunk.ShapeFilter()
ROUNDS = 9


def our_world(backend, gravity=GRAVITY):
    system = pp.system(backend)
    return system.create_world(gravity=(0, gravity), units_per_meter=TILE, sleep=False)


def their_world(gravity=GRAVITY):
    space = pymunk.Space()
    space.gravity = 0, gravity
    return space


def their_tile(space, column, row):
    box = pymunk.BB(column * TILE, row * TILE, (column + 1) * TILE, (row + 1) * TILE)
    tile = pymunk.Poly.create_box_bb(space.static_body, box)
    tile.filter, tile.friction = pymunk.ShapeFilter(categories=GROUND), 0.7
    return tile


def their_ball(space, radius, position, velocity=(0, 0), kind=0, moment=None):
    body = pymunk.Body(1, moment or radius**2 / 2)
    body.position, body.velocity = position, velocity
    ball = pymunk.Circle(body, radius)
    ball.collision_type = kind
    space.add(body, ball)
    return ball


# Each job gives two functions, ours and theirs. Each returns how many things it did.


def _scattered_tiles(backend):
    dice = random.Random(1)
    world, space = our_world(backend), their_world()
    cells = dice.sample([(x, y) for x in range(200) for y in range(50)], 2000)
    for x, y in cells:
        world.create_static_actor(
            pp.Box((TILE, TILE)), position=((x + 0.5) * TILE, (y + 0.5) * TILE)
        )
        space.add(their_tile(space, x, y))
    taken = set(cells)
    points = [(dice.uniform(0, 200 * TILE), dice.uniform(0, 50 * TILE)) for _ in range(500)]
    clear = [(x, y) for x, y in points if (x // TILE, y // TILE) not in taken]
    return world, space, points, clear


def rays(backend):
    world, space, _, points = _scattered_tiles(backend)
    ways = [((x, y), (x + 150, y + 90)) for x, y in points]
    return (
        lambda: sum(world.ray_cast(a, b) is not None for a, b in ways),
        lambda: sum(space.segment_query_first(a, b, 0, EVERYTHING) is not None for a, b in ways),
    )


def box_queries(backend):
    world, space, points, _ = _scattered_tiles(backend)
    return (
        lambda: sum(len(world.shapes_in_box((x, y), (x + 200, y + 200))) for x, y in points),
        lambda: sum(
            len(space.bb_query(pymunk.BB(x, y, x + 200, y + 200), EVERYTHING)) for x, y in points
        ),
    )


def point_queries(backend):
    world, space, points, _ = _scattered_tiles(backend)
    return (
        lambda: sum(len(world.shapes_at(point)) for point in points),
        lambda: sum(len(space.point_query(point, 0, EVERYTHING)) for point in points),
    )


def shape_queries(backend):
    world, space, points, _ = _scattered_tiles(backend)
    body = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
    ours, theirs = pp.Circle(50), pymunk.Circle(body, 50)

    def query(point):
        body.position = point
        return space.shape_query(theirs)

    return (
        lambda: sum(len(world.shapes_overlapping(ours, point)) for point in points),
        lambda: sum(len(query(point)) for point in points),
    )


def shape_casts(backend):
    """pymunk casts only circles, and misses what lies outside the bounds of the thin ray."""
    world, space, _, points = _scattered_tiles(backend)
    ways, ball = [((x, y), (x + 150, y + 90)) for x, y in points], pp.Circle(2)
    return (
        lambda: sum(world.shape_cast(ball, a, b) is not None for a, b in ways),
        lambda: sum(space.segment_query_first(a, b, 2, EVERYTHING) is not None for a, b in ways),
    )


def nearest_shapes(backend):
    world, space, points, _ = _scattered_tiles(backend)
    return (
        lambda: sum(world.nearest(point, 60) is not None for point in points),
        lambda: sum(space.point_query_nearest(p, 60, EVERYTHING) is not None for p in points),
    )


def _stepper(step, heard, steps):
    def run():
        heard.clear()
        for _ in range(steps):
            step()
        return len(heard)

    return run


def _balls_in_slots(backend, height, speed):
    """200 elastic balls, each between the floor and a ceiling."""
    gravity = 0 if speed else GRAVITY
    world, space = our_world(backend, gravity), their_world(gravity)
    bounce = 1 if speed else 0
    for y in (TILE / 2, -height - TILE / 2):
        world.create_static_actor(pp.Box((8000, TILE)), position=(4000, y), tags="wall")
        wall = pymunk.Poly.create_box_bb(space.static_body, pymunk.BB(0, y - 16, 8000, y + 16))
        wall.elasticity, wall.collision_type = 1, GROUND
        space.add(wall)
    for i in range(200):
        place = 20 + 39 * i, -10 - (height - 20) * (i % 10) / 10 * bounce
        world.create_dynamic_actor(
            pp.Circle(10), position=place, velocity=(0, speed), restitution=bounce, tags="ball"
        )
        their_ball(space, 10, place, (0, speed), ENEMY).elasticity = bounce
    return world, space


def begin_handlers(backend, reads=True):
    """Whole steps, in which each ball bounces about six times a second."""
    world, space = _balls_in_slots(backend, 60, 240)
    ours, theirs = [], []
    handler = (lambda contact: ours.append(contact.first)) if reads else lambda _: ours.append(0)
    world.on(pp.ContactBegin, handler, "ball", "wall")
    space.on_collision(
        ENEMY,
        GROUND,
        begin=(lambda arbiter, _, __: theirs.append(arbiter.shapes[0]))
        if reads
        else lambda _, __, ___: theirs.append(0),
    )
    return _stepper(world.step, ours, 60), _stepper(lambda: space.step(DT), theirs, 60)


def begin_handlers_that_read_nothing(backend):
    return begin_handlers(backend, reads=False)


def pre_contact_handlers(backend, reads=True):
    """Whole steps, in which all the balls rest on the floor."""
    world, space = _balls_in_slots(backend, 60, 0)
    ours, theirs = [], []
    handler = (lambda contact: ours.append(contact.normal.y)) if reads else lambda _: ours.append(0)
    world.on(pp.PreContact, handler, "ball", "wall")
    space.on_collision(
        ENEMY,
        GROUND,
        pre_solve=(lambda arbiter, _, __: theirs.append(arbiter.normal.y))
        if reads
        else lambda _, __, ___: theirs.append(0),
    )
    return _stepper(world.step, ours, 10), _stepper(lambda: space.step(DT), theirs, 10)


def pre_contact_handlers_that_read_nothing(backend):
    return pre_contact_handlers(backend, reads=False)


def _spawner(backend, our_actor, their_shapes):
    """Each of the two functions makes one thing, given a point and a number that never repeats."""
    world, space, points, _ = _scattered_tiles(backend)
    points, numbers = points[:200], itertools.count()

    def ours():
        made = [our_actor(world, point, next(numbers)) for point in points]
        for actor in made:
            actor.destroy()
        return len(made)

    def theirs():
        made = [their_shapes(space, point, next(numbers)) for point in points]
        for shapes in made:
            space.remove(*shapes, shapes[0].body)
        return len(made)

    return ours, theirs


def spawning_shots(backend):
    return _spawner(
        backend,
        lambda world, point, _: world.create_dynamic_actor(
            pp.Circle(3), position=point, velocity=(400, 0), tags="shot"
        ),
        lambda space, point, _: [their_ball(space, 3, point, (400, 0), BULLET)],
    )


def _their_body(space, point, spin, *makers):
    body = pymunk.Body()
    body.position, body.angular_velocity = point, spin
    shapes = [make(body) for make in makers]
    for shape in shapes:
        shape.density, shape.friction = 2, 0.3
    space.add(body, *shapes)
    return shapes


def spawning_named_actors_of_two_shapes(backend):
    def ours(world, point, number):
        shapes = pp.Box((20, 30)), pp.Circle(8, offset=(0, -20))
        options = {"name": f"enemy {number}", "density": 2, "friction": 0.3}
        return world.create_dynamic_actor(*shapes, position=point, angular_velocity=1, **options)

    return _spawner(
        backend,
        ours,
        lambda space, point, _: _their_body(
            space,
            point,
            1,
            lambda body: pymunk.Poly.create_box(body, (20, 30)),
            lambda body: pymunk.Circle(body, 8, (0, -20)),
        ),
    )


def _spawning_debris(backend, our_shape, their_shape):
    return _spawner(
        backend,
        lambda world, point, number: world.create_dynamic_actor(
            our_shape(3 + number / 1000),
            position=point,
            angular_velocity=5,
            density=2,
            friction=0.3,
        ),
        lambda space, point, number: _their_body(
            space, point, 5, lambda body: their_shape(body, 3 + number / 1000)
        ),
    )


def spawning_balls_of_all_sizes(backend):
    return _spawning_debris(backend, pp.Circle, pymunk.Circle)


def spawning_boxes_of_all_sizes(backend):
    return _spawning_debris(
        backend,
        lambda size: pp.Box((size, 5)),
        lambda body, size: pymunk.Poly.create_box(body, (size, 5)),
    )


# The tile game: ten storeys of 1000 by 2 tiles, each with 20 enemies that turn at walls and gaps.

COLUMNS, STOREYS, STOREY = 1000, 10, 8
ENEMIES = [((40 + 45 * (i % 20)) * TILE, (i // 20 * STOREY + 6) * TILE - 13) for i in range(200)]
COINS = [((12 + 2 * i) * TILE, 6 * TILE - 20) for i in range(300)]
START = 10 * TILE, 6 * TILE - 23
SHOTS, SHOT_LIFE, FRAMES = 2, 50, 30


def _is_solid(column, row):
    return row % STOREY >= 6 and (column % 45 != 44 or row < STOREY)


def _shot(frame, i):
    x, y = ENEMIES[(frame * SHOTS + i) * 7 % 200]
    return (x - 600, y - 10), (500, -620 + 20 * i)  # an arc of about `SHOT_LIFE` frames


def our_game(backend, arrays):
    world = our_world(backend)
    rows = ["".join(" #"[_is_solid(x, y)] for x in range(COLUMNS)) for y in range(STOREYS * STOREY)]
    world.create_static_actor(pp.Tiles(rows, TILE), filter=pp.Filter(category=GROUND))
    enemies = world.create_dynamic_actors(
        pp.Circle(12),
        positions=ENEMIES,
        fixed_rotation=True,
        friction=0,
        filter=pp.Filter(category=ENEMY),
    )
    for place in COINS:
        world.create_static_actor(
            pp.Circle(8),
            position=place,
            sensor=True,
            tags="coin",
            filter=pp.Filter(category=COIN, mask=PLAYER),
        )
    player = world.create_avatar(
        pp.Capsule(12, 44), position=START, filter=pp.Filter(category=PLAYER, mask=GROUND | COIN)
    )
    player.actor.on(pp.SensorEnter, lambda event: event.second.destroy(), "coin")
    world.on(pp.ContactBegin, lambda contact: contact.first.destroy(), "shot")
    shot_filter = pp.Filter(category=BULLET, mask=GROUND | ENEMY)
    headings, shots = np.ones(200) if arrays else [1] * 200, []

    def walk_one_by_one():
        found = 0
        for i, enemy in enumerate(enemies):
            (x, y), heading = enemy.position, headings[i]
            if world.ray_cast((x + 16 * heading, y), (x + 16 * heading, y + 30), mask=GROUND):
                found += 1
            else:
                heading = headings[i] = -heading
            enemy.velocity = 60 * heading, enemy.velocity.y
        return found

    def walk_as_arrays():
        state = world.state(enemies)
        ahead = state.positions
        ahead[:, 0] += 16 * headings
        found = world.ray_cast_many(ahead, ahead + np.array([0, 30]), mask=GROUND).hit
        headings[~found] *= -1
        state.velocities[:, 0] = 60 * headings
        world.set_state(enemies, velocities=state.velocities)
        return int(found.sum())

    def frame():
        found = walk_as_arrays() if arrays else walk_one_by_one()
        for i in range(SHOTS):
            position, velocity = _shot(world.steps, i)
            shots.append(
                world.create_dynamic_actor(
                    pp.Circle(3),
                    position=position,
                    velocity=velocity,
                    filter=shot_filter,
                    tags="shot",
                )
            )
        while len(shots) > SHOTS * SHOT_LIFE:
            if (old := shots.pop(0)).alive:
                old.destroy()
        player.move((220, 0))
        if player.on_ground and world.steps % 90 == 0:
            player.jump(400)
        world.step()
        return found

    return frame


def their_game():
    space = their_world()
    cells = [(x, y) for y in range(STOREYS * STOREY) for x in range(COLUMNS) if _is_solid(x, y)]
    # Chipmunk's tree is as good as the order in which it is filled.
    random.Random(1).shuffle(cells)
    space.add(*(their_tile(space, *cell) for cell in cells))
    enemies = [their_ball(space, 12, place, kind=ENEMY, moment=math.inf) for place in ENEMIES]
    for enemy in enemies:
        enemy.filter = pymunk.ShapeFilter(categories=ENEMY)
    enemies = [enemy.body for enemy in enemies]
    for place in COINS:
        coin = pymunk.Circle(space.static_body, 8, place)
        coin.sensor, coin.collision_type = True, COIN
        coin.filter = pymunk.ShapeFilter(categories=COIN, mask=PLAYER)
        space.add(coin)
    player = pymunk.Body(70, math.inf)
    player.position = START
    capsule = pymunk.Segment(player, (0, -10), (0, 10), 12)
    capsule.collision_type = PLAYER
    capsule.filter = pymunk.ShapeFilter(categories=PLAYER, mask=GROUND | COIN)
    space.add(player, capsule)

    def remove(ball):
        if ball.space is not None:
            space.remove(ball, ball.body)

    spent = set()
    space.on_collision(COIN, PLAYER, begin=lambda arbiter, *_: space.remove(arbiter.shapes[0]))
    space.on_collision(BULLET, None, begin=lambda arbiter, *_: spent.add(arbiter.shapes[0]))
    ground = pymunk.ShapeFilter(mask=GROUND)
    shot_filter = pymunk.ShapeFilter(categories=BULLET, mask=GROUND | ENEMY)
    headings, shots, steps = [1] * 200, [], 0

    def frame():
        nonlocal steps
        found = 0
        for i, enemy in enumerate(enemies):
            (x, y), heading = enemy.position, headings[i]
            if space.segment_query_first(
                (x + 16 * heading, y), (x + 16 * heading, y + 30), 0, ground
            ):
                found += 1
            else:
                heading = headings[i] = -heading
            enemy.velocity = 60 * heading, enemy.velocity.y
        for i in range(SHOTS):
            shots.append(their_ball(space, 3, *_shot(steps, i), BULLET))
            shots[-1].filter = shot_filter
        while len(shots) > SHOTS * SHOT_LIFE:
            remove(shots.pop(0))
        normals = []
        player.each_arbiter(lambda arbiter: normals.append(arbiter.normal.y))
        jumps = steps % 90 == 0 and max(normals, default=0) > 0.7
        player.velocity = 220, -400 if jumps else player.velocity.y
        space.step(DT)
        while spent:
            remove(spent.pop())
        steps += 1
        return found

    return frame


def _frames(frame):
    for _ in range(SHOT_LIFE):
        frame()
    return lambda: sum(frame() for _ in range(FRAMES))


def tile_game(backend):
    return _frames(our_game(backend, arrays=False)), _frames(their_game())


def tile_game_with_arrays(backend):
    return _frames(our_game(backend, arrays=True)), _frames(their_game())


JOBS = (
    *(rays, box_queries, point_queries, shape_queries, shape_casts, nearest_shapes),
    *(begin_handlers, begin_handlers_that_read_nothing),
    *(pre_contact_handlers, pre_contact_handlers_that_read_nothing),
    *(spawning_shots, spawning_named_actors_of_two_shapes),
    *(spawning_balls_of_all_sizes, spawning_boxes_of_all_sizes),
    *(tile_game, tile_game_with_arrays),
)


def timed(job):
    start = time.process_time()
    count = job()
    return time.process_time() - start, count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="builtin")
    parser.add_argument("words", nargs="*", help="only the jobs whose names have one of these")
    given = parser.parse_args()
    print(f"| job | {given.backend}, ms | raw pymunk, ms | times as fast |\n|---|---:|---:|---:|")
    for job in JOBS:
        if given.words and not any(word in job.__name__ for word in given.words):
            continue
        ours, theirs = job(given.backend)
        rounds = [(*timed(ours), *timed(theirs)) for _ in range(ROUNDS + 1)][1:]
        our_time, our_count, their_time, their_count = map(
            statistics.median, zip(*rounds, strict=True)
        )
        ratio = statistics.median(row[2] / row[0] for row in rounds)
        alike = abs(our_count - their_count) <= their_count / 5
        remark = "" if alike else f" ({our_count} things, against {their_count})"
        name = job.__name__.replace("_", " ")
        print(f"| {name} | {our_time * 1e3:.2f} | {their_time * 1e3:.2f} | {ratio:.1f}{remark} |")


if __name__ == "__main__":
    main()
