import os
import statistics
import subprocess
import time

from bench_envelope import OPENSSL, PORTS
from measure import GIB, TAILSEAL, command, compare, mebibytes, row, skipped

from tailseal import envelope, stream


def discarding(*words):
    """Writing a gibibyte to a disk would cost more than the work that is measured."""

    def run():
        with open("large", "rb") as source:
            subprocess.run(words, stdin=source, stdout=subprocess.DEVNULL, check=True)

    return run


def bench_stream():
    piece = os.urandom(1 << 20)
    with open("large", "wb") as file:
        file.writelines(stream.seal(piece for _ in range(GIB >> 20)))
    os.sync()
    openssl = command(*OPENSSL, "large")
    work = f"`open --stream`, 1 GiB, in {mebibytes(TAILSEAL, 'open', '--stream', 'large')}"
    ours = discarding(TAILSEAL, "open", "--stream")
    compare(work, "`openssl dgst -sha256`", ours, openssl, "1.3, in 40 MiB", rounds=9)
    for port in ("go", "rust", "js"):
        program, work = PORTS / f"tailseal-{port}", f"`tailseal-{port} open --stream`, 1 GiB"
        if program.exists():
            compare(work, "the same", discarding(program, "open", "--stream"), openssl, "none")
        else:
            skipped(work, "run `make -C conformance/ports`")


def bench_receiver():
    frames = list(stream.seal(b"word " for _ in range(20_000)))

    def ours():
        receiver = stream.Receiver()
        for frame in frames:
            receiver.receive(frame)
        assert receiver.is_whole

    def theirs():
        for frame in frames:
            envelope.verify(frame)

    work = "`Receiver.receive()`, a frame of 5 bytes"
    compare(work, "`envelope.verify()`", ours, theirs, "3", 15, len(frames))


def bench_latency():
    words, pipe = [TAILSEAL, "seal", "--stream"], subprocess.PIPE
    with subprocess.Popen(words, stdin=pipe, stdout=pipe, bufsize=0) as writer:

        def delay():
            time.sleep(0.005)
            start = time.perf_counter()
            writer.stdin.write(b"word ")
            assert envelope.verify(writer.stdout.read(4096))
            return time.perf_counter() - start

        delay()  # The first one waits for Python to start.
        delays = [delay() for _ in range(1000)]
        writer.communicate()
    for name, pick in (("median", statistics.median), ("slowest", max)):
        work = f"`seal --stream`, from a token to its frame, the {name} of 1,000"
        row(work, "50 ms", pick(delays), 0.05, "1")
