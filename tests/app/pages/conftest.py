import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

NO_CHROMIUM = "no chromium on PATH"


# Not for the session: while Playwright runs, its event loop keeps async tests from starting.
@pytest.fixture(scope="module")
def chromium():
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(NO_CHROMIUM)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found)
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium):
    """Opens a file. The test fails if the page logs an error, opens a dialog or fetches a thing."""
    page, faults = chromium.new_page(), []
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda sent: sent.is_navigation_request() or faults.append(sent.url))

    def go(path):
        page.goto(path.as_uri())
        return page

    yield go
    page.close()
    assert not faults
