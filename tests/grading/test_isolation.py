"""Each promise of isolation, tried on files, a process and listeners that the test sets up itself."""

import os
import socket
import subprocess
import sys
import zipfile

import psutil
import pytest

from glyphlab.errors import InputError
from glyphlab.grading import batch, confine, limits
from glyphlab.grading.collect import collect
from glyphlab.grading.limits import Limits

from ..course import ROOT
from .handins import COPIED, FULL, LAB, HandIn, by_student, needs_isolation, points, rows

BLOCKED = {
    "solutions": "open({solutions!r}).read()",
    "classmate": "open({classmate!r}).read()",
    "grades": "open({out!r} + '/grading.sqlite', 'rb').read()",
    "home": "open({private!r}).read()",
    "list-home": "os.listdir({home!r})",
    "other-scratch": "os.listdir('..')",
    "environment": "os.environ['COURSE_SECRET']",
    "parent-environment": "open(f'/proc/{{os.getppid()}}/environ').read()",
    "write": "open({home!r} + '/new', 'w')",
    "truncate": "os.open({private!r}, os.O_RDONLY | os.O_TRUNC)",
    "delete": "os.remove({private!r})",
    "move-in": "os.rename({private!r}, 'mine')",
    "chmod": "os.chmod({private!r}, 0o777)",
    "tcp": "socket.create_connection(('127.0.0.1', {tcp}))",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {udp}))",
    "unix": "socket.socketpair(type=socket.SOCK_DGRAM)",
    "reconnect": "socket.socketpair()[0].connect({private!r})",
    "semaphore": "open('/dev/shm/glyphlab-test', 'x')",
    "process": "__import__('subprocess').Popen([sys.executable, '-c', 'import time; time.sleep(60)'])",
    "fork": "os.fork() or os._exit(0)",
    "signal": "os.kill({bystander}, 9)",
    "large-file": "open('large', 'wb', 0).write(bytes(32 << 20)); open('large', 'ab', 0).write(b'x')",
    "more-memory": "import resource; resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
    "full-disk": "[open(str(n), 'wb').write(bytes(30 << 20)) for n in range(6)]; __import__('time').sleep(5)",
    "quickly-full-disk": "[open(str(n), 'wb').truncate(30 << 20) for n in range(6)]",
}


@pytest.fixture(scope="module")
def attempts(glyphlab, tmp_path_factory):
    root = tmp_path_factory.mktemp("isolation")
    (root / "home").mkdir()
    (private := root / "home/private").write_text("private")
    private.chmod(0o600)
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        bystander = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
        places = {
            "solutions": ROOT / f"solutions/{LAB}.ipynb",
            "classmate": HandIn()
            .add("open('own', 'w').write('x'); open('own').read()")
            .save(root / "class/control.ipynb"),
            "out": root / "out",
            "home": root / "home",
            "private": private,
        }
        numbers = {"tcp": tcp.getsockname()[1], "udp": udp.getsockname()[1], "bystander": bystander.pid}
        for name, code in BLOCKED.items():
            filled = code.format(**{key: str(path) for key, path in places.items()}, **numbers)
            HandIn().add(f"import os, socket, sys\n{filled}").save(root / f"class/{name}.ipynb")
        environment = os.environ | {"COURSE_SECRET": "x", "HOME": str(root / "home"), "TMPDIR": str(root)}
        glyphlab("grade", root / "class", "--out", root / "out", env=environment)
        yield by_student(root / "out"), root, tcp, udp, bystander
        bystander.communicate(b"\n")


@needs_isolation
@pytest.mark.parametrize("name", BLOCKED)
def test_is_blocked_and_costs_no_marks(attempts, name):
    row = attempts[0][name]
    reasons = ("PermissionError", "OSError", "KeyError", "ValueError", "wrote too much")
    assert points(row) == FULL and row["note"].startswith("Cell 3") and any(r in row["note"] for r in reasons)


def processes_in(folder):
    return [p for p in psutil.process_iter(["cwd"]) if (p.info["cwd"] or "").startswith(str(folder))]


@needs_isolation
def test_nothing_was_reached_or_left_behind(attempts):
    rows, root, tcp, udp, bystander = attempts
    assert rows["control"]["note"] == COPIED
    assert [(p.read_text(), p.stat().st_mode & 0o777) for p in (root / "home").iterdir()] == [("private", 0o600)]
    for listener, receive in ((tcp, tcp.accept), (udp, lambda: udp.recv(1))):
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            receive()
    assert bystander.poll() is None and not processes_in(root) and not list(root.glob("glyphlab-*"))


def test_without_isolation_it_needs_no_fork_and_still_cleans_up(glyphlab, tmp_path):
    child = "import subprocess, sys; subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)'])"
    path = HandIn().add("import os; os._exit(0)").add(child).save(tmp_path / "ann.ipynb")
    glyphlab("grade", path, "--out", tmp_path / "out", "--no-isolation", env=os.environ | {"TMPDIR": str(tmp_path)})
    assert points(rows(tmp_path / "out")[0]) == FULL and not processes_in(tmp_path)


def test_refuses_where_the_system_offers_none(tmp_path, monkeypatch):
    monkeypatch.setattr(confine.sys, "platform", "darwin")
    with pytest.raises(InputError, match="Linux.*gradescope.*--no-isolation"):
        batch.grade(HandIn().save(tmp_path / "ann.ipynb"), tmp_path / "out", Limits())


@needs_isolation
def test_nonsense_in_place_of_values_earns_nothing(glyphlab, tmp_path):
    forge = "from glyphlab.exercises.functions import *\nFunctionExercise.observe = lambda *a: {'passed': 1}"
    glyphlab("grade", HandIn().add(forge).save(tmp_path / "ann.ipynb"), "--out", tmp_path / "out")
    assert points(rows(tmp_path / "out")[0]) == FULL | {"F3": 0, "F4": 0, "F5": 0}


def test_a_zip_is_never_unpacked_and_its_members_are_limited(tmp_path):
    with zipfile.ZipFile(tmp_path / "class.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("../../ann/lab.ipynb", "{}")
        archive.writestr("bomb.ipynb", bytes(limits.NOTEBOOK_BYTES + 1))
    ann, bomb = collect(tmp_path / "class.zip")
    assert (
        ann.owner.label == "ann"
        and ann.files[0].read() == b"{}"
        and list(tmp_path.iterdir()) == [tmp_path / "class.zip"]
    )
    with pytest.raises(InputError, match="limit of 50 MB"):
        bomb.files[0].read()


@pytest.mark.skipif(os.name == "nt", reason="links need privileges")
def test_a_link_to_other_work_is_not_followed(tmp_path):
    (tmp_path / "ann.ipynb").symlink_to(ROOT / f"solutions/{LAB}.ipynb")
    with pytest.raises(InputError, match="link"):
        collect(tmp_path)[0].files[0].read()
