"""However `serve` or the runner ends, its children end too. Both work with a standard stream closed."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from support import CONFORMANCE, ROOT, TAILSEAL, eventually, is_running, limited, need, run
from tailseal import mailbox

LEASE = Path(".agentchute/loop/state/bob/serve.claim")
# It outlasts every polite signal, and so does a child of its own.
STUBBORN = ["sh", "-c", "trap '' TERM HUP; sleep 600 & echo $$ $! > new; mv new pids; wait"]
# It obeys, and leaves its child behind.
CARELESS = [
    "sh",
    "-c",
    "(trap '' TERM HUP; exec sleep 600) & sleep 0.2; echo $$ $! > new; mv new pids; wait",
]
SERVE = [*TAILSEAL, "mail", "serve", "--as", "bob", "--"]
RUNNER = [*CONFORMANCE, "run", "--only", "truncated-4769-to-4085", "--timeout", "600", "--"]
ORDERLY = ["SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGALRM", "SIGRTMIN"]
ABRUPT = ["SIGSEGV", "SIGABRT", "SIGKILL"]


@pytest.fixture(autouse=True)
def pool(scratch_folder):
    return mailbox.Pool.create(".")


@contextmanager
def started(command, **options):
    def with_default_signals():
        limited(CORE=0)()
        for number in (signal.SIGHUP, signal.SIGQUIT):
            signal.signal(number, signal.SIG_DFL)

    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(command, preexec_fn=with_default_signals, **quiet, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def all_end(pids):
    try:
        yield
        eventually(lambda: not any(map(is_running, pids)), seconds=15)
    except BaseException:
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
        raise


def pids_of_the_children():
    eventually(Path("pids").exists)
    return Path("pids").read_text().split()


@pytest.mark.parametrize("name", ORDERLY + ABRUPT)
@pytest.mark.parametrize("command", [SERVE, RUNNER], ids=["serve", "runner"])
@pytest.mark.slow
def test_a_signal_leaves_no_child(command, name):
    with started(command + CARELESS) as process, all_end(pids_of_the_children()):
        process.send_signal(getattr(signal, name))
        assert process.wait(30) == (130 if name in ORDERLY else -getattr(signal, name))
    assert not (name in ORDERLY and LEASE.exists())


@pytest.mark.skipif(not os.path.isdir("/proc"), reason="only /proc lists a session's processes")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
@pytest.mark.parametrize("command", [SERVE, RUNNER], ids=["serve", "runner"])
def test_nor_one_in_a_process_group_of_its_own(command, name):
    script = "timeout 600 sh -c 'echo $$ > new; mv new pids; exec sleep 600'; true"
    with started([*command, "sh", "-c", script]) as process, all_end(pids_of_the_children()):
        process.send_signal(getattr(signal, name))


def test_a_second_signal_does_not_cut_the_stopping_short():
    with started(SERVE + STUBBORN) as process, all_end(pids := pids_of_the_children()):
        for _ in range(2):
            process.terminate()
            time.sleep(0.3)
        eventually(lambda: not LEASE.exists())
        assert not is_running(pids[0])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGHUP", "SIGKILL"])
def test_the_gate_leaves_no_worker(name):
    need("ps")

    def workers():
        listed = run(["ps", "-ww", "-o", "pid=,args=", "--ppid", process.pid]).stdout.decode()
        return [line.split()[0] for line in listed.splitlines() if "spawn_main" in line]

    with started([*CONFORMANCE, "gate"], cwd=ROOT) as process:
        eventually(workers, seconds=120)
        time.sleep(1)
        with all_end(workers()):
            process.send_signal(getattr(signal, name))
            process.wait(60)


@pytest.mark.parametrize("closed", [[0], [1], [2], [0, 1, 2]], ids=str)
def test_both_work_with_a_standard_stream_closed(closed):
    options = {"preexec_fn": lambda: [os.close(descriptor) for descriptor in closed], "timeout": 60}
    done = run([*SERVE, "sh", "-c", "echo said; sleep 0.3; exit 7"], **options)
    assert (done.returncode, done.stdout) == (7, b"" if 1 in closed else b"said\r\n")
    assert [path.read_bytes() for path in LEASE.parent.glob("*.*") if path.is_file()] == [b""]
    done = run(
        [*CONFORMANCE, "run", "--only", "intact-empty", "--junit", "report", "--json"], **options
    )
    assert (done.returncode, Path("report").exists()) == (0, True)
    assert 1 in closed or json.loads(done.stdout)["passed"]


def test_the_runner_heeds_a_signal_that_reaches_a_worker_thread():
    script = """
import signal, sys, threading, time
from tailseal_conformance._parallel import in_parallel
from tailseal_conformance._process import Command

def job(_):
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    Command(["sleep", "600"], timeout=600).run()

try:
    in_parallel(job, [1])
except KeyboardInterrupt:
    sys.exit(130)
"""
    with started([sys.executable, "-c", script]) as process:
        assert process.wait(30) == 130
