"""The audit of what was done, and answers that were stopped."""

from __future__ import annotations

import json
from functools import partial
from typing import Any

from tailseal_conformance._recipes import calls as c
from tailseal_conformance._recipes import opencode as o
from tailseal_conformance._recipes import transcripts as t
from tailseal_conformance._recipes.book import Book
from tailseal_conformance._recipes.handoff_opencode import database_step
from tailseal_conformance._recipes.transcripts import DIALECTS, Record, add, expect

_GO = "new user go"
_TASKS = "in_progress: Test\npending: Ship"
_STATUSES = {"Fix": "completed", "Test": "in_progress", "Ship": "pending"}


def write(book: Book) -> None:
    for vendor in DIALECTS:
        _commands_and_edits(book, vendor)
    for recipes in (_rewinds, _any_vendor, _claude, _codex, _others, _opencode, _unfinished):
        recipes(book)


def _entry(
    kind: str, subject: str = "", outcome: str = "ok", change: str = "new", **more: Any
) -> Record:
    fields = {"kind": kind, "subject": subject, "outcome": outcome, "exit_code": None, "text": ""}
    return fields | {"change": change, "withdrawn": change == "withdrawn"} | more


def _tasks(title: str) -> list[Record]:
    return [{title: name, "status": status} for name, status in _STATUSES.items()]


def _start(vendor: str) -> list[Record]:
    return [DIALECTS[vendor].header, DIALECTS[vendor].say(1, "user", "go")]


def _commands_and_edits(book: Book, vendor: str) -> None:
    tools, step = c.TOOLS[vendor], partial(expect, vendor)
    done = [
        *_start(vendor),
        *tools.edit(2, "a.py"),
        *tools.run(4, "cat log", "Exit code 1\nfine", 0),
    ]
    call, result = tools.run(6, "make test", "boom", 3)
    failed = _entry("command", "make test", "failed", "revised", exit_code=3, text=tools.failure)
    add(
        book,
        vendor,
        "audit",
        "An edit and two commands. The last has no outcome until its result comes, which alone is quiet.",
        "AUDIT AUDIT-DELTA",
        step(
            [*done, call],
            _GO,
            audit=[
                _entry("edit", "a.py"),
                _entry("command", "cat log"),
                _entry("command", "make test", "unknown"),
            ],
        ),
        step([*done, call, result], audit=[failed]),
        step([*done, call, result], audit=[]),
    )


def _rewinds(book: Book) -> None:
    rewinds = {
        "claude": [t.claude(7, "user", "no", parent=2)],
        "pi": [t.pi(7, "user", "no", parent=2)],
        "codex": [
            t.codex_record(6, "event_msg", type="thread_rolled_back", num_turns=1),
            t.codex(7, "user", "no"),
        ],
        "grok": [t.grok_update(6, "rewind_marker", target_prompt_index=1), t.grok(7, "user", "no")],
        "gemini": [{"$rewindTo": "id-3"}, t.gemini(7, "user", "no")],
    }
    for vendor, rewind in rewinds.items():
        say, step = DIALECTS[vendor].say, partial(expect, vendor)
        rows = [
            *_start(vendor),
            say(2, "assistant", "ok"),
            say(3, "user", "ship"),
            *c.TOOLS[vendor].run(4, "git push", "", 0),
        ]
        add(
            book,
            vendor,
            "audit-rewind",
            "A command of a turn that is rewound is withdrawn.",
            "AUDIT-DELTA",
            step(
                rows,
                _GO,
                "new assistant ok",
                "new user ship",
                audit=[_entry("command", "git push")],
            ),
            step(
                [*rows, *rewind],
                "withdrawn user ship",
                "new user no",
                audit=[_entry("command", "git push", change="withdrawn")],
            ),
        )


def _any_vendor(book: Book) -> None:
    vector, start, run = partial(add, book, "reading"), _start("claude"), c.TOOLS["claude"].run
    call, result = run(2, "make", "boom", 3)
    vector(
        "audit-torn-result",
        "A result that is half written leaves its call unknown, in a read that is incomplete.",
        "AUDIT STATE",
        expect(
            "claude",
            [*start, call, t.jsonl(result)[:-9]],
            _GO,
            state="incomplete",
            audit=[_entry("command", "make", "unknown")],
        ),
    )
    output = "".join(f"{number:09}\u00e9" for number in range(900))
    vector(
        "audit-long-output",
        "Of a failure, the last 8,000 characters are kept.",
        "AUDIT",
        expect(
            "claude",
            [*start, *run(2, "make \ud800", output, 3)],
            _GO,
            audit=[_entry("command", "make \ufffd", "failed", exit_code=3, text=output[-8000:])],
        ),
    )
    first, second = (
        c.TOOLS["antigravity"].run(number, f"make {number}", "", 0) for number in (2, 4)
    )
    vector(
        "audit-late",
        "A command turns up before one that was delivered.",
        "AUDIT-DELTA",
        expect(
            "antigravity",
            [*_start("antigravity"), *second],
            _GO,
            audit=[_entry("command", "make 4")],
        ),
        expect(
            "antigravity",
            [*_start("antigravity"), *second, *first],
            audit=[_entry("command", "make 2", change="late")],
        ),
    )


def _notification(number: int, call: int, status: str, rest: str) -> Record:
    text = f"<task-notification>\n<tool-use-id>call-{call}</tool-use-id>\n<status>{status}</status>\n{rest}\n</task-notification>"
    return t.claude(number, "user", text, origin={"kind": "task-notification"})


def _claude(book: Book) -> None:
    vector, step, start = partial(add, book, "claude"), partial(expect, "claude"), _start("claude")
    begun = [
        *start,
        c.claude_call(2, "Bash", {"command": "make", "run_in_background": True}),
        c.claude_result(2, "Running.", backgroundTaskId="b1"),
        c.claude_call(4, "Agent", {"description": "Look", "prompt": "Find it."}),
        c.claude_result(4, "Launched.", isAsync=True),
    ]
    summary = "It failed with exit code 2"
    ended = [
        _notification(6, 4, "completed", "<result>Found.</result>"),
        _notification(7, 2, "failed", f"<summary>{summary}</summary>"),
    ]
    vector(
        "audit-background",
        "What goes to the background has no outcome until its notification.",
        "AUDIT",
        step(
            begun,
            _GO,
            audit=[_entry("command", "make", "unknown"), _entry("subagent", "Look", "unknown")],
        ),
        step(
            [*begun, *ended],
            audit=[
                _entry("command", "make", "failed", "revised", exit_code=2, text=summary),
                _entry("subagent", "Look", "ok", "revised", text="Found."),
            ],
        ),
    )
    rows = [
        *start,
        c.claude_call(2, "TodoWrite", {"todos": _tasks("content")}),
        c.claude_result(2, "Noted."),
        c.claude_call(4, "Read", {"file_path": "a.py"}),
        c.claude_result(4, "code"),
        t.claude(6, "user", "So far.", isCompactSummary=True),
        c.claude_call(7, "Bash", {"command": "ls"}) | {"isSidechain": True},
    ]
    vector(
        "audit-tasks-and-summary",
        "The open tasks and a summary are entries. A read is none, nor is a subagent's own call.",
        "AUDIT",
        step(rows, _GO, audit=[_entry("tasks", text=_TASKS), _entry("summary", text="So far.")]),
    )
    rows = [
        *start,
        c.claude_call(2, "TaskCreate", {"subject": "Fix", "description": "The build."}),
        c.claude_result(2, "Created.", task={"id": "1"}),
        c.claude_call(4, "TaskUpdate", {"taskId": "1", "status": "in_progress"}),
        c.claude_result(4, "Updated."),
        c.claude_call(6, "TaskUpdate", {"taskId": "1", "status": "completed"}),
        c.claude_result(6, "Updated."),
    ]
    vector(
        "audit-task-by-task",
        "Each change to one task gives the list of those that are then open.",
        "AUDIT",
        step(
            rows,
            _GO,
            audit=[_entry("tasks", text=text) for text in ("pending: Fix", "in_progress: Fix", "")],
        ),
    )


def _codex_item(number: int, kind: str, **item: Any) -> Record:
    return t.codex_record(
        number,
        "event_msg",
        type="item_completed",
        item={"type": kind, "id": f"exec-{number}", **item},
    )


def _codex(book: Book) -> None:
    vector, step, start = partial(add, book, "codex"), partial(expect, "codex"), _start("codex")
    script = [
        *start,
        c.codex_call(
            2, "exec", 'const r = await tools.exec_command({"cmd": "make"}); text(r.output)'
        ),
    ]
    ran = {
        "command": ["/bin/bash", "-lc", "make"],
        "status": "failed",
        "exit_code": 3,
        "aggregated_output": "boom\n",
    }
    items = [
        _codex_item(3, "CommandExecution", **ran),
        _codex_item(4, "FileChange", changes={"/p/a.py": {}, "/p/b.py": {}}, status="completed"),
        _codex_item(5, "CommandExecution", **ran, source="user_shell"),
    ]
    failed = _entry("command", "make", "failed", "revised", exit_code=3, text="boom")
    vector(
        "audit-script",
        "A script's command is listed once, and gets its outcome from an item. A shell escape is not listed.",
        "AUDIT",
        step(script, _GO, audit=[_entry("command", "make", "unknown")]),
        step([*script, *items], audit=[failed, _entry("edit", "/p/a.py\n/p/b.py")]),
    )
    running = [
        *start,
        c.codex_call(2, "exec_command", {"cmd": "make"}),
        c.codex_output(
            2, "Process running with session ID 7\nOutput:\nProcess exited with code 0\n"
        ),
    ]
    vector(
        "audit-polled",
        "A command that is still running ends in a later call, and has the output of both.",
        "AUDIT",
        step(running, _GO, audit=[_entry("command", "make", "unknown")]),
        step(
            [
                *running,
                c.codex_call(4, "write_stdin", {"session_id": 7}),
                c.codex_result(4, "boom", 3),
            ],
            audit=[failed | {"text": "Process exited with code 0\nboom"}],
        ),
    )
    report = [{"type": "input_text", "text": "Message Type: FINAL_ANSWER\nPayload:\nFound."}]
    rows = [
        *start,
        c.codex_call(2, "update_plan", {"plan": _tasks("step")}),
        c.codex_output(2, "Plan updated"),
        c.codex_call(4, "spawn_agent", {"task_name": "look", "message": "Find it."}),
        c.codex_output(4, json.dumps({"task_name": "/root/look"})),
        t.codex_record(
            6, "response_item", type="agent_message", author="/root/look", content=report
        ),
        t.codex_record(7, "compacted", message="So far."),
    ]
    vector(
        "audit-plan-subagent-and-summary",
        "The plan's open steps, a subagent's final answer and a summary are entries.",
        "AUDIT",
        step(
            rows,
            _GO,
            audit=[
                _entry("tasks", text=_TASKS),
                _entry("subagent", "look", text="Found."),
                _entry("summary", text="So far."),
            ],
        ),
    )


def _others(book: Book) -> None:
    summary, snapshot = (
        _entry("summary", text="So far."),
        "<state_snapshot>So far.</state_snapshot>",
    )
    report = "Subagent 'look' finished.\nTermination Reason: GOAL\nResult:\nFound."
    merged = {"merge": True, "todos": [{"id": "Test", "status": "completed"}]}
    cases = {
        "pi": (
            [{"type": "compaction", "id": "c", "parentId": "00000001", "summary": "So far."}],
            [summary],
        ),
        "antigravity": ([t.antigravity(2, "CHECKPOINT", "So far.")], [summary]),
        "grok": (
            [
                c.grok_call(
                    2,
                    "todo_write",
                    {"todos": [one | {"id": one["content"]} for one in _tasks("content")]},
                ),
                c.grok_result(2, "Noted."),
                c.grok_call(4, "todo_write", merged),
                c.grok_result(4, "Noted."),
            ],
            [_entry("tasks", text=_TASKS), _entry("tasks", text="pending: Ship")],
        ),
        "gemini": (
            [
                c.gemini_call(2, "write_todos", {"todos": _tasks("description")}, "Noted."),
                c.gemini_call(3, "invoke_agent", {"agent_name": "look"}, report),
                t.gemini(4, "user", snapshot),
                t.gemini(5, "assistant", [{"text": "Got it. Thanks for the additional context!"}]),
            ],
            [
                _entry("tasks", text=_TASKS),
                _entry("subagent", "look", text="Found."),
                _entry("summary", text=snapshot),
            ],
        ),
    }
    for vendor, (rows, audit) in cases.items():
        purpose = "Those of tasks, reports and summaries that this vendor records are entries."
        add(
            book,
            vendor,
            "audit-other-kinds",
            purpose,
            "AUDIT",
            expect(vendor, [*_start(vendor), *rows], _GO, audit=audit),
        )


def _tool(name: str, status: str, arguments: Record, **state: Any) -> Record:
    return {"type": "tool", "tool": name, "state": {"status": status, "input": arguments, **state}}


def _opencode(book: Book) -> None:
    start = [o.session(), o.message(1, "user", "go")]
    others = [
        _tool("edit", "completed", {"filePath": "a.py"}),
        {"type": "patch", "files": ["b.py"]},
        _tool("todowrite", "completed", {"todos": _tasks("content")}),
        _tool(
            "task",
            "completed",
            {"description": "Look"},
            output="<task_result>\nFound.\n</task_result>",
        ),
    ]
    listed = [
        _entry("edit", "a.py"),
        _entry("edit", "b.py"),
        _entry("tasks", text=_TASKS),
        _entry("subagent", "Look", text="Found."),
    ]
    running = [
        *start,
        o.message(2, "assistant", *others),
        o.message(3, "assistant", _tool("bash", "running", {"command": "make"})),
    ]
    ran = [
        *running,
        o.message(
            3,
            "assistant",
            _tool("bash", "completed", {"command": "make"}, output="boom", metadata={"exit": 3}),
        ),
    ]
    failed = partial(_entry, "command", "make", "failed", exit_code=3, text="boom")
    add(
        book,
        "opencode",
        "audit",
        "Each kind of part is an entry. A command's is revised in place, and withdrawn by a revert.",
        "AUDIT AUDIT-DELTA",
        database_step(running, _GO, audit=[*listed, _entry("command", "make", "unknown")]),
        database_step(ran, audit=[failed(change="revised")]),
        database_step(
            [*ran, o.session(revert={"messageID": "msg_ses_1_3"})],
            audit=[failed(change="withdrawn")],
        ),
    )


def _with(row: Record, **fields: Any) -> Record:
    return {**row, "message": row["message"] | fields}


def _unfinished(book: Book) -> None:
    def stopped(step: Record, is_stopped: bool) -> Record:
        step["json"]["messages"][-1]["unfinished"] = is_stopped
        return step

    interrupts = {
        "claude": t.claude(3, "user", "[Request interrupted by user]"),
        "codex": t.codex_record(3, "event_msg", type="turn_aborted", reason="interrupted"),
        "grok": t.grok_update(3, "turn_completed", stop_reason="cancelled"),
        "pi": _with(t.pi(3, "assistant", ""), stopReason="aborted"),
        "gemini": {"id": "id-3", "type": "info", "content": "Request cancelled."},
    }
    for vendor, interrupt in interrupts.items():
        rows = [*_start(vendor), DIALECTS[vendor].say(2, "assistant", "First,")]
        add(
            book,
            vendor,
            "unfinished-by-interrupt",
            "An answer that was delivered is then interrupted.",
            "UNFINISHED",
            stopped(expect(vendor, rows, _GO, "new assistant First,"), False),
            stopped(expect(vendor, [*rows, interrupt], "revised assistant First,"), True),
        )
    said = _GO, "new assistant First,"
    limits = {
        "claude": expect(
            "claude",
            [
                *_start("claude"),
                _with(t.claude(2, "assistant", "First,"), stop_reason="max_tokens"),
            ],
            *said,
        ),
        "pi": expect(
            "pi", [*_start("pi"), _with(t.pi(2, "assistant", "First,"), stopReason="length")], *said
        ),
        "opencode": database_step(
            [
                o.session(),
                o.message(1, "user", "go"),
                o.message(2, "assistant", "First,", finish="length"),
            ],
            *said,
        ),
    }
    for vendor, step in limits.items():
        add(
            book,
            vendor,
            "unfinished-by-limit",
            "The output limit stops an answer.",
            "UNFINISHED",
            stopped(step, True),
        )
