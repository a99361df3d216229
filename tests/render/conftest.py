import base64
import shutil

import numpy as np
import pytest

import physplug as pp
from physplug import render


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("chromium is not on PATH")
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a file in Chromium. Any console error, or request beyond the file, fails the test."""
    pages, complaints = [], []

    def open_page(path, **options):
        settings = {"reduced_motion": "reduce", "viewport": {"width": 1200, "height": 900}}
        page = browser.new_page(**settings | options)
        pages.append(page)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        own = (path.as_uri(), "data:")
        page.on("request", lambda sent: sent.url.startswith(own) or complaints.append(sent.url))
        page.goto(path.as_uri())
        if path.suffix == ".html":
            page.locator("#clock", has_text="s").wait_for(timeout=20_000)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert complaints == []


@pytest.fixture
def pygame(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    return pytest.importorskip("pygame", reason="the view extra is not installed")


@pytest.fixture
def pixels():
    """Reads an image file as rows of colours."""
    image = pytest.importorskip("PIL.Image", reason="the view extra is not installed")
    return lambda file: np.array(image.open(file).convert("RGB"), dtype=int)


@pytest.fixture
def where():
    """The column and row at the middle of a colour's pixels, and how many they are."""

    def find(image, color):
        rows, columns = np.nonzero(np.abs(image - color).max(axis=2) < 40)
        return (columns.mean() + 0.5, rows.mean() + 0.5, len(rows)) if len(rows) else None

    return find


def able_backend(scene):
    return next(b.name for b in pp.backends() if b.available and scene.dimensions in b.features)


@pytest.fixture(params=["png", "svg", "surface", "player"])
def painted(request, tmp_path, pixels):
    """A scene as it starts, 400 by 300, through each of the four painters."""

    def paint(scene):
        file = tmp_path / "picture.png"
        if request.param == "png":
            render.save(scene, file, size=(400, 300))
        elif request.param == "surface":
            pygame = request.getfixturevalue("pygame")
            surface = pygame.Surface((400, 300))
            system = pp.system(able_backend(scene))
            system.create_world(scene).draw(surface, clear=True, window=scene.window)
            pygame.image.save(surface, file)
        elif request.param == "svg":
            render.save(scene, tmp_path / "picture.svg", size=(400, 300))
            size = {"width": 400, "height": 300}
            request.getfixturevalue("visit")(tmp_path / "picture.svg", viewport=size).screenshot(
                path=file
            )
        else:
            render.save(scene, tmp_path / "picture.html", seconds=0)
            page = request.getfixturevalue("visit")(tmp_path / "picture.html")
            drawn = page.evaluate("""() => {
                const canvas = document.querySelector("canvas");
                canvas.style = "width: 400px; height: 300px";
                player.paint(2);
                return canvas.toDataURL().split(",")[1];
            }""")
            file.write_bytes(base64.b64decode(drawn))
        return pixels(file)

    return paint
