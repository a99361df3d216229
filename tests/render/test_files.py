import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

import physplug as pp
from physplug import render
from physplug.compare import record
from physplug.render.sources import films_of

RED = (255, 0, 0)
SVG = "{http://www.w3.org/2000/svg}"


def falling(**options):
    """At 50 pixels a metre, a red ball starts at (200, 25) and falls 250 t²."""
    world = pp.system("builtin").create_world(
        gravity=(0, -10), **{"window": ((-4, -5.5), (4, 0.5))} | options
    )
    world.create_dynamic_actor(
        pp.Circle(0.3), name="ball", style=pp.Style(fill="red", stroke="none")
    )
    return world


def test_a_still_shows_its_moment_and_leaves_the_world(tmp_path, pixels, where):
    world = falling()
    render.save(world, tmp_path / "a.png", seconds=0.8, size=(400, 300))
    assert where(pixels(tmp_path / "a.png"), RED)[:2] == pytest.approx((200, 185), abs=2)
    assert world.time == 0


def test_a_gif_plays_in_real_time(tmp_path, pixels, where):
    from PIL import Image, ImageSequence

    render.save(falling(), tmp_path / "a.gif", seconds=1, fps=15, size=(400, 300))
    clock = 0.0
    for frame in ImageSequence.Iterator(Image.open(tmp_path / "a.gif")):
        row = where(np.array(frame.convert("RGB"), dtype=int), RED)[1]
        assert row == pytest.approx(25 + 250 * clock**2, abs=3)
        clock += frame.info["duration"] / 1000
    assert clock == pytest.approx(1)


def test_a_recording_is_drawn_with_its_comings_and_goings(
    tmp_path, pixels, where, physplug_command
):
    world = falling()

    def swap(world):
        if world.steps == 30:
            world.actor("ball").destroy()
            world.create_static_actor(pp.Box((1, 1)), position=(2, -2), style=pp.Style(fill="blue"))

    world.after_step(swap)
    record(world, seconds=1).save(tmp_path / "run.npz")
    render.save(tmp_path / "run.npz", tmp_path / "early.png", seconds=0.4, size=(400, 300))
    done = physplug_command(
        "render", tmp_path / "run.npz", "-o", tmp_path / "end.png", "--size", "400x300"
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    early, end = pixels(tmp_path / "early.png"), pixels(tmp_path / "end.png")
    assert where(early, RED)[1] == pytest.approx(65, abs=2)
    assert where(early, (0, 0, 255)) is where(end, RED) is None
    assert where(end, (0, 0, 255))[:2] == pytest.approx((300, 125), abs=1)


def test_a_broken_joint_is_no_longer_drawn(tmp_path):
    world = falling()
    rod = world.create_joint(pp.Distance(anchors=((0, 0.5), (0, 0))), world.actor("ball"))
    world.after_step(lambda world: world.steps == 30 and rod.destroy())
    recording = record(world, seconds=1)
    for seconds, lines in ((0.4, 1), (0.6, 0)):
        render.save(recording, tmp_path / "a.svg", seconds=seconds)
        assert (tmp_path / "a.svg").read_text().count("<polyline") == lines


def test_the_camera_follows_an_actor(tmp_path, pixels, where):
    render.save(falling(), tmp_path / "a.png", seconds=3, follow="ball", size=(400, 300))
    assert where(pixels(tmp_path / "a.png"), RED)[:2] == pytest.approx((200, 150), abs=1)


def test_without_a_window_the_action_fills_the_picture(tmp_path, pixels, where):
    world = falling(window=None)
    world.create_static_actor(pp.Box((2000, 1)), position=(0, -3.5))
    world.create_dynamic_actor(pp.Circle(0.1), position=(1, -1), filter=pp.Filter(mask=0))
    render.save(world, tmp_path / "a.png", seconds=5, size=(400, 300))
    # Neither the 2 km floor nor the ball that fell 125 m through it shrinks the rest to a speck.
    assert where(pixels(tmp_path / "a.png"), RED)[2] > 500


def test_backends_stand_side_by_side_with_their_names(tmp_path, backend):
    render.save(falling(), tmp_path / "a.svg", backends=["builtin", backend], seconds=0.5)
    panels = ElementTree.parse(tmp_path / "a.svg").findall(f"{SVG}svg")
    assert [panel.findtext(f"{SVG}text") for panel in panels] == ["builtin", backend]


def test_names_and_labels_stay_text(tmp_path):
    text = '</text><script>alert("&")</script>\x00'
    scene = pp.Scene(name=text, labels=[pp.Label(text)])
    render.save(scene, tmp_path / "a.svg")
    root = ElementTree.parse(tmp_path / "a.svg")
    assert root.findtext(f".//{SVG}text") == root.findtext(f"{SVG}title") == text[:-1] + "\ufffd"
    assert "<script" not in render.notebook_html(scene)


@pytest.mark.parametrize("suffix", [".svg", ".html"])
def test_a_file_that_is_no_image_is_not_copied_in(tmp_path, suffix):
    (tmp_path / "notes.png").write_text("private")
    scene = pp.Scene(
        images=[pp.Image(file="notes.png"), pp.Image(file="gone.png")], folder=str(tmp_path)
    )
    with pytest.warns(pp.PhysplugWarning, match=r"no such image file: 'gone.png' and 1 more"):
        render.save(scene, tmp_path / f"a{suffix}", seconds=0)
    assert "data:image" not in (tmp_path / f"a{suffix}").read_text()


@pytest.mark.parametrize("suffix", [".png", ".svg", ".gif", ".html"])
@pytest.mark.parametrize("gravity", [(0, -10), (0, -10, 0)])
def test_an_empty_scene_is_an_empty_picture(tmp_path, pixels, suffix, gravity):
    render.save(pp.Scene(gravity=gravity), tmp_path / f"a{suffix}", seconds=0, size=(32, 32))
    assert (tmp_path / f"a{suffix}").stat().st_size > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": (0, 10)}, "width"),
        ({"seconds": -1}, "seconds"),
        ({"fps": 0}, "fps"),
        ({"elevation": 100}, "elevation"),
        ({"follow": "bal"}, "Did you mean 'ball'"),
        ({"backends": "nosuch"}, "nosuch"),
        ({"seconds": 100, "size": (8000, 8000)}, "too many for a GIF"),
    ],
)
def test_a_refusal_keeps_the_old_file(tmp_path, pixels, options, message):
    (tmp_path / "a.gif").write_text("old")
    with pytest.raises(pp.PhysplugError, match=message):
        render.save(falling(), tmp_path / "a.gif", **options)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.gif", "old")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["-o", "a.bmp"], "must end in .png"), (["-o", "a.svg", "--size", "big"], "800x450")],
)
def test_bad_usage_exits_with_2(tmp_path, physplug_command, arguments, message):
    done = physplug_command("render", "tower", *arguments, cwd=tmp_path)
    assert done.returncode == 2
    assert message in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("render tower -o a.svg", 0),
        ("render tower -o a.html", 0),
        ("render tower -o a.png", 3),
        ("view tower", 3),
    ],
)
def test_only_pixels_need_the_extra(tmp_path, arguments, status):
    without = "import sys; sys.modules.update(PIL=None, pygame=None)"
    command = [sys.executable, "-c", f"{without}; from physplug.cli.main import main; main()"]
    command += arguments.split()
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == status
    assert ("pip install 'physplug[view]'" in done.stderr) == bool(status)


def test_a_world_shows_itself_in_a_notebook():
    world = falling()
    world.run(seconds=0.5)
    figure = ElementTree.fromstring(world._repr_html_())
    assert figure.findtext("figcaption") == "1 actor on builtin, at 0.5 s"
    assert figure.find(f".//{SVG}circle").get("fill") == "#ff0000"


def test_every_shared_scene_is_drawn(tmp_path, shared, recwarn):
    for file in [*shared.glob("scenes/rube/*.json"), *shared.glob("scenes/physix/*")]:
        scene = pp.load(file)
        render.save(scene.replace(window=None), tmp_path / "a.svg")
        drawn = ElementTree.parse(tmp_path / "a.svg").find(f"{SVG}svg")
        assert len(drawn) > sum(len(a.shapes) for a in scene.actors if a.kind == "dynamic"), file


def test_a_gif_beyond_the_limit_is_refused_before_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(render.pictures, "films_of", lambda *_, **__: pytest.fail("it ran"))
    for size in (None, (1600, 900)):
        with pytest.raises(pp.InvalidValueError, match="too many for a GIF"):
            render.save("orbits", tmp_path / "a.gif", seconds=300, size=size)


def test_a_still_keeps_no_more_frames_of_a_longer_run():
    short, long = (films_of(falling(), (), seconds, still=True)[0] for seconds in (1, 10))
    assert len(long.times) == len(short.times)
    assert long.times[-1] == pytest.approx(10)
