"""Run tailseal, and fail its Nth step that writes: `python faults.py kill|full N ARGUMENTS...`.

With a pool on NATS, a write to a stream is two steps: before it is sent, and once it is acknowledged.
The process is real, and so is the SIGKILL. It exits 99 if the command had fewer than N steps.
"""

import errno
import os
import signal
import sys

from tailseal.cli import main
from tailseal.mailbox._stores.nats.streams import StreamClient

mode, countdown = sys.argv[1], int(sys.argv[2])


def step():
    global countdown
    countdown -= 1
    if countdown == 0 and mode == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    if countdown == 0:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def on_event(event, arguments):
    creates = event == "open" and isinstance(arguments[0], str) and arguments[2] & os.O_CREAT
    if (
        creates
        or event in ("os.rename", "os.link", "os.mkdir")
        or (event == "os.remove" and mode == "kill")
    ):
        step()


def fsync(descriptor, real=os.fsync):
    step()
    real(descriptor)


def write(*arguments, real=StreamClient.write, **options):
    step()
    number = real(*arguments, **options)
    if mode == "kill":  # A write that fails after all is a lost answer, which has its own tests.
        step()
    return number


StreamClient.write = write
sys.dont_write_bytecode = True
sys.addaudithook(on_event)
os.fsync = fsync
exit_code = main(sys.argv[3:])
sys.exit(99 if countdown > 0 and exit_code in (0, 40) else exit_code)
