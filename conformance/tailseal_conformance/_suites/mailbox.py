"""The role mail: a scenario, with two more kinds of step."""

from __future__ import annotations

import re

from tailseal_conformance._catalog import decode_bytes
from tailseal_conformance._quoting import quote_bytes
from tailseal_conformance._recipes.mail import LOOP, letter
from tailseal_conformance._suites.scenario import Failed, Scenario, Step, field

_MOST_ROUNDS = 40


class _MailScenario(Scenario):
    def play(self, step: Step) -> None:
        if "drain" in step:
            self._drain(step)
            return
        super().play(step)
        if "sealed" in step:
            self._check_sealed(**step["sealed"])

    def _check_sealed(
        self, to: str, stamp: str, text: str, ask: bool = False, reply_to: str = ""
    ) -> None:
        newest = max((self.folder / LOOP / "inbox" / to).glob("*.md"), default=None)
        name = re.fullmatch(
            rf"{stamp}_from-alice_r([0-9a-f]{{32}})\.md", newest.name if newest else ""
        )
        if not (newest and name):
            raise Failed(
                f"the newest file is {quote_bytes(newest.name.encode()) if newest else 'absent'}",
                f"a name stamped {stamp}",
            )
        wanted = letter(
            decode_bytes(text), to=to, identity=f"{stamp}_r{name[1]}", ask=ask, reply_to=reply_to
        )
        if newest.read_bytes() != wanted:
            raise Failed(quote_bytes(newest.read_bytes(), 600), quote_bytes(wanted, 600))

    def _drain(self, step: Step) -> None:
        super().play(step)  # Its output is dropped, as a reader that crashed would drop it.
        pages: dict[str, bytes] = {}
        finished = []
        for _ in range(_MOST_ROUNDS):
            printed = self.run(step)
            if not field(printed, "messages", list):
                break
            for message in printed["messages"]:
                reference = field(message, "ref", str)
                pages[reference] = pages.get(reference, b"") + _body(message)
                if message.get("page") == message.get("pages"):
                    finished.append(pages.pop(reference))
            arguments = [
                "ack",
                field(printed, "receipt", str).replace("{", "{{").replace("}", "}}"),
                *step["args"][1:6],
            ]
            self.run({"now": step["now"], "args": arguments, "exit_code": 0})
        wanted = list(map(decode_bytes, step["drain"]))
        if finished != wanted:
            raise Failed(
                ", ".join(map(quote_bytes, finished)) or "no whole message",
                ", ".join(map(quote_bytes, wanted)),
            )


def _body(message: Step) -> bytes:
    try:
        if "body_base64" in message:
            return decode_bytes({"base64": field(message, "body_base64", str)})
        return decode_bytes(field(message, "body", str))
    except ValueError as error:
        raise Failed(f"a body that cannot be decoded: {error}", "text or base64") from None


trial_of = _MailScenario.trial_of
judge = _MailScenario.judge
