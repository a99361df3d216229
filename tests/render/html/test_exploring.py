"""What a reader does with the report of a disagreement, in Chromium and in Firefox."""

import dataclasses
import math

import pytest

import physplug as pp
from physplug import render
from physplug.compare import Reading, compare, record

LONG = "the_crate_" + "that_was_given_a_very_long_name_" * 4


def sliding(system):
    """A small box brakes on a wide floor, beside a crate that lies still."""
    world = system.create_world(gravity=(0, -10))
    world.create_static_actor(pp.Box(size=(60, 1)), position=(0, -0.5), name="floor")
    world.create_dynamic_actor(pp.Box(size=(2, 2)), position=(-12, 1), name=LONG)
    box = pp.Box(size=(0.3, 0.1))
    world.create_dynamic_actor(box, position=(0, 0.05), velocity=(12, 0), name="slider")
    return world


@pytest.fixture(scope="module")
def comparison(planted_for_module):
    found = compare(sliding, "builtin,sticky,faithful", seconds=3, budget=1000)
    calm = [
        Reading(name=f"calm {i}", verdict="agree", values={}, time=3, noise=0, tolerance=1)
        for i in range(12)
    ]
    close = Reading(
        name="close",
        verdict="disagree",
        values={"builtin": 1000.01, "sticky": 1000.02, "faithful": 1000.01},
        time=3,
        noise=0,
        tolerance=0.001,
        backends=("sticky", "builtin"),
        difference=0.01,
    )
    return dataclasses.replace(found, readings=[*calm, close])


@pytest.fixture(scope="module")
def report(comparison, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    render.write_report(comparison, path)
    return path


def pixel_of(tab, name):
    """Where an actor is in the window, and whether that is inside its canvas."""
    return tab.ask(f"""(() => {{
        const [run] = player.runs, box = run.canvas.getBoundingClientRect();
        const place = run.track.position(player.rowsOf({name!r})[0], player.frame);
        const [x, y] = player.camera(run).project(place);
        return [box.x + x, box.y + y, x > 0 && y > 0 && x < box.width && y < box.height];
    }})()""")


def test_pointing_at_an_actor_tells_of_it_and_lights_its_row(tab, report):
    tab.open(report).middle("#stage")
    tab.ask("player.seek(3)")
    tab.point(*pixel_of(tab, LONG)[:2])
    assert tab.text("#tip").split()[:2] == [LONG, "agree"]
    assert tab.text("tr.lit td") == LONG

    tab.click(*pixel_of(tab, "slider")[:2])
    tab.point(2, 2)
    assert tab.text("#inspected").split() == ["slider", "disagree"]
    assert tab.text("tr.lit td") == "slider"
    stops = [float(line.split("(")[1].split(",")[0]) for line in tab.text("#places").splitlines()]
    assert stops == pytest.approx([12**2 / (2 * mu * 10) for mu in (0.5, 0.6, 0.5)], abs=12 / 60)
    assert tab.ask("document.querySelectorAll('#actor-chart path.series').length") == 3
    assert tab.text("#axes [aria-pressed=true]") == "x"


def test_pointing_at_a_row_marks_its_actor(tab, report):
    picture = "$('canvas').toDataURL()"
    plain = tab.open(report).ask(picture)
    row = "tr[data-actor]:nth-child(2) td"
    tab.point(*tab.middle(row))
    assert tab.ask("player.marked") == [1, 1, 1]
    assert tab.ask(picture) != plain
    tab.click(*tab.middle(row))
    assert tab.text("#inspected b") == LONG


def test_the_verdict_names_the_pair_the_quantity_and_the_amount(tab, report, comparison):
    header = tab.open(report).text("header")
    assert "sticky and builtin have slider 2.4" in header
    assert "close is 1000.02 on sticky and 1000.01 on builtin" in header
    assert "builtin and faithful are right" in header
    assert "Tolerance is the distance that does not matter: 2% of an actor's size" in header
    assert "Noise is how far one engine ends up from itself after a tiny push" in header
    first_reading = tab.text("section:has(.odd) tbody tr").split()
    assert first_reading[:5] == ["close", "disagree", "1000.01", "1000.02", "1000.01"]
    assert "the actor that disagrees" in tab.text("section:has(> #divergence-chart) .about")
    tab.ask("player.seek(3)")
    assert "m, slider" in tab.text("#divergence-chart figcaption")


def test_error_is_charted_against_time_taken(tab, report, comparison):
    heights = tab.open(report).ask(
        "[...document.querySelectorAll('.setting.asked')].map((mark) => mark.cy.baseVal.value)"
    )
    tolerance = tab.ask("$('#cost-chart .limit').y1.baseVal.value")
    assert [height < tolerance for height in heights] == [False, True, False]
    attempts = sum(len(engine.accuracy.attempts) for engine in comparison.engines.values())
    assert tab.ask("document.querySelectorAll('.setting').length") == attempts
    assert "a difference of model" in tab.text("#advice")


def test_the_scene_stays_in_view_after_a_jump(tab, report):
    tab.open(report).click(*tab.middle("#to-divergence"))
    assert tab.ask("player.view.zoom") > 1.5
    tab.ask("player.seek(3)")
    assert pixel_of(tab, "slider")[2]
    tab.click(*tab.middle("#to-divergence"))
    tab.click(*tab.middle("#play"))
    tab.ask("player.seek(3)")
    assert [pixel_of(tab, name)[2] for name in ("slider", LONG)] == [True, True]


def test_space_plays_after_a_click_and_presses_after_a_tab(tab, report):
    tab.open(report).ask("player.speed = 1e-6")
    tab.click(*tab.middle("#zoom-out"))
    zoom = tab.ask("player.view.zoom")
    tab.press("Space")
    assert tab.ask("[player.playing, player.view.zoom]") == [True, zoom]
    tab.ask("$('#zoom-out').focus()")
    tab.press("Tab")
    tab.press("Space")
    assert tab.ask("[player.playing, player.view.zoom]") == [True, pytest.approx(1)]


@pytest.mark.parametrize("part", ["#energy-chart svg", "#stage", "#scrub"])
@pytest.mark.slow
def test_a_finger_scrolls_the_page_and_leaves_the_time(tab, report, part, request):
    tab.open(report, width=500).press("d")
    time, place = tab.ask("player.time"), tab.middle(part)
    top = tab.ask("scrollY")
    tab.swipe_up(*place)
    assert tab.ask("player.time") == time
    assert tab.ask(f"getComputedStyle($({part!r})).touchAction") == "pan-y"
    # Firefox's made-up touches reach the page, but not the browser's own scrolling.
    if "chromium" in request.node.name:
        assert tab.ask("scrollY") > top


def test_a_vehicle_on_a_long_track_is_followed(tab, tmp_path):
    world = pp.system("builtin").create_world(gravity=(0, -10))
    world.create_static_actor(pp.Box(size=(900, 1)), position=(400, -0.5))
    world.create_dynamic_actor(pp.Box(size=(1, 1)), position=(800, 0.5))
    body = world.create_dynamic_actor(pp.Box(size=(3, 0.5)), position=(0, 1), name="body")
    for x in (-1, 1):
        wheel = world.create_dynamic_actor(pp.Circle(0.4), position=(x, 0.4), friction=2)
        motor = pp.Motor(speed=-50, max_effort=2)
        world.create_joint(pp.Revolute(anchor=(x, 0.4), motor=motor), body, wheel)
    render.save(record(world, seconds=6), tmp_path / "a.html")
    assert world.actor("body").position.x > 30
    share = "3 * player.camera(player.runs[0]).scale / $('canvas').clientWidth"
    assert tab.open(tmp_path / "a.html").ask(share) > 0.1
    tab.ask("player.seek(6)")
    assert pixel_of(tab, "body")[2]
    tab.ask("[player.marked = [1], player.show(3), player.play(true)].length")
    assert pixel_of(tab, "actor[1]")[2], "what was jumped to stays in view, far from the vehicle"
    tab.click(*tab.middle("#follow"))
    assert tab.ask(share) < 0.01


@pytest.mark.parametrize("width", [500, 1200])
def test_long_names_are_whole(tab, report, width):
    tab.open(report, width).click(*tab.middle("tr[data-actor]:nth-child(2) td"))
    cut = tab.ask("""[...document.querySelectorAll("td, h2, figcaption > *, dd, html")]
        .filter((each) => each.scrollWidth > each.clientWidth + 1 && each.clientWidth)
        .map((each) => each.outerHTML.slice(0, 80))""")
    assert cut == []
    assert tab.text("#inspected b") == tab.text("tr.lit td") == LONG


def test_missing_and_damaged_images_get_a_note(tab, tmp_path):
    (tmp_path / "torn.png").write_bytes(b"\x89PNG\r\n\x1a\n....IHDR and no more")
    images = [pp.Image(file="<b>lost.png"), pp.Image(file="torn.png")]
    with pytest.warns(pp.PhysplugWarning):
        render.save(pp.Scene(images=images, folder=str(tmp_path)), tmp_path / "a.html", seconds=0)
    note = tab.open(tmp_path / "a.html").text("#undrawn")
    assert "no such image file: '<b>lost.png'" in note
    assert "1 image file is damaged" in note


def test_keys_pan_as_well_as_orbit_in_3d_and_the_pointer_finds_a_solid(tab, tmp_path):
    world = pp.system("builtin").create_world(gravity=(0, -10, 0))
    world.create_static_actor(pp.Box(size=(8, 1, 8)), position=(0, -0.5, 0))
    world.create_dynamic_actor(pp.Sphere(0.5), position=(1, 0.5, 0), name="ball")
    render.save(world, tmp_path / "a.html", seconds=0)
    x, y, _ = pixel_of(tab.open(tmp_path / "a.html"), "ball")
    angles = "[player.view.azimuth, player.view.elevation]"
    before = tab.ask(angles)
    tab.press("j")
    tab.press("i")
    moved = pixel_of(tab, "ball")[:2]
    assert math.dist(moved, (x + 30, y + 30)) < 10
    assert tab.ask(angles) == before
    tab.press("Shift+ArrowUp")
    assert tab.ask(angles) != before
    tab.point(*pixel_of(tab, "ball")[:2])
    assert tab.text("#tip b") == "ball"
