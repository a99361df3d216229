"""Kepler's third law on every installed engine, and a picture of the orbits in `orbits.svg`."""

import math

import physplug as pp
from physplug import render
from physplug.compare import record

STRENGTH = 72  # G times the sun's mass
PLANETS = {
    "inner": (2, 1.0),
    "outer": (5, 1.0),
    "comet": (8, 0.6),
}  # distance, share of a circle's speed


def solar_system(backend):
    world = pp.system(backend).create_world(gravity=(0, 0), window=((-6, -5.5), (9, 5.5)))
    world.create_static_actor(pp.Circle(0.6), style=pp.Style(fill="gold"))
    world.add_affector(pp.Attraction(origin=(0, 0), strength=STRENGTH))
    for name, (distance, share) in PLANETS.items():
        world.create_dynamic_actor(
            pp.Circle(0.2),
            position=(distance, 0),
            velocity=(0, share * math.sqrt(STRENGTH / distance)),
            filter=pp.Filter(group=-1),  # they pass through each other
            name=name,
            tags="trail",
        )
    return world


def measured_years(world):
    """When each planet first comes back up across the x axis."""
    years = {}
    while len(years) < len(PLANETS):
        below = [name for name in PLANETS if world.actor(name).position.y < 0]
        world.step()
        for name in below:
            planet = world.actor(name)
            if planet.position.y >= 0:
                years.setdefault(name, world.time - planet.position.y / planet.velocity.y)
    return [years[name] for name in PLANETS]


def keplers_year(distance, share):
    semi_major_axis = distance / (2 - share**2)
    return math.tau * math.sqrt(semi_major_axis**3 / STRENGTH)


def show(title, years):
    print(f"{title:10}", *(f"{year:8.3f}" for year in years))


print("year in s ", *(f"{name:>8}" for name in PLANETS))
show("Kepler", [keplers_year(*orbit) for orbit in PLANETS.values()])
for backend in pp.backends():
    if backend.available and 2 in backend.dimensions:
        show(backend.name, measured_years(solar_system(backend.name)))

render.save(record(solar_system("builtin"), seconds=4), "orbits.svg")
