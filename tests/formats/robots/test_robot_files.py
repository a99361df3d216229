"""Finding a robot's other files, the rule on outside files, and the commands."""

import json
import pickle

import pytest

import physplug as pp
from physplug.cli.main import main
from physplug.formats import save


def cube(x=0):
    corners = [f"v {x + i} {j} {k}" for i in (0, 1) for j in (0, 1) for k in (0, 1)]
    faces = ("1 2 4 3", "5 7 8 6", "1 5 6 2", "3 4 8 7", "1 3 7 5", "2 6 8 4")
    loops = ["f " + " ".join(str(int(i) - 9) for i in face.split()) for face in faces]
    return "\n".join(["o part", *corners, *loops, ""])


def robot(name, kind="collision", more=""):
    mesh = f'<{kind}><geometry><mesh filename="{name}" {more}/></geometry></{kind}>'
    inertial = '<inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1"/></inertial>'
    return f'<robot><link name="a">{inertial}{mesh}</link></robot>'


def top_at(scene, x, y=0.5):
    hit = pp.system("builtin").create_world(scene).ray_cast((x, y, 9), (x, y, -9))
    return hit and round(hit.point.z, 4)


MANIFEST = "<package><name> arm_description </name></package>"


@pytest.mark.parametrize(
    ("name", "mesh", "marks"),
    [
        ("m.obj", "ws/arm/urdf/m.obj", {}),
        ("meshes\\m.OBJ", "ws/arm/urdf/meshes/m.OBJ", {}),
        ("package://meshes/m.obj", "ws/arm/urdf/meshes/m.obj", {}),
        ("package://arm/meshes/m.obj", "ws/arm/meshes/m.obj", {}),
        ("$(find arm)/meshes/m.obj", "ws/arm/meshes/m.obj", {}),
        ("file://$(find arm)/meshes/m.obj", "ws/arm/meshes/m.obj", {}),
        ("package://arm_description/m.obj", "ws/arm/m.obj", {"ws/arm/package.xml": MANIFEST}),
        ("../meshes/m.obj", "ws/arm/meshes/m.obj", {"ws/arm/package.xml": MANIFEST}),
        ("meshes/m.obj", "ws/arm/meshes/m.obj", {"ws/arm/package.xml": MANIFEST}),
        ("package://hand/m.obj", "ws/hand/m.obj", {"ws/.git": ""}),
    ],
)
def test_a_mesh_is_found_by_the_usual_layouts(written, name, mesh, marks):
    for path, content in (marks | {mesh: cube()}).items():
        written(path, content)
    assert top_at(pp.load(written("ws/arm/urdf/robot.urdf", robot(name))), 0.5) == 1


def test_packages_names_where_else_to_look(written, tmp_path):
    written("share/hand/m.obj", cube())
    file = written("mine/robot.urdf", robot("package://hand/m.obj"))
    with pytest.raises(pp.FileError, match="lies outside"):
        pp.load(written("share/arm/robot.urdf", file.read_text()))
    with pytest.raises(pp.FileError, match=r"is not there.*--packages"):
        pp.load(file)
    for folder in ("share", "share/hand"):
        assert top_at(pp.load(file, packages=tmp_path / folder), 0.5) == 1


@pytest.mark.parametrize("kind", ["collision", "visual"])
@pytest.mark.parametrize(
    "name", ["../../m.obj", "{}/m.obj", "file://{}/m.obj", "package://arm/../m.obj", "link.obj"]
)
def test_a_urdf_keeps_to_its_package(written, tmp_path, name, kind):
    written("m.obj", cube())
    written("arm/package.xml", MANIFEST)
    file = written("arm/urdf/robot.urdf", robot(name.format(tmp_path), kind))
    (file.parent / "link.obj").symlink_to(tmp_path / "m.obj")
    with pytest.raises(pp.FileError, match=r"lies outside.*--allow"):
        pp.load(file)
    pp.load(file, allow=tmp_path)


def test_the_home_folder_is_no_package(written, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "me"))
    written("me/m.obj", cube())
    written("me/package.xml", MANIFEST)
    for name in ("package://me/m.obj", "../m.obj"):
        with pytest.raises(pp.FileError, match=r"lies outside|is not there"):
            pp.load(written("me/downloads/robot.urdf", robot(name)))


@pytest.mark.parametrize(
    "text",
    [
        '<include file="../part.xml"/>',
        '<include file="inner.xml"/>',
        '<asset><model file="../part.xml"/></asset>',
        '<asset><mesh file="../m.obj"/></asset>',
        '<compiler meshdir=".."/><asset><mesh file="m.obj"/></asset>',
        '<compiler assetdir=".." strippath="true"/><asset><mesh file="x/m.obj"/></asset>',
        '<asset><hfield name="h" file="../m.obj" size="1 1 1 1"/></asset>',
        (
            '<asset><model name="c" file="child.xml"/></asset><worldbody>'
            '<attach model="c" body="b" prefix="c"/></worldbody>'
        ),
    ],
)
def test_mjcf_keeps_to_its_folder(written, mujoco, text):
    written("m.obj", cube())
    written("part.xml", "<mujoco/>")
    written("model/inner.xml", '<mujoco><include file="../part.xml"/></mujoco>')
    user = '<worldbody><body name="b"><geom type="mesh" mesh="m"/></body></worldbody>'
    written("model/child.xml", f'<mujoco><asset><mesh file="../m.obj"/></asset>{user}</mujoco>')
    with pytest.raises(pp.FileError, match="lies outside"):
        pp.load(written("model/main.xml", f"<mujoco>{text}</mujoco>"))


@pytest.mark.parametrize(
    "inner",
    [
        '<mujoco model="<!--">{}<compiler meshdir="-->"/></mujoco>',
        "<!DOCTYPE a SYSTEM '><mujoco>{}</mujoco>'><mujoco/>",
    ],
)
def test_odd_markup_hides_no_include(written, mujoco, inner):
    written("part.xml", "<mujoco><compiler/></mujoco>")
    written("model/inner.xml", inner.format('<include file="../part.xml"/>'))
    with pytest.raises(pp.FileError, match=r"in inner\.xml: .*broken XML"):
        pp.load(written("model/main.xml", '<mujoco><include file="inner.xml"/></mujoco>'))


def test_missing_looks_cost_only_a_warning(written, mujoco):
    with pytest.warns(pp.PhysplugWarning, match="'gone.dae': a visual mesh is not there"):
        assert pp.load(written("r.urdf", robot("gone.dae", "visual"))).actors[0].visuals == ()
    assets = (
        '<mesh file="gone.stl"/><texture name="t" type="2d" '
        'file="gone.png"/><material name="m" texture="t"/>'
    )

    def model(more):
        geoms = f'<geom size="1" material="m"/><geom type="mesh" mesh="gone" {more}/>'
        text = f"<asset>{assets}</asset><worldbody><body><freejoint/>{geoms}</body></worldbody>"
        return written("m.xml", f"<mujoco>{text}</mujoco>")

    with pytest.warns(pp.PhysplugWarning, match="'gone.stl': a visual mesh is not there"):
        pp.load(model('contype="0" conaffinity="0" density="0"'))
    for matters in ('density="0"', 'contype="0" conaffinity="0"'):
        with pytest.raises(pp.FileError, match=r"'gone\.stl' is not there"):
            pp.load(model(matters))


def test_a_mesh_is_scaled_and_each_of_its_objects_is_a_hull(written):
    written("m.obj", cube() + cube(2))
    scene = pp.load(written("r.urdf", robot("m.obj", more='scale="-1 1 3"')), floating=True)
    assert [top_at(scene, x) for x in (0.5, -0.5, -1.5, -2.5)] == [None, 3, None, 3]


def test_a_flat_mesh_still_collides(written):
    written("m.obj", "v 0 0 0\nv 2 0 0\nv 0 2 0\nf 1 2 3\n")
    file = written("r.urdf", robot("m.obj"))
    assert top_at(pp.load(file), 0.5) == 0
    with pytest.warns(pp.PhysplugWarning, match="1 mm thick"):
        assert top_at(pp.load(file, floating=True), 0.5) == 0.0005


FULL = """<mujoco><asset><mesh file="m.obj" scale="1 2 -1"/></asset><worldbody>
<geom type="plane" size="1 1 1" margin="0.01"/>
<body name="a" pos="0 0 3"><joint name="x" type="slide" ref="1"/>
<joint name="y" ref="20" range="0 90"/>
<geom type="mesh" mesh="m" rgba="1 0 0 1"/><body><joint name="z" stiffness="2"/>
<geom size="1"/></body>
</body></worldbody><actuator><position joint="y" ctrlrange="0 1"/></actuator>
<equality><joint joint1="x" joint2="z"/></equality><option integrator="RK4"/>
<keyframe><key qpos="1 1 1" ctrl="1"/></keyframe></mujoco>"""


@pytest.mark.parametrize("ending", ["json", "toml"])
def test_our_format_a_snapshot_and_a_pickle_lose_nothing(written, mujoco, tmp_path, ending):
    written("m.obj", cube())
    for file in (written("m.xml", FULL), written("r.urdf", robot("m.obj", "visual")), "arm"):
        scene = pp.load(file)
        assert save(scene, out := tmp_path / f"out.{ending}") == []
        assert pp.load(out) == scene.replace(folder=tmp_path)
        world = pp.system("builtin").create_world(scene)
        world.snapshot().save(tmp_path / "out.snapshot")
        restored = pp.system("builtin").create_world(pp.load_snapshot(tmp_path / "out.snapshot"))
        for copy in (restored, pickle.loads(pickle.dumps(world))):
            assert copy.to_scene().keyframes == scene.keyframes
            assert [len(a.description.visuals) for a in copy.actors] == [
                len(a.visuals) for a in scene.actors
            ]


def test_a_converted_robot_finds_its_meshes_from_its_new_place(written, tmp_path):
    written("arm/package.xml", MANIFEST)
    written("arm/meshes/m.obj", cube())
    scene = pp.load(written("arm/urdf/r.urdf", robot("package://arm/meshes/m.obj", "visual")))
    save(scene, tmp_path / "arm" / "r.toml")
    assert pp.load(tmp_path / "arm" / "r.toml").actors[0].visuals[0].geometry.file == "meshes/m.obj"


def test_the_commands_take_the_options(written, capsys, monkeypatch):
    file = written("r.urdf", robot("m.obj", "visual").replace("</robot>", "<deformable/></robot>"))
    written("m.obj", cube())

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["physplug", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, capsys.readouterr()

    status, said = run("run", file)
    assert status == 2
    assert "--waive deformables" in said.err
    _, said = run("run", file, "--waive", "deformables", "--floating", "--seconds", 1, "--json")
    assert json.loads(said.out)["actors"][0]["position"][2] == pytest.approx(-9.81 / 2, abs=0.03)
    status, said = run("convert", file, file.with_name("m.obj"), "--to", "json", "--waive", "all")
    assert status == 2
