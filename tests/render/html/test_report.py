"""The report and the player, in Chromium."""

import dataclasses

import numpy as np
import pytest

import physplug as pp
from physplug import render
from physplug.compare import Divergence, Failure, Reading, compare, record

HOSTILE = "</script><img src=x onerror=alert(1)><!--$style"


def installed():
    left_out = ("physx", "mujoco", "rapier")  # they are slow here, or refuse the truck
    return [info.name for info in pp.backends() if info.available and info.name not in left_out]


@pytest.fixture(scope="module")
def comparison():
    return compare("tower", backends=installed()[:2], seconds=2)


@pytest.fixture(scope="module")
def report(comparison, tmp_path_factory):
    if len(comparison.engines) < 2:
        pytest.skip("only one engine is installed")
    path = tmp_path_factory.mktemp("report") / "tower.html"
    render.write_report(comparison, path)
    return path


def settled(page):
    page.evaluate(
        "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
    )
    return page


def clock(page):
    return float(settled(page).inner_text("#clock").split()[0])


def canvas(page):
    return settled(page).evaluate(
        "() => document.querySelector('figure:not([hidden]) canvas').toDataURL()"
    )


def test_the_verdict_comes_first_and_every_engine_has_its_row(visit, report, comparison):
    page = visit(report)
    assert comparison.verdict in page.inner_text("h1")
    assert page.inner_text(".headline") == comparison.headline
    tops = [
        page.locator(part).first.bounding_box()["y"]
        for part in ("h1", "#stage", ".charts", "table")
    ]
    assert tops == sorted(tops)
    assert page.locator("table").first.locator("tbody .engine").all_inner_texts() == list(
        comparison.engines
    )
    assert page.locator("#energy-chart path.series").count() == len(comparison.engines)
    assert page.locator("#divergence-chart path.band").count() == 1


def test_the_mouse_plays_scrubs_zooms_and_jumps(visit, report, comparison):
    page = visit(report)
    start = canvas(page)
    page.click("#play")
    page.locator("#clock").filter(has_not_text="0.00 s").wait_for()
    page.click("#play")
    page.fill("#scrub", page.get_attribute("#scrub", "max"))
    assert clock(page) == 2
    page.fill("#scrub", "0")
    assert canvas(page) == start
    page.click("#zoom-in")
    assert canvas(page) != start
    page.click("#fit")
    page.drag_and_drop(
        "#stage canvas",
        "#stage canvas",
        source_position={"x": 90, "y": 90},
        target_position={"x": 150, "y": 90},
    )
    assert canvas(page) != start
    page.click("#to-divergence")
    assert clock(page) == pytest.approx(comparison.first_divergence.time, abs=0.005)
    page.click("#energy-chart svg")
    assert clock(page) == pytest.approx(1, abs=0.15)
    page.click("#overlaid")
    assert settled(page).locator("#stage canvas:visible").count() == 1
    overlay = canvas(page)
    page.locator("#engines button").last.click()
    assert canvas(page) != overlay
    page.click(".unfold")
    assert page.locator("section:has(.unfold) tbody tr:visible").count() == len(comparison.actors)


def test_the_keyboard_does_it_all(visit, report, comparison):
    page = visit(report)
    start = canvas(page)
    for there, back in (
        ("ArrowRight", "ArrowLeft"),
        ("+", "0"),
        ("Shift+ArrowUp", "0"),
        ("o", "o"),
        ("t", "t"),
    ):
        page.keyboard.press(there)
        assert canvas(page) != start, there
        page.keyboard.press(back)
        assert canvas(page) == start, back
    page.keyboard.press("d")
    assert clock(page) == pytest.approx(comparison.first_divergence.time, abs=0.005)
    page.keyboard.press("Space")
    assert settled(page).get_attribute("#play", "aria-label") == "Pause"


def test_it_fits_a_phone_and_follows_its_dark_mode(visit, report):
    page = visit(report, viewport={"width": 340, "height": 700}, color_scheme="dark")
    assert settled(page).evaluate("document.documentElement.scrollWidth") == 340
    corner = "[...document.querySelector('canvas').getContext('2d').getImageData(0, 0, 1, 1).data]"
    assert max(page.evaluate(corner)[:3]) < 50


def test_names_stay_text(visit, tmp_path):
    ball = pp.ActorDef(name=HOSTILE, shapes=[pp.ShapeDef(pp.Circle(1))], labels=[pp.Label(HOSTILE)])
    plain = compare(pp.Scene(name=HOSTILE, actors=[ball]), backends=["builtin"], seconds=0.1)
    reading = Reading(
        name=HOSTILE, verdict="agree", values={"builtin": np.nan}, time=0, noise=0, tolerance=0
    )
    hostile = dataclasses.replace(
        plain,
        first_divergence=Divergence(
            time=0.05, actor=HOSTILE, backends=("a", "b"), cause=HOSTILE, real=True
        ),
        failures={HOSTILE: Failure(backend=HOSTILE, kind="crashed", reason=HOSTILE)},
        readings=[reading],
    )
    render.write_report(hostile, tmp_path / "a.html")
    page = visit(tmp_path / "a.html")
    page.click(".jump")
    assert page.locator("img").count() == 0
    assert page.inner_text(".subject b") == page.inner_text("#failures b") == HOSTILE


def test_the_player_has_the_recorded_poses(visit, tmp_path):
    world = pp.system("builtin").create_world(pp.load("tower"))
    world.after_step(lambda world: world.steps == 100 and world.actor("roof").destroy())
    recording = record(world, seconds=2)
    render.save(recording, tmp_path / "a.html")
    page = visit(tmp_path / "a.html")
    for frame in (0, 90, 120):
        poses = page.evaluate(f"[...player.runs[0].track.posesAt(player.times[{frame}])]")
        expected = np.column_stack([recording.positions[frame], recording.rotations[frame]])
        np.testing.assert_allclose(np.reshape(poses, (-1, 3))[:-1], expected, atol=1e-4)


def test_a_recording_plays_in_a_notebook(browser):
    recording = record(pp.system("builtin").create_world(pp.load("tower")), seconds=0.2)
    page = browser.new_page()
    page.set_content(render.notebook_html(recording))
    page.frame_locator("iframe").locator("#clock", has_text="0.20 s").wait_for(timeout=20_000)
    assert page.frame_locator("iframe").locator("h1").inner_text() == "tower"
    page.close()


@pytest.mark.slow
@pytest.mark.parametrize("reruns", [False, True])
def test_the_truck_on_every_engine_is_small_and_plays(visit, shared, tmp_path, reruns):
    truck = pp.load(shared / "scenes/rube/truck.json")
    columns = installed() if reruns else ["builtin", "builtin:sleep=false"]
    comparison = compare(truck, backends=columns, seconds=10, budget=0.1)
    assert not comparison.failures
    # The other engines take long, so builtin stands in for each with a run of its own.
    engines = dict(comparison.engines)
    for more, name in enumerate(installed()[len(engines) :], start=1):
        world = pp.system("builtin").create_world(truck, gravity=(0, -10 - more / 10))
        recording = record(world, seconds=10)
        engines[name] = dataclasses.replace(engines["builtin"], backend=name, recording=recording)
    comparison = dataclasses.replace(comparison, engines=engines)
    render.write_report(comparison, tmp_path / "truck.html")
    assert (tmp_path / "truck.html").stat().st_size < 10_000_000
    page = visit(tmp_path / "truck.html")
    start = canvas(page)
    page.fill("#scrub", page.get_attribute("#scrub", "max"))
    assert clock(page) == 10
    assert canvas(page) != start
    assert page.locator("#stage canvas:visible").count() == len(comparison.engines)
    for key in "od+ ":
        page.keyboard.press(key)
    settled(page)
