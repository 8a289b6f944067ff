"""What the mailbox recipes write with."""

from __future__ import annotations

from typing import Any

from tailseal_conformance._catalog import encode_bytes
from tailseal_conformance._recipes.book import Book, sealed

LOOP = ".agentchute/loop"
NOW = "2026-01-02T03:05:05Z"
STAMP = "20260102T030405000000Z"  # A minute before NOW.
IDENTITY = f"{STAMP}_r0123456789abcdef0123456789abcdef"
Step = dict[str, Any]


def identity(number: int) -> str:
    return f"20260102T030405{number:06}Z_r{number:032x}"


def ref(identity: str = IDENTITY, sender: str = "alice", to: str = "bob") -> str:
    return f"to-{to}_from-{sender}_{identity}"


def inbox(identity: str = IDENTITY, sender: str = "alice", to: str = "bob") -> str:
    return f"inbox/{to}/{identity.replace('_r', f'_from-{sender}_r')}.md"


def letter(
    text: bytes,
    *,
    sender: str = "alice",
    to: str = "bob",
    identity: str = IDENTITY,
    ask: bool = False,
    reply_to: str = "",
) -> bytes:
    optional = (f"in_reply_to: {reply_to}\n" if reply_to else "") + (
        "reply_required: true\n" if ask else ""
    )
    header = (
        f"TAILSEAL-MAIL/1\nfrom: {sender}\nto: {to}\nref: {ref(identity, sender, to)}\n{optional}\n"
    )
    return f"---\ntailseal: 1\nfrom: {sender}\n{optional}---\n\n".encode() + sealed(
        header.encode() + text
    )


def letters(*texts: bytes) -> dict[str, bytes]:
    return {inbox(identity(n)): letter(text, identity=identity(n)) for n, text in enumerate(texts)}


def plain(text: bytes, fields: bytes = b"") -> bytes:
    return b"---\nfrom: alice\n%b---\n\n%b" % (fields, text)


def row(agent: str, last_seen: str = NOW, version: str = "v: 3\n") -> bytes:
    return f'---\nagent_id: {agent}\n{version}vendor: test\ncontrol_repo: /pool\nlast_seen: "{last_seen}"\n---\n'.encode()


def step(
    words: str,
    *,
    exit_code: int = 0,
    now: str = NOW,
    write: dict[str, Any] | None = None,
    files: dict[str, Any] | None = None,
    **rest: Any,
) -> Step:
    """`words` is the command, its agent and its other arguments. Paths are below loop/."""
    command, agent, *arguments = words.split()
    found = {
        "now": now,
        "args": [command, "--pool", "{dir}", "--as", agent, "--json", *arguments],
        "exit_code": exit_code,
        **rest,
    }
    for key, paths in (("write", write), ("files", files)):
        if paths:
            found[key] = {f"{LOOP}/{path}": _encoded(value) for path, value in paths.items()}
    return found


def _encoded(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_encoded, value))
    return encode_bytes(value) if isinstance(value, bytes) else value


def check(*messages: dict[str, Any], options: str = "", agent: str = "bob", **rest: Any) -> Step:
    return step(
        f"check {agent} {options}",
        json={"messages": list(messages), **rest.pop("json", {})},
        **rest,
    )


def in_a_new_pool(*steps: Step) -> list[Step]:
    """Return the steps, of which the first now starts a pool with alice and bob, both just seen."""
    pool = {"AGENTCHUTE.md": "# AGENTCHUTE.md\n"}
    for agent in ("alice", "bob"):
        pool |= {
            f"{LOOP}/agents/{agent}.md": row(agent).decode(),
            f"{LOOP}/inbox/{agent}/.keep": "",
        }
    return [{**steps[0], "write": pool | steps[0].get("write", {})}, *steps[1:]]


def add(book: Book, name: str, purpose: str, rules: str, *steps: Step) -> None:
    """Add a vector whose steps start in a new pool."""
    family, _, name = name.partition("-")
    book.scenario(
        "mail",
        family,
        name,
        purpose,
        f"MAIL: {rules}",
        {"steps": in_a_new_pool(*steps)},
        {"exit_code": steps[-1]["exit_code"]},
    )
