"""The `tailseal` command."""

from tailseal._command.arguments import Group
from tailseal._command.console import run_reporting_errors

GROUP = Group(
    "tailseal",
    "Seal a message with its length and SHA-256, so that a cut or a change is detected.",
    {
        "tailseal.cli._seal": {"seal": "wrap a body in an envelope"},
        "tailseal.cli._verify": {
            "verify": "give each file its verdict, and say what happened to it"
        },
        "tailseal.cli._open": {
            "open": "print the body of an intact envelope, and nothing otherwise"
        },
        "tailseal.cli._repair": {
            "repair": "undo what a channel did, where the digest proves the undo"
        },
        "tailseal.cli._scan": {
            "scan": "find the envelopes in a log, a chat export or a transcript"
        },
        "tailseal.cli._parts": {
            "split": "cut a message into sealed parts that each fit a cap",
            "join": "put parts together, or name the ones that are missing",
        },
        "tailseal.cli._setup": {
            "setup": "give an agent in this project the hooks, the MCP server and a permission",
            "doctor": "find what keeps those from working",
            "mcp": "serve tools for files, mail and handoffs to an agent",
        },
        "tailseal.cli._hook": {
            "hook": "the hook that tells a model whether a sealed message reached it intact"
        },
        "tailseal.cli._mail": {"mail": "the mailbox profile: sealed mail between agents"},
        "tailseal.cli._handoff": {
            "handoff": "the handoff profile: what another agent has not seen of a transcript"
        },
        "tailseal.cli._completion": {
            "completion": "print a completion script for bash, zsh or fish"
        },
    },
    "tailseal seal note.txt -o note.sealed\ntailseal verify note.sealed",
)
main = GROUP.main


def answer_hook(words: list[str], payload: "dict[str, object]") -> int:
    """Run `hook WORDS` on a payload that has been read already."""
    from tailseal.cli._hook import hook_parser, run_hook

    return run_reporting_errors("tailseal", lambda: run_hook(hook_parser().parse(words), payload))
