import math
from collections import Counter

import pytest

import physplug as pp
from physplug.geometry.mass import mass_of

pytestmark = pytest.mark.filterwarnings("ignore:.*cannot hold")


def scene_files(shared):
    files = [file for file in sorted(shared.glob("scenes/*/*")) if file.suffix != ".tsv"]
    assert len(files) >= 29
    return files


def after_a_second(scene):
    world = pp.system("builtin").create_world(scene)
    world.run(steps=60)
    return world.state().positions


def identity(actor):
    return actor.name, actor.kind, *(round(part, 3) for part in (*actor.position, actor.rotation))


def joints_of(scene):
    """The joints with their actors in place of indices, and their numbers rounded."""
    return Counter(
        (
            entry.name,
            identity(scene.actors[entry.first]),
            identity(scene.actors[entry.second]),
            entry.joint.type,
            *(round(part, 3) for anchor in entry.joint.local_anchors for part in anchor),
            *(round(getattr(entry.joint, key, 0), 3) for key in ("length", "reference_angle")),
            *(getattr(entry.joint, key, None) for key in ("motor", "limits", "spring", "collide")),
        )
        for entry in scene.joints
    )


def test_each_editor_file_has_the_bodies_and_joints_of_its_export(shared):
    editor_files = [file for file in scene_files(shared) if file.suffix == ".rube"]
    assert editor_files
    for file in editor_files:
        edited, exported = pp.load(file), pp.load(file.with_suffix(".json"))
        pairs = zip(*(sorted(s.actors, key=identity) for s in (edited, exported)), strict=True)
        for ours, theirs in pairs:
            assert identity(ours) == identity(theirs), file.name
            if ours.kind == "dynamic":
                from_shapes = mass_of(ours.replace(mass=None)).mass
                expected = pytest.approx(mass_of(theirs).mass, rel=0.02)
                assert mass_of(ours).mass == expected == from_shapes, file.name
        assert joints_of(edited) == joints_of(exported), file.name


@pytest.mark.parametrize("target", ["rube", "physix"])
@pytest.mark.slow("physix")
def test_a_file_simulates_the_same_after_our_format_and_another(shared, tmp_path, target):
    for file in scene_files(shared):
        original = pp.load(file)
        assert pp.save(original, tmp_path / "ours.json") == []
        ours = pp.load(tmp_path / "ours.json")
        assert ours.replace(folder=None) == original.replace(folder=None), file.name
        pp.save(ours, tmp_path / "again", format=target)
        ends = after_a_second(original), after_a_second(pp.load(tmp_path / "again"))
        assert max(map(math.dist, *ends), default=0) < 1e-3, file.name
