"""Each vendor's records of a tool call and of its result. A result follows its call, whose number it names."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from tailseal_conformance._recipes import transcripts as t
from tailseal_conformance._recipes.transcripts import Record


def claude_call(number: int, tool: str, arguments: Record) -> Record:
    block = {"type": "tool_use", "id": f"call-{number}", "name": tool, "input": arguments}
    row = t.claude(number, "assistant", [block])
    row["message"]["id"] = f"reply-{number}"
    return row


def claude_result(call: int, output: str, code: int = 0, **about: Any) -> Record:
    block = {
        "type": "tool_result",
        "tool_use_id": f"call-{call}",
        "content": f"Exit code {code}\n{output}" if code else output,
        "is_error": bool(code),
    }
    return t.claude(call + 1, "user", [block], toolUseResult=about)


def codex_call(number: int, tool: str, arguments: Record | str) -> Record:
    if isinstance(arguments, str):
        given = {"type": "custom_tool_call", "input": arguments}
    else:
        given = {"type": "function_call", "arguments": json.dumps(arguments)}
    return t.codex_record(number, "response_item", name=tool, call_id=f"call-{number}", **given)


def codex_output(call: int, output: Any) -> Record:
    return t.codex_record(
        call + 1,
        "response_item",
        type="function_call_output",
        call_id=f"call-{call}",
        output=output,
    )


def codex_result(call: int, output: str, code: int = 0) -> Record:
    return codex_output(
        call, f"Wall time: 0.1 seconds\nProcess exited with code {code}\nOutput:\n{output}"
    )


def pi_call(number: int, tool: str, arguments: Record) -> Record:
    row = t.pi(number, "assistant", "")
    row["message"]["content"] = [
        {"type": "toolCall", "id": f"call-{number}", "name": tool, "arguments": arguments}
    ]
    return row


def pi_result(call: int, output: str, code: int = 0, **more: Any) -> Record:
    row = t.pi(call + 1, "toolResult", output + f"\n\nCommand exited with code {code}" * bool(code))
    row["message"] |= {"toolCallId": f"call-{call}", "isError": bool(code), **more}
    return row


def gemini_call(number: int, tool: str, arguments: Record, output: str | None = None) -> Record:
    call: Record = {"id": f"call-{number}", "name": tool, "args": arguments, "status": "scheduled"}
    if output is not None:
        call |= {
            "status": "success",
            "result": [{"functionResponse": {"response": {"output": output}}}],
        }
    return t.gemini(number, "assistant", "") | {"toolCalls": [call]}


def grok_call(number: int, tool: str, arguments: Record) -> Record:
    return t.grok_update(
        number, "tool_call", toolCallId=f"call-{number}", title=tool, rawInput=arguments
    )


def grok_result(call: int, output: str, code: int = 0) -> Record:
    return t.grok_update(
        call + 1,
        "tool_call_update",
        toolCallId=f"call-{call}",
        status="completed",
        content=[{"type": "content", "content": {"type": "text", "text": output}}],
        rawOutput={"exit_code": code},
    )


def antigravity_call(number: int, tool: str, arguments: Record) -> Record:
    return t.antigravity(number, "assistant", "", tool_calls=[{"name": tool, "args": arguments}])


def antigravity_result(call: int, output: str, code: int = 0) -> Record:
    outcome = f"failed with exit code: {code}" if code else "completed successfully."
    return t.antigravity(call + 1, "RUN_COMMAND", f"The command {outcome}\nOutput:\n{output}")


class Tools(NamedTuple):
    """`run` and `edit` each return a call and its result. `failure` is how "boom" and the exit code 3 are recorded."""

    run: Callable[[int, str, str, int], list[Record]]
    edit: Callable[[int, str], list[Record]]
    failure: str = "boom"


def _gemini_run(number: int, command: str, output: str, code: int) -> list[Record]:
    text = f"Output: {output}" + f"\nExit Code: {code}" * bool(code) + "\nProcess Group PGID: 7"
    return [
        gemini_call(number, "run_shell_command", {"command": command}, one) for one in (None, text)
    ]


TOOLS = {
    "claude": Tools(
        lambda n, line, output, code: [
            claude_call(n, "Bash", {"command": line}),
            claude_result(n, output, code),
        ],
        lambda n, path: [claude_call(n, "Edit", {"file_path": path}), claude_result(n, "Updated.")],
        "Exit code 3\nboom",
    ),
    "codex": Tools(
        lambda n, line, output, code: [
            codex_call(n, "exec_command", {"cmd": line}),
            codex_result(n, output, code),
        ],
        lambda n, path: [
            codex_call(
                n, "apply_patch", f"*** Begin Patch\n*** Update File: {path}\n+x\n*** End Patch"
            ),
            codex_output(n, json.dumps({"output": "Success.", "metadata": {"exit_code": 0}})),
        ],
    ),
    "grok": Tools(
        lambda n, line, output, code: [
            grok_call(n, "run_terminal_command", {"command": line}),
            grok_result(n, output, code),
        ],
        lambda n, path: [
            grok_call(n, "search_replace", {"file_path": path}),
            grok_result(n, "Updated."),
        ],
    ),
    "antigravity": Tools(
        lambda n, line, output, code: [
            antigravity_call(n, "run_command", {"CommandLine": line}),
            antigravity_result(n, output, code),
        ],
        lambda n, path: [
            antigravity_call(n, "write_to_file", {"TargetFile": path}),
            t.antigravity(n + 1, "CODE_ACTION", "Created."),
        ],
        "The command failed with exit code: 3\nOutput:\nboom",
    ),
    "pi": Tools(
        lambda n, line, output, code: [
            pi_call(n, "bash", {"command": line}),
            pi_result(n, output, code),
        ],
        lambda n, path: [pi_call(n, "edit", {"path": path}), pi_result(n, "Updated.")],
        "boom\n\nCommand exited with code 3",
    ),
    "gemini": Tools(
        _gemini_run,
        lambda n, path: [
            gemini_call(n, "replace", {"file_path": path}, one) for one in (None, "Updated.")
        ],
    ),
}
