import dataclasses
import pickle

import pytest

import physplug as pp
from physplug.discovery.registry import ready_backend
from physplug.plugin import MIXING_RULES, NATIVE, mixing_rules

BUILTIN, _ = ready_backend("builtin")


def having(**rules):
    features = dict.fromkeys(("polygons", "filters", "sensors", "continuous_collision"), NATIVE)
    return pp.system(
        dataclasses.replace(BUILTIN, name="plain", features={2: features | mixing_rules(**rules)})
    )


def slide(system, floor, box, **options):
    world = system.create_world(gravity=(0, -10), **options)
    world.create_static_actor(pp.Box((99, 1)), position=(0, -0.5), friction=floor, name="floor")
    world.create_dynamic_actor(
        pp.Box((1, 0.4)), position=(0, 0.2), velocity=(6, 0), friction=box, name="box"
    )
    return world


def friction_in(world):
    box = world.actor("box")
    speed = box.velocity.x
    world.run(seconds=0.25)
    return (speed - box.velocity.x) / 2.5


def test_rule_outlives_files_snapshots_and_pickles(tmp_path):
    system = pp.system("builtin")
    world = slide(system, 0.2, 0.8, friction_mixing="maximum")
    pp.save(world.to_scene(), tmp_path / "slide.toml")
    other = slide(system, 0.2, 0.8)
    other.restore(world.snapshot())
    for copy in (
        system.create_world(pp.load(tmp_path / "slide.toml")),
        system.create_world(pp.load_snapshot(world.snapshot().to_bytes())),
        pickle.loads(pickle.dumps(world)),
        other,
    ):
        assert friction_in(copy) == pytest.approx(0.8, rel=0.02)


@pytest.mark.parametrize("name", ["slide.xml", "slide.rube.json"])
def test_format_without_rules_says_that_they_are_lost(tmp_path, name):
    scene = pp.Scene(restitution_mixing="product")
    with pytest.warns(pp.PhysplugWarning, match="restitution mixing"):
        pp.save(scene, tmp_path / name, format="physix" if name.endswith("xml") else "rube")


def test_unknown_rule_is_refused():
    with pytest.raises(pp.InvalidValueError, match="Did you mean 'minimum'"):
        pp.Scene(friction_mixing="minimun")


def test_hook_is_told_the_value_by_the_worlds_rule():
    world, seen = slide(pp.system("builtin"), 0.2, 0.8, friction_mixing="average"), set()
    world.on(pp.PreContact, lambda contact: seen.add(contact.friction))
    world.run(steps=2)
    assert seen == {0.5}


@pytest.mark.parametrize("wanted", MIXING_RULES)
@pytest.mark.parametrize("has", [*MIXING_RULES, None])
@pytest.mark.parametrize("pair", [(0.2, 0.8), (0.6, 0.6), (0, 0.7)])
def test_backend_gives_the_rules_value_or_refuses_where_its_own_would_differ(wanted, has, pair):
    world = slide(having(friction=[has] if has else []), *pair, friction_mixing=wanted)
    expected = MIXING_RULES[wanted](*pair)
    own = MIXING_RULES[has](*pair) if has else pair[0] if pair[0] == pair[1] else None
    if own == pytest.approx(expected):
        assert friction_in(world) == pytest.approx(expected, abs=0.02)
    else:
        with pytest.raises(pp.UnsupportedFeatureError):
            world.step()


def test_refusal_names_the_pair_and_the_rules_that_there_are():
    scene = slide(pp.system("builtin"), 0.2, 0.8).to_scene()
    message = (
        r"plain cannot mix friction by the rule geometric_mean, which matters between the actor "
        r"'box' \(0.8\) and the actor 'floor' \(0.2\). Its rules for friction_mixing are: "
        r"average, product. These can: builtin"
    )
    with pytest.raises(pp.UnsupportedFeatureError, match=message):
        having(friction=["average", "product"]).create_world(scene)


def test_materials_may_differ_between_steps_but_not_in_one():
    world = slide(having(friction=["average"]), 0.5, 0.5)
    floor, box = (actor.shapes[0].material for actor in world.actors)
    world.step()
    floor.friction = 0.2
    unlike = world.snapshot()
    with pytest.raises(pp.UnsupportedFeatureError, match="average"):
        world.run(steps=5)
    box.friction = 0.2
    assert friction_in(world) == pytest.approx(0.2, rel=0.02)
    world.restore(unlike)
    with pytest.raises(pp.UnsupportedFeatureError):
        world.step()
    assert world.steps == 1


def test_shapes_that_cannot_meet_may_differ():
    world = having().create_world()
    wall = world.create_static_actor(pp.Circle(1), restitution=0.1)
    world.create_static_actor(pp.Circle(1), restitution=0.2)
    world.create_dynamic_actor(pp.Circle(1), restitution=0.3, sensor=True)
    ghost = world.create_dynamic_actor(pp.Circle(1), restitution=0.4, filter=pp.Filter(mask=2))
    ghost.create_shape(pp.Circle(1), restitution=0.5, filter=pp.Filter(category=2, mask=2))
    world.step()
    wall.shapes[0].filter = pp.Filter(category=2)
    with pytest.raises(pp.UnsupportedFeatureError, match="restitution"):
        world.step()
