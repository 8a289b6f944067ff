"""Where the `tailseal` command starts. A hook's event gets a quick look first (`_glance.py`)."""

import gc
import sys

_HOOK_OPTIONS = {"--vendor", "--parts", "--as", "--pool", "--handoff-as", "--project"}


def main() -> int:
    payload = None
    if options := _options_of_hook(sys.argv[1:]):
        from tailseal._glance import settles
        from tailseal._support.payloads import parse_payload, read_event

        payload = parse_payload(raw := read_event(sys.stdin.buffer))
        if settles(options, payload, raw):
            gc.freeze()
            return 0
    from tailseal import cli

    exit_code = cli.main() if payload is None else cli.answer_hook(sys.argv[2:], payload)
    gc.freeze()  # Python would otherwise spend milliseconds collecting garbage just before it exits.
    return exit_code


def _options_of_hook(words: list[str]) -> "dict[str, str] | None":
    """Return the options of `hook run`, if it is spelled as the installers write it and has an event to read."""
    if words[:1] != ["hook"] or not sys.stdin or sys.stdin.isatty():
        return None
    from tailseal.agents import VENDORS_WITH_SETUP

    words = words[2:] if words[1:2] == ["run"] else words[1:]
    options = dict(zip(words[::2], words[1::2], strict=False))
    parts = set(options.get("--parts", "verify").split(","))
    is_usual = len(words) == 2 * len(options) and options.keys() <= _HOOK_OPTIONS
    is_usual &= parts <= {"verify", "mail", "handoff"} and ("mail" in parts or len(options) == 1)
    return options if is_usual and options.get("--vendor") in VENDORS_WITH_SETUP else None


if __name__ == "__main__":
    sys.exit(main())
