"""Real NATS servers on loopback, run with the configuration that the docs ship."""

import json
import os
import signal
import socket
import subprocess
import threading
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

from support import need

SHIPPED = Path(__file__).resolve().parents[1] / "docs/nats"
_taken = set()


def free_port():
    """Below the range from which the system picks, so that no client takes it while its server is down."""
    while True:
        port = 10_000 + int.from_bytes(os.urandom(2), "big") % 20_000
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            if port not in _taken:
                _taken.add(port)
                return port


class NatsServer:
    """`more` is added to the shipped configuration, and `env` to the server's environment."""

    def __init__(self, folder, more="", env=None, shipped="server.conf"):
        need("nats-server")
        self.folder = Path(folder).absolute()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port, self._monitor_port = free_port(), free_port()
        self.env, self.process = dict(env or {}), None
        for file in SHIPPED.iterdir():
            (self.folder / file.name).write_bytes(file.read_bytes())
        first = f"include {shipped}\n" if shipped else ""
        (self.folder / "test.conf").write_text(
            f"{first}listen: 127.0.0.1:{self.port}\nhttp: 127.0.0.1:{self._monitor_port}\n{more}\n"
        )

    def address(self, pool="pool", login="", scheme="nats"):
        return f"{scheme}://{login}127.0.0.1:{self.port}/{pool}"

    def start(self):
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                ["nats-server", "-c", "test.conf"],
                cwd=self.folder,
                env={"PATH": os.environ["PATH"], **self.env},
                stdout=log,
                stderr=log,
            )
        return self

    def wait_until_ready(self, health="healthz"):
        deadline = time.monotonic() + 90
        while True:
            assert self.process.poll() is None, (self.folder / "log").read_text()[-2000:]
            with suppress(OSError):
                self.monitor(health)
                return self
            assert time.monotonic() < deadline, (self.folder / "log").read_text()[-2000:]
            time.sleep(0.02)

    def monitor(self, page):
        """Return the server's own account of itself."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self._monitor_port}/{page}", timeout=5) as answer:
            return json.load(answer)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def __enter__(self):
        try:
            return self.start().wait_until_ready()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.kill()


class NatsCluster:
    def __init__(self, folder, more="", env=None):
        ports = [free_port() for _ in range(3)]
        routes = json.dumps([f"nats://route:between-nodes@127.0.0.1:{port}" for port in ports])
        self.nodes = [
            NatsServer(Path(folder, f"node-{n}"), more, env, "cluster.conf") for n in range(3)
        ]
        for number, (node, port) in enumerate(zip(self.nodes, ports, strict=True)):
            node.env |= {
                "NODE_NAME": f"node-{number}",
                "NODE_LISTEN": f"127.0.0.1:{node.port}",
                "NODE_CLUSTER_LISTEN": f"127.0.0.1:{port}",
                "NODE_ROUTES": routes,
                "ROUTE_PASSWORD": "between-nodes",
            }

    def address(self, pool="pool", login="", first=0):
        nodes = self.nodes[first:] + self.nodes[:first]
        return f"nats://{login}{','.join(f'127.0.0.1:{node.port}' for node in nodes)}/{pool}"

    def leader(self, stream="tailseal_pool_index"):
        """Return the node that says of itself that it leads the stream, once one does."""
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            for node in self.nodes:
                with suppress(OSError):
                    for account in node.monitor("jsz?streams=true").get("account_details", ()):
                        for found in account.get("stream_detail", ()):
                            leader = found["cluster"].get("leader")
                            if (found["name"], leader) == (stream, node.env["NODE_NAME"]):
                                return node
            time.sleep(0.1)
        raise AssertionError(f"{stream} has no leader")

    def __enter__(self):
        try:
            for node in [node.start() for node in self.nodes]:
                node.wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for node in self.nodes:
            if node.process:
                node.kill()


class Relay:
    """A network between clients and a server, which a test can spoil.

    `upward` and `downward` get what passes, and return what is passed on, or None to cut the connection.
    """

    def __init__(self, server):
        self._target = "127.0.0.1", server.port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.upward = self.downward = lambda data: data
        self.downward_bytes_a_second = None

    def address(self, pool):
        return f"nats://127.0.0.1:{self.port}/{pool}"

    def _accept(self):
        with suppress(OSError):
            while True:
                client, server = self._listener.accept()[0], socket.create_connection(self._target)
                for ends in ((client, server, "upward"), (server, client, "downward")):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, sink, direction):
        with source, suppress(OSError):
            while (data := source.recv(1 << 20)) and (
                data := getattr(self, direction)(data)
            ) is not None:
                rate = direction == "downward" and self.downward_bytes_a_second
                step = rate // 10 if rate else max(len(data), 1)
                for piece in (data[at : at + step] for at in range(0, len(data), step)):
                    time.sleep(len(piece) / rate if rate else 0)
                    sink.sendall(piece)
            sink.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
