"""Real JupyterLab in headless Chromium.

To look at a notebook: python -m tests.jupyterlab lab/02_dice_and_iou.ipynb OUT_FOLDER [dark]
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
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextlib.contextmanager
def browser_page(height=1200):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = browser.new_page(viewport={"width": 1150, "height": height})
        page.set_default_timeout(120_000)
        yield page
        browser.close()


@contextlib.contextmanager
def server(*command, dark=False):
    """Run ``glyphlab <command>``, which starts JupyterLab. Yields a function from a path to its URL."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    token = secrets.token_hex()
    with tempfile.TemporaryDirectory() as home:
        settings = {
            "apputils-extension/themes": {"theme": f"JupyterLab {'Dark' if dark else 'Light'}"},
            "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
            "notebook-extension/tracker": {"windowingMode": "none"},
        }
        for name, values in settings.items():
            path = Path(home, "@jupyterlab", f"{name}.jupyterlab-settings")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values))
        folders = ("JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR", "JUPYTER_RUNTIME_DIR")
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
            yield lambda path="": f"http://127.0.0.1:{port}/{path}?token={token}{'&reset' * bool(path)}"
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


def run_all(page, url):
    """Open a notebook, run it, and wait for its last cell and its widgets."""
    page.goto(url)
    kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
    page.wait_for_function(f"{kernel}?.connectionStatus === 'connected' && {kernel}.status === 'idle'")
    page.evaluate("window.jupyterapp.shell.collapseLeft()")
    page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells').then(() => null)")
    page.wait_for_function("!document.querySelector('.jp-Notebook').innerText.includes('Loading widget')")


def screenshots(notebook, out, theme="light"):
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(notebook, folder)
        with server("start", folder, dark=theme == "dark") as url, browser_page(height=1900) as page:
            run_all(page, url(f"lab/tree/{Path(notebook).name}"))
            page.wait_for_timeout(2000)
            scroller = page.locator(".jp-WindowedPanel-outer").first
            for number, top in enumerate(range(0, scroller.evaluate("e => e.scrollHeight") - 1700, 1700)):
                scroller.evaluate(f"e => e.scrollTop = {top}")
                page.wait_for_timeout(300)
                page.screenshot(path=Path(out, f"{Path(notebook).stem}-{theme}-{number}.png"))


if __name__ == "__main__":
    screenshots(*sys.argv[1:])
