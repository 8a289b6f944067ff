"""Exit 0 only if the envelope.py in the working folder agrees with every vector, on every route."""

import io
import json
import resource
import subprocess
import sys
from pathlib import Path

VECTORS = Path(__file__).resolve().parents[2] / "vectors" / "envelope"


def check(envelope, data, expected, roles):
    wanted = expected["exit_code"]
    start = expected.get("body_offset", 0)
    body = data[start : start + expected.get("body_bytes", 0)]
    assert envelope.verify(data).verdict.exit_code == wanted
    for size in (1, 2, 7, 50) if len(data) < 1000 else (4096,):
        reader = envelope.Reader()
        for at in range(0, len(data), size):
            reader.feed(data[at : at + size])
        assert reader.finish().verdict.exit_code == wanted
    assert envelope.verify_stream(io.BytesIO(data)).verdict.exit_code == wanted
    released = io.BytesIO()
    try:
        envelope.unseal_stream(io.BytesIO(data), released)
        assert (0, envelope.unseal(data)) == (wanted, body)
    except envelope.NotIntactError as error:
        assert error.exit_code == wanted != 0
    assert released.getvalue() == body
    if "seal" in roles:
        sealed = io.BytesIO()
        envelope.seal_stream(io.BytesIO(body), sealed)
        assert envelope.seal(body) == sealed.getvalue() == data


def check_as_a_command(name, role, exit_code, wanted):
    command = [sys.executable, "-S", "envelope.py", *role.split()]
    for arguments, stdin in (([VECTORS / name], b""), ([], (VECTORS / name).read_bytes())):
        done = subprocess.run([*command, *arguments], input=stdin, capture_output=True)
        assert (done.returncode, done.stdout) == (exit_code, wanted)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))  # A mutant can ask for anything.
    sys.path.insert(0, ".")
    mutant = __import__("envelope")
    for vector in json.loads((VECTORS / "manifest.json").read_bytes())["vectors"]:
        check(mutant, (VECTORS / vector["file"]).read_bytes(), vector["expected"], vector["roles"])
    for role in ("", "verify", "open"):
        check_as_a_command("truncated-in-body.bin", role, 20, b"")
        check_as_a_command("intact-one-lf.bin", role, 0, b"\n" if role == "open" else b"")
    check_as_a_command(
        "truncated-empty.bin", "seal", 0, (VECTORS / "intact-empty.bin").read_bytes()
    )
