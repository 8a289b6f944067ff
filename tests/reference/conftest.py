import json
from pathlib import Path

import pytest


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty project, a home of its own, and a PATH on which no agent of this machine is."""
    for name in ("home", "bin", "my project"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.chdir(tmp_path / "my project")
    return Path.cwd()


@pytest.fixture
def write():
    def write(path, content):
        path = Path(path).expanduser()
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content, indent=4) + "\n"
        path.write_bytes(text.encode())

    return write
