"""Visuals in place of shapes, and scenes with z up, through every painter."""

import numpy as np
import pytest

import physplug as pp
from physplug.render.sketch.simplification import simplified
from physplug.render.sketch.sketching import sketch_of

RED, GREEN, BLUE = (pp.Style(fill=name) for name in ("red", "lime", "blue"))


def pixels_of(image, channel):
    """The rows of the pixels that are of one primary colour, however it is lit."""
    others = np.delete(image, channel, axis=2).max(axis=2)
    return np.nonzero((image[..., channel] > 120) & (others < 40))[0]


def grid(count, size=1.0):
    """A square in the xy plane, as triangles."""
    steps = np.linspace(-size, size, count + 1)
    points = np.stack([*np.meshgrid(steps, steps), np.zeros((count + 1, count + 1))], axis=2)
    a, b, c, d = points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]
    return np.concatenate([np.stack(t, axis=2).reshape(-1, 3, 3) for t in ((a, b, c), (a, c, d))])


def mesh_of(corners, **fields):
    points = corners.reshape(-1, 3)
    return pp.Mesh(vertices=points, triangles=np.arange(len(points)).reshape(-1, 3), **fields)


def test_visuals_replace_shapes_and_z_is_up_even_without_gravity(painted, tmp_path):
    (tmp_path / "m.mtl").write_text("newmtl top\nKd 1 0 0\nnewmtl bottom\nKd 0 0 1\n")
    square = "v -1 0 {0}\nv 1 0 {0}\nv 1 0 {1}\nv -1 0 {1}\nusemtl {2}\nf -4 -3 -2 -1\n"
    text = "mtllib m.mtl\n" + square.format(0, 1, "top") + square.format(-1, 0, "bottom")
    (tmp_path / "m.obj").write_text(text)
    actor = pp.ActorDef(
        shapes=[pp.ShapeDef(pp.Sphere(2), style=GREEN)],
        visuals=[pp.Visual(pp.Mesh("m.obj"), GREEN)],
    )
    scene = pp.Scene(
        gravity=(0, 0, 0), actors=[actor], folder=tmp_path, properties={"up": (0, 0, 1)}
    )
    red, green, blue = (
        pixels_of(image := painted(scene), 0),
        *(pixels_of(image, i) for i in (1, 2)),
    )
    assert min(len(red), len(blue)) > 300
    assert not len(green)
    assert blue.mean() - red.mean() > 15


@pytest.mark.parametrize("painted", ["png"], indirect=True)
def test_a_table_does_not_hide_what_stands_at_its_back(painted):
    table = pp.ActorDef(kind="static", visuals=[pp.Visual(mesh_of(grid(1)), BLUE)])
    upright = grid(6, 0.15)[..., [0, 2, 1]] + (0, 0, 0.15)
    card = pp.ActorDef(position=(-0.5, 0.7, 0), visuals=[pp.Visual(mesh_of(upright), RED)])
    scene = pp.Scene(gravity=(0, 0, -1), window=((-1, -1, 0), (1, 1, 0.3)), actors=[card])
    alone, on_table = (
        len(pixels_of(painted(s), 0)) for s in (scene, scene.replace(actors=[table, card]))
    )
    assert on_table == pytest.approx(alone, rel=0.1)


def test_a_visual_that_cannot_be_read_gives_way_to_the_shapes(tmp_path):
    actor = pp.ActorDef(
        shapes=[pp.ShapeDef(pp.Sphere(1))], visuals=[pp.Visual(pp.Mesh("gone.stl"))]
    )
    with pytest.warns(pp.PhysplugWarning, match=r"Not drawn: .*gone\.stl"):
        sketch = sketch_of(pp.Scene(gravity=(0, 0, -1), actors=[actor], folder=tmp_path))
    assert [solid.form for solid in sketch.solids] == ["round"]


@pytest.mark.parametrize("painted", ["png"], indirect=True)
def test_a_2d_actor_has_visuals_too(painted, where):
    actor = pp.ActorDef(
        shapes=[pp.ShapeDef(pp.Circle(1), style=GREEN)], visuals=[pp.Visual(pp.Box((1, 1)), RED)]
    )
    image = painted(pp.Scene(actors=[actor], window=((-2, -1.5), (2, 1.5))))
    assert where(image, (0, 255, 0)) is None
    assert where(image, (255, 0, 0))[2] == pytest.approx(100**2, rel=0.06)


def test_visuals_are_scaled_to_pixels_and_lost_aloud(tmp_path):
    actor = pp.ActorDef(visuals=[pp.Visual(pp.Circle(1, offset=(0, 2)))])
    scene = pp.Scene(actors=[actor], keyframes=[pp.Keyframe("home")])
    assert pp.in_pixels(scene, 10).actors[0].visuals[0].geometry == pp.Circle(10, offset=(0, -20))
    for name in ("rube", "physix"):
        with pytest.warns(pp.PhysplugWarning):
            lost = pp.save(scene, tmp_path / name, format=name)
        assert {"the visuals of 1 actor", "the keyframes of the scene"} <= set(lost)


def test_a_simplified_cube_keeps_its_faces_and_corners():
    side = grid(40) + np.array([0, 0, 1])
    corners = np.concatenate(
        [np.roll(side * sign, k, axis=2) for k in range(3) for sign in (1, -1)]
    )
    vertices, triangles, _ = simplified(corners, 500)
    assert 250 < len(triangles) <= 500
    assert np.abs(vertices).max(axis=1) == pytest.approx(1, abs=0.01)
    kept = vertices[triangles]
    area = (
        np.linalg.norm(np.cross(kept[:, 1] - kept[:, 0], kept[:, 2] - kept[:, 0]), axis=1).sum() / 2
    )
    assert area == pytest.approx(24, rel=0.02)
