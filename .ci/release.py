"""Builds the files of a release, and their checksums. `.ci/release` runs it.

They are made from a fresh clone, so that nothing which is uncommitted gets in.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from hashlib import sha256
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SYSTEMS = {"linux": "linux", "macos": "darwin", "windows": "windows"}  # And Go's name for each.
PROCESSORS = ("amd64", "arm64")
START_OF_PYZ = """\
import sys

if sys.version_info < (3, 10):
    sys.exit("tailseal: this needs Python 3.10 or later")
from tailseal.__main__ import main

sys.exit(main())
"""


def output_of(*command: object, folder: Path, **variables: str) -> str:
    words = list(map(str, command))
    done = subprocess.run(words, cwd=folder, env=os.environ | variables, stdout=subprocess.PIPE)
    if done.returncode:
        sys.exit(f"{done.stdout.decode(errors='replace')}release: `{' '.join(words)}` failed")
    return done.stdout.decode()


def build(clone: Path, into: Path) -> None:
    """Write each file but the checksums."""
    paths = os.pathsep.join(str(clone / name) for name in ("reference", "conformance"))
    committed_at = output_of("git", "log", "-1", "--format=%ct", folder=clone).strip()

    def python(*words: object) -> str:
        variables = {"PYTHONPATH": paths, "SOURCE_DATE_EPOCH": committed_at}
        return output_of(sys.executable, "-B", *words, folder=clone, **variables)

    version = python("-m", "tailseal", "--version").split()[1]
    python("-m", "build", "--outdir", into, ".")
    python("-m", "tailseal_conformance", "export", "-o", into)
    (into / "tailseal.1").write_text(python(".ci/man_page.py"), "utf-8")
    shutil.copy(clone / "docs/tailseal.html", into)
    write_pyz(clone, into / "tailseal.pyz")
    for system, go_system in SYSTEMS.items():
        for processor in PROCESSORS:
            name = f"tailseal-verify-{system}-{processor}{'.exe' * (system == 'windows')}"
            output_of(
                *("go", "build", "-buildvcs=false", "-trimpath", "-o", into / name),
                *(f"-ldflags=-s -w -X main.version={version}", "./cmd/tailseal-verify"),
                folder=clone / "conformance/ports/go",
                CGO_ENABLED="0",
                GOOS=go_system,
                GOARCH=processor,
            )


def write_pyz(clone: Path, path: Path) -> None:
    """Write the package as one file that Python can run. The same commit gives the same bytes."""
    source = clone / "reference"
    files = {
        file.relative_to(source).as_posix(): file.read_bytes()
        for file in sorted(source.glob("tailseal/**/*"))
        if file.is_file()
    }
    files |= {"__main__.py": START_OF_PYZ.encode(), "LICENSE": (clone / "LICENSE").read_bytes()}
    path.write_bytes(b"#!/usr/bin/env python3\n")
    with zipfile.ZipFile(path, "a") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    path.chmod(0o755)


def main(folder: str) -> None:
    into = Path(folder).resolve()
    if not shutil.which("go"):
        sys.exit("release: the static verifiers need Go 1.21 or later")
    if into.exists() and not (into.is_dir() and not any(into.iterdir())):
        sys.exit(f"release: {into} is not an empty folder; remove it, or name another")
    if output_of("git", "status", "--porcelain", folder=ROOT):
        print("release: what is not committed is left out", file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        clone, built = Path(scratch, "clone"), Path(scratch, "built")
        output_of("git", "-c", "advice.detachedHead=false", "clone", "-q", ROOT, clone, folder=ROOT)
        built.mkdir()
        build(clone, built)
        files = sorted(built.iterdir())
        sums = "".join(f"{sha256(one.read_bytes()).hexdigest()}  {one.name}\n" for one in files)
        (built / "SHA256SUMS").write_text(sums, "ascii")
        shutil.copytree(built, into, dirs_exist_ok=True)
    print(sums, end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
