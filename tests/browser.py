import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

# No name resolves, so the browser can reach nothing but loopback.
CLOSED = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic"


@contextmanager
def browser_page(*flags):
    """A page in headless Chromium. `page.asked` lists the addresses that it has asked for."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[*CLOSED, *flags])
        page = browser.new_page(viewport={"width": 1000, "height": 800}, locale="en-US")
        page.asked = []
        page.on("request", lambda request: page.asked.append(request.url))
        page.set_default_timeout(60_000)
        yield page
        browser.close()
