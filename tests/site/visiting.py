"""A web host on this machine, and a browser that can reach nothing else."""

import contextlib
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import sync_playwright

from ..jupyterlab import CHROMIUM, QUIET, ready

ELSEWHERE = re.compile(r"^https?://(?!127\.0\.0\.1:)")
OFFLINE = {"executable_path": CHROMIUM, "args": [*QUIET, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]}
PANEL = "window.jupyterapp.shell.currentWidget"


class Host(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Cache-Control", "max-age=86400")  # so that a stale file would be noticed
        super().end_headers()

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def hosting(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Host, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(**OFFLINE)


@contextlib.contextmanager
def visitor(browser, width=1200):
    """A new profile's page, whose `blocked` lists the other addresses that it asked for."""
    with contextlib.closing(browser.new_context(viewport={"width": width, "height": 900})) as context:
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.blocked = []
        context.route(ELSEWHERE, lambda route: (page.blocked.append(route.request.url), route.abort()))
        yield page


@contextlib.contextmanager
def sitting(browser, profile):
    """A browser that is opened and closed, with its cache on disk. Interception would turn that cache off."""
    with contextlib.closing(browser.browser_type.launch_persistent_context(profile, **OFFLINE)) as context:
        context.set_default_timeout(120_000)
        yield context.pages[0]


def open_lab(page, site, lab):
    page.goto(f"{site}/work/lab/index.html?open={lab}.ipynb")
    ready(page, lab)


def saved(page):
    """Wait for the notebook to save itself."""
    page.wait_for_function(f"!{PANEL}.context.model.dirty")


def evaluate(page, code):
    """What code prints in the kernel of the notebook in front."""
    script = f"""async (code) => {{
      const future = {PANEL}.sessionContext.session.kernel.requestExecute({{ code }}), printed = [];
      future.onIOPub = ({{ content }}) => printed.push(content.text ?? content.traceback?.join("") ?? "");
      await future.done;
      return printed.join("").trim();
    }}"""
    return page.evaluate(script, code)
