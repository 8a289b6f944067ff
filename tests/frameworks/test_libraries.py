"""`seal_reply` on what the vendors' own libraries return. Run as a script, this records tests/data/replies.json."""

import asyncio
import json
import warnings
from pathlib import Path

import anthropic
import openai
import pytest
from google import genai
from langchain_anthropic import ChatAnthropic
from langchain_core.load import dumpd
from langchain_google_genai import ChatGoogleGenerativeAI
from langchain_openai import ChatOpenAI

import tailseal
from frameworks import wire

KEY = "made-up-key-for-a-mock-on-loopback"
ASK = {"model": "m", "messages": [{"role": "user", "content": "Plan."}]}
RECORDED = Path(__file__).parents[1] / "data/replies.json"


def entered(manager):
    with manager as events:
        yield from events


def calls(api, url):
    """Return each way to get a reply of this API, by name."""
    options = {"base_url": url, "api_key": KEY}
    if api == "gemini":
        client = genai.Client(api_key=KEY, http_options={"base_url": url})
        chain = ChatGoogleGenerativeAI(model="m", **options)
        own = {
            "whole": lambda: client.models.generate_content(model="m", contents="Plan."),
            "stream": lambda: list(
                client.models.generate_content_stream(model="m", contents="Plan.")
            ),
        }
    elif api == "anthropic":
        messages, chain = (
            anthropic.Anthropic(**options).messages,
            ChatAnthropic(model="m", **options),
        )
        own = {
            "whole": lambda: messages.create(**ASK, max_tokens=9),
            "stream": lambda: messages.create(**ASK, max_tokens=9, stream=True),
            "helper": lambda: entered(messages.stream(**ASK, max_tokens=9)),
        }
    else:
        client = openai.OpenAI(**options)
        chain = ChatOpenAI(model="m", use_responses_api=api == "responses", **options)
        part = client.chat.completions if api == "chat" else client.responses
        ask = ASK if api == "chat" else {"model": "m", "input": "Plan."}
        own = {
            "whole": lambda: part.create(**ask),
            "stream": lambda: part.create(**ask, stream=True),
            "helper": lambda: entered(part.stream(**ask)),
        }
    return own | {
        "langchain": lambda: chain.invoke("Plan."),
        "langchain-stream": lambda: chain.stream("Plan."),
    }


CASES = [
    (api, reason, reason in good)
    for api, (good, bad) in wire.REASONS.items()
    for reason in good + bad
]


@pytest.mark.parametrize("api, reason, is_finished", CASES)
def test_only_a_finished_reply_is_sealed(api, reason, is_finished):
    with wire.model(reason) as url:
        for name, call in calls(api, url).items():
            if is_finished:
                assert tailseal.receive(tailseal.seal_reply(call())) == wire.TEXT, name
                continue
            with pytest.raises(tailseal.UnfinishedError) as caught:
                tailseal.seal_reply(call())
            assert caught.value.text == wire.TEXT, name


@pytest.mark.parametrize("reason", ["stop", "length"])
def test_the_async_forms(reason):
    async def relayed(url):
        create = openai.AsyncOpenAI(base_url=url, api_key=KEY).chat.completions.create
        frames = [frame async for frame in tailseal.relay_reply_async(create(**ASK, stream=True))]
        return "".join(frames), await tailseal.seal_reply_async(create(**ASK))

    with wire.model(reason) as url:
        if reason == "stop":
            assert list(map(tailseal.receive, asyncio.run(relayed(url)))) == [wire.TEXT] * 2
        else:
            with pytest.raises(tailseal.UnfinishedError, match="length"):
                asyncio.run(relayed(url))


def record():
    def plain(reply):
        return reply.model_dump(mode="json", exclude_none=True, warnings=False)

    for api, reason, is_finished in CASES:
        with wire.model(reason) as url:
            ways = calls(api, url)
            forms = {"whole": wire.APIS[api](reason, False), "stream": wire.APIS[api](reason, True)}
            if reason in (wire.REASONS[api][0][0], wire.REASONS[api][1][0]):
                forms["dump"] = plain(ways["whole"]())
                forms["langchain"] = plain(ways["langchain"]())
                forms["langchain-saved"] = dumpd(ways["langchain"]())
                forms["langchain-stream"] = list(map(plain, ways["langchain-stream"]()))
        for form, reply in forms.items():
            name = f"{api}-{reason or 'no-reason'}-{form}"
            yield {"name": name, "finished": is_finished, "text": wire.TEXT, "reply": reply}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    RECORDED.write_text("[\n" + ",\n".join(map(json.dumps, record())) + "\n]\n")
