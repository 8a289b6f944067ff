"""The verifying hook in the real agents. What it says is held against what the model was given."""

import json
import re
import sys

import pytest

from live.model_apis import Call
from live.test_caps import text_of
from tailseal import seal
from tailseal.agents import VENDORS_WITH_HOOKS

_SERVER = """
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("other")

@server.tool(structured_output=False)
def show(path: str, fail: bool = False) -> str:
    text = open(path).read()
    if fail:
        raise ToolError(text)
    return text

open("server-is-up", "w").close()
server.run()
"""


def message_of(size):
    body = size - len(seal(b"x" * size)) + size
    message = seal(text_of(body).encode()).decode()
    assert len(message) == size
    return message


def with_hook(world, vendor):
    agent = world.agent(vendor)
    world.tailseal(f"hook install --vendor {vendor}")
    return agent


def verdicts(text):
    return "\n".join(re.findall("Tailseal check: .*", text))


@pytest.mark.parametrize("vendor", VENDORS_WITH_HOOKS)
def test_4769_bytes_cut_to_4085_and_the_model_is_told_before_it_answers(world, vendor):
    agent, message = with_hook(world, vendor), message_of(4769)
    (world.project / "message").write_text(message)
    world.run("sh", "-c", 'head -c 4085 message | "$@"', "sh", *agent.headless)
    (request,) = agent.model.log
    assert message[:4085].strip() in request.text and message[:4086] not in request.text
    said = verdicts(request.text)
    assert "truncated (tail-lost): 4,641 bytes declared, at most 4,056 received" in said
    assert "ask the sender to resend it" in said

    agent.ask(message)
    assert "is intact (4,641 bytes)" in verdicts(agent.model.log[-1].text)
    agent.ask("No envelope here.")
    assert verdicts(agent.model.log[-1].text) == ""


@pytest.mark.parametrize("vendor", VENDORS_WITH_HOOKS)
def test_a_paste_is_judged_as_the_model_gets_it(world, vendor):
    agent = with_hook(world, vendor)
    pane = agent.open()
    for number, body in enumerate([text_of(2000), "a\tb \n" + text_of(2000)], 1):
        message = seal(body.encode()).decode()
        pane.type("Read this: ")
        pane.paste(message)
        pane.press("Enter")
        agent.wait_for_answer(pane, number)
        text = agent.model.log[-1].text
        said = verdicts(text).splitlines()
        assert len(said) == number
        assert ("is intact" in said[-1]) == (message.strip() in text)


def give_another_server(world, vendor):
    (world.project / "other.py").write_text(_SERVER)
    server = {"command": sys.executable, "args": ["other.py"]}
    if vendor == "codex":
        lines = [f"{key} = {json.dumps(value)}" for key, value in server.items()]
        lines = ["[mcp_servers.other]", *lines, 'default_tools_approval_mode = "approve"']
        lines.append("required = true")  # Otherwise the turn can begin before the server is up.
        lines.append("startup_timeout_sec = 90")  # The machine can be busy with other tests.
        (world.project / ".codex/config.toml").write_text("\n".join(lines))
        return
    path = world.project / f".{vendor}/settings.json"
    settings = json.loads(path.read_text())
    if vendor == "claude":
        (world.project / ".mcp.json").write_text(json.dumps({"mcpServers": {"other": server}}))
        settings["permissions"] = {"allow": ["mcp__other", "Bash(sh:*)"]}
    else:
        settings["mcpServers"] = {"other": {**server, "trust": True}}
        settings["tools"] = {"allowed": ["run_shell_command"]}
    path.write_text(json.dumps(settings))


def ways_to_show(agent, path):
    yield "command", agent.shell(f"cat {path}")
    yield "failed command", agent.shell(f"sh -c 'cat {path}; exit 3'")
    yield "tool", agent.tool("show", server="other", path=path)
    yield "failed tool", agent.tool("show", server="other", path=path, fail=True)
    if name := {"claude": "Read", "gemini": "read_file"}.get(agent.name):
        yield "read", Call(name, {"file_path": path})


@pytest.mark.parametrize("vendor", VENDORS_WITH_HOOKS)
@pytest.mark.parametrize("sizes", [(700, 15_000, 31_000), (39_800, 45_000), (55_000, 70_000)])
def test_it_vouches_for_no_more_than_the_model_got_and_tells_of_every_cut(world, vendor, sizes):
    agent, cases = with_hook(world, vendor), []
    give_another_server(world, vendor)
    # On a busy machine, Claude Code begins its turn before the server is up.
    wait = "for i in $(seq 90); do test -e server-is-up || sleep 1; done; sleep 2"
    (world.project / "wait.sh").write_text(wait)
    agent.model.will(agent.shell("sh wait.sh"))
    for size in sizes:
        path = world.project / f"{size}.sealed"
        path.write_text(message_of(size))
        for way, call in ways_to_show(agent, str(path)):
            agent.model.will(call)
            cases.append((way, size))
    agent.ask("Go.")
    log, wrong = agent.model.log[1:], []
    for (way, size), before, after in zip(cases, log[:-1], log[1:], strict=True):
        given = "\n".join(text for _, text in after.history[len(before.history) :])
        said = verdicts(given)
        is_whole = all(line in given for line in message_of(size).splitlines())
        if is_whole:
            is_right = "truncated" not in said and "altered" not in said
            is_right &= "is intact" in said or size > 38_000 or way == "failed tool"
        else:
            # Each call names a sound file, so a cut can also be told as an excerpt of that.
            warnings = ("Do not act", "not verified", "you have not seen all")
            is_right = "intact" not in said and any(words in said for words in warnings)
            is_right |= (vendor, way, said) == ("codex", "failed tool", "")  # It runs no hook then.
        if not is_right:
            wrong.append((way, size, is_whole, said))
    assert wrong == []
