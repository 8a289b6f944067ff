"""The recipes of docs/building-agents.md, with the real libraries, a mock model and a channel that cuts."""

import asyncio
import json
import re
from pathlib import Path
from types import SimpleNamespace

import agents
import httpx
import openai
import pytest
from a2a.client import ClientConfig, create_client
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCard, AgentInterface
from a2a.utils.errors import A2AError
from langchain_openai import ChatOpenAI
from starlette.applications import Starlette

import tailseal
from frameworks import wire
from frameworks.test_libraries import ASK, KEY

PAGE = (Path(__file__).parents[2] / "docs/building-agents.md").read_text("utf-8")


def recipe(name):
    names = {}
    exec(re.search(rf"(?s)```python file={name}\.py\n(.*?)```", PAGE)[1], names)
    return SimpleNamespace(**names)


def with_langgraph(url, channel):
    model = ChatOpenAI(model="m", base_url=url, api_key=KEY, use_responses_api=True)
    return recipe("with_langgraph").build(model, channel).invoke({"task": "Plan."})["plan"]


def with_agents_sdk(url, channel):
    agents.set_tracing_disabled(True)
    model = agents.OpenAIResponsesModel("m", openai.AsyncOpenAI(base_url=url, api_key=KEY))
    agent = agents.Agent(name="Planner", model=model)
    return asyncio.run(recipe("with_agents_sdk").ask(agent, "Plan.", channel))


def with_a2a(url, channel):
    class Gateway(httpx.ASGITransport):
        async def handle_async_request(self, request):
            reply = json.loads(await (await super().handle_async_request(request)).aread())
            for part in reply.get("result", {}).get("message", {}).get("parts", []):
                part["text"] = channel(part["text"])
            return httpx.Response(200, json=reply)

    async def run():
        model, made = openai.AsyncOpenAI(base_url=url, api_key=KEY), recipe("with_a2a")
        planner = made.Planner(lambda task: model.responses.create(model=ASK["model"], input=task))
        place = AgentInterface(
            url="http://planner/", protocol_binding="JSONRPC", protocol_version="1.0"
        )
        card = AgentCard(name="Planner", supported_interfaces=[place])
        handler = DefaultRequestHandler(planner, InMemoryTaskStore(), card)
        app = Starlette(routes=create_jsonrpc_routes(handler, "/"))
        config = ClientConfig(
            streaming=False, httpx_client=httpx.AsyncClient(transport=Gateway(app))
        )
        return await made.ask(await create_client(card, config), "Plan.")

    return asyncio.run(run())


@pytest.mark.parametrize(
    "run, refusal",
    [
        (with_langgraph, tailseal.UnfinishedError),
        (with_agents_sdk, (tailseal.UnfinishedError, agents.ModelBehaviorError)),
        (with_a2a, A2AError),
    ],
)
def test_a_whole_reply_arrives_and_one_that_is_cut_or_unfinished_does_not(run, refusal):
    with wire.model("completed") as url:
        assert run(url, str) == wire.TEXT
        with pytest.raises(tailseal.ReceiveError, match="truncated"):
            run(url, lambda text: text[:52])
    with (
        wire.model("incomplete") as url,
        pytest.raises(refusal, match=r"max_output_tokens|incomplete"),
    ):
        run(url, str)
