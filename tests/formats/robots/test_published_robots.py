"""The models of Gymnasium, and those of PyBullet where `pybullet_data` is installed."""

import importlib.util
import re
from pathlib import Path

import numpy as np
import pytest

import physplug as pp

pytestmark = pytest.mark.filterwarnings("ignore")


def files_of(package, *patterns):
    found = importlib.util.find_spec(package)
    folder = found and Path(found.submodule_search_locations[0])
    files = sorted(file for pattern in patterns for file in (folder.glob(pattern) if found else ()))
    # Its thousand random blobs differ only in their mesh.
    files = [file for file in files if "random_urdfs" not in file.parts or file.stem.endswith("00")]
    missing = pytest.param(None, marks=pytest.mark.skip(reason=f"needs {package}"), id=package)
    return [pytest.param(file, id=file.relative_to(folder).as_posix()) for file in files] or [
        missing
    ]


REFUSED = {
    "assets/swimmer.xml": "lacks: fluid",
    "mjcf/ground.xml": "joint 'left_hip_y' not found",
    "mjcf/half_cheetah.xml": "required attribute missing: 'pos'",
    "mjcf/hopper.xml": "global coordinates",
    "mjcf/walker2d.xml": "global coordinates",
    "mjcf/humanoid_fixed.xml": "invalid keyword: 'fixed'",
    "mjcf/swimmer.xml": "unrecognized attribute: 'collision'",
    "kuka_iiwa/model_for_sdf.urdf": "collision mesh 'meshes/coarse/link_0.stl' is not there",
    "pybullet_data/spherical_joint_limit.urdf": "lacks: ball_limits",
    "pybullet_data/torus_deform.urdf": "lacks: deformables",
    "toys/concave_box.urdf": "lacks: geometry",
}


def opened(file):
    if cause := REFUSED.get(f"{file.parent.name}/{file.name}"):
        with pytest.raises(pp.FileError, match=cause):
            pp.load(file)
        return None
    # One takes its meshes from a folder beside its own.
    return pp.load(file, allow=file.parent.parent if file.parent.name == "racecar" else ())


@pytest.mark.parametrize(
    "file",
    files_of("gymnasium", "envs/mujoco/assets/*.xml") + files_of("pybullet_data", "mjcf/*.xml"),
)
def test_mjcf_is_as_mujoco_has_it(file, mujoco, like_mujoco):
    if scene := opened(file):
        # Two of PyBullet's have faults of looks, which MuJoCo does not pass over.
        source = re.sub(r' material="\w+"', "", file.read_text())
        source = source.replace('pos="0 0 0" type="plane"/>', 'size="1 1 1" type="plane"/>')
        like_mujoco(scene, mujoco.MjSpec.from_string(source).compile())


def spec_of(file, mujoco):
    """MuJoCo takes neither these files' meshes nor their slips of the pen."""
    source = file.read_text(errors="replace").strip("\0")
    source = re.sub(r"(?s)<!--.*?-->|<(visual|collision|gazebo)\b(?:[^>]*/>|.*?</\1>)", "", source)
    source = re.sub(r"\$\(optenv \w+ ([^)]*)\)", r"\1", source)
    source = re.sub(
        r'(rpy="\S+ \S+ \S+) 0"', r'\1"', source.replace('57."', '57"').replace(",", " ")
    )
    source = re.sub(r"(?s)(<axis[^>]*>(?:(?!</joint).)*?)<axis[^>]*>", r"\1", source)
    return mujoco.MjSpec.from_string(source)


@pytest.mark.parametrize("file", files_of("pybullet_data", "**/*.urdf"))
def test_urdf_is_as_mujoco_has_it(file, mujoco, like_mujoco):
    if scene := opened(file):
        spec, possible = spec_of(file, mujoco), set()
        spec.compiler.fusestatic, spec.worldbody.fullinertia = False, [np.nan] * 6
        for body in spec.bodies[1:]:
            xx, yy, zz, xy, xz, yz = np.nan_to_num(body.fullinertia)
            moments = np.linalg.eigvalsh([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
            least, middle, most = moments if xx else sorted(body.inertia)
            if body.mass and least > 1e-12 and least + middle >= most:
                possible.add(body.name)
            else:
                ours = next(actor for actor in scene.actors if actor.name == body.name)
                assert body.mass in (0, ours.mass)
                body.mass, body.inertia, body.fullinertia = 1, [1, 1, 1], [np.nan] * 6
                body.explicitinertial, body.ipos = True, [0, 0, 0]
        like_mujoco(scene, spec.compile(), masses_of=possible)
