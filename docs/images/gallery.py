"""Makes gallery.png, a still of each shipped scene but the platform game and the arm."""

import tempfile
from pathlib import Path

from PIL import Image

from physplug import render

MOMENTS = {
    "tower": 1.7,
    "car": 4.9,
    "bridge": 2,
    "ragdoll": 0.9,
    "cradle": 1.6,
    "chain-reaction": 2.6,
    "orbits": 3,
    "floating-boxes": 1.5,
    "box-stack": 1.15,
    "ragdoll-3d": 0.7,
    "car-3d": 2,
    "top": 2.5,
}
WIDTH, HEIGHT, GAP, COLUMNS = 320, 200, 4, 4

rows = len(MOMENTS) // COLUMNS
sheet = Image.new("RGB", (COLUMNS * (WIDTH + GAP) - GAP, rows * (HEIGHT + GAP) - GAP), "white")
with tempfile.TemporaryDirectory() as folder:
    for i, (name, seconds) in enumerate(MOMENTS.items()):
        still = Path(folder, f"{name}.png")
        render.save(name, still, seconds=seconds, size=(WIDTH, HEIGHT))
        row, column = divmod(i, COLUMNS)
        with Image.open(still) as image:
            sheet.paste(image, (column * (WIDTH + GAP), row * (HEIGHT + GAP)))
sheet.save(Path(__file__).with_name("gallery.png"), optimize=True)
