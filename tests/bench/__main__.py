"""The benchmarks: `tests/run -e bench [-- NAME...]`. Each ratio is taken in one run."""

import compileall
import os
import sys
import tempfile
from pathlib import Path

import bench_damage
import bench_envelope
import bench_growth
import bench_handoff
import bench_hooks
import bench_mailbox
import bench_nats
import bench_stream

import tailseal

MODULES = (
    bench_envelope,
    bench_hooks,
    bench_stream,
    bench_damage,
    bench_mailbox,
    bench_nats,
    bench_handoff,
    bench_growth,
)
BENCHMARKS = {
    name[6:]: job
    for module in MODULES
    for name, job in vars(module).items()
    if name.startswith("bench_")
}

if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
    sys.exit(f"no such benchmark: {', '.join(unknown)}; choose from {', '.join(BENCHMARKS)}")
compileall.compile_dir(Path(tailseal.__file__).parent, quiet=1)  # As an installer does.
for name in [
    name
    for name in os.environ
    if name.startswith(("AGENTCHUTE_", "NATS_", "TAILSEAL_")) and name != "AGENTCHUTE_BIN"
]:
    del os.environ[name]
print("| work | against | ours | theirs | ratio | target |\n|---|---|---:|---:|---:|---|")
for name in sys.argv[1:] or BENCHMARKS:
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["HOME"] = scratch
        BENCHMARKS[name]()
        os.chdir("/")
