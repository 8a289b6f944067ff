"""A scripted model on loopback. Its log is the oracle: it is what the model was really given.

Every request holds the whole history. Agents also make *side requests*, for a title or a summary.
Those get a fixed answer and are not logged.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from live.model_apis import Say

REFUSE = "refuse"  # A reply: the server answers 400.
SIDE_ANSWER = "<state_snapshot>A summary.</state_snapshot>"


class Request(NamedTuple):
    history: list  # Of roles and texts.
    body: dict

    @property
    def text(self):
        return "\n".join(text for _, text in self.history)


class Model:
    def __init__(self, api):
        self.api = api
        self.log = []
        self.refuses_all = False  # One refusal is not enough for an agent that then tries again.
        self._script = []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def will(self, *replies):
        """Script the next replies. After them, the model says "Answer N." to its Nth request.

        A reply is a Say, a Call, a list of those, REFUSE, or a function from the request to one.
        """
        self._script += replies

    @property
    def replies_left(self):
        return len(self._script)

    def reply_to(self, body):
        if not self.api.is_main(body):
            return Say(SIDE_ANSWER)
        request = Request(self.api.history(body), body)
        with self._lock:
            self.log.append(request)
            reply = self._script.pop(0) if self._script else Say(f"Answer {len(self.log)}.")
        if self.refuses_all:
            return REFUSE
        return reply(request) if callable(reply) else reply

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server.model
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_count = "count" in self.path
        reply = Say("") if is_count else model.reply_to(body)
        if reply == REFUSE:
            error = {"type": "invalid_request_error", "code": 400, "message": "The mock refuses."}
            self._send(400, {"type": "error", "error": error})
        else:
            steps = reply if isinstance(reply, list) else [reply]
            self._send(200, model.api.reply(self.path, body, steps))

    def _send(self, status, answer):
        is_stream = isinstance(answer, str)
        data = (answer if is_stream else json.dumps(answer)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
