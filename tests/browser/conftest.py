"""One Chromium and one Jupyter server, for all the tests here.

They end with this package, since Playwright keeps an event loop running and later tests need their
own. The quick tests are all in the xdist group "browser", so that only one worker starts them.
"""

import os

import pytest

from tests.lab import CHROMIUM, chromium, jupyterlab, local_page


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def lab(browser, tmp_path_factory):
    with jupyterlab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab


@pytest.fixture
def page(browser):
    page = local_page(browser)
    yield page
    page.close()
