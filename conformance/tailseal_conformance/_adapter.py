"""Put many cases to one long-lived process, by the protocol in spec/conformance.md."""

from __future__ import annotations

import io
import os
import re
import shlex
import subprocess
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import IO, cast

from tailseal._support.text import escape
from tailseal.envelope import write_all
from tailseal_conformance._catalog import CannotScore
from tailseal_conformance._conditions import NotRun
from tailseal_conformance._process import (
    FLOOD,
    KEPT_STDERR,
    Call,
    Command,
    Outcome,
    end_group,
    started,
)
from tailseal_conformance._quoting import quote_bytes

GREETING = b"TAILSEAL-ADAPTER/1\n"
_REPLY = re.compile(rb"([0-9]{1,3}) ([0-9]{1,15})\n")
_LONGEST_LINE = 200
_SECONDS_TO_EXIT = 1
_FITS_ANY_PIPE = 4096

Ask = Callable[[Sequence[str], bytes, Call], Outcome]  # It takes the arguments and the input.


class _Adapter:
    """One running adapter. After a fault it is closed, and never asked again."""

    def __init__(self, words: Sequence[str], seconds: float) -> None:
        pipe, self._stack = subprocess.PIPE, ExitStack()
        self._process = self._stack.enter_context(
            started(words, stdin=pipe, stdout=pipe, stderr=pipe)
        )
        self._replies = io.BufferedReader(cast(io.RawIOBase, self._process.stdout))
        self._requests = cast(IO[bytes], self._process.stdin)
        self._stderr = b""
        self._has_timed_out = self._has_replied = False
        self._listener = threading.Thread(target=self._keep_stderr, daemon=True)
        self._listener.start()
        with self._deadline(seconds):
            line = self._replies.readline(_LONGEST_LINE)
        if line != GREETING:
            self.close()
            said = f"; on standard error, {quote_bytes(self._stderr)}" if self._stderr else ""
            raise CannotScore(
                f"{escape(shlex.join(words))} is no adapter: its first line has to be "
                f"{GREETING.decode().strip()}, within --timeout, and it wrote {quote_bytes(line)}{said}"
            )

    def ask(self, words: Sequence[str], stdin: bytes, call: Call) -> Outcome:
        """Send one request, and return the reply or what went wrong with it."""
        lines = [b"%d %d" % (len(words), len(stdin)), *map(os.fsencode, words), stdin]
        request = b"\n".join(lines)
        with self._deadline(call.seconds):
            if len(request) <= _FITS_ANY_PIPE:
                self._send(request)
            else:  # An adapter that replies before it has read all must not block us both.
                threading.Thread(target=self._send, args=(request,), daemon=True).start()
            line = self._replies.readline(_LONGEST_LINE)
            reply = _REPLY.fullmatch(line)
            size = int(reply[2]) if reply else 0
            stdout = self._replies.read(size) if size <= call.most_output else b""
        if not reply or len(stdout) < size:
            fault = self._fault(line, is_reply=bool(reply), is_flood=size > call.most_output)
        elif extra := self._pending():
            fault = f"more bytes than the adapter's reply states: {quote_bytes(extra)}"
        else:
            self._has_replied = True
            stderr, self._stderr = self._stderr, b""
            return Outcome(int(reply[1]), stdout, stderr)
        self.close()
        if self._has_replied and not line:
            fault += ", in this case or just after its last reply"
        return Outcome(0, b"", self._stderr, call.time_out if self._has_timed_out else fault)

    def finish(self) -> None:
        """End its input, and give it a moment to exit by itself."""
        self._requests.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_EXIT)
        self.close()

    def close(self) -> None:
        self._stack.close()
        self._listener.join(_SECONDS_TO_EXIT)
        self._requests.close()
        self._replies.close()

    def _fault(self, line: bytes, *, is_reply: bool, is_flood: bool) -> str:
        """Say why there is no whole reply."""
        if is_flood:
            return FLOOD
        if line and not is_reply:
            return (
                f"a reply that does not start with an exit code and a length: {quote_bytes(line)}"
            )
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_EXIT)
        code = self._process.returncode
        if code is None:
            return "the adapter closed its output"
        return f"a crash by signal {-code}" if code < 0 else f"the adapter ended with exit {code}"

    def _pending(self) -> bytes:
        """Return bytes that came after a reply, which would otherwise fail the next case."""
        with suppress(AttributeError):  # Before Python 3.12, Windows cannot look without waiting.
            os.set_blocking(self._replies.fileno(), False)
            try:
                return self._replies.peek(1)
            finally:
                os.set_blocking(self._replies.fileno(), True)
        return b""

    def _send(self, request: bytes) -> None:
        with suppress(OSError, ValueError):  # It has ended, which the missing reply shows.
            write_all(self._requests, request)

    def _keep_stderr(self) -> None:
        with cast(IO[bytes], self._process.stderr) as pipe:
            while chunk := pipe.read(1 << 16):
                self._stderr = (self._stderr + chunk)[-KEPT_STDERR:]

    @contextmanager
    def _deadline(self, seconds: float) -> Iterator[None]:
        """End the adapter if the block takes longer than this."""

        def end() -> None:
            self._has_timed_out = True
            end_group(self._process)

        timer = threading.Timer(seconds, end)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


@dataclass
class AdapterPool:
    """Copies of one adapter: as many as there are cases at once. Close it afterwards."""

    words: Sequence[str]
    timeout: float
    _idle: list[_Adapter] = field(default_factory=list)
    _has_started: bool = False

    def ask(self, words: Sequence[str], stdin: bytes, call: Call) -> Outcome:
        try:
            adapter = self._take()
        except CannotScore as error:
            if not self._has_started:
                raise
            return Outcome(0, fault=f"the adapter did not start again: {error}")
        self._has_started = True
        outcome = adapter.ask(words, stdin, call)
        if not outcome.fault:
            self._idle.append(adapter)
        return outcome

    def close(self) -> None:
        while self._idle:
            self._idle.pop().finish()

    def _take(self) -> _Adapter:
        with suppress(IndexError):
            return self._idle.pop()
        return _Adapter(self.words, self.timeout)


@dataclass(frozen=True)
class Shortcut(Command):
    """A command whose plain calls are answered by `ask`, which is faster than starting it.

    `role` is the role's words. With no `words`, a call that needs a process is not run.
    """

    role: Sequence[str] = ()
    ask: Ask | None = None
    can_set_env: bool = False
    on_process: Callable[[], object] = lambda: None  # It is told of each call that needs one.

    def answer(self, call: Call) -> Outcome:
        is_plain = not call.conditions and (call.env is None or self.can_set_env)
        if self.ask and is_plain and isinstance(call.stdin, bytes):
            return self.ask([*self.role, *call.arguments], call.stdin, call)
        self.on_process()
        if not self.words:
            raise NotRun("this case needs a real process; give the command after --")
        return super().answer(call)
