"""Locks this process down for good, on Linux.

Landlock limits which files it can open. A seccomp list of allowed system calls leaves out
the network, new processes, signals to others, and changes to a file's owner, mode or times.
Neither needs privileges, and neither can be undone.
"""

import ctypes
import errno
import os
import signal
import socket
import struct
import sys
from collections.abc import Iterable
from functools import cache

from . import limits

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # the same on every architecture
_WRITE_FILE, _READ_FILE, _READ_DIR = 1 << 1, 1 << 2, 1 << 3
_MAKE_SPECIAL = 1 << 0 | 1 << 6 | 1 << 9 | 1 << 10 | 1 << 11  # execute; devices, sockets and pipes
_RIGHTS_IN_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}  # later versions have 16
_PR_SET_PDEATHSIG, _PR_SET_NO_NEW_PRIVS = 1, 38
_ALLOW, _ERRNO, _MASKED_EQUAL = 0x7FFF0000, 0x00050000, 7
_CLONE_THREAD, _ALL_BITS = 0x10000, 2**64 - 1

_CALLS = """
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 pipe pipe2 fsync fdatasync ftruncate sendfile
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64 getcwd chdir fchdir
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 umask
    brk mmap munmap mremap mprotect madvise mbind futex set_robust_list rseq membarrier
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack setitimer getitimer alarm pause restart_syscall
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage sysinfo uname getrandom
    getpid gettid getppid getuid geteuid getgid getegid sched_yield sched_getaffinity getrlimit
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait sendto recvfrom exit exit_group
"""


def problem() -> str | None:
    """Why this system cannot isolate a submission, or None."""
    if sys.platform != "linux":
        return "only Linux offers the isolation that GlyphLab uses"
    if _landlock_version() < 1:
        return "this kernel has no Landlock (Linux 5.13 or newer), or a container hides it"
    try:
        ctypes.CDLL("libseccomp.so.2")
    except OSError:
        return "the library libseccomp2 is not installed"
    return None


def confine(scratch: str, readable: Iterable[str], memory_mb: int) -> None:
    """From here on: write only in `scratch`, read only there and in `readable`, and reach nothing else."""
    _limit_resources(memory_mb)
    libc = _libc()
    _checked(libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0))
    _checked(libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    _limit_files(scratch, readable)
    _checked(libc.capset(struct.pack("II", 0x20080522, 0), bytes(24)))  # root gives up its powers
    seccomp, rules = system_call_rules()
    _checked(seccomp.seccomp_load(rules))


def become(user: int, memory_mb: int) -> None:
    """Where nothing else is on offer, root at least gives up being root."""
    _limit_resources(memory_mb)
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)
    _checked(_libc().prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))


def _limit_resources(memory_mb: int) -> None:
    import resource

    with open("/proc/self/statm") as sizes:  # libraries map far more than they use
        mapped = int(sizes.read().split()[0]) * resource.getpagesize()
    for limit, value in {
        resource.RLIMIT_AS: mapped + memory_mb * limits.MB,
        resource.RLIMIT_FSIZE: limits.FILE_BYTES,
        resource.RLIMIT_NOFILE: 64,
        resource.RLIMIT_CORE: 0,
    }.items():
        resource.setrlimit(limit, (value, value))


def _limit_files(scratch: str, readable: Iterable[str]) -> None:
    libc = _libc()
    every = (1 << _RIGHTS_IN_VERSION.get(_landlock_version(), 16)) - 1
    ruleset = _checked(libc.syscall(_CREATE_RULESET, struct.pack("Q", every), ctypes.c_size_t(8), 0))
    rights = {path: _READ_FILE | _READ_DIR * os.path.isdir(path) for path in readable if os.path.exists(path)}
    for path, allowed in (rights | {os.devnull: _READ_FILE | _WRITE_FILE, scratch: every & ~_MAKE_SPECIAL}).items():
        handle = os.open(path, os.O_PATH)
        _checked(libc.syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, handle), 0))
        os.close(handle)
    _checked(libc.syscall(_RESTRICT_SELF, ruleset, 0))
    os.close(ruleset)


@cache
def system_call_rules() -> tuple[ctypes.CDLL, ctypes.c_void_p]:
    """libseccomp and its list. Any other call fails as "not implemented", which libraries cope with."""
    import fcntl
    import termios

    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(_ERRNO | errno.ENOSYS))

    def allow(name: str, *conditions: tuple[int, int, int]) -> None:
        """Each condition is (argument, mask, value)."""
        number = seccomp.seccomp_syscall_resolve_name(name.encode())
        packed = b"".join(struct.pack("IIQQ", arg, _MASKED_EQUAL, mask, value) for arg, mask, value in conditions)
        if number >= 0:  # not every architecture has every call
            _checked(seccomp.seccomp_rule_add_array(rules, _ALLOW, number, len(conditions), packed))

    for name in _CALLS.split():
        allow(name)
    allow("clone", (0, _CLONE_THREAD, _CLONE_THREAD))
    # An event loop wakes itself through a pair of sockets. A stream pair leads nowhere but to its own other end.
    allow("socketpair", (0, _ALL_BITS, socket.AF_UNIX), (1, 0xF, socket.SOCK_STREAM))
    allow("prlimit64", (2, _ALL_BITS, 0))  # reading a limit, not setting one
    for request in (termios.TCGETS, termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO):
        allow("ioctl", (1, _ALL_BITS, request))
    for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL, fcntl.F_DUPFD_CLOEXEC):
        allow("fcntl", (1, _ALL_BITS, command))
    # Before Linux 6.2, Landlock lets a read-only open empty a file.
    for mask, value in ((os.O_TRUNC, 0), (os.O_ACCMODE, os.O_WRONLY), (os.O_ACCMODE, os.O_RDWR)):
        allow("openat", (2, mask, value))
        allow("open", (1, mask, value))
    return seccomp, rules


def _landlock_version() -> int:
    return int(_libc().syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1))


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno() or -result, "the system refused to isolate this process")
    return result
