"""A Claude Code transcript with the mix and the sizes of records that real ones have.

The counts and sizes are of the 95 public transcripts in marot/spotter (at 8cc42b0) and
ingo-eichhorst/Irrlicht. The text is Python's own source code.
"""

import argparse
import json
import random
import uuid
from pathlib import Path

SOURCE = Path(argparse.__file__).read_text("utf-8")
# Each kind's count, and the mean size in bytes of its lines: of each fifth, where they vary much.
MIX = {
    "hook_progress": (5456, [630]),
    "bash_progress": (1012, [583, 585, 634, 949, 3664]),
    "agent_progress": (249, [4167]),
    "tool_use": (1359, [1024, 1099, 1220, 1458, 3242]),
    "thinking": (214, [2785]),
    "text": (756, [894, 937, 976, 1124, 1669]),
    "prompt": (234, [1010]),
    "attachment": (276, [4548]),
    "system": (148, [607]),
    "file-history-snapshot": (299, [745]),
    "last-prompt": (360, [130]),
}
RESULT_SIZES = [758, 1147, 2074, 5335, 22_251]  # One follows each call.
USAGE = {
    "input_tokens": 2,
    "cache_creation_input_tokens": 10_245,
    "cache_read_input_tokens": 17_915,
    "cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 10_245},
    "output_tokens": 10,
    "service_tier": "standard",
}


class Writer:
    def __init__(self, file):
        self._file, self._chance = file, random.Random(0)
        self._session, self._last_row, self._rows = self._new_id(), None, 0

    def write_up_to(self, size):
        weights = [count for count, _ in MIX.values()]
        while self._file.tell() < size:
            for kind in self._chance.choices(list(MIX), weights, k=1000):
                self._write(kind, MIX[kind][1])
                if kind == "tool_use":
                    self._write("tool_result", RESULT_SIZES)

    def _new_id(self):
        return str(uuid.UUID(int=self._chance.getrandbits(128)))

    def _write(self, kind, sizes):
        row = self._new_id()
        room = self._chance.choice(sizes) - len(self._line(kind, row, ""))
        copies = 2 if kind == "tool_result" else 1
        start = self._chance.randrange(len(SOURCE) // 2)
        length = max(int(room / copies / 1.04), 20)  # Escaping makes it that much longer.
        self._file.write(self._line(kind, row, SOURCE[start : start + length]))
        if kind not in ("file-history-snapshot", "last-prompt"):
            self._last_row, self._rows = row, self._rows + 1

    def _line(self, kind, row, text):
        return json.dumps(self._record(kind, row, text), separators=(",", ":")).encode() + b"\n"

    def _record(self, kind, row, text):
        if kind == "file-history-snapshot":
            return {"type": kind, "messageId": row, "snapshot": {"trackedFileBackups": {"a": text}}}
        if kind == "last-prompt":
            return {"type": kind, "lastPrompt": text, "sessionId": self._session}
        return {
            "parentUuid": self._last_row,
            "isSidechain": False,
            "userType": "external",
            "cwd": "/home/user/projects/example",
            "sessionId": self._session,
            "version": "2.1.38",
            "gitBranch": "main",
            "slug": "humble-seeking-umbrella",
            **self._body(kind, row, text),
            "uuid": row,
            "timestamp": f"2026-02-10T21:54:59.{self._rows:09}Z",
            **({"toolUseResult": {"stdout": text, "stderr": ""}} if kind == "tool_result" else {}),
        }

    def _body(self, kind, row, text):
        call = f"toolu_{(self._last_row if kind == 'tool_result' else row)[:23]}"
        if kind.endswith("_progress"):
            data = {"type": kind, "hookEvent": "PostToolUse", "hookName": "Grep", "output": text}
            return {"type": "progress", "data": data, "parentToolUseID": call, "toolUseID": call}
        if kind == "attachment":
            return {"attachment": {"type": "skill_listing", "content": text}, "type": kind}
        if kind == "system":
            return {"type": kind, "subtype": "turn_duration", "content": text, "isMeta": False}
        if kind in ("prompt", "tool_result"):
            result = [{"tool_use_id": call, "type": kind, "content": text}]
            content = text if kind == "prompt" else result
            return {"type": "user", "message": {"role": "user", "content": content}}
        block = {"type": kind, kind: text}
        if kind == "tool_use":
            block = {"type": kind, "id": call, "name": "Bash", "input": {"command": text}}
        reply = {
            "model": "a-model",
            "id": f"msg_{row[:23]}",
            "type": "message",
            "role": "assistant",
        }
        reply |= {"content": [block], "stop_reason": None, "stop_sequence": None, "usage": USAGE}
        return {"message": reply, "requestId": f"req_{row[:23]}", "type": "assistant"}
