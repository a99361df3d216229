"""Makes two-arms.png."""

import math
from pathlib import Path

import physplug as pp
from physplug import render

arm = pp.load("arm")
world = pp.system("builtin").create_world(gravity=arm.gravity, time_step=arm.time_step)
world.create_static_actor(pp.Box((2.0, 0.8, 0.05)), position=(0, 0, -0.025))
world.add_scene(arm, position=(-0.75, 0, 0), prefix="left/")
world.run(seconds=0.17)
half_turn = pp.Quaternion.from_axis_angle((0, 0, 1), math.pi)
world.add_scene(arm, position=(0.75, 0, 0), rotation=half_turn, prefix="right/")
world.run(seconds=0.1)
still = world.to_scene().replace(window=((-0.9, -0.3, 0), (0.9, 0.3, 0.75)))
render.save(still, Path(__file__).with_name("two-arms.png"), size=(720, 400), azimuth=15)
