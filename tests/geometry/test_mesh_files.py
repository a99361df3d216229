from pathlib import Path

import numpy as np
import pytest
import trimesh

import physplug as pp
from physplug.geometry.meshes import forms

SAMPLES = {file.name: file.read_bytes() for file in Path(__file__).with_name("samples").iterdir()}
OBJ, TEXT, BINARY = SAMPLES["room.obj"], SAMPLES["text.stl"], SAMPLES["binary.stl"]
TRIANGLE = b"v 0 0 0\nv 1 0 0\nv 0 0 1\n"


@pytest.fixture
def read(tmp_path):
    def read(content, suffix):
        (tmp_path / f"mesh{suffix}").write_bytes(content)
        return forms.triangles_in(tmp_path / f"mesh{suffix}").corners

    return read


def upward_areas(corners):
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 1] / 2


@pytest.mark.parametrize(
    "content",
    [
        OBJ,
        OBJ.replace(b" ", b"\t"),
        OBJ.replace(b"\n", b"\r"),
        OBJ.replace(b"\n", b"\r\n  "),
        OBJ.replace(b"1/1/1", b"1/1/1 # end"),
        OBJ.replace(b"o floor", b"# from C:\\models\\").replace(b"slate", b"dach\xe4\\"),
        OBJ.decode().encode("utf-16"),
        OBJ.decode().encode("utf-8-sig"),
    ],
    ids=["plain", "tabs", "CR", "indented", "comment", "backslashes", "UTF-16", "mark"],
)
def test_an_obj_is_the_surface_that_it_describes(read, content):
    corners = read(content, ".obj")
    areas, heights = upward_areas(corners), corners[:, 0, 1]
    assert (areas > 0).all()
    assert [areas[heights == y].sum() for y in (0, 1)] == [3, 4]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("first", range(6))
def test_a_concave_face_keeps_its_notch_and_its_side(read, first, step):
    face = b" ".join(b"%d" % ((first + step * i) % 6 + 1) for i in range(6))
    areas = upward_areas(read(OBJ[: OBJ.index(b"vt")] + b"f " + face, ".obj"))
    assert (np.abs(areas).sum(), areas.sum()) == (3, -3 * step)


@pytest.mark.parametrize(
    "content",
    [BINARY, BINARY + b"\r\n", TEXT, TEXT.upper(), TEXT.decode().encode("utf-16"), b"\n " + TEXT],
    ids=["binary", "newline", "text", "upper case", "UTF-16", "indented"],
)
def test_an_stl_is_the_surface_that_it_describes(read, content):
    assert upward_areas(read(content, ".STL")).tolist() == [2, 2]


@pytest.mark.parametrize("kind", ["obj", "stl", "stl_ascii"])
def test_what_trimesh_writes_is_read_back(read, kind):
    torus = trimesh.creation.torus(1, 0.3)
    content = torus.export(file_type=kind)
    corners = read(content.encode() if isinstance(content, str) else content, f".{kind[:3]}")
    assert corners == pytest.approx(np.array(torus.triangles), abs=1e-6)


@pytest.mark.parametrize(
    ("content", "suffix", "cause"),
    [
        (TRIANGLE + b"f 1 2 4", ".obj", "line 4: there is no vertex 4"),
        (TRIANGLE + b"f 0 1 2", ".obj", "line 4: there is no vertex 0"),
        (TRIANGLE + b"f -1 -2 -4", ".obj", "line 4: there is no vertex -4"),
        (b"v 0,5 0 0", ".obj", "line 1: .* decimal point"),
        (TRIANGLE + b"v nan 0 0\nf 1 2 4", ".obj", "line 5: a vertex is not finite"),
        (TRIANGLE + b"surf 0 1 0 1 1 2 3", ".obj", "line 4: a free-form surface"),
        (b"my notes", ".obj", "no OBJ mesh"),
        (BINARY[:-20], ".stl", "cut short: it promises 2 triangles, and holds 1"),
        (BINARY + BINARY[84:], ".stl", "promises 2 triangles, and holds 4"),
        (TEXT[:-60], ".stl", "cut short|three numbers"),
        (TEXT.replace(b"endloop", b"vertex 1 1 1"), ".stl", "line 8: a facet has 4 vertices"),
        (b"my notes " * 20, ".stl", "not an STL file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_mesh_gets_place_and_cause(read, content, suffix, cause):
    with pytest.raises(pp.FileError, match=f"mesh{suffix}: .*({cause})"):
        read(content, suffix)


@pytest.mark.parametrize("options", [{}, {"scale": 2, "convex": "hull"}])
def test_a_file_in_use_is_read_once_however_many_there_are(tmp_path, monkeypatch, options):
    reads, read = [], forms._READERS[".obj"]
    monkeypatch.setitem(forms._READERS, ".obj", lambda content: reads.append(1) or read(content))
    monkeypatch.setattr(forms, "_SPARE_TRIANGLES", 0)
    for i in range(70):
        (tmp_path / f"{i}.obj").write_bytes(OBJ)
    shapes = [pp.ShapeDef(pp.Mesh(f"{i % 70}.obj", **options)) for i in range(210)]
    actors = [pp.ActorDef(kind="static", shapes=[shape]) for shape in shapes]
    pp.system("builtin").create_world(pp.Scene(gravity=(0, -9, 0), folder=tmp_path, actors=actors))
    assert len(reads) == 70
