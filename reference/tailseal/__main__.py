"""Where the `tailseal` command starts.

The verifying hook runs after every tool call, and nearly always has nothing to say. Importing the
command's parser would take longer than finding that out, so its payload is looked at first.
"""

import gc
import sys

from tailseal._support.reading import LARGEST_PAYLOAD
from tailseal.envelope import NAME


def main() -> int:
    *words, vendor = sys.argv[1:] or [""]
    if words in (["hook", "run", "--vendor"], ["hook", "--vendor"]) and sys.stdin:
        from tailseal.agents import VENDORS_WITH_HOOKS

        if vendor in VENDORS_WITH_HOOKS and not sys.stdin.isatty():
            return _verifying_hook(vendor)
    from tailseal import cli

    exit_code = cli.main()
    gc.freeze()  # Python would otherwise spend milliseconds collecting garbage just before it exits.
    return exit_code


def _verifying_hook(vendor: str) -> int:
    """Run the hook, unless its payload has no trace of an envelope."""
    payload = sys.stdin.buffer.read(LARGEST_PAYLOAD + 1)
    wide_name = rb"\u0000".join(bytes([letter]) for letter in NAME)  # UTF-16, as JSON spells it.
    if NAME not in payload and wide_name not in payload:
        return 0
    from tailseal import cli

    return cli.answer_verifying_hook(vendor, payload)


if __name__ == "__main__":
    sys.exit(main())
