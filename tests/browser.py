import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from benchmarks.files import write_audio

# No name resolves, so the browser can reach nothing but loopback.
CLOSED = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic"


@contextmanager
def browser_page(*flags):
    """A page in headless Chromium. `page.asked` lists the addresses that it has asked for."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[*CLOSED, *flags])
        context = browser.new_context(viewport={"width": 1000, "height": 800}, locale="en-US")
        page = context.new_page()
        page.asked = []
        page.on("request", lambda request: page.asked.append(request.url))
        page.set_default_timeout(60_000)
        yield page
        browser.close()


def with_microphone(sound, folder):
    """Each time that the microphone is opened, it plays `sound` once."""
    wav = write_audio(folder / "voice.wav", sound, rate=48_000)
    fake = "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"
    return browser_page(*fake, f"--use-file-for-fake-audio-capture={wav}%noloop")


def drop(page, file):
    """A drag from the desktop, as the browser itself gets it."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(file)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 20, "y": 700, "data": data})


def record(page, button, seconds=3):
    button.click()
    stop = page.get_by_role("button", name="Stop")
    stop.wait_for()
    page.wait_for_timeout(1000 * seconds)
    stop.click()


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
