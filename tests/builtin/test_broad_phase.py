"""The tree against brute force, while actors come, go and leap about."""

import numpy as np

import physplug as pp


def test_contacts_and_rays_match_brute_force_through_churn(builtin):
    chance = np.random.default_rng(7)
    world = builtin.create_world(gravity=(0, 0), sleep=False)
    for _ in range(12):
        places = chance.uniform(-25, 25, (int(chance.integers(1, 150)), 2))
        world.create_dynamic_actors(
            pp.Circle(chance.uniform(0.2, 1)), positions=places, velocities=-places / 3
        )
        for row in chance.choice(len(world.actors), len(world.actors) // 5, replace=False):
            world.actors[row].position = chance.uniform(-25, 25, 2)
        for actor in world.actors[::7]:
            actor.destroy()
        world.run(steps=4)
        world.step(dt=1e-8)  # finds the pairs where they now are

        actors, centres = world.actors, world.state().positions
        radii = np.array([actor.shapes[0].geometry.radius for actor in actors])
        gaps = np.linalg.norm(centres[:, None] - centres, axis=2) - radii[:, None] - radii
        row_of = {actor: row for row, actor in enumerate(actors)}
        found = {frozenset((row_of[c.first], row_of[c.second])) for c in world.contacts}
        certain, possible = (
            {frozenset(p) for p in np.argwhere(np.triu(gaps < gap, 1)).tolist()}
            for gap in (0, 0.002)
        )
        assert certain <= found <= possible

        y = chance.uniform(-20, 20)
        hit = {row_of[hit.actor] for hit in world.ray_cast_all((-99, y), (99, y))}
        assert hit == set(np.flatnonzero(np.abs(centres[:, 1] - y) < radii).tolist())
    assert len(certain) > 20
