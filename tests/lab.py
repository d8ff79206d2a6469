"""Real JupyterLab on 127.0.0.1, in the Chromium on PATH. Benchmarks and screenshots use it too."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
ONLY_HERE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
ELSEWHERE = re.compile(r"^https?://(?!127\.0\.0\.1:)")
OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--ServerApp.port_retries=0",
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.news_url=None",
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]


@contextmanager
def chromium(patience=40_000):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[*QUIET, ONLY_HERE])
        expect.set_options(timeout=patience)
        yield browser
        browser.close()


def local_page(browser, width=1280, height=900):
    """A page that can load nothing from elsewhere. What it tried is in `page.refused`."""
    page = browser.new_page(viewport={"width": width, "height": height})
    page.set_default_timeout(60_000)
    page.refused = []

    def refuse(route):
        page.refused.append(route.request.url)
        route.abort()

    page.route(ELSEWHERE, refuse)
    return page


class Lab:
    def __init__(self, root, url, token):
        self.root, self.url, self.token = root, url, token

    def visit(self, page, path):
        page.goto(f"{self.url}/{path}{'&' if '?' in path else '?'}token={self.token}")

    def open(self, page, path):
        self.visit(page, f"lab/workspaces/{secrets.token_hex(4)}/tree/{path}")
        wait_for_kernel(page)

    def run(self, page, *cells):
        """Open a new notebook of these cells, and run them."""
        name = f"scratch-{secrets.token_hex(4)}.ipynb"
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in cells])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.root / name)
        self.open(page, name)
        command(page, "notebook:run-all-cells")
        return name


def run_instead(page, *cells):
    """Put these cells in place of the open notebook's, and run them. A new page costs seconds."""
    page.evaluate(
        """(sources) => {
            const book = jupyterapp.shell.currentWidget.model.sharedModel;
            const old = book.cells.length;
            const made = (source) => ({ cell_type: "code", source, metadata: { trusted: true } });
            book.insertCells(old, sources.map(made));
            book.deleteCellRange(0, old);
        }""",
        list(cells),
    )
    command(page, "notebook:run-all-cells")


def wait_for_kernel(page):
    page.wait_for_function(
        """() => {
            const session = window.jupyterapp?.shell.currentWidget?.sessionContext;
            return session?.session?.kernel?.status === "idle";
        }"""
    )
    page.evaluate("jupyterapp.shell.collapseLeft()")


def command(page, name, **arguments):
    page.evaluate(
        "async ([n, a]) => { await jupyterapp.commands.execute(n, a) }", [name, arguments]
    )


def free_port():
    """Below those that the system hands out, or a kernel could take it while the server starts."""
    while True:
        port = 20_000 + secrets.randbelow(10_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


@contextmanager
def jupyterlab(root, python=sys.executable):
    port, token = free_port(), secrets.token_hex(16)
    with tempfile.TemporaryDirectory() as home, open(Path(home, "log"), "w") as log:
        settings = Path(home, "lab/user-settings/@jupyterlab")
        for plugin, values in {
            "notebook-extension/tracker": '{"windowingMode": "none"}',  # draw every cell
            "apputils-extension/notification": '{"fetchNews": "false", "doNotDisturbMode": true}',
        }.items():
            (settings / plugin).parent.mkdir(parents=True)
            (settings / f"{plugin}.jupyterlab-settings").write_text(values)
        private = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
        server = subprocess.Popen(
            [python, "-m", "jupyterlab", *OPTIONS, f"--port={port}"],
            cwd=root,
            env=os.environ | dict.fromkeys(private, home) | {"JUPYTER_TOKEN": token},
            stdout=log,
            stderr=log,
        )
        try:
            for _ in range(600):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                assert server.poll() is None, Path(home, "log").read_text()
                time.sleep(0.2)
            yield Lab(Path(root), f"http://127.0.0.1:{port}", token)
        finally:
            server.terminate()
            server.wait(60)
