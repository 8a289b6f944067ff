"""Vectors that are a list of steps in a scratch folder, as spec/conformance.md defines them."""

from __future__ import annotations

import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from tailseal._support.text import escape, to_json
from tailseal_conformance._cases import Case, Mismatch, Trial, compare
from tailseal_conformance._catalog import Vector, decode_bytes
from tailseal_conformance._conditions import Conditions
from tailseal_conformance._process import Command, Outcome
from tailseal_conformance._quoting import quote_bytes

Step = dict[str, Any]


class Failed(Exception):
    def __init__(self, got: str, wanted: str) -> None:
        self.got = got
        self.wanted = wanted


class Scenario:
    def __init__(self, command: Command, folder: Path, conditions: Conditions) -> None:
        self.folder = folder
        self._command = command
        self._conditions = conditions
        self._saved = {"dir": str(folder)}
        self._outcome = Outcome(0)

    @staticmethod
    def trial_of(vector: Vector, role: str) -> Trial:
        return Trial(steps=json.loads(vector.data)["steps"])

    @classmethod
    def judge(cls, case: Case, role: str, command: Command) -> Mismatch | None:
        trial = case.trial()
        with tempfile.TemporaryDirectory(prefix="tailseal-") as folder:
            scenario = cls(command, Path(folder), trial.conditions)
            for number, step in enumerate(trial.steps, 1):
                try:
                    scenario.play(step)
                except Failed as failure:
                    got = f"at step {number} ({step['args'][0]}), {failure.got}"
                    return Mismatch(got, failure.wanted, scenario._outcome)
        return None

    def play(self, step: Step) -> None:
        for name, content in step.get("write", {}).items():
            _write(self.folder / name, content)
        printed = self.run(step)
        for name, key in step.get("save", {}).items():
            self._saved[name] = str(field(printed, key, str))
        for pattern, wanted in step.get("files", {}).items():
            paths = sorted(path for path in self.folder.glob(pattern) if path.is_file())
            if isinstance(wanted, int) and len(paths) != wanted:
                raise Failed(f"{len(paths)} files match {pattern}", str(wanted))
            contents = [path.read_bytes() for path in paths]
            if isinstance(wanted, list) and contents != list(map(decode_bytes, wanted)):
                raise Failed(
                    f"{pattern} holds {', '.join(map(quote_bytes, contents)) or 'nothing'}",
                    to_json(wanted),
                )

    def run(self, step: Step) -> Any:
        """Run a step's command and judge what it printed. Return that, if it is JSON."""
        inherited = {
            k: v for k, v in os.environ.items() if not k.startswith(("AGENTCHUTE_", "TAILSEAL_"))
        }
        env = {
            **inherited,
            **step.get("env", {}),
            **({"TAILSEAL_NOW": step["now"]} if "now" in step else {}),
        }
        arguments = [word.format_map(self._saved) for word in step["args"]]
        outcome = self._outcome = self._command.run(
            decode_bytes(step.get("stdin", "")), arguments, conditions=self._conditions, env=env
        )
        if wrong := compare(outcome, step["exit_code"], None, verdicts=False):
            raise Failed(wrong.got, wrong.wanted)
        if len(outcome.stdout) > step.get("max_stdout", len(outcome.stdout)):
            raise Failed(
                f"{len(outcome.stdout):,} bytes of output", f"at most {step['max_stdout']:,}"
            )
        if "json" not in step:
            return None
        try:
            printed = json.loads(outcome.stdout)
        except (ValueError, RecursionError):
            raise Failed(
                f"output that is not JSON: {quote_bytes(outcome.stdout)}", "JSON"
            ) from None
        _match(printed, step["json"], "$")
        return printed


def field(printed: Any, key: str, kind: type) -> Any:
    if not (isinstance(printed, dict) and isinstance(printed.get(key), kind)):
        raise Failed(f"no usable {key} in {_shown(printed)}", f"a {kind.__name__}")
    return printed[key]


def _write(path: Path, content: Any) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    if content is None:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict) and "link" in content:
        path.symlink_to(content["link"])
    elif isinstance(content, dict) and "sql" in content:
        with closing(sqlite3.connect(path)) as database:
            database.executescript("\n".join(content["sql"]))
    else:
        path.write_bytes(decode_bytes(content))


def _match(got: Any, wanted: Any, place: str) -> None:
    if isinstance(wanted, dict) and isinstance(got, dict):
        for key, value in wanted.items():
            if key not in got:
                raise Failed(f"{place} has no {key}", _shown(value))
            _match(got[key], value, f"{place}.{key}")
    elif isinstance(wanted, list) and isinstance(got, list) and len(got) == len(wanted):
        for index, pair in enumerate(zip(got, wanted, strict=True)):
            _match(*pair, f"{place}[{index}]")
    elif got != wanted or isinstance(got, bool) != isinstance(wanted, bool):
        raise Failed(f"{place} is {_shown(got)}", _shown(wanted))


def _shown(value: Any) -> str:
    text = escape(to_json(value))
    return text if len(text) <= 400 else f"{text[:400]}..."
