"""One way to drive Chromium and Firefox, by real input events."""

import shutil
import socket
import warnings

import pytest

SETTLE = "await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));"
FIREFOX_KEYS = {"Space": " ", "Shift": "\ue008", "ArrowUp": "\ue013", "Tab": "\ue004"}


class Tab:
    def ask(self, expression):
        """Its value, once the page has drawn what it was told. `$` finds an element."""
        find = "const $ = (selector) => document.querySelector(selector);"
        return self._run(f"{find} {SETTLE} return {expression};")

    def text(self, selector):
        return self.ask(f"$({selector!r}).innerText")

    def middle(self, selector):
        return self.ask(
            f"(() => {{ $({selector!r}).scrollIntoView({{block: 'center', inline: 'center'}});"
            f"const box = $({selector!r}).getBoundingClientRect();"
            "return [box.x + box.width / 2, box.y + box.height / 2]; })()"
        )


class ChromiumTab(Tab):
    def __init__(self, visit):
        self._visit = visit

    def open(self, path, width=1200):
        self._page = self._visit(path, viewport={"width": width, "height": 800}, has_touch=True)
        return self

    def _run(self, body):
        return self._page.evaluate(f"async () => {{ {body} }}")

    def point(self, x, y):
        self._page.mouse.move(x, y)

    def click(self, x, y):
        self._page.mouse.click(x, y)

    def press(self, keys):
        self._page.keyboard.press(keys)

    def swipe_up(self, x, y):
        session = self._page.context.new_cdp_session(self._page)
        kinds = ["touchStart", *["touchMove"] * 6, "touchEnd"]
        for index, kind in enumerate(kinds):
            points = [{"x": x + index, "y": y - 20 * index}] * (kind != "touchEnd")
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            self.ask("0")


class FirefoxTab(Tab):
    def __init__(self, firefox):
        self._firefox = firefox

    def open(self, path, width=1200):
        self._firefox.actions.release()
        self._firefox.set_window_rect(width=width, height=900)
        self._firefox.navigate(path.as_uri())
        self._run(f"while (!window.player) {{ {SETTLE} }}")
        self._run("window.errors = []; onerror = (message) => errors.push(message);")
        return self

    def _run(self, body):
        script = f"(async () => {{ {body} }})().then((value) => [value], String).then(arguments[0])"
        answer = self._firefox.execute_async_script(script, sandbox=None)
        assert isinstance(answer, list), answer
        return answer[0]

    def _pointer(self, kind, x, y):
        pointer = self._firefox.actions.sequence("pointer", kind, {"pointerType": kind})
        return pointer.pointer_move(round(x), round(y))

    def point(self, x, y):
        self._pointer("mouse", x, y).perform()

    def click(self, x, y):
        self._pointer("mouse", x, y).click().perform()

    def press(self, keys):
        keyboard = self._firefox.actions.sequence("key", "keyboard")
        keys = [FIREFOX_KEYS.get(key, key) for key in keys.split("+")]
        for key in keys:
            keyboard.key_down(key)
        for key in reversed(keys):
            keyboard.key_up(key)
        keyboard.perform()

    def swipe_up(self, x, y):
        finger = self._pointer("touch", x, y).pointer_down()
        for index in range(1, 7):
            finger.pointer_move(round(x + index), round(y - 20 * index))
        finger.pointer_up().perform()


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    # Playwright drives only its own build of Firefox.
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("firefox is not on PATH")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        driver = pytest.importorskip("marionette_driver.marionette")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder = tmp_path_factory.mktemp("firefox")
    browser = driver.Marionette(
        bin=program,
        port=port,
        headless=True,
        workspace=str(folder),
        gecko_log=str(folder / "log"),
        prefs={"ui.prefersReducedMotion": 1, "network.dns.disabled": True},
        startup_timeout=300,
    )
    try:
        browser.start_session()
        yield browser
    finally:
        browser.cleanup()


@pytest.fixture(params=["chromium", "firefox"])
def tab(request):
    """Any error in a page's script fails the test."""
    if request.param == "chromium":
        yield ChromiumTab(request.getfixturevalue("visit"))
        return
    tab = FirefoxTab(request.getfixturevalue("firefox"))
    yield tab
    assert tab.ask("window.errors") == []
