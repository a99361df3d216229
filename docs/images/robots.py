"""Makes robots.png: the shipped arm, driven to three points in turn."""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import physplug as pp
from physplug import render

TARGETS = (0.45, -0.3, 0.55), (0.4, 0.05, 1.15), (0.45, 0.3, 0.8)
WIDTH, HEIGHT, GAP = 400, 320, 4

world = pp.system("builtin").create_world(pp.load("arm"))
robot, hand = pp.Robot(world), world.actor("hand")
robot.positions = 0, -0.8, 1.2, 0
mark = world.create_movable_actor(pp.Sphere(0.03), filter=pp.Filter(mask=0))
sheet = Image.new("RGB", (len(TARGETS) * (WIDTH + GAP) - GAP, HEIGHT), "white")
with tempfile.TemporaryDirectory() as folder:
    for i, target in enumerate(TARGETS):
        mark.position = target
        for _ in range(500):
            tip = hand.to_world((0.12, 0, 0))
            way = np.linalg.pinv(robot.jacobian(hand, (0.12, 0, 0))[:3]) @ (mark.position - tip)
            robot.drive(speeds=4 * way, damping=20, efforts=robot.gravity_torques())
            world.step()
        still = Path(folder, f"{i}.png")
        scene = world.to_scene().replace(window=((-0.15, -0.3, 0), (0.55, 0.3, 1.2)))
        render.save(scene, still, seconds=0, size=(WIDTH, HEIGHT))
        with Image.open(still) as image:
            sheet.paste(image, (i * (WIDTH + GAP), 0))
sheet.save(Path(__file__).with_name("robots.png"), optimize=True)
