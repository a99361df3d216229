"""Every painter puts the same things in the same places. A metre is 50 pixels here."""

import math

import numpy as np
import pytest

import physplug as pp

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
PAPER = (247, 246, 242)


def actor(geometry, position=(0, 0), fill="red", **options):
    style = pp.Style(fill=fill, stroke="none")
    return pp.ActorDef(shapes=[pp.ShapeDef(geometry)], position=position, style=style, **options)


def scene(*actors, **options):
    return pp.Scene(actors=actors, **{"window": ((0, 0), (8, 6))} | options)


def test_shapes_have_their_place_colour_and_area(painted, where):
    ell = pp.Polygon([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)])
    image = painted(
        scene(
            actor(pp.Circle(1), (2, 4.5), "red"),
            actor(ell, (7, 3), "#0f0", rotation=math.pi / 2),
            actor(pp.Capsule(0.5, 3, rotation=math.pi / 2, offset=(1, 0)), (2, 1), "#0000ff"),
        )
    )
    expected = {
        RED: (2, 4.5, math.pi),
        GREEN: (7 - 5 / 6, 3 + 5 / 6, 3),
        BLUE: (3, 1, 2 + math.pi / 4),
    }
    for color, (x, y, area) in expected.items():
        column, row, count = where(image, color)
        assert (column, row) == pytest.approx((50 * x, 300 - 50 * y), abs=1)
        # Up to a pixel is won or lost all along the outline.
        assert count == pytest.approx(2500 * area, abs=400)


def test_a_scene_in_pixels_has_y_down(painted, where):
    falling = scene(
        actor(pp.Circle(20), (100, 50)),
        gravity=(0, 900),
        units_per_meter=100,
        window=((0, 0), (400, 300)),
    )
    assert where(painted(falling), RED)[:2] == pytest.approx((100, 50), abs=1)


def test_joints_zones_and_labels_show(painted, where):
    image = painted(
        scene(
            actor(pp.Circle(0.2), (1, 1), labels=[pp.Label("HHH", (2, 1), size=1, color="blue")]),
            joints=[pp.JointDef(pp.Distance(anchors=((1, 5), (1, 1))), None, 0)],
            zones=[pp.ZoneDef([pp.Box((2, 2))], position=(6, 4))],
        )
    )
    assert image[150, 48:52].sum(axis=1).min() < 550, "the rod"
    assert 5 < np.abs(image[100, 300] - PAPER).max() < 60, "a faint zone"
    assert tuple(image[100, 200]) == PAPER
    assert where(image, BLUE)[:2] == pytest.approx((150, 200), abs=4)


@pytest.fixture
def flag(tmp_path, pixels):
    """Twice as wide as high: red at the upper left, white at the upper right, blue below."""
    from PIL import Image

    picture = Image.new("RGB", (200, 100), BLUE)
    picture.paste(RED, (0, 0, 100, 50))
    picture.paste(WHITE, (100, 0, 200, 50))
    picture.save(tmp_path / "flag.png")
    return "flag.png"


def test_images_ride_on_their_actors_flipped_and_tinted(painted, flag, tmp_path):
    corners = [(4, 0), (8, 0), (8, 1), (4, 1)]
    image = painted(
        scene(
            pp.ActorDef(kind="static", position=(2, 3), rotation=math.pi / 2),
            images=[
                pp.Image(file=flag, actor=0, scale=2),
                pp.Image(file=flag, corners=corners, flip=True, tint=(0, 255, 0, 255)),
            ],
            folder=str(tmp_path),
        )
    )
    at = {(75, 240): RED, (75, 60): WHITE, (125, 150): BLUE, (100, 40): PAPER}
    at |= {(250, 262): GREEN, (350, 262): (0, 0, 0)}
    for (column, row), color in at.items():
        assert tuple(image[row, column]) == pytest.approx(color, abs=3), (column, row)


def test_a_close_look_at_huge_shapes(painted):
    image = painted(
        scene(
            actor(pp.Circle(5000), (4, -4999), kind="static"),
            actor(pp.Box((1e5, 1e4)), (0, 5005), "blue", kind="static"),
        )
    )
    assert [tuple(image[row, 200]) for row in (25, 150, 275)] == [BLUE, PAPER, RED]
