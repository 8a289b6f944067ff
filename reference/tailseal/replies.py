"""Seal a model's reply only if the model finished it.

A reply that an output limit or a filter stopped is whole as far as any seal can tell, and the vendors'
libraries raise nothing for it. These functions read the reason that the reply gives for its end.

A *reply* is what the libraries of OpenAI (chat and responses), Anthropic, Gemini or LangChain return: an
object, its JSON, or a stream of events. None of those libraries is imported.
"""

from __future__ import annotations

import json
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Mapping
from inspect import isawaitable
from typing import Any, NamedTuple

from tailseal import stream
from tailseal._support.sealing import seal_text
from tailseal._support.text import count, escape
from tailseal.envelope import TailsealError

# By the field that holds a reason, the values that mean "finished". No other does.
_FINISHED: dict[str, tuple[str, ...]] = {
    "finish_reason": ("stop", "tool_calls", "function_call", "STOP"),
    "stop_reason": ("end_turn", "stop_sequence", "tool_use"),
    "status": ("completed",),
}
_FIELDS = list(_FINISHED)
_FINISHED["any"] = sum(_FINISHED.values(), ())


class UnfinishedError(TailsealError):
    """The model did not finish. `reason` is its own word for why, or None; `text` is what came."""

    def __init__(self, reason: str | None, text: str) -> None:
        super().__init__(reason, text)
        self.reason, self.text = reason, text

    def __str__(self) -> str:
        why = (
            f"it ended with {escape(self.reason)}"
            if self.reason
            else "it gives no reason for its end"
        )
        return f"the model's reply is unfinished after {count(len(self.text), 'character')}: {why}"


def check_reply(reply: object) -> str:
    """Return a reply's text, or raise UnfinishedError. Call it before you run the reply's tool calls."""
    return "".join(_texts(reply))


def seal_reply(reply: object) -> str:
    """Return the envelope of a reply's text, or raise UnfinishedError."""
    return seal_text(check_reply(reply))


def relay_reply(reply: object) -> Iterator[str]:
    """Yield a streamed reply as frames. If it is unfinished, raise UnfinishedError in place of the last."""
    return stream.seal_text(_texts(reply))


async def check_reply_async(reply: object) -> str:
    """As `check_reply`, also for a reply to await or an async stream."""
    return "".join([text async for text in _texts_async(reply)])


async def seal_reply_async(reply: object) -> str:
    """As `seal_reply`, also for a reply to await or an async stream."""
    return seal_text(await check_reply_async(reply))


def relay_reply_async(reply: object) -> AsyncIterator[str]:
    """As `relay_reply`, also for a reply to await or an async stream."""
    from tailseal.stream import aio

    return aio.seal_text(_texts_async(reply))


def _texts(reply: object) -> Iterator[str]:
    """Yield a reply's text as it comes, and raise at the end unless the model finished."""
    progress, events = _Progress(), iter(_events_of(reply))
    while True:
        try:
            event = next(events)
        except StopIteration:
            break
        except Exception as error:
            raise progress.broken_by(error) from error
        if text := progress.take(event):
            yield text
    yield progress.finish()


async def _texts_async(reply: object) -> AsyncIterator[str]:
    if isawaitable(reply):
        reply = await reply
    if not isinstance(reply, AsyncIterable):
        for text in _texts(reply):
            yield text
        return
    progress, events = _Progress(), aiter(reply)
    while True:
        try:
            event = await anext(events)
        except StopAsyncIteration:
            break
        except Exception as error:
            raise progress.broken_by(error) from error
        if text := progress.take(event):
            yield text
    yield progress.finish()


def _events_of(reply: object) -> Iterable[object]:
    """Return a reply's events. A whole reply is one event."""
    reply = _parsed(reply)
    if isinstance(reply, Mapping) or _step_of(reply) is not None:
        return [reply]
    if isinstance(reply, Iterable) and not hasattr(reply, "model_dump"):
        return reply
    if isinstance(reply, AsyncIterable) or isawaitable(reply):
        raise TypeError("this reply is asynchronous, so call the function that ends in _async")
    raise TypeError(f"a {type(reply).__name__} is not a model's reply, or a stream of its events")


def _parsed(reply: object) -> object:
    if not isinstance(reply, (str, bytes)):
        return reply
    try:
        parsed = json.loads(reply)
    except ValueError:
        parsed = None
    if not isinstance(parsed, (dict, list)):
        raise TypeError(
            "give the reply or its JSON, and not its text, which cannot show how it ended"
        )
    return parsed


class _Step(NamedTuple):
    """What one event adds. `field` names where `reason` was found."""

    text: str = ""
    reason: object = None
    field: str = ""
    repeats: str = ""  # "reply" or "item", if `text` is all of that so far.
    has_more: bool = False  # Than text, such as a tool call's arguments.
    begins: bool = False
    is_whole: bool = False  # It is a reply, and no event.


class _Progress:
    """A reply's text so far, and how it has ended."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._half = ""  # The first half of a surrogate pair, whose second is in the next event.
        self._start = 0  # Of the current reply, in `_texts`.
        self._has_begun = self._has_deltas = self._has_whole = self._is_finished = False
        self._failure: str | None = None

    def take(self, event: object) -> str:
        """Return the text that an event adds."""
        step = _step_of(event := _parsed(event)) or _Step()
        if step.is_whole and self._has_whole:
            raise TypeError("these are several replies; give one alone")
        self._has_whole |= step.is_whole
        if step.begins:
            if self._has_begun and not self._is_finished:
                self._failure = self._failure or "events-lost"
            self._has_begun, self._has_deltas, self._start = True, False, len(self._texts)
        text = self._new_text(step)
        # An enum has its word as its value.
        reason = str(getattr(step.reason, "value", step.reason) or "")
        if reason in _FINISHED.get(step.field, ()):
            self._is_finished = True
        elif reason:
            # An item's "incomplete" comes before the reply's own word, which says more.
            self._failure = reason if self._failure in (None, "incomplete") else self._failure
        elif text or step.has_more or step.begins:
            self._is_finished = False  # It went on, so it has to end again.
        if _get(event, "error"):
            self._failure = self._failure or "error"
        text = _paired(self._half + text)
        self._half = text[-1] if "\ud800" <= text[-1:] < "\udc00" else ""
        self._texts.append(text.removesuffix(self._half))
        return self._texts[-1]

    def _new_text(self, step: _Step) -> str:
        """Return a step's text, without what earlier events have given of it."""
        if not (step.repeats and step.text):
            self._has_deltas |= bool(step.text)
            return step.text
        if step.repeats == "item" and not self._has_deltas:
            return step.text
        so_far, text = "".join(self._texts[self._start :]), _paired(step.text)
        if step.repeats == "item" and text in so_far:
            return ""
        if step.repeats == "reply" and text.startswith(so_far):
            self._half = ""
            return text[len(so_far) :]
        self._failure = self._failure or "events-lost"
        return ""

    def finish(self) -> str:
        """Return the text that was held back, or raise UnfinishedError."""
        if self._failure or not self._is_finished:
            raise UnfinishedError(self._failure, "".join(self._texts))
        return self._half

    def broken_by(self, error: Exception) -> UnfinishedError:
        return UnfinishedError(self._failure or type(error).__name__, "".join(self._texts))


def _paired(text: str) -> str:
    """Make one character of each surrogate pair."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def _get(value: Any, *path: str) -> Any:
    """Follow keys or attributes. Gemini's JSON has its keys in camelCase."""
    for name in path:
        if isinstance(value, Mapping):
            first, *others = name.split("_")
            value = value.get(name, value.get(first + "".join(map(str.title, others))))
        else:
            value = getattr(value, name, None)
    return value


def _text_in(content: object) -> str:
    """Return the text of a string, or of a list of blocks, without thoughts and tool calls."""
    if isinstance(content, (list, tuple)):
        return "".join(map(_text_in, content))
    if isinstance(content, str):
        return content
    is_text = _get(content, "type") in (None, "text", "output_text", "text_delta")
    text = _get(content, "text") if is_text and not _get(content, "thought") else None
    return text if isinstance(text, str) else ""


def _step_of(event: Any) -> _Step | None:
    """Read one event, or a whole reply, of any of the APIs. Return None if it is none of theirs."""
    kind = _get(event, "type")
    if (role := _get(event, "role")) not in (None, "assistant", "model"):
        raise TypeError(
            f"a message with the role {role!r} is no model's reply; give the reply alone"
        )
    if _get(event, "choices") is not None:
        return _of_chat(event)
    if _get(event, "candidates") is not None or _get(event, "prompt_feedback") is not None:
        return _of_gemini(event)
    if _get(event, "response_metadata") is not None:
        return _of_langchain(event)
    if _get(event, "output") is not None and _get(event, "status") is not None:
        return _of_response(event)._replace(is_whole=True)
    if kind == "error" or (isinstance(event, Mapping) and event.get("error")):
        return _Step(reason="error")
    if not isinstance(kind, str):
        return None
    # These wrap one of the above: OpenAI's helper for chat, and LangChain's two ways to save a message.
    if inner := {"chunk": "chunk", "constructor": "kwargs", "ai": "data"}.get(kind):
        return _step_of(_get(event, inner))
    of_api = _of_response_event if kind.startswith("response.") else _of_anthropic
    return of_api(event, kind)


def _only(choices: Any) -> Any:
    """Return the one choice, or None if an event has none."""
    if len(choices or ()) > 1 or (choices and _get(choices[0], "index")):
        raise TailsealError("the reply has several choices; ask the model for one")
    return choices[0] if choices else None


def _of_chat(event: Any) -> _Step:
    choice = _only(_get(event, "choices"))
    message = _get(choice, "message") or _get(choice, "delta")
    reason = "refusal" if _get(message, "refusal") else _get(choice, "finish_reason")
    text = _text_in(_get(message, "content") or _get(choice, "text"))
    has_call = bool(_get(message, "tool_calls") or _get(message, "function_call"))
    is_whole = not _get(choice, "delta") and bool(message)
    return _Step(text, reason, "finish_reason", has_more=has_call, is_whole=is_whole)


def _of_response_event(event: Any, kind: str) -> _Step:
    if kind in ("response.completed", "response.incomplete", "response.failed"):
        return _of_response(_get(event, "response"))
    if kind == "response.output_text.delta":
        return _Step(_text_in(_get(event, "delta")))
    if kind == "response.output_item.done":
        return _of_items([_get(event, "item")])._replace(repeats="item", has_more=True)
    return _Step(has_more=kind.endswith((".added", ".delta")), begins=kind.endswith(".created"))


def _of_response(response: Any) -> _Step:
    step = _of_items(_get(response, "output") or ())
    reason = _get(response, "incomplete_details", "reason") or step.reason
    return _Step(step.text, reason or _get(response, "status"), "status", repeats="reply")


def _of_items(items: Any) -> _Step:
    """Read a response's items. They can show that it is unfinished, but not that it is finished."""
    messages = [one for one in items if _get(one, "type") == "message"]
    blocks = [block for message in messages for block in _get(message, "content") or ()]
    is_refusal = any(_get(block, "type") == "refusal" for block in blocks)
    is_cut = any(_get(one, "status") == "incomplete" for one in items)
    return _Step(_text_in(blocks), "refusal" if is_refusal else "incomplete" if is_cut else None)


def _of_anthropic(event: Any, kind: str) -> _Step:
    if kind == "message":
        text = _text_in(_get(event, "content"))
        return _Step(text, _get(event, "stop_reason"), "stop_reason", is_whole=True)
    if kind == "message_delta":
        return _Step("", _get(event, "delta", "stop_reason"), "stop_reason")
    holder = {"content_block_start": "content_block", "content_block_delta": "delta"}.get(kind)
    if holder:
        return _Step(_text_in(_get(event, holder)), has_more=True)
    return _Step(begins=kind == "message_start")


def _of_gemini(event: Any) -> _Step:
    if blocked := _get(event, "prompt_feedback", "block_reason"):
        return _Step(reason=blocked)
    candidate = _only(_get(event, "candidates"))
    parts = _get(candidate, "content", "parts") or ()
    has_call = any(_get(part, "function_call") for part in parts)
    reason = _get(candidate, "finish_reason")
    return _Step(_text_in(parts), reason, "finish_reason", has_more=has_call)


def _of_langchain(message: Any) -> _Step:
    if (kind := _get(message, "type")) not in (None, "ai", "AIMessageChunk") and not _get(
        message, "role"
    ):
        raise TypeError(f"a message of the type {kind!r} is no model's reply; give the reply alone")
    text, facts = _text_in(_get(message, "content")), _get(message, "response_metadata")
    if _get(message, "additional_kwargs", "refusal"):
        return _Step(text, "refusal")
    # It can copy one API's word into another's field, so each is judged by all of them.
    given = [_get(facts, "incomplete_details", "reason"), *(_get(facts, name) for name in _FIELDS)]
    reasons = sorted(filter(None, given), key=lambda reason: reason in _FINISHED["any"])
    has_call = bool(_get(message, "tool_call_chunks") or _get(message, "tool_calls"))
    return _Step(
        text, reasons[0] if reasons else None, "any", has_more=has_call, is_whole=kind == "ai"
    )
