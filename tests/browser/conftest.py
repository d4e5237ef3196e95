import shutil
from threading import Thread

import pytest
from playwright.sync_api import sync_playwright

from babe_sim.dashboard.app import server

NAMES = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, NAMES)), None)
    if not path:
        pytest.skip("No Chromium is on the PATH, so the browser tests are skipped.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def context(browser):
    """A new one takes longer than most pages."""
    return browser.new_context()


@pytest.fixture
def visit(context):
    """Opens a page. The test fails if it logs an error, opens a dialog or asks for anything from outside."""
    problems = []

    def only_local(route):
        if route.request.url.startswith(("file:", "http://127.0.0.1:")):
            route.continue_()
        else:
            problems.append(route.request.url)
            route.abort()

    def open_page(url):
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        page.goto(url)
        return page

    context.route("**/*", only_local)
    yield open_page
    for page in context.pages:
        page.close()
    context.unroute("**/*")
    assert problems == []


@pytest.fixture
def serve():
    servers = []

    def start(scenario):
        servers.append(server(scenario, port=0))
        Thread(target=servers[-1].serve_forever, daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].port}/"

    yield start
    for each in servers:
        each.shutdown()
