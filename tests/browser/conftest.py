import os

import pytest

from tests.lab import CHROMIUM, chromium, local_page


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    page = local_page(browser)
    yield page
    page.close()
