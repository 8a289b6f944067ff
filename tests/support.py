"""What the tests share: the commands as real processes, and the places of things."""

import atexit
import functools
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import jsonschema
import pytest

import fork_server
from tailseal import mailbox
from tailseal._support.clock import now
from tailseal.mailbox._message import compose
from tailseal.mailbox._names import new_name

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT / "tests" / "data"
TAILSEAL = [sys.executable, "-m", "tailseal"]
CONFORMANCE = [sys.executable, "-m", "tailseal_conformance"]
IS_WINDOWS = os.name == "nt"
needs_posix = pytest.mark.skipif(IS_WINDOWS, reason="this needs POSIX")
_FAULTS = [ROOT / "tests/faults.py"]
# Compilers and package clients keep their set-up in the real home; the product never gets it.
BUILD_ENV = dict(os.environ)
_READ_AT_START = (
    "LANG",
    "LC_ALL",
    "TZ",
    "LD_PRELOAD",
    "PYTHONPATH",
    "PYTHONIOENCODING",
    "PYTHONWARNINGS",
    "PYTHONUTF8",
)


def run(command, input=b"", **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 600, **options}
    if "stdin" not in options:
        options["input"] = input
    return subprocess.run([str(word) for word in command], **options)


def cli(*arguments, **options):
    return _run_module("tailseal", arguments, options)


def _run_module(module, arguments, options):
    """Run `python -m module`. It is forked from a server, unless an option is about its process."""
    env, words = options.get("env") or os.environ, [module, *map(str, arguments)]
    changes_python = any(env.get(name) != BUILD_ENV.get(name) for name in _READ_AT_START)
    if IS_WINDOWS or changes_python or not options.keys() <= {"input", "env", "cwd"}:
        return run(
            [sys.executable, *(_FAULTS if module == "faults" else ["-m", module]), *words[1:]],
            **options,
        )
    cwd = os.path.abspath(options.get("cwd", "."))
    (stdin, to_stdin), (from_stdout, stdout), (from_stderr, stderr) = (os.pipe() for _ in range(3))
    variables = {name: str(value) for name, value in env.items()}
    pid, started = fork_server.request(_server(), words, [stdin, stdout, stderr], cwd, variables)
    for descriptor in (stdin, stdout, stderr):
        os.close(descriptor)
    with ThreadPoolExecutor() as threads:
        threads.submit(_write_and_close, to_stdin, options.get("input", b""))
        outputs = [threads.submit(_read_and_close, end) for end in (from_stdout, from_stderr)]
        if wait(outputs, timeout=600).not_done:
            os.kill(pid, signal.SIGKILL)
    exit_code = fork_server.outcome(started)
    return subprocess.CompletedProcess(words, exit_code, *(output.result() for output in outputs))


def forked_tailseal():
    """Return a command that does what `tailseal` does, and starts quickly."""
    return [sys.executable, "-S", fork_server.__file__, _server(), "tailseal"]


@functools.cache
def _server():
    """Start a fork server that lasts as long as this process does, and return its socket's path."""
    folder = tempfile.TemporaryDirectory()
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path := os.path.join(folder.name, "socket"))
        listener.listen()
        command = [sys.executable, fork_server.__file__, "serve", str(listener.fileno())]
        env = {**BUILD_ENV, "HOME": folder.name}
        server = subprocess.Popen(
            command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()], env=env
        )
    atexit.register(lambda: (server.communicate(), folder.cleanup()))
    return path


def _write_and_close(descriptor, data):
    with suppress(BrokenPipeError), open(descriptor, "wb") as file:
        file.write(data)


def _read_and_close(descriptor):
    with open(descriptor, "rb") as file:
        return file.read()


def conformance(*arguments, **options):
    return run([*CONFORMANCE, *arguments], **options)


def start(*arguments, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*TAILSEAL, *map(str, arguments)], **{**pipes, **options})


def ok(done):
    assert done.returncode == 0, (done.stdout or b"")[-3000:].decode(
        errors="replace"
    ) + done.stderr[-3000:].decode(errors="replace")
    return done.stdout


def one_line_error(done, *words, code=1):
    lines = done.stderr.decode().splitlines()
    assert (done.returncode, len(lines)) == (code, 1), lines
    for word in words:
        assert word in lines[0]


def json_lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def validate(document, schema):
    jsonschema.validate(
        document, json.loads((ROOT / "spec/schema" / f"{schema}.json").read_bytes())
    )


def limited(**limits):
    """Return a preexec_fn that sets resource limits, such as FSIZE=100."""
    if IS_WINDOWS or ("AS" in limits and sys.platform == "darwin"):
        pytest.skip("this system cannot set such a limit on a process")
    import resource

    def apply():
        # Under a limit on file size, Python would leave cut bytecode for every later test.
        os.putenv("PYTHONDONTWRITEBYTECODE", "1")
        for name, value in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (value, value))

    return apply


def peak_memory(command, **options):
    """Run `command`, and return its result and its peak resident memory in MiB."""
    # A small parent in between, since a child's peak starts at its parent's size.
    meter = (
        "import os, sys; _, status, usage = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0);"
        "print('', usage.ru_maxrss, file=sys.stderr); sys.exit(os.waitstatus_to_exitcode(status))"
    )
    done = run([sys.executable, "-S", "-c", meter, *command], **options)
    return done, int(done.stderr.split()[-1]) / (1 << 20 if sys.platform == "darwin" else 1024)


def need(*programs):
    """Skip without these programs; in CI, fail."""
    if missing := [program for program in programs if not shutil.which(program)]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            f"not installed: {', '.join(missing)}"
        )


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"other people's data is not in this repository: ../shared/{name} is absent")
    return path


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def is_running(pid):
    """Whether the process exists, and is no zombie."""
    if sys.platform == "linux":
        try:
            return Path(f"/proc/{int(pid)}/stat").read_bytes().rpartition(b") ")[2][:1] != b"Z"
        except OSError:
            return False
    need("ps")
    return run(["ps", "-o", "stat=", "-p", pid]).stdout.strip()[:1] not in (b"", b"Z")


def git(*arguments, cwd):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return ok(run(["git", *identity, *arguments], cwd=cwd))


def scratch_clone(folder):
    """Make a repository of the working tree as it is now, committed or not."""
    listed = run(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=ROOT, env=BUILD_ENV)
    for name in os.fsdecode(ok(listed)).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for step in (["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-qm", "base"]):
        git(*step, cwd=folder)
    return folder


def mail(*arguments, **options):
    """Run `tailseal mail ... --json`, and return what it printed."""
    return json.loads(ok(cli("mail", *arguments, "--json", **options)))


def with_fault(mode, step, *arguments, **options):
    """Return the result, or None once `step` is past the command's last write."""
    done = _run_module("faults", [mode, step, *arguments], options)
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    return None if done.returncode == 99 else done


def drain(pool, agent, **options):
    """Check and acknowledge until the inbox is empty. Return all that was shown."""
    shown = []
    while (batch := mailbox.check(pool, agent, **options))["receipt"]:
        shown += batch["messages"]
        mailbox.ack(pool, agent, batch["receipt"])
    return shown


def fill_inbox(pool, count, text=b"A line.\n" * 25):
    """Put mail from alice in bob's inbox, far faster than sending it. Return the references."""
    start = now() - count
    names = [new_name("alice", start + number, os.urandom(16).hex()) for number in range(count)]
    for name in names:
        path = Path(pool.root, ".agentchute/loop/inbox/bob", name.file)
        path.write_bytes(compose(name, "bob", text, "", ask=False))
    return [name.reference("bob") for name in names]


def tailseal_on(host):
    """Return the command as it runs on a machine of that name, where our processes cannot be seen."""
    pretend = (
        f"import os; u = os.uname(); os.uname = lambda: os.uname_result([u[0], {host!r}, *u[2:]])"
    )
    return [
        sys.executable,
        "-c",
        f"{pretend}; from tailseal.__main__ import main; raise SystemExit(main())",
    ]
