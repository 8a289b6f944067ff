import html
import json
from pathlib import Path

from measure import GIB, TAILSEAL, command, compare, mebibytes, row, seconds

from tailseal import seal

# Bodies on which every undo has work to do, and channels that hide the frame.
UNITS = [
    "\n>From caf\u00e9 e\u0301 &amp; \u00c3\u00a9 some words\n..",
    "\n",
    "&lt;",
    "\\",
    "\ud55c\u1100\u1161",
    "\u00c3\u00a9",
    "1 ",
    "a\u200b\u00a0\x1b[0m",
    "word " * 15 + "end\n",
]
CHANNELS = [
    str,
    json.dumps,
    lambda text: html.escape(json.dumps("> " + text.replace("\n", "\r\n> "))),
    lambda text: "".join(f"{n}\t{line}" for n, line in enumerate(text.splitlines(True))),
    repr,
    lambda text: "".join(
        json.dumps({"log": text[n : n + 30]}) + "\n" for n in range(0, len(text), 30)
    ),
]


def _hopeless(unit, channel, size):
    """Return about `size` bytes that no chain repairs, since the digest is another body's."""
    times = size * 1000 // len(channel(unit * 1000).encode())
    for _ in range(2):
        data = channel(
            seal(b"x" + unit.encode() * times).decode().replace("\n\nx", "\n\ny", 1)
        ).encode()
        times = times * size // len(data)
    return data


def bench_repair():
    def timed(case, size):
        Path("damaged").write_bytes(_hopeless(*case, size))
        return min(seconds(command(TAILSEAL, "repair", "damaged", exit_code=21)) for _ in range(2))

    times = {
        (unit, channel): timed((unit, channel), 1 << 20) for unit in UNITS for channel in CHANNELS
    }
    worst = max(times, key=times.get)
    row(
        f"`repair`, 1 MiB, the slowest of {len(times)} hopeless inputs",
        "one second",
        times[worst],
        1,
        "1",
    )
    row("the same at 8 MiB", "at 1 MiB", timed(worst, 8 << 20), times[worst], "8 (linear)")


def bench_scan():
    line = b"2026-01-02T03:04:%02dZ INFO worker-%d GET /api/items/%d 200 in %d ms, TLS session reused\n"
    block = b"".join(line % (n % 60, n % 7, n * 7919, n % 300) for n in range(12_000))
    with open("log", "wb") as file:
        for number in range(GIB // len(block) + 1):
            file.write(block + (seal(b"Do not publish.\n") if number % 200 == 0 else b""))
    work = f"`scan`, 1 GiB of log, in {mebibytes(TAILSEAL, 'scan', 'log')}"
    compare(
        work,
        "`grep -c TAILSEAL/`",
        command(TAILSEAL, "scan", "log"),
        command("grep", "-c", "TAILSEAL/", "log"),
        "3, in 64 MiB",
    )
    times = []
    for count in (1_000_000, 100_000):
        Path("false").write_bytes(
            b"".join(b"TAILSEAL/1 BEGIN bytes=%d\n\n" % (n + 1) for n in range(count))
        )
        times.append(seconds(command(TAILSEAL, "scan", "false", exit_code=21)))
    row("`scan`, a million false begin lines", "100,000", *times, "10 (linear)")
