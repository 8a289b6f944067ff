"""What a project's files hold when a vendor is set up, and reading that back. Nothing here saves."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tailseal._support.extras import require_installed, require_python_311
from tailseal._support.files import StrPath
from tailseal._support.ids import is_valid_id
from tailseal._support.repository import counterpart_around, shared_root
from tailseal._support.text import escape, is_file_name
from tailseal.agents import VENDORS, VENDORS_WITH_SETUP, hooks_of, vendor_named, wiring_of
from tailseal.agents.git_privacy import must_be_portable, portable_python
from tailseal.agents.hook_command import (
    EVENTS_OF_PART,
    PORTABLE,
    PartOptions,
    Parts,
    own_command,
    own_line,
)
from tailseal.agents.installer import hooks_file, installed_hooks, set_parts, set_shim
from tailseal.agents.project import find_project_to_set_up, main_checkout, runs_tailseal
from tailseal.agents.settings_file import ProjectSettings, TextFile
from tailseal.agents.tools import SERVER, STANDING_INSTRUCTION
from tailseal.agents.vendor import read_small_file
from tailseal.envelope import TailsealError
from tailseal.mailbox.provisioning import (
    VARIABLES_OF_SERVE,
    address_in_files,
    known_as,
    secret_variables,
)

_FLAGS = ("--vendor", "--as", "--project", "--pool")  # For the fields of an Identity.


class Identity(NamedTuple):
    """Who a vendor's agent is. The server's command is the only record of it."""

    vendor: str
    agent: str
    project: str
    pool: str

    @property
    def options(self) -> list[str]:
        """Return the server's options for this identity."""
        return [word for pair in zip(_FLAGS, self, strict=True) for word in pair]


class Server(NamedTuple):
    """Our MCP server, as a vendor's settings have it."""

    python: str
    identity: Identity


def project_to_set_up(project: StrPath | None) -> Path:
    """Return the folder of the project to set up."""
    require_installed("setting an agent up")
    require_python_311()
    return find_project_to_set_up(project)


def add(
    files: ProjectSettings, identity: Identity, python: str = sys.executable, *, merges: bool = True
) -> None:
    """Add the server, the hooks and the instruction. `merges` is as for `set_parts`."""
    vendor, agent, _, pool = identity
    wiring = wiring_of(vendor)
    identity = identity._replace(project=str(owner_of_settings(files.project, vendor)))
    command = own_command("mcp", *identity.options, python=python)
    server_is_portable, hooks_are_portable = _portability(files, vendor, looks_for_more=merges)
    if server_is_portable:
        command = _portable_command(vendor, agent)
    old = wiring.server(files)
    folders = [name for one in VENDORS for name in vendor_named(one).folder_variables]
    needed = wiring.needed_keys(old or {}, secret_variables(pool), [*VARIABLES_OF_SERVE, *folders])
    wiring.set_server(
        files, wiring.entry_for(command) | needed | ({} if old else wiring.starting_keys())
    )
    file = hooks_file(files, vendor)
    parts = {
        "verify": PartOptions(),
        "mail": PartOptions(agent, pool),
        "handoff": PartOptions(agent, str(main_checkout(files.project))),
    }
    set_parts(vendor, file, parts, PORTABLE if hooks_are_portable else python, merges=merges)
    _set_shim(files, vendor)
    _set_instruction(files, vendor, wiring.instruction_file(files.project))


def _portability(files: ProjectSettings, vendor: str, *, looks_for_more: bool) -> list[bool]:
    """Return whether a vendor's server, and its hooks, have to name no path.

    Git ignores a name in all worktrees or in none, so one of them can decide for all. With
    `looks_for_more`, so does anything of the user's in a file that was ours.
    """
    found = [False, False]
    for worktree in ProjectSettings(files.project).worktrees() if looks_for_more else [files]:
        paths = (
            str(worktree.project / wiring_of(vendor).servers_file),
            hooks_file(worktree, vendor).path,
        )
        if looks_for_more:
            remove(worktree, vendor, {}, [])
        for place, path in enumerate(paths):
            rest = (one.new_text for one in worktree.changed() if one.path == path)
            has_more = looks_for_more and bool(next(rest, "").strip("{} \r\n"))
            found[place] = found[place] or must_be_portable(path, has_users_settings=has_more)
    return found


def owner_of_settings(project: Path, vendor: str) -> Path:
    """Return the worktree that holds a vendor's servers for this one. A symlink can lead to another's."""
    real = os.path.realpath(project / wiring_of(vendor).servers_file)
    return Path(counterpart_around(str(project), os.path.dirname(real)))


def _portable_command(vendor: str, agent: str) -> list[str]:
    """Return the server's command for a file that git tracks."""
    return [
        "/bin/sh",
        "-c",
        "exec " + own_line("mcp", "--vendor", vendor, "--as", agent, python=PORTABLE),
    ]


def remove(files: ProjectSettings, vendor: str, users_parts: Parts, users_rules: list[str]) -> None:
    """Take out the server, the hooks and the instruction, but for what the user had before."""
    wiring_of(vendor).set_server(files, None, users_rules)
    if files.project == main_checkout(files.project) or not hooks_of(vendor).are_the_main_worktrees:
        file = hooks_file(files, vendor)
        python = next((one.command.python for one in installed_hooks(file)), sys.executable)
        set_parts(vendor, file, {part: users_parts.get(part) for part in EVENTS_OF_PART}, python)
    elif runs_tailseal(files.project / (name := hooks_of(vendor).settings_file)):
        set_parts(vendor, files.json(name), dict.fromkeys(EVENTS_OF_PART))
    _set_shim(files, vendor)
    _set_instruction(files, vendor, None)


def _set_shim(files: ProjectSettings, vendor: str) -> None:
    if (hooks := vendor_named(vendor).hooks) and hooks.shim_file:
        set_shim(vendor, files.text(hooks.shim_file), files.json(hooks.settings_file))


def _set_instruction(files: ProjectSettings, vendor: str, wanted_in: str | None) -> None:
    """Put the instruction in the file `wanted_in`, if any, and take it out of the vendor's other files."""
    wanted = files.text(wanted_in) if wanted_in else None
    for name in wiring_of(vendor).instruction_files(files.project):
        if has_instruction(files.project / name) and files.text(name) is not wanted:
            set_instruction(files.text(name), vendor, is_wanted=False)
    if wanted:
        set_instruction(wanted, vendor, is_wanted=True)


def installed_server(files: ProjectSettings, vendor: str) -> Server | None:
    """Return our server's entry, if there is one. Raise if its name is taken by one that `setup` did not write."""
    wiring = wiring_of(vendor)
    entry = wiring.server(files)
    if entry is None:
        return None
    words = wiring.words_of(entry)
    agent = str(words[-1]).rpartition(" ")[2] if isinstance(words, list) and words else ""
    if is_valid_id(agent) and words == _portable_command(vendor, agent):
        pool = os.fspath(address_in_files(str(files.project)) or shared_root(str(files.project)))
        return Server(
            portable_python(files.project),
            Identity(vendor, agent, str(files.project), known_as(pool)),
        )
    if isinstance(words, list) and len(words) > 8 and all(map(is_file_name, words)):
        options = dict(zip(words[-8::2], words[-7::2], strict=True))
        identity = Identity(*(options.get(flag, "") for flag in _FLAGS))
        is_ours = words[1:] == own_command("mcp", *identity.options)[1:]
        if is_ours and identity.vendor == vendor and is_valid_id(identity.agent):
            return Server(words[0], identity)
    raise TailsealError(
        f"{escape(str(files.project / wiring.servers_file))} has a server called {SERVER} that is not as "
        "`tailseal setup` writes it, so it was left alone; rename or remove that"
    )


def identities(project: Path) -> Iterator[Identity]:
    """Yield the identity of each agent that is set up in the project, skipping broken files."""
    for vendor in VENDORS_WITH_SETUP:
        with suppress(TailsealError, OSError):
            if server := installed_server(ProjectSettings(project), vendor):
                yield server.identity


# The standing instruction, as a marked block in a Markdown file that may be the user's.
#
# Several vendors can read one file. So the block names no id, and its first line lists the vendors that
# need it. It goes when the last of them does.

_START, _END = "<!-- tailseal setup:", "<!-- end of tailseal setup -->"
_FIRST_LINE = re.compile(rf"(?m)^{_START}([a-z ]*)-->")
_LAST_LINE = re.compile(rf"(?m)^{_END}(?:\r?\n)?")


def has_instruction(path: Path) -> bool:
    """Whether a file has our block, in any encoding."""
    return _START in read_small_file(path).replace("\0", "")


def set_instruction(file: TextFile, vendor: str, *, is_wanted: bool) -> None:
    """Add a vendor to our block in a file, or take it off. The block goes with its last vendor."""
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
    """Return the block of instructions for these vendors."""
    return (
        f"{_START} {' '.join(sorted(vendors))} -->\n"
        "<!-- Setup rewrites this block, so put words of your own outside it. -->\n"
        f"## Messages from other agents\n\n{STANDING_INSTRUCTION}\n{_END}\n"
    )
