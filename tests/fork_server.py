"""Runs our commands without starting Python each time, which would take most of the tests' time.

A server imports the code once, and forks for each command. The child takes the caller's standard
streams, folder, environment and umask, and runs the module as `python -m` does. A test that is about
the process itself, such as its signals, limits or imports, starts a real one.

    python fork_server.py serve FD            serves the listening socket FD until its input closes
    python fork_server.py PATH MODULE ARG...  stands in for `python -m MODULE ARG...`
"""

import marshal
import os
import socket
import sys

_NUMBER_BYTES = 4


def request(path, words, descriptors, cwd, env):
    """Start a command. Return its process id, and the socket from which `outcome` reads."""
    umask = os.umask(0o022)
    os.umask(umask)
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(path)
    socket.send_fds(connection, [b"x"], descriptors)
    connection.sendall(marshal.dumps((words, cwd, env, umask)))
    connection.shutdown(socket.SHUT_WR)
    return _read_number(connection), connection


def outcome(connection):
    """Wait for the command's exit code. One that gives none was killed."""
    with connection:
        return _read_number(connection)


def _read_number(connection):
    data = connection.recv(_NUMBER_BYTES, socket.MSG_WAITALL)
    return int.from_bytes(data, "big") if data else -9


def _serve(listener):
    import gc
    import pkgutil
    import select
    import signal
    from contextlib import suppress

    import tailseal

    modules = pkgutil.walk_packages(tailseal.__path__, "tailseal.", lambda name: None)
    for name in (module.name for module in modules if not module.name.endswith("__main__")):
        with suppress(ImportError):  # An extra is missing.
            __import__(name)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while 0 not in select.select([0, listener], [], [])[0]:
        with listener.accept()[0] as connection:
            if not os.fork():
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                listener.close()
                _become_command(connection)


def _become_command(connection):
    import atexit
    import runpy
    import traceback

    exit_code = 1
    try:
        for standard, descriptor in enumerate(socket.recv_fds(connection, 1, 3)[1]):
            os.dup2(descriptor, standard)
            os.close(descriptor)
        (module, *sys.argv[1:]), cwd, env, umask = marshal.loads(connection.makefile("rb").read())
        connection.sendall(os.getpid().to_bytes(_NUMBER_BYTES, "big"))
        os.chdir(cwd)
        os.umask(umask)
        os.environ.clear()
        os.environ.update(env)
        sys.stdin, sys.stdout = open(0, closefd=False), open(1, "w", closefd=False)  # noqa: SIM115
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    except SystemExit as end:
        exit_code = int(end.code or 0)
    except BaseException:
        traceback.print_exc()
    finally:
        try:
            atexit._run_exitfuncs()
            sys.stdout.flush()
            connection.sendall(exit_code.to_bytes(_NUMBER_BYTES, "big"))
        finally:
            os._exit(0)


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        _serve(socket.socket(fileno=int(sys.argv[2])))
    else:
        _, started = request(sys.argv[1], sys.argv[2:], [0, 1, 2], os.getcwd(), dict(os.environ))
        sys.exit(outcome(started))
