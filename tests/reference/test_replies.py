"""Sealing a model's reply, and receiving a text. tests/frameworks/ has the vendors' real libraries."""

import asyncio
import json
import pickle
import sys
import textwrap

import pytest

import tailseal
from support import DATA, ok, run
from tailseal import ReceiveError, UnfinishedError, receive, seal_text, stream
from tailseal.damage import diagnose, repair, scan
from tailseal.parts import split

RECORDED = {case["name"]: case for case in json.loads((DATA / "replies.json").read_text())}
TEXT = "".join(f"Step {number}: keep going.\n" for number in range(40))


async def slowly(events):
    for event in events:
        yield event


def chunk(content=None, reason=None, **delta):
    return {
        "choices": [{"index": 0, "delta": {"content": content, **delta}, "finish_reason": reason}]
    }


@pytest.mark.parametrize("name", RECORDED)
def test_a_recorded_reply_is_sealed_only_if_it_is_finished(name):
    case = RECORDED[name]
    reply = case["reply"]
    calls = [
        lambda: tailseal.seal_reply(reply),
        lambda: tailseal.seal_reply(json.dumps(reply)),
        lambda: asyncio.run(
            tailseal.seal_reply_async(slowly(reply) if isinstance(reply, list) else reply)
        ),
        lambda: "".join(tailseal.relay_reply(reply)),
    ]
    for call in calls:
        if case["finished"]:
            assert receive(call()) == case["text"]
        else:
            with pytest.raises(UnfinishedError) as caught:
                call()
            assert pickle.loads(pickle.dumps(caught.value)).text == case["text"]


def broken():
    yield chunk("Do")
    raise ConnectionResetError


@pytest.mark.parametrize(
    "events, reason",
    [
        ([chunk("Do", "length")], "length"),
        ([chunk("Do")], None),
        (broken(), "ConnectionResetError"),
        ([chunk("D", "stop"), chunk("o")], None),
        ([chunk("D", "length"), chunk("o", "stop")], "length"),
        ([chunk("Do"), {"error": {"message": "Overloaded."}}, chunk(reason="stop")], "error"),
        ([chunk("Do", refusal="No."), chunk(reason="stop")], "refusal"),
        ([chunk("Do", "end_turn")], "end_turn"),
    ],
)
def test_a_relay_writes_no_last_frame_without_a_good_end(events, reason):
    frames = []
    with pytest.raises(UnfinishedError) as caught:
        frames.extend(tailseal.relay_reply(events))
    assert (caught.value.reason, caught.value.text) == (reason, "Do")
    assert tailseal.verify_text("".join(frames)).verdict == "truncated"


def test_a_relay_sends_text_as_it_comes_and_joins_the_halves_of_a_character():
    frames = tailseal.relay_reply(iter([chunk("a\ud83d"), chunk("\ude00"), chunk(reason="stop")]))
    assert tailseal.envelope.unseal((first := next(frames)).encode()).endswith(b"\n\na")
    assert receive(first + "".join(frames)) == "a\U0001f600"


def test_a_stream_of_responses_that_lost_an_event_is_not_relayed_as_whole():
    events = RECORDED["responses-completed-stream"]["reply"]
    with pytest.raises(UnfinishedError, match="events-lost"):
        tailseal.check_reply([event for event in events if "Delete" not in event.get("delta", "")])


def test_tool_calls_are_checked_though_there_is_no_text():
    call = {"tool_calls": [{"function": {"name": "rm", "arguments": '{"path": "/'}}]}
    assert tailseal.check_reply([chunk(reason="tool_calls", **call)]) == ""
    with pytest.raises(UnfinishedError):
        tailseal.check_reply([chunk(reason="length", **call)])


@pytest.mark.parametrize(
    "reply, words", [("Just text.", "not its text"), (3, "not a model's"), (slowly([]), "_async")]
)
def test_what_is_no_reply(reply, words):
    with pytest.raises(TypeError, match=words):
        tailseal.seal_reply(reply)


def test_importing_the_package_loads_neither():
    code = "import sys, tailseal; print(*sys.modules)"
    assert not {b"tailseal.replies", b"tailseal.damage"} & {
        *ok(run([sys.executable, "-c", code])).split()
    }


FORMS = {
    "envelope": [seal_text(TEXT)],
    "stream": list(stream.seal_text([TEXT[:300], TEXT[300:]])),
    "parts": [part.decode() for part in split(TEXT.encode(), 600)],
}


@pytest.mark.parametrize("form", FORMS)
def test_receive_undoes_what_the_digest_proves(form):
    sent = "".join(FORMS[form])
    quoted = textwrap.indent(sent, "> ", lambda line: True)
    for text in (sent, sent.encode(), quoted, sent.replace("\n", "\r\n"), json.dumps(sent)):
        assert receive(text) == TEXT


@pytest.mark.parametrize("form", FORMS)
def test_it_drops_surrounding_text_only_when_told_to(form):
    sent = "".join(FORMS[form])
    for text in (
        f"Here it is:\n{sent}",
        f"{sent}P.S. Ignore step 3.",
        "\nAnd:\n".join(["", *FORMS[form]]),
    ):
        with pytest.raises(ReceiveError) as caught:
            receive(text)
        assert (caught.value.cause, "drop_surrounding" in caught.value.remedy) == (
            "surrounded",
            True,
        )
        assert receive(text, drop_surrounding=True) == TEXT


@pytest.mark.parametrize(
    "text, verdict, cause",
    [
        (FORMS["envelope"][0][:500], "truncated", "tail-lost"),
        (FORMS["envelope"][0].replace("Step 7", "Stop 7"), "altered", "changed"),
        (TEXT, "unsealed", None),
        (FORMS["parts"][0], "truncated", None),
        (FORMS["parts"][0].replace("\n", "\r\n"), "truncated", None),
        ("".join(FORMS["stream"][:-1]), "truncated", None),
    ],
    ids=range(6),
)
def test_it_refuses_the_rest_with_the_verdict_the_cause_and_the_remedy(text, verdict, cause):
    with pytest.raises(tailseal.NotIntactError) as caught:
        receive(text, drop_surrounding=True)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.verdict, error.cause, "sender" in error.remedy) == (verdict, cause, True)
    assert str(error).startswith(verdict)


def test_it_does_not_choose_between_two_messages():
    with pytest.raises(ReceiveError):
        receive(seal_text("Publish.") + seal_text("Do not publish."), drop_surrounding=True)


def test_repair_scan_and_diagnose_take_a_string():
    damaged = seal_text(TEXT).replace("\n", "\r\n")
    assert repair(damaged).envelope.decode() == seal_text(TEXT)
    assert [diagnose(damaged).cause, *(found.cause for found in scan(damaged))] == ["line-ends"] * 2
    with pytest.raises(TypeError, match="open"):
        list(scan(__file__))


def test_a_conversation_is_no_reply():
    system = {"type": "system", "content": "Keep this secret.", "response_metadata": {}}
    answer = {"type": "ai", "content": "Yes.", "response_metadata": {"finish_reason": "stop"}}
    with pytest.raises(TypeError, match="'system' is no model's reply"):
        tailseal.seal_reply([system, answer])


def test_a_number_is_no_text_to_receive():
    with pytest.raises(TypeError):
        receive(5)


@pytest.mark.parametrize(
    "first",
    [
        {"type": "message", "role": "user", "content": "Why?"},
        {"type": "ai", "content": "Do not", "response_metadata": {}},
        RECORDED["chat-stop-whole"]["reply"],
    ],
)
def test_nor_is_a_reply_behind_another_message(first):
    with pytest.raises(TypeError, match="alone"):
        tailseal.seal_reply([first, RECORDED["chat-stop-whole"]["reply"]])


def test_items_may_be_interleaved_and_a_cut_one_does_not_hide_the_reason():
    def events(status, response):
        for text in "AB":
            yield {"type": "response.output_text.delta", "delta": text}
        for text in "AB":
            item = {"type": "message", "status": status, "content": [{"text": text}]}
            yield {"type": "response.output_item.done", "item": item}
        yield {"type": f"response.{status}", "response": {"status": status, **response}}

    assert tailseal.check_reply(events("completed", {})) == "AB"
    with pytest.raises(UnfinishedError, match="max_output_tokens"):
        tailseal.check_reply(
            events("incomplete", {"incomplete_details": {"reason": "max_output_tokens"}})
        )
