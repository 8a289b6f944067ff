"""The part of a server's configuration that pins each credential to one id.

Permissions alone would not. They limit where a user publishes, but not the subject that it names
for the reply, so it could have the server store its bytes on any subject, as mail from anyone.
A reply stays in the account of whoever asked. So each agent gets an account of its own, into which
it imports just its own subjects. Its permissions repeat those, only so that a refusal is quick.

A server accepts an empty password, and then lets anyone in. It refuses an empty user name, though.
So each password is also the name of a user who cannot log in, and the server will not start without it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice

from tailseal.mailbox._stores.nats import layout
from tailseal.mailbox._stores.nats.layout import Layout
from tailseal.sessions.joining import USUAL_IDS, numbered_ids

_API = "$JS.API"


def accounts(pool: str, agents: Iterable[str]) -> str:
    """Write the server configuration that gives each agent a user of its own."""
    names, account, agents = Layout(pool), f"pool_{pool}", list(agents)
    lines = [
        f"# The users of the pool {pool}. nats-server takes each password from its environment.",
        "accounts {",
        f"  {account} {{",
        "    jetstream: enabled",
        '    users: [{user: "pool_operator", password: $OPERATOR_PASSWORD}]',
        "    exports: [",
        f'      {{service: "{_API}.>", response_type: stream}}',
        *(f'      {{service: "{each.subject(">")}"}}' for each in (names.index, names.chunks)),
        *(f'      {{stream: "{each}"}}' for each in (names.wake_ups(layout.ANY), names.elections)),
        "    ]",
        "  }",
        *(line for agent in agents for line in _agents_account(names, account, agent, agents)),
        *_password_checks(pool, ["OPERATOR_PASSWORD", *map(_password_variable, agents)]),
        "}",
    ]
    return "\n".join(lines)


def _password_variable(agent: str) -> str:
    return f"PASSWORD_OF_{agent.upper().replace('-', '_')}"


def _password_checks(pool: str, variables: list[str]) -> Iterator[str]:
    """Yield configuration that stops the server from starting with an empty or repeated password."""
    yield "  # No client can log in here. If the server reports one of these lines, that password is"
    yield "  # empty, or is the same as another password or a user's name."
    yield f"  password_checks_{pool} {{"
    yield "    users: ["
    for variable in variables:
        yield f'      {{user: ${variable}, allowed_connection_types: ["IN_PROCESS"]}}'
    yield "    ]"
    yield "  }"


def _agents_account(
    names: Layout, pools_account: str, agent: str, everyone: list[str]
) -> Iterator[str]:
    """Yield one agent's account, which can send and read only under the ids of that agent's sessions."""
    index, chunks, writes = names.index, names.chunks, []
    ids = [
        one for one in islice(numbered_ids(agent), USUAL_IDS) if one == agent or one not in everyone
    ]
    for one in ids:
        mail, records = layout.entry_places(layout.ANY, one), layout.record_place(one, ">")
        writes += [
            stream.subject(places) for stream in (index, chunks) for places in (mail, records)
        ]
        writes.append(index.subject(layout.state_place(one)))
    reads = [
        f"STREAM.INFO.{index.name}",
        f"STREAM.INFO.{chunks.name}",
        f"STREAM.MSG.GET.{index.name}",
        f"DIRECT.GET.{index.name}",
        *(f"DIRECT.GET.{chunks.name}.{chunks.subject(one)}.>" for one in ids),
    ]

    def source(subject: str) -> str:
        return f'{{account: {pools_account}, subject: "{subject}"}}'

    # The answer to the first of these tells a client to use the imported API.
    allowed = [f"{_API}.STREAM.INFO.*", *writes, *(f"{names.imported_api}.{op}" for op in reads)]
    yield f"  agent_{agent} {{"
    yield "    users: [{"
    yield f'      user: "{agent}"'
    yield f"      password: ${_password_variable(agent)}"
    yield "      permissions: {publish: ["
    yield from (f'        "{subject}"' for subject in allowed)
    yield "      ]}"
    yield "    }]"
    yield "    imports: ["
    yield from (f"      {{service: {source(subject)}}}" for subject in writes)
    for operation in reads:
        to = f"{names.imported_api}.{operation}"
        yield f'      {{service: {source(f"{_API}.{operation}")}, to: "{to}"}}'
    for subject in (*map(names.wake_ups, ids), names.elections):
        yield f"      {{stream: {source(subject)}}}"
    yield "    ]"
    yield "  }"
