"""Where the `tailseal` command starts.

The verifying hook runs after every tool call, and nearly always has nothing to say. Importing the
command's parser would take longer than finding that out, so its payload is looked at first.
"""

import gc
import sys


def main() -> int:
    *words, vendor = sys.argv[1:] or [""]
    if words in (["hook", "run", "--vendor"], ["hook", "--vendor"]) and sys.stdin:
        from tailseal.agents import VENDORS_WITH_SETUP

        if vendor in VENDORS_WITH_SETUP and not sys.stdin.isatty():
            return _verifying_hook(vendor)
    from tailseal import cli

    exit_code = cli.main()
    gc.freeze()  # Python would otherwise spend milliseconds collecting garbage just before it exits.
    return exit_code


def _verifying_hook(vendor: str) -> int:
    """Run the hook, unless a glance at its payload shows that it has nothing to do."""
    from tailseal._support.payloads import (
        TOO_LARGE,
        may_hold_an_envelope,
        parse_payload,
        read_event,
    )
    from tailseal.agents import VENDORS_THAT_PRINT_FIRST
    from tailseal.answers.pipes import mark_turn, others_in_pipeline
    from tailseal.answers.store import may_matter

    raw = read_event(sys.stdin.buffer)
    payload = parse_payload(raw)
    has_answer = "last_assistant_message" in payload or "prompt_response" in payload
    has_answer = has_answer or TOO_LARGE in payload
    has_work = has_answer or may_hold_an_envelope(raw) or others_in_pipeline(vendor, payload)
    if not (has_work or may_matter(vendor, payload, raw)):
        if "prompt" in payload and vendor in VENDORS_THAT_PRINT_FIRST:
            mark_turn(vendor, payload)
        return 0
    from tailseal import cli

    return cli.answer_verifying_hook(vendor, payload)


if __name__ == "__main__":
    sys.exit(main())
