import gc
import weakref

import pytest

import physplug as pp

RED = (255, 0, 0)
STYLE = pp.Style(fill="red", stroke="none")


@pytest.fixture
def drawn(pygame):
    def draw(world, **options):
        surface = pygame.Surface((400, 300))
        surface.fill((0, 9, 0))
        world.draw(surface, **options)
        return pygame.surfarray.array3d(surface).swapaxes(0, 1).astype(int)

    return draw


@pytest.mark.parametrize(
    ("gravity", "units", "row"),
    [((0, 900), 100, 70), ((0, 900), 1, 70), ((0, 0), 32, 70), ((0, -900), 100, 230)],
)
def test_a_world_in_pixels_is_drawn_one_to_one(drawn, where, gravity, units, row):
    world = pp.system("builtin").create_world(gravity=gravity, units_per_meter=units)
    world.create_dynamic_actor(pp.Box((40, 20)), position=(120, 70), style=STYLE)
    image = drawn(world)
    assert where(image, RED) == pytest.approx((120, row, 41 * 21), abs=1)
    assert tuple(image[0, 0]) == (0, 9, 0), "what was on the surface stays"


def test_the_drawing_keeps_up_with_the_world(drawn, where):
    world = pp.system("builtin").create_world(gravity=(0, 0), units_per_meter=100)
    ball = world.create_dynamic_actor(
        pp.Circle(10), position=(50, 50), velocity=(100, 0), style=STYLE
    )
    drawn(world)
    world.run(seconds=1)
    assert where(drawn(world), RED)[:2] == pytest.approx((150, 50), abs=1)
    ball.shapes[0].offset = (0, 30)
    assert where(drawn(world), RED)[:2] == pytest.approx((150, 80), abs=1)
    for x in range(20, 200, 20):
        world.actors[0].destroy()
        world.create_dynamic_actor(
            pp.Circle(10), position=(x, 200), style=pp.Style(fill=f"#{x:02x}0000")
        )
        assert tuple(drawn(world)[204, x]) == (x, 0, 0)


def test_a_world_in_metres_is_fitted_once(drawn, where):
    world = pp.system("builtin").create_world(gravity=(0, -10))
    world.create_static_actor(pp.Box((10, 1)), position=(0, -5))
    world.create_dynamic_actor(pp.Circle(0.5), style=STYLE)
    _, top, area = where(drawn(world), RED)
    world.run(seconds=0.5)
    _, lower, later_area = where(drawn(world), RED)
    assert later_area == pytest.approx(area, rel=0.05)
    assert (lower - top) / (2 * (area / 3.1416) ** 0.5) == pytest.approx(1.25, rel=0.06)


def test_contacts_are_marked_on_request(drawn, where):
    world = pp.system("builtin").create_world(gravity=(0, 900), units_per_meter=100)
    world.create_static_actor(pp.Box((400, 20)), position=(200, 210))
    world.create_dynamic_actor(pp.Circle(20), position=(100, 180), style=pp.Style(fill="blue"))
    world.run(steps=5)
    assert where(drawn(world), (226, 48, 72)) is None
    assert where(drawn(world, contacts=True), (226, 48, 72))[:2] == pytest.approx((100, 200), abs=3)


def test_drawing_does_not_keep_a_world_alive(drawn):
    world = pp.system("builtin").create_world(pp.load("tower"))
    drawn(world)
    watcher = weakref.ref(world)
    del world
    gc.collect()
    assert watcher() is None


def test_what_is_no_surface_is_refused(pygame):
    with pytest.raises(pp.InvalidValueError, match="Surface"):
        pp.system("builtin").create_world().draw("screen")


@pytest.mark.parametrize("name", ["floating-boxes", "cradle", "orbits"])
def test_bullets_that_come_and_go_leave_the_picture_of_a_fresh_copy(drawn, name):
    world = pp.system("builtin").create_world(pp.load(name))
    window = (-6, -4), (6, 5)
    drawn(world, window=window)
    bullets = []
    for shot in range(4):
        position = shot - 5, 4.5
        bullets.append(world.create_dynamic_actor(pp.Circle(0.3), position=position, style=STYLE))
        drawn(world, window=window)
    bullets[1].destroy()
    next(actor for actor in world.actors if actor.kind == "dynamic").destroy()
    fresh = pp.system("builtin").create_world(world.to_scene())
    assert (drawn(world, window=window) == drawn(fresh, window=window)).all()


def test_the_viewport_goes_between_pixels_and_metres(pygame):
    world = pp.system("builtin").create_world()
    viewport = world.draw(pygame.Surface((400, 300)), window=((0, 0), (8, 6)))
    assert viewport.to_world((100, 50)) == pytest.approx((2, 5))
    assert viewport.to_screen((2, 5)) == pytest.approx((100, 50))
