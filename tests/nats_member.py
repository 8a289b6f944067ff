"""A member of a pool on NATS that knows only spec/mailbox-nats.md: no code of ours, and no nats-py."""

import base64
import json
import socket
from urllib.parse import urlsplit

CHUNK = 262_144


class Member:
    def __init__(self, address):
        url = urlsplit(address)
        host, _, port = url.netloc.rpartition("@")[2].split(",")[0].rpartition(":")
        self.pool = url.path[1:]
        self._socket = socket.create_connection((host, int(port)), timeout=60)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._lines = self._socket.makefile("rb")
        self._inbox, self._asked = f"_INBOX.{self._socket.getsockname()[1]}", 0
        options = {"verbose": False, "headers": True, "no_responders": True}
        options |= {"user": url.username, "pass": url.password} if url.password else {}
        self._socket.sendall(f"CONNECT {json.dumps(options)}\r\n".encode())
        self.subscribe(f"{self._inbox}.*")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._lines.close()
        self._socket.close()

    def subscribe(self, subject):
        self._socket.sendall(f"SUB {subject} {subject}\r\n".encode())

    def publish(self, subject, data=b"", reply="", headers=b""):
        sizes = f"{len(headers)} {len(headers) + len(data)}" if headers else len(data)
        first = f"{'HPUB' if headers else 'PUB'} {subject} {reply} {sizes}\r\n"
        self._socket.sendall(first.encode() + headers + data + b"\r\n")

    def next_event(self):
        """Return a message's subject and all its bytes, or PONG. Raise for the server's error."""
        while True:
            line = self._lines.readline().decode()
            if not line or line.startswith("-ERR"):
                raise PermissionError(line)
            kind, *words = line.split()
            if kind == "PING":
                self._socket.sendall(b"PONG\r\n")
            elif kind == "PONG":
                return kind, b""
            elif kind in ("MSG", "HMSG"):
                return words[0], self._lines.read(int(words[-1]) + 2)[:-2]

    def all_that_has_come(self):
        self._socket.sendall(b"PING\r\n")
        return list(iter(self.next_event, ("PONG", b"")))

    def requests(self, requests, headers=b""):
        replies = {}
        for subject, data in requests:
            self._asked += 1
            replies[f"{self._inbox}.{self._asked}"] = None
            self.publish(subject, data, f"{self._inbox}.{self._asked}", headers)
        for _ in replies:
            while (event := self.next_event())[0] not in replies:
                pass
            replies[event[0]] = event[1]
        return list(replies.values())

    def api(self, operation, part, arguments=None):
        subject = f"$JS.API.{operation}.tailseal_{self.pool}_{part}"
        return json.loads(self.requests([(subject, json.dumps(arguments or {}).encode())])[0])

    def subject(self, part, place):
        return f"tailseal.{self.pool}.{part}.{place}"

    def write_all(self, part, values, headers=b""):
        """Return their numbers."""
        requests = [(self.subject(part, place), data) for place, data in values]
        batches = (requests[at : at + 500] for at in range(0, len(requests), 500))
        return [
            json.loads(ack)["seq"] for batch in batches for ack in self.requests(batch, headers)
        ]

    def write(self, place, data, part="index", headers=b""):
        return self.write_all(part, [(place, data)], headers)[0]

    def delete(self, place, part="index"):
        assert self.api("STREAM.PURGE", part, {"filter": self.subject(part, place)})["success"]

    def read(self, place, part="index"):
        """Return its number and its bytes, or None."""
        found = self.api("STREAM.MSG.GET", part, {"last_by_subj": self.subject(part, place)})
        message = found.get("message")
        if not message or b"Tailseal-Removed" in base64.b64decode(message.get("hdrs", "")):
            return None
        return message["seq"], base64.b64decode(message.get("data", ""))

    def places(self, places, part="index"):
        info = self.api("STREAM.INFO", part, {"subjects_filter": self.subject(part, places)})
        return sorted(name.split(".", 3)[3] for name in info["state"].get("subjects", ()))

    def create_inbox(self, agent):
        self.write(f"{agent}.inbox.state", b'{"v": 1, "through": 0, "unread": [], "claimed": []}')

    def deliver(self, to, messages):
        """`messages` has each one's name and bytes. Return their entries' numbers."""
        files = {entry_place(to, name): data for name, data in messages.items()}
        chunks = [
            (f"{place}.{at // CHUNK}", data[at : at + CHUNK])
            for place, data in files.items()
            for at in range(0, len(data), CHUNK)
        ]
        numbers = iter(self.write_all("chunks", chunks))
        pointers = {
            place: {
                "size": len(data),
                "chunks": [next(numbers) for _ in range(0, len(data), CHUNK)],
            }
            for place, data in files.items()
        }
        return self.write_all("index", [(p, json.dumps(v).encode()) for p, v in pointers.items()])

    def mail(self, agent):
        """Yield each message's name, where it stands, and its bytes."""
        state = json.loads(self.read(f"{agent}.inbox.state")[1])
        for place in self.places(f"{agent}.inbox.from.>"):
            number, pointer = self.read(place)
            if number > state["through"] or number in state["unread"]:
                standing = "unread"
            elif number in state["claimed"]:
                standing = "claimed"
            elif self.read(f"{agent}.record.quarantined.{number}"):
                standing = "quarantined"
            else:
                standing = "archived"
            count = len(json.loads(pointer)["chunks"])
            data = b"".join(self.read(f"{place}.{at}", "chunks")[1] for at in range(count))
            yield place.rpartition(".")[2] + ".md", standing, data


def entry_place(to, name):
    sender = name.partition("from-")[2].partition("_")[0] or "nobody"
    return f"{to}.inbox.from.{sender}.{name.removesuffix('.md').replace('.', '~')}"
