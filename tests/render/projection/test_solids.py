"""3D pictures, checked against rays cast here."""

import functools
import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import physplug as pp
from physplug import render

GRAVITY = (0, -10, 0)
HUES = {"red": 0, "lime": 1, "blue": 2}
WINDOW = ((-3, -3, -3), (3, 3, 3))


def actor(geometry, position, fill, **options):
    shapes = [pp.ShapeDef(geometry)]
    return pp.ActorDef(shapes=shapes, position=position, style=pp.Style(fill=fill), **options)


def hues(image):
    """Which of red, green and blue each pixel is, or -1."""
    return np.where(np.ptp(image, axis=2) > 60, image.argmax(axis=2), -1)


def rays():
    """The eye and a ray for each pixel, of the camera that just fits `WINDOW` in 400 by 300."""
    turn = Rotation.from_euler("xy", (-22, 30), degrees=True)
    focal = 150 / math.tan(math.radians(15))
    corners = turn.inv().apply([(x, y, z) for x in (-3, 3) for y in (-3, 3) for z in (-3, 3)])
    distance = (np.abs(corners[:, :2]) * focal / (200, 150) + corners[:, 2:]).max()
    x, y = np.meshgrid(np.arange(400) - 199.5, 149.5 - np.arange(300))
    ahead = np.stack([x, y, np.full_like(x, -focal)], axis=2).reshape(-1, 3)
    return turn.apply((0, 0, distance)), turn.apply(
        ahead / np.linalg.norm(ahead, axis=1, keepdims=True)
    )


def scattered():
    random = np.random.default_rng(4)
    # A wide floor, and a long beam that is in front of some boxes and behind others.
    boxes = [((12, 1, 12), (0, -3.2, 0), Rotation.identity(), "lime")]
    boxes += [((0.2, 1.5, 9), (0, 0, 0), Rotation.identity(), "blue")]
    for position in [(x, y, z) for x in (-1.2, 1.2) for y in (-1.7, 0.3) for z in (-3, -1, 1, 3)]:
        fill = ("red", "lime", "blue")[len(boxes) % 3]
        boxes.append((random.uniform(0.7, 1.1, 3), position, Rotation.random(None, random), fill))
    return boxes


def pyramid():
    """Boxes that touch have more than one plane between them."""
    cells = [(i - n / 2, 4 - n, j - n / 2) for n in range(1, 9) for i in range(n) for j in range(n)]
    fills = list(HUES) * len(cells)
    return [((1, 1, 1), at, Rotation.identity(), fills[i]) for i, at in enumerate(cells)]


@functools.cache
def first_hits(arrangement):
    """For each pixel, the hue of the box that its ray meets first."""
    eye, directions = rays()
    nearest, expected = np.full(len(directions), np.inf), np.full(len(directions), -1)
    for size, position, turn, fill in arrangement():
        start = turn.inv().apply(eye - position)
        near = np.flatnonzero(
            (directions @ (position - eye)) ** 2 > start @ start - np.dot(size, size) / 4
        )
        along, half = directions[near] @ turn.as_matrix(), np.divide(size, 2)
        slabs = (half - start) / along, (-half - start) / along
        enters, leaves = np.minimum(*slabs).max(axis=1), np.maximum(*slabs).min(axis=1)
        hit = (enters < leaves) & (enters < nearest[near])
        nearest[near[hit]], expected[near[hit]] = enters[hit], HUES[fill]
    return expected.reshape(300, 400)


@pytest.mark.parametrize("arrangement", [scattered, pyramid])
@pytest.mark.slow("svg")
def test_nearer_boxes_hide_farther_ones(painted, arrangement):
    boxes = arrangement()
    actors = [
        actor(pp.Box(size), at, fill, rotation=turn.as_quat()) for size, at, turn, fill in boxes
    ]
    image = hues(painted(pp.Scene(gravity=GRAVITY, actors=actors, window=WINDOW)))

    expected = first_hits(arrangement)
    shifts = [(down, across) for down in range(-2, 3) for across in range(-2, 3)]
    away_from_edges = np.all([np.roll(expected, s, (0, 1)) == expected for s in shifts], axis=0)
    assert away_from_edges.mean() > 0.6
    assert (image != expected)[away_from_edges].sum() == 0


@pytest.mark.parametrize(
    ("geometry", "area"),
    [
        (pp.Sphere(1), math.pi),
        (pp.Capsule(0.5, 3), 2 + math.pi / 4),
        (pp.Cylinder(1, 1.5), 3),
        (pp.Hull([(-1, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0.5, 0.5)]), 2),
        (pp.Mesh(vertices=[(0, 0, 0), (0, 2, 0), (2, 0, 0)], triangles=[(0, 1, 2)]), 2),
    ],
)
def test_each_solid_has_its_outline(tmp_path, pixels, geometry, area):
    far = ((-10, -10, 0), (10, 10, 0))
    scene = pp.Scene(
        gravity=GRAVITY, actors=[actor(geometry, (0, 0, 0), "red", kind="static")], window=far
    )
    render.save(scene, tmp_path / "a.png", size=(600, 600), azimuth=0, elevation=0)
    # 30 pixels a metre; the edge line adds up to half a pixel all round.
    assert (hues(pixels(tmp_path / "a.png")) == 0).sum() / 900 == pytest.approx(area, abs=0.2)


def test_a_ball_shades_the_plane_under_it_away_from_the_sun(painted):
    floor = actor(pp.Plane(), (0, -2, 0), "lime", kind="static")
    ball = actor(pp.Sphere(1), (0, 1, 0), "red")
    lit = painted(pp.Scene(gravity=GRAVITY, actors=[floor, ball], window=WINDOW))
    shadow = (hues(lit) == 1) & (lit[..., 1] < 225)
    eye, directions = rays()
    on_floor = eye + directions * ((-2 - eye[1]) / directions[:, 1:2])
    middle = np.median(on_floor[shadow.ravel()], axis=0)
    assert middle == pytest.approx(
        np.array((0, 1, 0)) - np.array((-0.42, 0.8, 0.43)) * 3 / 0.8, abs=0.15
    )


def test_the_camera_orbits_and_up_is_against_gravity(tmp_path, pixels, where):
    for gravity, above in ((GRAVITY, (2, 2, 0)), ((0, 0, -10), (2, 0, 2))):
        scene = pp.Scene(
            gravity=gravity, actors=[actor(pp.Sphere(0.3), above, "red")], window=WINDOW
        )
        for azimuth, side in ((0, 1), (180, -1)):
            render.save(scene, tmp_path / "a.png", size=(200, 200), azimuth=azimuth, elevation=0)
            rows, columns = np.nonzero(hues(pixels(tmp_path / "a.png")) == 0)
            assert (columns.mean() - 100) * side == pytest.approx(100 - rows.mean(), abs=1.5)
            assert rows.mean() < 60


def test_dragging_orbits_the_player(visit, tmp_path):
    render.save("box-stack", tmp_path / "a.html", seconds=0)
    page = visit(tmp_path / "a.html", viewport={"width": 500, "height": 500})
    before = page.locator("canvas").screenshot()
    page.drag_and_drop(
        "canvas", "canvas", source_position={"x": 200, "y": 90}, target_position={"x": 100, "y": 90}
    )
    assert page.evaluate("player.view.azimuth") == 70
    assert page.locator("canvas").screenshot() != before


def test_a_2d_engine_is_refused_a_3d_scene(tmp_path, physplug_command):
    done = physplug_command("render", "top", "--backend", "pymunk", "-o", tmp_path / "a.html")
    assert done.returncode == 3
    assert not list(tmp_path.iterdir())
