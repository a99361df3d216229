"""Collada and glTF, and the colours of mesh files."""

import numpy as np
import pytest

import physplug as pp
from physplug.geometry.meshes.forms import forms_of, patches_in, triangles_in
from physplug.geometry.polyhedra import hull_of

COLLADA = """<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit name="centimeter" meter="0.01"/><up_axis>Y_UP</up_axis></asset>
<library_effects><effect id="e"><profile_COMMON><technique sid="t"><phong>
<diffuse><color>1 0.5 0 1</color></diffuse></phong></technique></profile_COMMON></effect>
</library_effects>
<library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
<library_geometries><geometry id="g"><mesh><source id="p">
<float_array id="a" count="12">0 0 0 100 0 0 100 200 0 0 200 0</float_array>
<technique_common><accessor source="#a" count="4" stride="3"><param name="X" type="float"/>
<param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<polylist count="1" material="s"><input semantic="VERTEX" source="#v" offset="0"/>
<vcount>4</vcount><p>0 1 2 3</p></polylist></mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w"><node id="n"><translate>0 0 300</translate>
<instance_geometry url="#g"><bind_material><technique_common>
<instance_material symbol="s" target="#m"/></technique_common></bind_material></instance_geometry>
</node></visual_scene></library_visual_scenes><scene><instance_visual_scene url="#w"/></scene>
</COLLADA>"""


def extent(vertices):
    return np.round([vertices.min(axis=0), vertices.max(axis=0)], 5).tolist()


def test_collada_has_its_unit_its_nodes_and_its_colour(tmp_path):
    pytest.importorskip("collada")
    (file := tmp_path / "m.dae").write_text(COLLADA)
    assert extent(triangles_in(file).vertices) == [[0, 0, 3], [1, 2, 3]]
    assert [(len(p.corners), p.color) for p in patches_in(file)] == [(2, (1, 0.5, 0))]


def test_gltf_has_its_nodes_and_keeps_to_its_folder(tmp_path):
    trimesh = pytest.importorskip("trimesh")
    box, scene = trimesh.creation.box((1, 2, 3)), trimesh.Scene()
    red = trimesh.visual.material.PBRMaterial(baseColorFactor=(255, 0, 0, 255))
    box.visual = trimesh.visual.TextureVisuals(material=red)
    scene.add_geometry(box, transform=trimesh.transformations.translation_matrix((5, 0, 0)))
    parts = trimesh.exchange.gltf.export_gltf(scene, merge_buffers=True)
    for name, content in (parts | {"m.glb": scene.export(file_type="glb")}).items():
        (tmp_path / name).write_bytes(content)
    for name in ("model.gltf", "m.glb"):
        assert extent(triangles_in(tmp_path / name).vertices) == [[4.5, -1, -1.5], [5.5, 1, 1.5]]
        assert patches_in(tmp_path / name)[0].color == [1, 0, 0]
    (tmp_path / "inner").mkdir()
    (file := tmp_path / "inner/m.gltf").write_bytes(
        parts["model.gltf"].replace(b'"gltf_buf', b'"../gltf_buf')
    )
    with pytest.raises(pp.FileError, match="is not in its folder"):
        triangles_in(file)


@pytest.mark.parametrize(
    ("name", "content"),
    [("m.dae", COLLADA[:900]), ("m.dae", "<a/>"), ("m.glb", "glTF"), ("m.gltf", "{}")],
    ids=["cut", "other", "glb", "empty"],
)
def test_a_broken_file_is_named(tmp_path, name, content):
    pytest.importorskip("collada" if name == "m.dae" else "trimesh")
    (tmp_path / name).write_text(content)
    with pytest.raises(pp.FileError, match=name):
        triangles_in(tmp_path / name)


def test_obj_has_the_colours_of_the_library_beside_it(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "far.mtl").write_text("newmtl c\nKd 0 0 1\n")
    (tmp_path / "in/m.mtl").write_text("newmtl a\nKd 1 0 0\nnewmtl b\nKd 0 0 0\nmap_Kd b.png\n")
    faces = "".join(f"usemtl {name}\nf 1 2 3\n" for name in "abc")
    (file := tmp_path / "in/m.obj").write_text(
        f"mtllib m.mtl\nmtllib ../far.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\n{faces}"
    )
    assert [patch.color for patch in patches_in(file)] == [(1, 0, 0), None, None]


def test_a_mirrored_mesh_still_faces_out():
    corners = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
    faces = [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
    (form,) = forms_of(
        pp.Mesh(vertices=corners, triangles=faces, stretch=(-2, 3, 1), scale=2), None
    )
    assert np.linalg.det(form.corners).sum() / 6 == pytest.approx(2 * 3 * 8 / 6)


def test_a_reduced_hull_of_a_ball_is_near_the_best_of_its_size():
    points = np.random.default_rng(0).normal(size=(3000, 3))
    with pytest.warns(pp.PhysplugWarning, match="keeps 128"):
        hull = hull_of(points / np.linalg.norm(points, axis=1, keepdims=True))
    assert len(hull.vertices) == 128
    # 252 equilateral faces would each be 1.9% of the radius deep.
    assert hull.offsets.min() > 1 - 2 * 0.019
