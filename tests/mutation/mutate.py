"""Mutate a copy of envelope.py with cosmic-ray, the vectors being the only tests; list survivors."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
CONFIG = f"""
[cosmic-ray]
module-path = "envelope.py"
timeout = 5
test-command = "'{sys.executable}' -B -S '{HERE / "vectors_only.py"}'"
distributor.name = "local"
"""

with tempfile.TemporaryDirectory() as scratch:
    shutil.copy(HERE.parents[1] / "reference" / "tailseal" / "envelope.py", scratch)
    Path(scratch, "config.toml").write_text(CONFIG)
    for step in ("baseline config.toml", "init config.toml db", "exec config.toml db", "dump db"):
        command = [Path(sys.executable).with_name("cosmic-ray"), *step.split()]
        output = subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.PIPE).stdout

jobs = [json.loads(line) for line in output.splitlines()]
survivors = sorted(
    (job["mutations"][0]["start_pos"][0], line[1:].strip())
    for job, result in jobs
    if result["test_outcome"] == "survived"
    for line in result["diff"].splitlines()
    if line.startswith("+") and not line.startswith("+++")
)
for number, line in survivors:
    print(f"envelope.py:{number}: {line}")
survived = sum(result["test_outcome"] == "survived" for _, result in jobs)
print(f"{survived} of {len(jobs)} mutants survived")
