"""A built site, served under a sub-path on 127.0.0.1, in Chromium. The benchmark uses it too."""

import json
import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from jupyterlite_pyodide_kernel.constants import PYODIDE_VERSION

from tests.lab import ELSEWHERE

SUB_PATH = "/some/course/"
PATIENCE = 120_000  # milliseconds, since Python starts slowly in a browser
TABLET = {"viewport": {"width": 768, "height": 1024}, "has_touch": True, "is_mobile": True}
NOTEBOOK = "jupyterapp.shell.currentWidget"


def npm_pyodide(folder):
    command = ["npm", "pack", "--silent", f"pyodide@{PYODIDE_VERSION}"]
    return folder / subprocess.check_output(command, cwd=folder, text=True).strip()


class Handler(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        inside = path.startswith(SUB_PATH)
        return super().translate_path(path.removeprefix(SUB_PATH) if inside else "/outside")

    def end_headers(self):
        self.send_header("Cache-Control", "max-age=600")  # as GitHub Pages does
        super().end_headers()

    def copyfile(self, source, outputfile):
        self.server.sent.append(data := source.read())
        outputfile.write(data)

    def log_message(self, *details):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def served(folder):
    """Has the site's address as `url`, and each file that it has sent in `sent`."""
    with Server(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        server.url, server.sent = f"http://127.0.0.1:{server.server_port}{SUB_PATH}", []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Visitor:
    """A student, with a browser profile of their own."""

    def __init__(self, browser, url, **device):
        self.context = browser.new_context(**{"viewport": {"width": 1280, "height": 900}} | device)
        self.context.set_default_timeout(PATIENCE)
        self.url, self.requests = url, []
        self.context.on("request", lambda request: self.requests.append(request.url))
        self.page = self.context.new_page()
        self.page.on("dialog", lambda dialog: dialog.accept())

    def elsewhere(self):
        return [url for url in self.requests if ELSEWHERE.match(url)]

    def open(self, path):
        self.page.goto(self.url)
        self.page.locator(f'a[href$="path={path}"]').click()
        self.wait()

    def wait(self):
        self.page.locator(".gk-work").wait_for()
        self.page.wait_for_function(f"{NOTEBOOK}.sessionContext.session?.kernel")

    def cells(self):
        return self.page.evaluate(f"{NOTEBOOK}.model.toJSON().cells")

    def place_of(self, label):
        if isinstance(label, int):
            return label
        names = [
            (c.get("id"), c["metadata"].get("nbgrader", {}).get("grade_id")) for c in self.cells()
        ]
        return next(at for at, both in enumerate(names) if label in both)

    def go_to(self, label):
        """By grade id, cell id or place."""
        self.page.evaluate(
            f"""async (at) => {{
                const notebook = {NOTEBOOK}.content;
                notebook.activeCellIndex = at;
                notebook.deselectAll();
                notebook.scrollToItem(at).catch(console.warn);
            }}""",
            self.place_of(label),
        )
        return self.page.locator(".jp-Notebook .jp-Cell.jp-mod-active")

    def type(self, label, source):
        self.go_to(label).locator(".cm-content").click()
        self.page.keyboard.press("Control+a")
        self.page.keyboard.insert_text(source)

    def fill(self, sources):
        self.page.evaluate(
            f"""(all) => {{
                for (const [at, text] of all) {NOTEBOOK}.model.sharedModel.cells[at].setSource(text)
            }}""",
            [[self.place_of(label), source] for label, source in sources.items()],
        )

    def command(self, name):
        self.page.evaluate(
            """async (name) => {
                const late = new Promise((_, fail) => setTimeout(fail, 180_000, `${name} hung`));
                await Promise.race([jupyterapp.commands.execute(name), late]);
            }""",
            name,
        )

    def run(self, *labels):
        """Gives the last one's output, as text."""
        for label in labels:
            self.go_to(label)
            self.command("notebook:run-cell")
        return text_of(self.cells()[self.place_of(labels[-1])])

    def add(self, source, kind="code"):
        """A new cell at the end. Gives its place."""
        self.page.evaluate(
            f"(cell) => void {NOTEBOOK}.model.sharedModel.addCell(cell)",
            {"cell_type": kind, "source": source, "metadata": {"trusted": True}},
        )
        return len(self.cells()) - 1

    def scratch(self, source):
        """Run code in a new cell at the end, and give that cell."""
        self.run(place := self.add(source))
        return self.go_to(place)

    def evaluate(self, source):
        self.scratch(source)
        return text_of(self.cells()[-1])

    def download(self, folder):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name="Download to hand in").click()
        download.value.save_as(path := folder / download.value.suggested_filename)
        return path

    def bring_back(self, path):
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_role("button", name="Bring back").click()
        chooser.value.set_files(path)


def text_of(cell):
    def text(output):
        plain = output.get("data", {}).get("text/plain") or output.get("text")
        return "".join(plain or json.dumps(output.get("traceback", "")))

    return "\n".join(map(text, cell.get("outputs", [])))
