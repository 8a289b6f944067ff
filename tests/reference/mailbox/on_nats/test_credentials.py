"""Addresses, logins and TLS; that no secret is shown or saved; and credentials pinned to one id."""

import base64
import json
import os
import shlex
import shutil
from pathlib import Path

import nkeys
import pytest

from mcp_client import connected, needs_mcp
from nats_member import Member
from nats_servers import NatsCluster, NatsServer, Relay
from support import (
    DATA,
    TAILSEAL,
    cli,
    drain,
    eventually,
    mail,
    need,
    ok,
    one_line_error,
    run,
    start,
)
from tailseal import mailbox
from tailseal._support.clock import HOUR, format_time, now
from tailseal.mailbox._stores.nats.address import parse_address, require_named

SECRET = "hunter2-s3cret"
LOGIN = f'authorization {{user: ann, password: "{SECRET}@/:%"}}'


def with_env(*words, input=b"", **variables):
    done = cli(*words, input=input, env={**os.environ, **variables})
    assert SECRET.encode() not in done.stdout + done.stderr
    return done


def init(address, **variables):
    return with_env("mail", "init", address, "--register", "bob", **variables)


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        (f"nats://ann:{SECRET}@host", "has no NAME"),
        (f"nats://ann:{SECRET}/pool", "no HOST:PORT"),
        (f"nats://ann:{SECRET}@host:99999/pool", "no HOST:PORT"),
        (f"nats://host/pool?password={SECRET}", "NAME has to be"),
        ("nats://host/a.b", "NAME has to be"),
        ("nats://host/*", "NAME has to be"),
        (f"nats:/ann:{SECRET}@host/pool", "neither a folder nor"),
        (f"nat://ann:{SECRET}@host/pool", "neither a folder nor"),
        (f" nats://ann:{SECRET}@host/pool", "neither a folder nor"),
        (f"ann:{SECRET}@host:4222/pool", "neither a folder nor"),
        (f"{SECRET}@host:4222/pool", "neither a folder nor"),
        (f"nats//ann:{SECRET}@host/pool", "neither a folder nor"),
        (f"nats:ann:{SECRET}@host/pool", "neither a folder nor"),
        (f'"nats://ann:{SECRET}@host/pool"', "neither a folder nor"),
        (f"POOL=tls://{SECRET}@host/pool", "neither a folder nor"),
        (f"ann:{SECRET}/x@host:4222/pool", "neither a folder nor"),
        (f"//ann:{SECRET}@host/pool", "neither a folder nor"),
        (f"{SECRET}@127.0.0.1:4222", "neither a folder nor"),
        ("host:4222/pool", "start a folder with ./"),
        ("nats:///pool", "neither a folder nor"),
        ("ssh://hub/pool", "ssh:// is not supported; across machines, use nats://"),
    ],
)
def test_an_address_that_is_wrong_is_not_repeated_or_made_a_folder(address, cause):
    one_line_error(with_env("mail", "init", address), cause, code=2)
    one_line_error(with_env("mail", "status", AGENTCHUTE_CONTROL_REPO=address), cause, code=2)
    assert os.listdir() == []


def test_an_address_in_the_wrong_place_is_not_repeated():
    for words in (
        ["mail", "status"],
        ["mail", "check", "--wait"],
        ["mail"],
        ["mail", "register", "--pool", ".", "--as"],
    ):
        for password in (SECRET, f"{SECRET} '\t@ x"):
            assert with_env(*words, f"nats://ann:{password}@host/pool").returncode in (1, 2)


@pytest.mark.parametrize(
    "folder", ["run-12:30", "ann@work", "tls:test", "a:b@c", "./host:4222/pool"]
)
def test_a_folder_can_still_have_a_colon_or_an_at(folder):
    assert mail("init", folder) == {"pool": os.path.abspath(folder)}


def test_init_makes_the_pool_that_the_environment_names(nats_address, monkeypatch):
    server = nats_address.rpartition("/")[0]
    monkeypatch.setenv("AGENTCHUTE_CONTROL_REPO", f"{server},{nats_address}")
    assert mail("init")["pool"] == mail("status")["pool"]
    assert os.listdir() == []


def test_a_pointer_can_name_a_server(pool, monkeypatch):
    monkeypatch.delenv("AGENTCHUTE_CONTROL_REPO")
    Path(".agentchute-control-repo").write_text(f"{pool.root}\n")
    assert mail("status")["pool"] == pool.root
    Path(".agentchute-control-repo").write_text("ssh://hub/pool\n")
    one_line_error(cli("mail", "status"), "ssh:// is not supported", "nats://")
    one_line_error(cli("mail", "init"), "ssh:// is not supported")
    Path(".agentchute-control-repo").write_text(f'"nats://ann:{SECRET}@host/pool"')
    one_line_error(with_env("mail", "status"), "neither a folder nor", code=2)


def test_a_password_in_the_address_or_the_environment():
    with NatsServer("server", LOGIN) as server:
        one_line_error(init(server.address()), "wants a credential", "NATS_PASSWORD")
        one_line_error(init(server.address(login=f"ann:{SECRET}@")), "refuses this credential")
        ok(init(server.address(), NATS_USER="ann", NATS_PASSWORD=f"{SECRET}@/:%"))
        for login in (f"ann:{SECRET}%40%2F%3A%25@", f"ann:{SECRET}@/:%@"):
            said = ok(
                with_env(
                    "mail",
                    "status",
                    "--json",
                    "--pool",
                    server.address(login=login),
                    NATS_TOKEN="x",
                )
            )
            assert json.loads(said)["pool"] == server.address()


def test_a_token():
    with NatsServer("server", f'authorization {{token: "{SECRET}"}}') as server:
        ok(init(server.address(login=f"{SECRET}@")))
        ok(init(server.address(), NATS_TOKEN=SECRET))
        ok(init(server.address(), NATS_USER=SECRET))


def new_key(kind):
    return nkeys.from_seed(nkeys.encode_seed(os.urandom(32), kind))


def test_an_nkey():
    key = new_key(nkeys.PREFIX_BYTE_USER)
    Path("seed").write_bytes(key.seed + b"\n")
    Path("cut").write_bytes(key.seed[:20])
    with NatsServer(
        "server", f"authorization {{users: [{{nkey: {key.public_key.decode()}}}]}}"
    ) as server:
        ok(init(server.address(), NATS_NKEY="seed"))
        one_line_error(init(server.address(), NATS_NKEY=SECRET), "the file that NATS_NKEY names")
        one_line_error(init(server.address(), NATS_NKEY="cut"), "NATS_NKEY")


def jwt(issuer, subject, kind, **claims):
    def encoded(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    body = {"iss": issuer.public_key.decode(), "sub": subject.public_key.decode(), "iat": 1}
    body["nats"] = {"type": kind, "version": 2, **claims}
    parts = {"typ": "JWT", "alg": "ed25519-nkey"}, body
    signed = b".".join(encoded(json.dumps(part).encode()) for part in parts)
    return (signed + b"." + encoded(issuer.sign(signed))).decode()


def test_a_creds_file():
    operator = new_key(nkeys.PREFIX_BYTE_OPERATOR)
    system, account = (new_key(nkeys.PREFIX_BYTE_ACCOUNT) for _ in range(2))
    user, unlimited = new_key(nkeys.PREFIX_BYTE_USER), {"subs": -1, "data": -1, "payload": -1}
    limits = unlimited | dict.fromkeys(
        ["conn", "imports", "exports", "disk_storage", "streams"], -1
    )
    configuration = f"""
        operator: {jwt(operator, operator, "operator")}
        system_account: {system.public_key.decode()}
        resolver: MEMORY
        resolver_preload {{
            {system.public_key.decode()}: {jwt(operator, system, "account")}
            {account.public_key.decode()}: {jwt(operator, account, "account", limits=limits)}
        }}"""
    Path("user.creds").write_text(
        f"-----BEGIN NATS USER JWT-----\n{jwt(account, user, 'user', **unlimited)}\n------END NATS USER JWT------\n\n"
        f"-----BEGIN USER NKEY SEED-----\n{user.seed.decode()}\n------END USER NKEY SEED------\n"
    )
    Path("cut.creds").write_text(Path("user.creds").read_text()[:300])
    with NatsServer("server", configuration) as server:
        ok(init(server.address(), NATS_CREDS="user.creds"))
        one_line_error(init(server.address(), NATS_CREDS="cut.creds"), "NATS_CREDS")


def certificate(name, address="127.0.0.1"):
    need("openssl")
    words = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name}"
    ok(
        run(
            [
                *words.split(),
                "-addext",
                f"subjectAltName=IP:{address}",
                "-out",
                f"{name}.pem",
                "-keyout",
                f"{name}.key",
            ]
        )
    )


def tls(name, more=""):
    return f'tls {{cert_file: "{os.getcwd()}/{name}.pem", key_file: "{os.getcwd()}/{name}.key", {more}}}'


def test_tls_with_a_certificate_on_each_side():
    for name in ("server", "client"):
        certificate(name)
    with NatsServer(
        "s", tls("server", f'ca_file: "{os.getcwd()}/client.pem", verify: true')
    ) as server:
        address, ours = (
            server.address(scheme="tls"),
            {"NATS_CERT": "client.pem", "NATS_KEY": "client.key"},
        )
        ok(init(address, NATS_CA="server.pem", **ours))
        one_line_error(
            with_env("mail", "status", "--pool", address, **ours), "not trusted", "NATS_CA"
        )
        one_line_error(
            with_env("mail", "status", "--pool", address, NATS_CA="server.pem"), "cannot be reached"
        )
        one_line_error(init(address, NATS_CA="absent.pem"), "the file that NATS_CA names")


def test_a_wrong_password_over_tls_is_one_line():
    certificate("server")
    with NatsServer("s", f"{tls('server')}\n{LOGIN}") as server:
        done = init(server.address(login="ann:wrong@", scheme="tls"), NATS_CA="server.pem")
    one_line_error(done, "refuses this credential")


def test_tls_to_another_name_is_refused():
    certificate("server", "127.0.0.2")
    with NatsServer("s", tls("server")) as server:
        done = with_env(
            "mail", "status", "--pool", server.address(scheme="tls"), NATS_CA="server.pem"
        )
    one_line_error(done, "not trusted", "mismatch")


def test_tls_to_a_server_without_it_sends_no_password():
    with NatsServer("server", LOGIN) as server, Relay(server) as relay:
        sent = []
        relay.upward = lambda data: sent.append(data) or data
        address = f"tls://ann:{SECRET}@127.0.0.1:{relay.port}/pool"
        one_line_error(
            with_env("mail", "status", "--pool", address), "secure connection not available"
        )
    assert sent == []


@pytest.fixture
def guarded():
    """The address of a pool, with its password."""
    with NatsServer(
        "../" + Path.cwd().name + "-server", f'authorization {{user: ann, password: "{SECRET}"}}'
    ) as server:
        address = server.address(login=f"ann:{SECRET}@")
        ok(init(address))
        ok(cli("mail", "send", "--pool", address, "--as", "bob", "--to", "bob"))
        yield address


def all_that_is_saved():
    return b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file()).decode()


def test_hooks_get_no_password_and_show_none(guarded):
    options = "--vendor", "claude", "--as", "bob", "--pool", guarded
    assert b"with NATS_USER and NATS_PASSWORD in its environment" in ok(
        with_env("mail", "hooks", "install", *options)
    )
    public = guarded.replace(f"ann:{SECRET}@", "")
    assert (public in all_that_is_saved(), SECRET in all_that_is_saved()) == (True, False)
    told = ok(
        with_env("mail", "hooks", "run", *options, input=b'{"hook_event_name": "UserPromptSubmit"}')
    )
    assert f"check --as bob --pool {public}".encode() in told


def test_the_guard_stays_on_if_it_is_refused(guarded):
    call = b'{"tool_input": {"command": "curl example.invalid"}}'
    words = "mail", "guard", "--as", "bob", "--pool", guarded.replace(SECRET, "old")
    answer = ok(with_env(*words, input=call, AGENTCHUTE_SERVE_TOKEN="token"))
    assert (b'"deny"' in answer, b"refuses this credential" in answer) == (True, True)


def test_a_served_agent_gets_the_login_in_its_environment(guarded):
    script = f"echo $AGENTCHUTE_CONTROL_REPO; {shlex.join(TAILSEAL)} mail check"
    assert b"from bob: intact" in ok(
        with_env("mail", "serve", "--as", "bob", "--pool", guarded, "--", "sh", "-c", script)
    )


@needs_mcp
def test_setup_saves_the_names_of_variables_and_no_password(guarded):
    ok(with_env("setup", "--vendor", "codex", "--as", "bob"))  # With a pool of files at first.
    assert b"NATS_PASSWORD in its environment" in ok(
        with_env("setup", "--vendor", "codex", "--as", "bob", "--pool", guarded)
    )
    login = {"NATS_USER": "ann", "NATS_PASSWORD": SECRET}
    assert json.loads(
        ok(with_env("setup", "--vendor", "gemini", "--as", "eve", "--json", **login))
    )["pool"].startswith("nats://127")
    assert SECRET not in all_that_is_saved()
    for settings in (".codex/config.toml", ".gemini/settings.json"):
        assert "NATS_PASSWORD" in Path(settings).read_text()
    assert b"wants a credential" in with_env("doctor").stdout
    assert b"credential" not in with_env("doctor", **login).stdout


@pytest.fixture
def stranger(monkeypatch, tmp_path_factory):
    """An address that the user has not named, and all that its server is sent. Ours is in the environment."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    login = f'authorization {{user: ann, password: "{SECRET}"}}'
    with NatsServer(tmp_path_factory.mktemp("server"), login) as server, Relay(server) as relay:
        monkeypatch.setenv("NATS_USER", "ann")
        monkeypatch.setenv("NATS_PASSWORD", SECRET)
        ok(init(server.address()))
        sent = []
        relay.upward = lambda data: sent.append(data) or data
        yield relay.address("pool"), sent


def test_a_server_that_only_a_project_names_gets_no_credential(stranger):
    address, sent = stranger
    Path(".agentchute-control-repo").write_text(address)
    for words in ("status", "init", "doctor", "check --as bob", "serve --as bob -- true"):
        one_line_error(cli("mail", *words.split()), "no credential was sent", f"--pool {address}")
    assert b"The body is kept" in cli("mail", "send", "--as", "bob", "--to", "bob").stderr
    with pytest.raises(mailbox.NotAllowedError):
        mailbox.Pool()
    event, options = (
        b'{"hook_event_name": "UserPromptSubmit"}',
        ["--vendor", "claude", "--as", "bob"],
    )
    for given, variables in ((["--pool", address], {}), ([], {"AGENTCHUTE_CONTROL_REPO": address})):
        told = with_env("mail", "hooks", "run", *options, *given, input=event, **variables)
        assert b"no credential was sent" in told.stdout
        with_env(
            "mail", "guard", *options, *given, input=b"{}", AGENTCHUTE_SERVE_TOKEN="t", **variables
        )
    assert sent == []
    ok(cli("mail", "status", "--pool", address))
    ok(cli("mail", "status"))


@needs_mcp
def test_a_clones_settings_name_no_server_until_setup_is_given_it(
    stranger, monkeypatch, tmp_path_factory
):
    address, sent = stranger
    setup = "setup", "--vendor", "pi", "--as", "bob"
    ok(cli(*setup, "--pool", address))
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("colleague")))
    ok(cli(*setup, "--pool", address, "--dry-run"))  # That names it only for now.
    sent.clear()
    assert b"no credential was sent" in cli("doctor").stdout
    for options in ([], ["--dry-run"]):
        one_line_error(
            cli(*setup, *options), "no credential was sent", "`tailseal setup` with `--pool"
        )
    with connected("--as", "bob", "--pool", address) as tools:
        assert "no credential was sent" in tools.error("mail_status")
    assert sent == []
    ok(cli(*setup, "--pool", address))
    with connected("--as", "bob", "--pool", address) as tools:
        assert "You are bob" in tools.call("mail_status")


def test_a_stored_list_of_servers_is_heeded_for_every_server_and_for_tls(monkeypatch):
    monkeypatch.setenv("HOME", os.getcwd())
    os.makedirs(".local/state/tailseal")
    shutil.copy(DATA / "release-0.2/named-servers", ".local/state/tailseal")
    for address in ("nats://One.example/a", "tls://one.example:4222,two.example:7422/b"):
        require_named(parse_address(address))
    for address in ("nats://two.example:7422/b", "nats://one.example,three.example/a"):
        with pytest.raises(mailbox.NotAllowedError):
            require_named(parse_address(address))


# The shipped accounts.

PASSWORDS = {
    "OPERATOR_PASSWORD": "pw-operator",
    "PASSWORD_OF_ALICE": "pw-alice",
    "PASSWORD_OF_BOB_2": "pw-bob-2",
}


@pytest.fixture(params=[NatsServer, pytest.param(NatsCluster, marks=pytest.mark.slow)])
def pinned(request):
    """Return each user's address."""
    accounts = ok(
        cli("mail", "accounts", "--pool", "nats://anywhere/pool", "alice", "bob-2")
    ).decode()
    with request.param("server", accounts, PASSWORDS) as server:
        users = {name: server.address(login=f"{name}:pw-{name}@") for name in ("alice", "bob-2")}
        users["operator"] = server.address(login="pool_operator:pw-operator@")
        ok(cli("mail", "init", users["operator"]))
        for agent in ("alice", "bob-2"):
            mailbox.register(mailbox.Pool(users[agent]), agent)
        yield users


@pytest.mark.parametrize("variable", PASSWORDS)
@pytest.mark.parametrize("value", ["", '""'])
def test_no_server_starts_with_an_empty_password(variable, value):
    accounts = mailbox.nats_accounts("nats://anywhere/pool", ["alice", "bob-2"])
    server = NatsServer("server", accounts, PASSWORDS | {variable: value}).start()
    assert server.process.wait(30) != 0
    assert "requires a user" in Path("server/log").read_text()


def test_no_cluster_starts_with_an_empty_password_for_its_routes():
    node = NatsCluster("cluster").nodes[0]
    node.env["ROUTE_PASSWORD"] = ""
    assert node.start().process.wait(30) != 0
    assert "not a valid subject" in (node.folder / "log").read_text()


def test_a_password_is_no_users_name(pinned):
    address = pinned["alice"].replace("alice:pw-alice", "pw-alice:")
    one_line_error(cli("mail", "status", "--pool", address), "refuses this credential")


def test_a_pinned_agent_can_do_all_that_is_its_own(pinned, monkeypatch):
    alice, bob = (mailbox.Pool(pinned[name]) for name in ("alice", "bob-2"))
    with start(
        "mail", "check", "--pool", pinned["bob-2"], "--as", "bob-2", "--wait", "25"
    ) as reader:
        with Member(pinned["operator"]) as operator:
            eventually(
                lambda: (
                    b'"reader":null' in operator.read("bob-2.inbox.state")[1]
                    and operator.read("bob-2.inbox.state")[0] > 5
                )
            )
        ask = mailbox.send(alice, "alice", "bob-2", b"a line\n" * 2000, ask=True)["ref"]
        assert b"page 1 of" in reader.communicate(timeout=15)[0]
    assert "".join(page["body"] for page in drain(bob, "bob-2")) == "a line\n" * 2000
    served = ["serve", "--pool", pinned["bob-2"], "--as", "bob-2", "--"]
    ok(
        cli(
            "mail",
            *served,
            *TAILSEAL,
            "mail",
            "send",
            "--to",
            "alice",
            "--reply-to",
            ask,
            "/dev/null",
        )
    )
    assert [(a["unread"], a["errors"]) for a in mailbox.status(bob)["agents"]] == [(1, []), (0, [])]
    assert [message["in_reply_to"] for message in drain(alice, "alice")] == [ask]
    assert mailbox.Mailbox(alice).doctor()["findings"] == []
    second = mailbox.send(alice, "alice", "bob-2", b"", ask=True)["ref"]
    monkeypatch.setenv("TAILSEAL_NOW", format_time(now() + 2 * HOUR))  # Now bob's row is stale.
    assert mailbox.register(alice, "alice")["swept"] == []
    assert mail("sweep", "--pool", pinned["alice"], "--as", "alice", "--clear-owed")["cleared"] == [
        second
    ]
    assert mail("sweep", "--pool", pinned["operator"], "--prune-archive", "0s") == {
        "swept": ["bob-2"],
        "cleared": [],
        "pruned": 2,
    }


def test_a_pinned_agent_can_do_nothing_as_another(pinned):
    bob = mailbox.Pool(pinned["bob-2"])
    mailbox.send(bob, "bob-2", "bob-2", b"archived")
    drain(bob, "bob-2")
    mailbox.send(bob, "bob-2", "bob-2", SECRET.encode())
    receipt = mailbox.check(bob, "bob-2")["receipt"]
    for words in (
        "send --to alice",
        "check",
        f"ack {receipt}",
        "register",
        "serve -- true",
        "sweep --prune-archive 0s",
    ):
        done = with_env("mail", "--pool", pinned["alice"], "--as", "bob-2", *words.split())
        one_line_error(done, "does not allow that with this credential")
    assert drain(mailbox.Pool(pinned["alice"]), "alice") == []
    assert [message["body"] for message in drain(bob, "bob-2")] == [SECRET]


def test_the_server_itself_keeps_a_pinned_user_to_its_id(pinned):
    bob, api = mailbox.Pool(pinned["bob-2"]), "tailseal.pool.api"
    with Member(pinned["alice"]) as listener, Member(pinned["operator"]) as operator:
        listener.subscribe(">")
        listener.all_that_has_come()
        mailbox.send(bob, "bob-2", "bob-2", SECRET.encode())
        assert mailbox.check(bob, "bob-2")["messages"][0]["body"] == SECRET
        assert listener.all_that_has_come() == []
        (chunk,) = operator.places("bob-2.inbox.>", "chunks")
        for subject in (
            f"{api}.DIRECT.GET.tailseal_pool_chunks.tailseal.pool.chunks.{chunk}",
            f"{api}.DIRECT.GET.tailseal_pool_chunks.tailseal.pool.chunks.*.>",
            f"{api}.DIRECT.GET.tailseal_pool_chunks",
            f"{api}.STREAM.MSG.GET.tailseal_pool_chunks",
            f"{api}.STREAM.PURGE.tailseal_pool_index",
            "$JS.API.CONSUMER.CREATE.tailseal_pool_chunks",
            "tailseal.pool.index.alice.inbox.from.bob-2.name",
            "tailseal.pool.index.bob-2.inbox.state",
            "tailseal.pool.index.bob-2.record.lease",
            "tailseal.pool.index._pool.record.setup",
        ):
            with (
                Member(pinned["alice"]) as alice,
                pytest.raises(PermissionError, match=r"Violation|Invalid"),
            ):
                alice.requests([(subject, b'{"seq": 1}')])
        # Nor can it have the server write for it, by naming another's subject for a reply.
        forged = "tailseal.pool.index.alice.inbox.from.bob-2.name"
        listener.publish(
            f"{api}.DIRECT.GET.tailseal_pool_index", b'{"seq": 1, "next_by_subj": ">"}', forged
        )
        while listener.next_event()[0] != forged:
            pass
        assert operator.places("alice.inbox.from.>") == []
