"""Facts about this machine's processes. Hooks use it, so it imports little.

The system gives an id to another process once the first has ended. So what is stored is a process's
*identity*: its id, with when it started and where that id counts.
"""

from __future__ import annotations

import os
import sys
import time
from functools import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "fish", "ash")
_PARENT, _START = 1, 19  # Fields of /proc/PID/stat, counted from after the name.


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""


def _link(path: str) -> str:
    try:
        return os.readlink(path)
    except OSError:
        return ""


def _stat(pid: int) -> list[str]:
    """Return the fields that follow a process's name, or none where /proc does not list it."""
    return _read(f"/proc/{pid}/stat").rpartition(")")[2].split()  # The name can hold anything.


def _ask_ps(pid: int, field: str) -> str:
    """Return one fact about a process, on a system that has no /proc."""
    if os.name != "posix" or os.path.exists("/proc/self/stat"):
        return ""
    import subprocess

    command = ["/bin/ps", "-o", f"{field}=", "-p", str(pid)]
    return os.fsdecode(subprocess.run(command, capture_output=True).stdout).strip()


def parent_of(pid: int) -> int:
    """Return the id of a process's parent, or 0 if that is not known."""
    return int(fields[_PARENT] if (fields := _stat(pid)) else _ask_ps(pid, "ppid") or 0)


def ancestors() -> Iterator[int]:
    """Yield the ids of the processes above this one, the nearest first."""
    pid = os.getppid()
    while pid > 0:
        yield pid
        pid = parent_of(pid)


def command_of(pid: int) -> list[str]:
    """Return the words of a process's command."""
    words = _read(f"/proc/{pid}/cmdline").split("\0")
    return list(filter(None, words)) or _ask_ps(pid, "command").split()


def starter() -> int:
    """Return the process that started this one, looking past the shell that it used for that."""
    parent = os.getppid()
    program, option, *_ = *command_of(parent), "", ""
    is_shell = os.path.basename(program) in _SHELLS and option in ("-c", "-lc")
    return (is_shell and parent_of(parent)) or parent


def started_at(pid: int) -> float:
    """Return when a process started, in seconds since 1970, or 0 where /proc does not say."""
    if not (fields := _stat(pid)):
        return 0
    since_boot = (int(fields[_START]) + 1) / os.sysconf("SC_CLK_TCK")
    return time.time() - (time.clock_gettime(time.CLOCK_BOOTTIME) - since_boot)


def is_running(pid: int) -> bool:
    """Whether a process exists, and is not merely waiting for its parent to collect it."""
    try:
        os.kill(pid, 0)  # Signal 0 only asks.
    except (OSError, OverflowError) as error:
        return isinstance(error, PermissionError)
    return _stat(pid)[:1] != ["Z"]


@cache
def boot_id() -> str:
    """Return what tells this boot from others, as agentchute reads it, or nothing where the system does not say."""
    if sys.platform == "darwin":
        import subprocess

        command = ["/usr/sbin/sysctl", "-n", "kern.bootsessionuuid"]
        return os.fsdecode(subprocess.run(command, capture_output=True).stdout).strip()
    return _read("/proc/sys/kernel/random/boot_id").strip()


def pid_namespace() -> str:
    """Return the id of our process namespace. Containers can share a host's name, and yet number processes apart."""
    return _link("/proc/self/ns/pid")


def identity_of(pid: int) -> str:
    """Return what tells a process from every other."""
    start = "".join(_stat(pid)[_START : _START + 1])
    return f"{pid} {start} {boot_id()[:8]}{pid_namespace()}"


def pid_in(identity: str) -> int:
    number = identity.partition(" ")[0]
    return int(number) if number.isdecimal() else 0


def is_alive(identity: str) -> bool | None:
    """Whether a process still runs. Return None if it cannot be seen from here, as from a sandbox."""
    pid = pid_in(identity)
    now = identity_of(pid)
    if now.rpartition(" ")[2] != identity.rpartition(" ")[2]:
        return None
    return pid > 0 and now == identity and is_running(pid)


def has_terminal(pid: int) -> bool:
    """Whether a process is known to read from a terminal, and to write to one."""
    return _is_terminal(pid, 0) and _is_terminal(pid, 1)


def _is_terminal(pid: int, descriptor: int) -> bool:
    return _link(f"/proc/{pid}/fd/{descriptor}").startswith(("/dev/pts/", "/dev/tty"))


def on_terminals_in(folder: str) -> list[int]:
    """Return the processes that work in a folder and read from a terminal. It needs /proc."""
    pids = map(int, filter(str.isdecimal, os.listdir("/proc") if os.path.isdir("/proc") else ()))
    return [pid for pid in pids if _link(f"/proc/{pid}/cwd") == folder and _is_terminal(pid, 0)]


def open_files(pid: int) -> list[str]:
    """Return the paths that a process has open. It needs /proc."""
    try:
        return [_link(f"/proc/{pid}/fd/{number}") for number in os.listdir(f"/proc/{pid}/fd")]
    except OSError:
        return []


def environment_of(pid: int) -> dict[str, str]:
    """Return the variables with which a process was started. It needs /proc."""
    pairs = (pair.partition("=") for pair in _read(f"/proc/{pid}/environ").split("\0"))
    return {name: value for name, _, value in pairs}
