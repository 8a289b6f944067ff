import sys
from pathlib import Path

from tailseal_conformance._cases import Trial
from tailseal_conformance._wrong import with_faults

names, role, *paths = sys.argv[1:]
if paths[:1] == ["--stream"]:
    role, paths = f"{role}-stream", paths[1:]
stream_id, paths = (paths[1], paths[2:]) if paths[:1] == ["--id"] else (None, paths)
files = [Path(path).read_bytes() for path in paths]
trial = Trial(sys.stdin.buffer.read(), files=files, stream_id=stream_id)
exit_code, output = with_faults(names.split("+"), role).run(role, trial)
sys.stdout.buffer.write(output)
sys.exit(exit_code)
