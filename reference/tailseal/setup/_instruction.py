"""The standing instruction, as a marked block in a Markdown file that may be the user's.

Several vendors can read one file. So the block names no id, and its first line lists the vendors that
need it. It goes when the last of them does.
"""

from __future__ import annotations

import re
from pathlib import Path

from tailseal.agents.settings_file import TextFile
from tailseal.agents.tools import STANDING_INSTRUCTION
from tailseal.agents.vendor import read_note

_START, _END = "<!-- tailseal setup:", "<!-- end of tailseal setup -->"
_FIRST_LINE = re.compile(rf"(?m)^{_START}([a-z ]*)-->")
_LAST_LINE = re.compile(rf"(?m)^{_END}(?:\r?\n)?")


def has_instruction(path: Path) -> bool:
    """It reads any encoding loosely, since a file that has no block need not be one that we can edit."""
    return _START in read_note(path).replace("\0", "")


def set_instruction(file: TextFile, vendor: str, *, is_wanted: bool) -> None:
    firsts, lasts = list(_FIRST_LINE.finditer(file.text)), list(_LAST_LINE.finditer(file.text))
    if not (firsts or lasts):
        if is_wanted:
            file.append(_block({vendor}))
        return
    if len(firsts) != 1 or len(lasts) != 1 or lasts[0].start() < firsts[0].start():
        raise file.refusal(
            f"it has to have one line `{_START} ... -->` and then one line `{_END}`, or neither"
        )
    vendors = set(firsts[0][1].split())
    if not (is_wanted or vendor in vendors):
        return
    start, end = firsts[0].start(), lasts[0].end()
    vendors = vendors | {vendor} if is_wanted else vendors - {vendor}
    if vendors:
        block = _block(vendors).replace("\n", file.line_end)
        file.text = file.text[:start] + block + file.text[end:]
    else:
        file.remove(start, end)


def _block(vendors: set[str]) -> str:
    return (
        f"{_START} {' '.join(sorted(vendors))} -->\n"
        "<!-- Setup rewrites this block, so put words of your own outside it. -->\n"
        f"## Messages from other agents\n\n{STANDING_INSTRUCTION}\n{_END}\n"
    )
