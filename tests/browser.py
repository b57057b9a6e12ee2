"""The `tab` fixture: a Playwright page in the `chromium` on the PATH, which stays on this machine.

Open a file with `tab.goto(path.as_uri())`, or a server of the test's own on 127.0.0.1.
"""

from urllib.parse import urlsplit

import pytest

from headless import PROGRAM, launch

PHONE = {"width": 375, "height": 740}


@pytest.fixture(scope="module")  # while Playwright runs, no other test could start asyncio
def chromium():
    pytest.importorskip("playwright")
    if PROGRAM is None:
        pytest.skip("needs chromium on the PATH")
    with launch() as browser:
        yield browser


@pytest.fixture
def tab(chromium):
    """Fails the test on a request to another host, a console error or an uncaught exception."""
    context = chromium.new_context(viewport={"width": 1280, "height": 800})
    faults = watch(context)
    yield context.new_page()
    context.close()
    assert faults == []


def watch(context):
    """A list that fills with whatever goes wrong in the context's pages."""
    faults = []

    def stop(route):
        faults.append(f"a request to {route.request.url}")
        route.abort()

    context.route(is_elsewhere, stop)
    context.on("console", lambda note: note.type == "error" and faults.append(note.text))
    context.on("weberror", lambda failure: faults.append(str(failure.error)))
    return faults


def is_elsewhere(url):
    return urlsplit(url).hostname not in (None, "127.0.0.1")


def scrolls_sideways(tab):
    return tab.evaluate("document.documentElement.scrollWidth > window.innerWidth")
