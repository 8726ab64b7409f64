"""Real JupyterLab in headless Chromium.

To look at a notebook: python -m tests.jupyterlab lab/02_dice_and_iou.ipynb OUT_FOLDER [light|dark] [WIDTH]
"""

import contextlib
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH, such as Debian's package chromium")
expect.set_options(timeout=60_000)


@contextlib.contextmanager
def browser_page(height=1200, width=1150):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(120_000)
        yield page
        browser.close()


@contextlib.contextmanager
def server(*command, dark=False, windowed=False):
    """Run ``glyphlab <command>``, which starts JupyterLab. Yields a function from a path to its URL."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    token = secrets.token_hex()
    with tempfile.TemporaryDirectory() as home:
        settings = {
            "apputils-extension/themes": {"theme": f"JupyterLab {'Dark' if dark else 'Light'}"},
            "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
            "notebook-extension/tracker": {} if windowed else {"windowingMode": "none"},
        }
        for name, values in settings.items():
            path = Path(home, "@jupyterlab", f"{name}.jupyterlab-settings")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values))
        folders = ("JUPYTERLAB_SETTINGS_DIR", "JUPYTER_RUNTIME_DIR")
        options = [
            "--no-browser",
            "--allow-root",
            "--ip=127.0.0.1",
            f"--port={port}",
            "--expose-app-in-browser",
        ]
        process = psutil.Popen(
            [
                sys.executable,
                "-m",
                "glyphlab",
                *map(str, command),
                *options,
                "--LabApp.extension_manager=readonly",
            ],
            env=os.environ | dict.fromkeys(folders, home) | {"JUPYTER_TOKEN": token},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            _wait_for(port, process)
            yield lambda path="": f"http://127.0.0.1:{port}/{path}?token={token}"
        finally:
            for member in [*process.children(recursive=True), process]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()


def _wait_for(port, process):
    for _ in range(1200):
        assert process.poll() is None, "JupyterLab did not start"
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.1)
    raise TimeoutError("JupyterLab did not answer")


def ready(page, name=""):
    """Wait for the notebook in front and its kernel."""
    panel = "window.jupyterapp?.shell.currentWidget"
    kernel = f"{panel}?.sessionContext?.session?.kernel"
    page.wait_for_function(
        f"{kernel}?.connectionStatus === 'connected' && {kernel}.status === 'idle' "
        f"&& {panel}.context.isReady && {panel}.context.path.startsWith('{name}')"
    )


def command(page, name, **arguments):
    page.evaluate("([id, args]) => window.jupyterapp.commands.execute(id, args).then(() => null)", [name, arguments])


def run_all(page):
    """Run the notebook in front, and wait for its last cell and its widgets."""
    command(page, "notebook:run-all-cells")
    page.wait_for_function("!window.jupyterapp.shell.currentWidget.node.textContent.includes('Loading widget')")
    page.wait_for_function("!document.querySelector('.glyphlab-interactive:not([tabindex])')")


HARD_TO_READ = """() => {
  const root = window.jupyterapp.shell.currentWidget.node, faults = [];
  root.querySelectorAll("details").forEach((fold) => (fold.open = !fold.querySelector("img")));
  const all = (selector) => [...root.querySelectorAll(selector)].filter((node) => node.offsetParent !== null);
  for (const node of all("img[src^='data:image/svg'], svg[role=img]").filter((node) => node.getClientRects().length)) {
    const svg = node.src ? atob(node.src.split(",")[1]) : node.outerHTML;
    const sizes = [...svg.matchAll(/font-size="([\\d.]+)"|([\\d.]+)px; font/g)].map((m) => +m[1] || m[2] * 1.25);
    const size = (Math.min(...sizes) * node.getBoundingClientRect().width) / svg.match(/ width="([\\d.]+)/)[1];
    if (size < 10) faults.push(`text of ${size.toFixed(1)} px in: ${(node.alt || node.ariaLabel).slice(0, 60)}`);
  }
  for (const node of all(".jp-RenderedMarkdown, .jp-RenderedHTML, .jp-RenderedText, .glyphlab-interactive")) {
    const edge = node.getBoundingClientRect().right + 1;
    const parts = [...node.querySelectorAll("mjx-math, table")];
    if (node.scrollWidth > node.clientWidth + 1 || parts.some((part) => part.getBoundingClientRect().right > edge))
      faults.push(`cut off: ${node.innerText.slice(0, 60)}`);
  }
  for (const node of all("td, th, .jp-RenderedText pre")) {
    const texts = document.createTreeWalker(node, NodeFilter.SHOW_TEXT), range = document.createRange();
    while (texts.nextNode())
      for (const found of texts.currentNode.data.matchAll(node.matches("pre") ? /^.* {2}.*$/gm : /[\\w.]+/g)) {
        range.setStart(texts.currentNode, found.index);
        range.setEnd(texts.currentNode, found.index + found[0].length);
        if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) faults.push(`wrapped: ${found[0]}`);
      }
  }
  return faults;
}"""


def hard_to_read(page):
    """Tiny text in pictures, formulas and tables that are cut off, and table rows or numbers that wrap."""
    return page.evaluate(HARD_TO_READ)


def screenshots(notebook, out, theme="light", width=700):
    name = Path(notebook).name
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(notebook, folder)
        with server("start", folder, dark=theme == "dark") as url, browser_page(1900, int(width)) as page:
            page.goto(url(f"lab/tree/{name}"))
            ready(page, name)
            run_all(page)
            page.wait_for_timeout(1500)
            print(*hard_to_read(page), sep="\n")
            scroller = page.locator(".jp-WindowedPanel-outer").first
            for number, top in enumerate(range(0, scroller.evaluate("e => e.scrollHeight") - 1700, 1700)):
                scroller.evaluate(f"e => e.scrollTop = {top}")
                page.wait_for_timeout(300)
                page.screenshot(path=Path(out, f"{Path(notebook).stem}-{theme}-{number}.png"))


if __name__ == "__main__":
    screenshots(*sys.argv[1:])
