"""The `tailseal` command."""

from tailseal._command.arguments import Group

GROUP = Group(
    "tailseal",
    __name__,
    "Seal a message with its length and SHA-256, so that a cut or a change is detected.",
    {
        "seal": "wrap a body in an envelope",
        "verify": "give each file its verdict, and say what happened to it",
        "open": "print the body of an intact envelope, and nothing otherwise",
        "repair": "undo what a channel did, where the digest proves the undo",
        "scan": "find the envelopes in a log, a chat export or a transcript",
        "split": "cut a message into sealed parts that each fit a cap",
        "join": "put parts together, or name the ones that are missing",
        "setup": "give an agent in this project the hooks, the MCP server and a permission",
        "doctor": "find what keeps those from working",
        "mcp": "serve tools for files, mail and handoffs to an agent",
        "hook": "the hook that tells a model whether a sealed message reached it intact",
        "mail": "the mailbox profile: sealed mail between agents",
        "handoff": "the handoff profile: what another agent has not seen of a transcript",
        "completion": "print a completion script for bash, zsh or fish",
    },
    "tailseal seal note.txt -o note.sealed\ntailseal verify note.sealed",
)
main = GROUP.main
