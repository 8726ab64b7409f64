"""`glyphlab mark`: the marking page, served to this computer alone."""

import asyncio
import json
import os
import secrets
import signal
import sys
import threading
import time
import webbrowser
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from tornado import httpserver, netutil, web

from ..display import page
from ..errors import InputError
from . import lookup, reports
from .following import follow, say, strangers
from .gradebook import Gradebook
from .marking import Marking
from .store import user

PORT = 8765
ADDRESS = "127.0.0.1"


def serve(folder: Path, course: Path | None, port: int | None, browser: bool) -> None:
    """Until Ctrl-C."""
    sys.setswitchinterval(0.0005)  # or a save waits 5 ms for the reports' thread after each call to the database
    with closing(Gradebook(folder)) as book:
        say([*follow(book, course), *strangers(book)])
        marking = Marking(book)
        with closing(Reporter(folder)) as reporter, suppress(KeyboardInterrupt):
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            asyncio.run(_listen(marking, reporter, port, browser))
    print(reporter.trouble or f"Stopped. Every saved mark is in {folder / 'grades.csv'}.")


async def _listen(marking: Marking, reporter: "Reporter", port: int | None, browser: bool) -> None:
    try:
        sockets = netutil.bind_sockets(PORT if port is None else port, ADDRESS)
    except OSError as error:
        if port is not None:
            raise InputError(f"Port {port} cannot be used: {error.strerror}. Choose another with --port.") from None
        sockets = netutil.bind_sockets(0, ADDRESS)
    token, ticket = _token(marking.book.folder), secrets.token_urlsafe()
    shared: dict[str, Any] = {"marking": marking, "reporter": reporter, "token": token, "tickets": {ticket}, "told": {}}
    routes: Any = [("/", Page), ("/students", Students), ("/api/(go|look|save|blanks|leave)", Api)]
    application = web.Application(routes, log_function=id, **shared)
    httpserver.HTTPServer(application, max_body_size=20 << 20).add_sockets(sockets)
    address = f"http://{ADDRESS}:{sockets[0].getsockname()[1]}/"
    print(
        f"Mark at {address}?token={token}\nAnyone on this computer with that address can mark. Ctrl-C stops.",
        flush=True,
    )
    if browser:  # other users can read a command line, so the browser gets a ticket that works once
        threading.Thread(target=webbrowser.open, args=[f"{address}?ticket={ticket}"], daemon=True).start()
    await asyncio.Event().wait()


def _token(folder: Path) -> str:
    """It is kept, so that open windows carry on after a restart. One that others could read is not reused."""
    path = folder / f".token-{reports.page_name(user()).removesuffix('.html')}"
    with suppress(OSError):
        if (os.name == "nt" or not path.stat().st_mode & 0o077) and (token := path.read_text()):
            return token
    path.unlink(missing_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(token := secrets.token_hex(24))
    return token


class Reporter:
    """Rewrites the reports after each save, on a thread of its own, so that no marker waits for them."""

    def __init__(self, folder: Path) -> None:
        self.book, self.trouble = Gradebook(folder), ""
        self.wanted, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self.wanted.set()
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self.wanted.set()
        self._thread.join()
        self.book.close()

    def _work(self) -> None:
        last = False
        while not last:
            self.wanted.wait(10 if self.trouble else None)
            self.wanted.clear()
            last, start = self._closing.is_set(), time.monotonic()
            try:
                for notice in reports.write(self.book):
                    print(notice, flush=True)
                self.trouble = ""
            except OSError as error:
                self.trouble = f"The marks are saved, but grades.csv and the pages are out of date: {error}"
            self._closing.wait(min(5 * (time.monotonic() - start), 10))  # a large class must leave time for saves
            if self._closing.is_set():
                self.wanted.set()


class _Guarded(web.RequestHandler):
    def set_default_headers(self) -> None:
        for name, value in (
            ("Cache-Control", "no-store"),
            ("Referrer-Policy", "same-origin"),
            ("X-Content-Type-Options", "nosniff"),
        ):
            self.set_header(name, value)

    def admit(self, token: str) -> None:
        """Another host name or origin means that some other site has led the browser here."""
        request = self.request
        origin = f"http://{request.host}"
        local = request.host_name in (ADDRESS, "localhost") and request.headers.get("Origin", origin) == origin
        if not (local and secrets.compare_digest(token.encode(errors="replace"), self.settings["token"].encode())):
            self.set_status(403)
            raise web.Finish("Open the address that `glyphlab mark` printed, with its token.")

    def show(self, template: str, **values: Any) -> None:
        nonce = secrets.token_hex(16)
        self.set_header(
            "Content-Security-Policy",
            f"default-src 'none'; script-src 'nonce-{nonce}'; connect-src 'self'; img-src data:; "
            "style-src 'unsafe-inline'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
        )
        self.finish(page(template, nonce=nonce, user=user(), **values))


class Page(_Guarded):
    def get(self) -> None:
        if (ticket := self.get_query_argument("ticket", "")) in self.settings["tickets"]:
            self.admit(self.settings["token"])
            self.settings["tickets"].remove(ticket)
            return self.redirect(f"/?token={self.settings['token']}")
        self.admit(self.get_query_argument("token", ""))
        if not self.settings["marking"].questions:
            return self.redirect(f"/students?token={self.settings['token']}")
        self.show("marking.html")


class Students(_Guarded):
    """Plain forms. After a change the browser is sent back to the page, so that a reload repeats nothing."""

    def get(self, refusal: str = "") -> None:
        self.admit(self.get_query_argument("token", ""))
        about = lookup.view(self.settings["marking"].book, self.get_argument("id", ""), self.get_argument("q", ""))
        typed = {name: self.get_body_argument(name) for name in self.request.body_arguments}
        told = self.settings["told"].pop(self.get_query_argument("told", ""), "") or self.settings["reporter"].trouble
        self.show("students.html", token=self.settings["token"], told=told, refusal=refusal, typed=typed, **about)

    def post(self) -> None:
        self.admit(self.get_query_argument("token", ""))
        form = defaultdict(str, {name: self.get_argument(name) for name in self.request.arguments})
        try:
            self.settings["told"][key := secrets.token_hex(4)] = lookup.act(self.settings["marking"].book, form)
        except (InputError, OSError) as error:
            self.set_status(400)
            return self.get(str(error))
        self.settings["reporter"].wanted.set()
        self.redirect(f"/students?{urlencode({'token': form['token'], 'id': form['id'], 'told': key})}", status=303)


class Api(_Guarded):
    def post(self, action: str) -> None:
        self.admit(self.request.headers.get("Authorization", "").removeprefix("Bearer "))
        try:
            self.finish(self._answer(action, json.loads(self.request.body)))
        except (InputError, OSError) as error:
            self.set_status(400 if isinstance(error, InputError) else 503)
            self.finish(str(error).encode())
        except (ValueError, LookupError, TypeError, ZeroDivisionError):
            self.set_status(400)
            self.finish("The server did not understand that. Reload the page.")

    def _answer(self, action: str, body: dict[str, Any]) -> dict[str, Any]:
        marking, reporter = self.settings["marking"], self.settings["reporter"]
        place = [str(body[name])[:100] for name in ("window", "question", "answer")]
        made = []
        if action == "leave":
            marking.leave(place[0])
            return {}
        if action in ("save", "blanks"):
            changes = body["changes"] if action == "save" else marking.blanks(place[1])
            made = marking.save(str(body["who"]), place[1], changes)
        view = marking.go(*place, body["move"]) if action == "go" else marking.look(*place)
        if made:
            reporter.wanted.set()
        return view | {"made": made, "trouble": reporter.trouble}
